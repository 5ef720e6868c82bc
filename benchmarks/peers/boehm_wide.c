/* The wide workloads of README.md on the Boehm collector. boehm.c includes this file. */

static uint32_t part(uint32_t size, uint32_t divisor) { return size < divisor ? 1 : size / divisor; }

static uint32_t *boxed(uint32_t value) {
    uint32_t *box = GC_MALLOC_ATOMIC(sizeof *box);
    *box = value;
    return box;
}

typedef struct Splay { uint32_t key, *value; struct Splay *child[2]; } Splay;

static Splay *splay_to(Splay *top, uint32_t key) {
    Splay *roots[2] = {0}, *tails[2] = {0};
    while (top->key != key) {
        int near = key > top->key, far = !near;
        Splay *child = top->child[near];
        if (!child) break;
        if (child->key != key && (key > child->key) == near) {
            top->child[near] = child->child[far];
            child->child[far] = top;
            top = child;
            if (!(child = top->child[near])) break;
        }
        if (tails[far]) tails[far]->child[near] = top;
        else roots[far] = top;
        tails[far] = top;
        top = child;
    }
    for (int side = 0; side < 2; side++) {
        if (!tails[side]) continue;
        tails[side]->child[!side] = top->child[side];
        top->child[side] = roots[side];
    }
    return top;
}

static uint32_t splay(uint32_t n) {
    Splay *root = NULL;
    uint32_t sum = 0;
    for (uint32_t i = 0; i < n; i++) {
        uint32_t key = next() % part(n, 8);
        Splay *top = root ? splay_to(root, key) : NULL;
        if (top && top->key == key) {
            sum += *top->value;
            root = top->child[0] ? splay_to(top->child[0], key) : top->child[1];
            if (top->child[0]) root->child[1] = top->child[1];
            continue;
        }
        root = GC_NEW(Splay);
        root->key = key;
        root->value = boxed(i);
        if (!top) continue;
        int near = key > top->key;
        root->child[near] = top->child[near];
        root->child[!near] = top;
        top->child[near] = NULL;
    }
    return sum;
}

typedef struct List { uint32_t value; struct List *next; } List;

static List *cons(uint32_t value, List *rest) {
    List *list = GC_NEW(List);
    *list = (List){value, rest};
    return list;
}

static uint32_t queue(uint32_t n) {
    List *head = cons(0, NULL), *tail = head;
    uint32_t sum = 0, length = part(n, 32);
    for (uint32_t i = 1; i <= n; i++) {
        tail = tail->next = cons(i, NULL);
        if (i < length) continue;
        List *first = head;
        sum += first->value;
        head = first->next;
        first->next = NULL; /* Or one stale pointer would keep every later node alive. */
    }
    return sum;
}

typedef struct Map { uint32_t key, value; struct Map *child[2]; } Map;

static Map *put(const Map *tree, uint32_t key, uint32_t bits, uint32_t value) {
    Map node = tree ? *tree : (Map){.key = key};
    if (node.key == key) node.value = value;
    else node.child[bits & 1] = put(node.child[bits & 1], key, bits >> 1, value);
    return memcpy(GC_NEW(Map), &node, sizeof node);
}

static uint32_t total(const Map *t) { return t ? t->value + total(t->child[0]) + total(t->child[1]) : 0; }

static uint32_t map(uint32_t n) {
    Map **versions = GC_MALLOC(17 * sizeof *versions);
    uint32_t sum = 0;
    for (uint32_t i = 0; i < n; i++) {
        uint32_t key = next() % part(n, 8);
        versions[16] = put(versions[16], key, key, i);
        if (i % 1024 == 0) versions[i / 1024 % 16] = versions[16];
    }
    for (int i = 0; i < 17; i++) sum += total(versions[i]);
    return sum;
}

#define SIXTEEN(F, H) F(H##0) F(H##1) F(H##2) F(H##3) F(H##4) F(H##5) F(H##6) F(H##7) \
    F(H##8) F(H##9) F(H##a) F(H##b) F(H##c) F(H##d) F(H##e) F(H##f)
#define EACH_TYPE(F) SIXTEEN(F, 0x0) SIXTEEN(F, 0x1) SIXTEEN(F, 0x2) SIXTEEN(F, 0x3) \
    SIXTEEN(F, 0x4) SIXTEEN(F, 0x5) SIXTEEN(F, 0x6) SIXTEEN(F, 0x7) SIXTEEN(F, 0x8) SIXTEEN(F, 0x9) \
    SIXTEEN(F, 0xa) SIXTEEN(F, 0xb) SIXTEEN(F, 0xc) SIXTEEN(F, 0xd) SIXTEEN(F, 0xe) SIXTEEN(F, 0xf)

#define DEFINE_REPLACE(TYPE) \
    static NOINLINE uint32_t replace_##TYPE(uint32_t **row, uint32_t round) { \
        uint32_t words[4] = {round, 0, 0, TYPE}, *old = row[TYPE]; \
        row[TYPE] = memcpy(GC_MALLOC_ATOMIC(sizeof words), words, sizeof words); \
        return old ? old[0] ^ old[3] : 0; \
    }
