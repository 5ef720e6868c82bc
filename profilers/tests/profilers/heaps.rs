//! Heaps and shortcuts that the tests share.

use profiler_api::testing::TestHeap;
use profiler_api::{Frame, ObjectId, Profilable, Slot, Strength};
use profilers::analysis::{Pick, Summary, Survey};
use profilers::export::html;
use profilers::graph::{Detail, Dominators, Paths, Snapshot};

pub fn capture(heap: &mut TestHeap, detail: Detail) -> Snapshot {
    let detached = heap.play(Survey::new().keep(Pick::Last, detail)).unwrap();
    detached.into_profiler::<Survey>().unwrap().take_snapshot(Pick::Last).unwrap()
}

/// What a complete survey makes of all that `run` does to an empty heap.
pub fn survey(run: impl FnOnce(&mut TestHeap)) -> Survey {
    let mut heap = TestHeap::new();
    let id = heap.attach(Survey::complete(1).into()).unwrap();
    run(&mut heap);
    heap.detach(id).unwrap().into_profiler().unwrap()
}

/// The survey's page, with a title and a note that look like markup.
pub fn page(survey: &Survey) -> String {
    let mut page = Vec::new();
    let dominators = survey.snapshot(Pick::Last).map(Dominators::of);
    let summary = Summary::of(survey, dominators.as_ref());
    html::write("</title>", survey, dominators.as_ref(), summary, Some("<!-- cut"), &mut page)
        .unwrap();
    String::from_utf8(page).unwrap()
}

pub fn path_to(heap: &mut TestHeap, object: ObjectId) -> String {
    let snapshot = capture(heap, Detail::Paths);
    Paths::shortest(&snapshot).to(snapshot.find(object.get()).unwrap()).to_string()
}

pub fn at(function: &str, line: u32) -> Frame<'_> {
    Frame::Runtime { function, file: "server.lox", line }
}

pub fn helper(heap: &mut TestHeap, rust_type: &str, size: u64) -> ObjectId {
    let object = heap.object(rust_type, size);
    heap.describe(object).helper = true;
    object
}

/// Hangs new storage from a field of `owner`.
pub fn storage(heap: &mut TestHeap, owner: ObjectId, field: &str, size: u64) -> ObjectId {
    let storage = helper(heap, "Storage", size);
    heap.field(owner, field, storage);
    storage
}

fn lengthen(heap: &mut TestHeap, container: ObjectId) {
    *heap.describe(container).length.get_or_insert(0) += 1;
}

/// A list of `length` nodes from the root `head`.
pub fn chain(heap: &mut TestHeap, length: usize) -> Vec<ObjectId> {
    let nodes: Vec<_> = (0..length).map(|_| heap.object("Node", 16)).collect();
    heap.root("head", nodes[0]);
    nodes.windows(2).for_each(|pair| _ = heap.field(pair[0], "next", pair[1]));
    nodes
}

/// A heap as a Lox runtime would show it: the global `sessions` maps names to sessions, and each
/// has a list of requests.
pub struct Service {
    table: ObjectId,
    pub histories: Vec<ObjectId>,
}

impl Service {
    pub fn new(heap: &mut TestHeap) -> Self {
        let (globals, map) = (helper(heap, "Globals", 16), heap.object("Map", 32));
        let variables = storage(heap, globals, "table", 64);
        heap.root("globals", globals).field(variables, "sessions", map);
        Self { table: storage(heap, map, "entries", 256), histories: Vec::new() }
    }

    pub fn log_in(&mut self, heap: &mut TestHeap) {
        let (session, list) = (heap.object("Session", 32), heap.object("List", 32));
        let key = format!("\"u{}\"", self.histories.len());
        heap.edge(self.table, Slot::Entry(Some(&key)), session, Strength::Strong);
        lengthen(heap, self.table);
        let fields = storage(heap, session, "fields", 48);
        heap.field(fields, "history", list);
        self.histories.push(storage(heap, list, "items", 128));
    }

    pub fn request(&self, heap: &mut TestHeap, user: usize) -> ObjectId {
        let (request, body) = (heap.object("Request", 64), heap.object("Bytes", 1024));
        heap.push(self.histories[user], request).field(request, "body", body);
        lengthen(heap, self.histories[user]);
        heap.sample(request, 1.0, &[at("handle", 12), at("main", 40)]);
        heap.sample(body, 1.0, &[at("read", 5), at("handle", 11), at("main", 40)]);
        request
    }
}

/// A graph of every kind of object and edge, from dense to list-like by turns.
pub fn random_heap(seed: u64) -> TestHeap {
    let (mut heap, mut rng) = (TestHeap::new(), fastrand::Rng::with_seed(seed));
    let count = rng.usize(2..if seed % 100 == 99 { 2000 } else { 60 });
    let objects: Vec<_> =
        (0..count).map(|n| heap.object(&format!("C{}", n % 5), rng.u64(1..100))).collect();
    (0..rng.usize(1..4)).for_each(|n| {
        _ = heap.root(&format!("r{n}"), objects[rng.usize(..=n.min(1) * (count - 1))])
    });
    let reach = rng.usize(1..count);
    for at in 1..count {
        heap.field(objects[rng.usize(at.saturating_sub(reach)..at)], "child", objects[at]);
    }
    for _ in 0..rng.usize(..2 * count) {
        let [from, to, key] = [(); 3].map(|()| objects[rng.usize(..count)]);
        let strength = match rng.u8(..10) {
            0 => Strength::Weak,
            1 => Strength::Ephemeron { key },
            _ => Strength::Strong,
        };
        heap.edge(from, Slot::Index(rng.u64(..9)), to, strength);
    }
    heap
}
