// The wide workloads of README.md on the JVM.
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;

final class Wide {
    static final class Splay {
        int key;
        Box value;
        Splay left, right;

        Splay child(boolean larger) {
            return larger ? right : left;
        }

        void set(boolean larger, Splay child) {
            if (larger) right = child;
            else left = child;
        }
    }

    static final class Queued {
        int value;
        Queued next;
    }

    record Box(int value) {}

    record Map(int key, int value, Map even, Map odd) {}

    record Numbered(int round, int b, int c, int type) {}

    record List(int value, List next) {}

    /** Keeps the compiler from removing allocations. */
    static Object escaped;
    static int released;

    static int part(int size, int divisor) {
        return Math.max(size / divisor, 1);
    }

    static Splay splayTo(Splay top, int key) {
        Splay smaller = null, larger = null, smallerTail = null, largerTail = null;
        while (top.key != key) {
            boolean near = key > top.key;
            Splay child = top.child(near);
            if (child == null) break;
            if (child.key != key && key > child.key == near) {
                top.set(near, child.child(!near));
                child.set(!near, top);
                top = child;
                if ((child = top.child(near)) == null) break;
            }
            if (near) smallerTail = smallerTail == null ? (smaller = top) : (smallerTail.right = top);
            else largerTail = largerTail == null ? (larger = top) : (largerTail.left = top);
            top = child;
        }
        if (smallerTail != null) {
            smallerTail.right = top.left;
            top.left = smaller;
        }
        if (largerTail != null) {
            largerTail.left = top.right;
            top.right = larger;
        }
        return top;
    }

    static int splay(int n) {
        Splay root = null;
        int sum = 0;
        for (int i = 0; i < n; i++) {
            int key = Peers.below(part(n, 8));
            Splay top = root == null ? null : splayTo(root, key);
            if (top != null && top.key == key) {
                sum += top.value.value;
                root = top.left == null ? top.right : splayTo(top.left, key);
                if (top.left != null) root.right = top.right;
                continue;
            }
            root = new Splay();
            root.key = key;
            root.value = new Box(i);
            if (top == null) continue;
            boolean near = key > top.key;
            root.set(near, top.child(near));
            root.set(!near, top);
            top.set(near, null);
        }
        return sum;
    }

    static int queue(int n) {
        Queued head = new Queued(), tail = head;
        int sum = 0, length = part(n, 32);
        for (int i = 1; i <= n; i++) {
            tail = tail.next = new Queued();
            tail.value = i;
            if (i < length) continue;
            sum += head.value;
            head = head.next;
        }
        return sum;
    }

    static Map put(Map t, int key, int bits, int value) {
        if (t == null) return new Map(key, value, null, null);
        if (t.key == key) return new Map(key, value, t.even, t.odd);
        boolean odd = (bits & 1) == 1;
        Map child = put(odd ? t.odd : t.even, key, bits >>> 1, value);
        return new Map(t.key, t.value, odd ? t.even : child, odd ? child : t.odd);
    }

    static int total(Map t) {
        return t == null ? 0 : t.value + total(t.even) + total(t.odd);
    }

    static int map(int n) {
        Map[] versions = new Map[17];
        for (int i = 0; i < n; i++) {
            int key = Peers.below(part(n, 8));
            versions[16] = put(versions[16], key, key, i);
            if (i % 1024 == 0) versions[i / 1024 % 16] = versions[16];
        }
        return Arrays.stream(versions).mapToInt(Wide::total).sum();
    }

    static int manyTypes(int n) {
        Object[] slots = new Object[16 * 256];
        int sum = 0;
        for (int round = 0; round < n / 256; round++) {
            for (int type = 0; type < 256; type++) {
                int slot = round % 16 * 256 + type;
                if (slots[slot] instanceof Numbered old) sum += old.round ^ old.type;
                slots[slot] = new Numbered(round, 0, 0, type);
            }
        }
        return sum;
    }

    static int destructors(int n) throws InterruptedException {
        Cleaner cleaner = Cleaner.create();
        CountDownLatch open = new CountDownLatch(n);
        Object[] ring = new Object[part(n, 256)];
        for (int i = 0; i < n; i++) {
            int id = i;
            cleaner.register(escaped = new Object(), () -> {
                released += id;
                open.countDown();
            });
            if (i % 16 == 0) ring[i / 16 % ring.length] = escaped;
        }
        Arrays.fill(ring, escaped = null);
        System.gc();
        open.await();
        return released;
    }

    static int buffers(int n) {
        byte[][] slots = new byte[64][];
        int sum = 0;
        for (int i = 0; i < n; i++) {
            int slot = Peers.below(64);
            byte[] old = slots[slot];
            if (old != null) sum += old.length + (old[old.length / 2] & 255);
            Arrays.fill(slots[slot] = new byte[4096 + Peers.below(1 << 20)], (byte) i);
        }
        return sum;
    }

    static int strings(int n) {
        String[] lines = new String[part(n, 256)], words = new String[16];
        Arrays.setAll(words, "abcdefghijklmnop"::substring);
        String line = "";
        int sum = 0;
        for (int i = 0; i < n; i++) {
            line = line.concat(words[Peers.below(16)]);
            if (line.length() < 200) continue;
            sum += line.length() + line.charAt(100);
            lines[Peers.below(lines.length)] = line;
            line = "";
        }
        Reference.reachabilityFence(lines);
        return sum;
    }

    static int tide(int n) {
        List[] lists = new List[1024];
        int sum = 0;
        for (int round = 0; round < 2; round++) {
            for (int i = 0; i < n; i++) lists[i % 1024] = new List(i, lists[i % 1024]);
            for (int i = 0; i < n; i++) {
                List first = lists[i % 1024], second = first.next;
                sum += first.value;
                lists[i % 1024] = second == null ? null : new List(second.value ^ i, second.next);
            }
        }
        return sum;
    }

    static int run(String name, int n) throws InterruptedException {
        return switch (name) {
            case "splay" -> splay(n);
            case "queue" -> queue(n);
            case "map" -> map(n);
            case "many-types" -> manyTypes(n);
            case "destructors" -> destructors(n);
            case "buffers" -> buffers(n);
            case "strings" -> strings(n);
            case "tide" -> tide(n);
            default -> throw new IllegalArgumentException("no workload is called " + name);
        };
    }
}
