//! A heap that a test builds by hand.

use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicBool, Ordering};

use super::graph::{Graph, Link, Node, TestObject};
use crate::source::{ObjectInfo, RunInfo};
use crate::{
    Attachment, Base, Collection, Delivery, Detached, Error, Frame, Marker, ObjectId, Profilable,
    ProfilerId, Reason, Root, RootSource, Slot, SnapshotRequester, Strength, ThreadId,
};

pub(super) const THREAD: ThreadId = ThreadId::new(1);
const MILLISECOND: u64 = 1_000_000;

/// A heap with a real [`Base`] and no collector. Its collections free what no root reaches, and
/// later objects reuse the ids. Each takes a millisecond of pretended time.
///
/// ```
/// # use profiler_api::{GCProfiler, Profilable, testing::TestHeap};
/// # struct Mine;
/// # impl GCProfiler for Mine {}
/// let mut heap = TestHeap::new();
/// let profiler = heap.attach(Mine.into())?;
/// let [session, request] = [heap.object("Session", 32), heap.object("Request", 64)];
/// heap.root("current", session).field(session, "last", request);
/// heap.snapshot()?;
/// assert!(heap.detach(profiler)?.report.passed());
/// # Ok::<(), profiler_api::Error>(())
/// ```
///
/// Methods panic when given an object that has been freed.
pub struct TestHeap {
    base: Base,
    graph: Graph,
    free: BTreeSet<ObjectId>,
    collections: u32,
    request: Arc<Request>,
}

#[derive(Default)]
struct Request {
    waiting: AtomicBool,
    closed: AtomicBool,
}

impl SnapshotRequester for Request {
    fn request_snapshot(&self) -> bool {
        // Relaxed: neither flag publishes other data.
        self.waiting.store(true, Ordering::Relaxed);
        !self.closed.load(Ordering::Relaxed)
    }
}

impl Default for TestHeap {
    fn default() -> Self {
        Self::new()
    }
}

impl TestHeap {
    /// An empty heap. Its default delivery is inline, and its base checks the order of reports.
    pub fn new() -> Self {
        let mut base = Base::with_default_delivery(Delivery::Inline);
        base.check_order();
        let (graph, free, request) = Default::default();
        Self { base, graph, free, collections: 0, request }
    }

    /// Allocates an object, and reports that.
    pub fn object(&mut self, rust_type: &str, size: u64) -> ObjectId {
        let id = self.free.pop_first().unwrap_or(ObjectId::new(self.graph.nodes.len() as u64));
        let (rust_type, birth) = (self.base.names().intern_class(rust_type), self.collections + 1);
        let info = ObjectInfo { id, rust_type, size, birth };
        let node =
            Node { info, description: TestObject::default(), links: Vec::new(), sample: None };
        self.graph.nodes.insert(id, node);
        let first_offset = id.get() * ObjectId::GRANULE;
        let run =
            RunInfo { thread: THREAD, rust_type, first_offset, stride: size, count: 1, birth };
        self.base.allocation_run(&run);
        id
    }

    /// What the runtime says of an object, to be changed.
    pub fn describe(&mut self, object: ObjectId) -> &mut TestObject {
        &mut self.node(object).description
    }

    /// Adds a named global that holds `target`.
    pub fn root(&mut self, name: &str, target: ObjectId) -> &mut Self {
        self.add_root(Root::new(RootSource::Static, name, target))
    }

    /// Adds any kind of root.
    pub fn add_root(&mut self, root: Root<'_>) -> &mut Self {
        let Root { source, flags, key, name, target } = root;
        self.graph.roots.push((Root { source, flags, key, name: "", target }, name.into()));
        self
    }

    /// Removes the roots that hold `target`.
    pub fn unroot(&mut self, target: ObjectId) -> &mut Self {
        self.graph.roots.retain(|(root, _)| root.target != target);
        self
    }

    /// Adds a strong reference in a named field.
    pub fn field(&mut self, owner: ObjectId, name: &str, target: ObjectId) -> &mut Self {
        self.edge(owner, Slot::Field(name), target, Strength::Strong)
    }