EACH_TYPE(DEFINE_REPLACE)

static uint32_t many_types(uint32_t n) {
    uint32_t **slots = GC_MALLOC(16 * 256 * sizeof *slots), sum = 0;
    for (uint32_t round = 0; round < n / 256; round++) {
#define CALL_REPLACE(TYPE) sum += replace_##TYPE(slots + round % 16 * 256, round);
        EACH_TYPE(CALL_REPLACE)
    }
    return sum;
}

static uint32_t released;

static void release(void *object, void *unused) {
    (void)unused;
    uint32_t *id = *(uint32_t **)object;
    released += *id;
    free(id);
}

static NOINLINE void acquire_all(uint32_t n) {
    uint32_t count = part(n, 256);
    void **ring = GC_MALLOC(count * sizeof *ring);
    for (uint32_t i = 0; i < n; i++) {
        uint32_t **object = GC_MALLOC_ATOMIC(sizeof *object);
        *(*object = malloc(sizeof **object)) = i;
        GC_REGISTER_FINALIZER_NO_ORDER(object, release, NULL, NULL, NULL);
        if (i % 16 == 0) ring[i / 16 % count] = object;
    }
    GC_FREE(ring);
}

static uint32_t destructors(uint32_t n) {
    acquire_all(n);
    GC_finalize_all(); /* A collection would miss those that stale pointers keep. */
    return released;
}

typedef struct { size_t length; uint8_t bytes[]; } Bytes;

static Bytes *bytes(size_t length) {
    Bytes *b = GC_MALLOC_ATOMIC(sizeof *b + length);
    b->length = length;
    return b;
}

static uint32_t buffers(uint32_t n) {
    Bytes **slots = GC_MALLOC(64 * sizeof *slots);
    uint32_t sum = 0;
    for (uint32_t i = 0; i < n; i++) {
        Bytes **slot = &slots[next() % 64];
        if (*slot) sum += (*slot)->length + (*slot)->bytes[(*slot)->length / 2];
        *slot = bytes(4096 + next() % (1 << 20));
        memset((*slot)->bytes, i & 255, (*slot)->length);
    }
    return sum;
}

static uint32_t strings(uint32_t n) {
    uint32_t count = part(n, 256), sum = 0;
    Bytes **lines = GC_MALLOC(count * sizeof *lines), *empty = bytes(0), *open = empty;
    for (uint32_t i = 0; i < n; i++) {
        uint32_t from = next() % 16;
        Bytes *line = bytes(open->length + 16 - from);
        memcpy(line->bytes, open->bytes, open->length);
        memcpy(line->bytes + open->length, &"abcdefghijklmnop"[from], 16 - from);
        open = line;
        if (line->length < 200) continue;
        sum += line->length + line->bytes[100];
        lines[next() % count] = line;
        open = empty;
    }
    GC_reachable_here(lines);
    return sum;
}

static uint32_t handles(uint32_t n) {
    uint32_t count = part(n, 256), sum = 0, ***table = calloc(count, sizeof *table);
    for (uint32_t i = 0; i < n; i++) {
        uint32_t ***slot = &table[next() % count], **old = *slot;
        *slot = GC_MALLOC_UNCOLLECTABLE(sizeof **slot);
        **slot = boxed(i);
        if (old) sum += **old;
        GC_FREE(old);
    }
    return sum;
}

static uint32_t tide(uint32_t n) {
    List **lists = GC_MALLOC(1024 * sizeof *lists);
    uint32_t sum = 0;
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < n; i++) lists[i % 1024] = cons(i, lists[i % 1024]);
        for (uint32_t i = 0; i < n; i++) {
            List *first = lists[i % 1024], *second = first->next;
            sum += first->value;
            lists[i % 1024] = second ? cons(second->value ^ i, second->next) : NULL;
        }
    }
    return sum;
}

typedef uint32_t Workload(uint32_t size);

static Workload *wide(const char *name) {
    static const struct { const char *name; Workload *run; } all[] = {
        {"splay", splay}, {"queue", queue}, {"map", map}, {"many-types", many_types},
        {"destructors", destructors}, {"buffers", buffers}, {"strings", strings},
        {"handles", handles}, {"tide", tide},
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (!strcmp(name, all[i].name)) return all[i].run;
    return NULL;
}