    /// Adds a strong reference as the owner's next element.
    pub fn push(&mut self, owner: ObjectId, target: ObjectId) -> &mut Self {
        let index = self.node(owner).links.len() as u64;
        self.edge(owner, Slot::Index(index), target, Strength::Strong)
    }

    /// Adds any kind of reference.
    pub fn edge(
        &mut self,
        owner: ObjectId,
        slot: Slot<'_>,
        target: ObjectId,
        strength: Strength,
    ) -> &mut Self {
        self.node(owner).links.push(Link::new(slot, target, strength));
        self
    }

    /// Removes the references from `owner` to `target`.
    pub fn unlink(&mut self, owner: ObjectId, target: ObjectId) -> &mut Self {
        self.node(owner).links.retain(|link| link.target != target);
        self
    }

    /// Reports `object` as a sample that stands for `weight` allocations, and later its death.
    pub fn sample(&mut self, object: ObjectId, weight: f64, frames: &[Frame<'_>]) -> &mut Self {
        let (node, names) = (&self.graph.nodes[&object], self.base.names());
        let class = node.description.class.as_deref().map(|name| names.intern_class(name));
        let class = class.unwrap_or(node.info.rust_type);
        let info = node.sample_info(class, names.intern_stack(frames), weight);
        self.node(object).sample = Some(self.base.sample(&info));
        self
    }

    /// Sets a marker.
    pub fn marker(&mut self, text: &str) -> &mut Self {
        self.base.marker(&Marker { text, thread: THREAD, time_ns: self.now_ns() });
        self
    }

    /// Runs a full collection that is not a snapshot.
    pub fn collect(&mut self) {
        self.run_collection(Reason::Requested);
    }

    /// Takes a snapshot if another thread has asked for one.
    pub fn safepoint(&mut self) {
        if self.request.waiting.swap(false, Ordering::Relaxed) {
            self.run_collection(Reason::Snapshot);
        }
    }

    /// Attaches a profiler, takes a snapshot, and detaches it.
    pub fn play(&mut self, profiler: impl Into<Attachment>) -> Result<Detached, Error> {
        let id = self.attach(profiler.into())?;
        self.snapshot()?;
        self.detach(id)
    }

    /// The heap's base, for reporting events and anything else.
    pub fn base(&mut self) -> &mut Base {
        &mut self.base
    }

    fn node(&mut self, id: ObjectId) -> &mut Node {
        self.graph.nodes.get_mut(&id).expect("the object has been freed")
    }

    fn now_ns(&self) -> u64 {
        (u64::from(self.collections) * 10 + 1) * MILLISECOND
    }

    fn run_collection(&mut self, reason: Reason) {
        let gc = Collection {
            number: self.collections + 1,
            reason,
            snapshot: reason == Reason::Snapshot,
            start_ns: self.now_ns(),
            before: self.graph.usage(),
            ..Collection::default()
        };
        self.collections += 1;
        self.base.pre_gc(&gc);
        for dead in self.graph.collect() {
            self.free.insert(dead.info.id);
            dead.sample.into_iter().for_each(|sample| self.base.sample_died(sample));
        }
        let after = self.graph.usage();
        let gc = Collection { duration_ns: MILLISECOND, pause_ns: MILLISECOND, after, ..gc };
        self.base.post_gc(&gc, Some(&mut self.graph));
    }
}

impl Profilable for TestHeap {
    fn attach(&mut self, attachment: Attachment) -> Result<ProfilerId, Error> {
        self.base.attach(attachment)
    }

    fn detach(&mut self, id: ProfilerId) -> Result<Detached, Error> {
        Ok(self.base.detach(id)?.finish()?)
    }

    fn snapshot(&mut self) -> Result<(), Error> {
        self.run_collection(Reason::Snapshot);
        Ok(())
    }

    fn snapshot_requester(&self) -> Arc<dyn SnapshotRequester> {
        self.request.clone()
    }
}

impl Drop for TestHeap {
    fn drop(&mut self) {
        self.request.closed.store(true, Ordering::Relaxed);
    }
}
