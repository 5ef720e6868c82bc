//! Records one snapshot of a huge heap, which is made up as it is scanned: the input of
//! `gcprof/benches/top.py`.
//!
//! `shapes graph|tangle|list|doubly-linked|array OBJECTS FILE`

use clap::{Parser, ValueEnum};
use profiler_api::source::{Census, Edge, EdgeSlot, HeapSource, ObjectInfo, Scan};
use profiler_api::{Base, Collection, Delivery, ObjectId, Root, RootSource, ScanError, Summary};
use profilers::record::Settings;
use std::ops::ControlFlow;
use std::path::PathBuf;

#[derive(Clone, Copy, ValueEnum)]
enum Shape {
    /// Each object refers to the one before it, and to three at random.
    Graph,
    /// The same with the random references first, so that a search has no order to follow.
    Tangle,
    List,
    DoublyLinked,
    Array,
}

#[derive(Parser)]
struct Heap {
    shape: Shape,
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    objects: u64,
    file: PathBuf,
}

const SIZE: u64 = 48;

fn id(index: u64) -> ObjectId {
    ObjectId::at_offset(index * SIZE)
}

impl HeapSource for Heap {
    fn summary(&mut self) -> Summary {
        Summary {
            objects: self.objects,
            bytes: self.objects * SIZE,
            index_bound: id(self.objects).get(),
        }
    }

    fn census(&mut self, census: &mut Census<'_>) -> Result<(), ScanError> {
        let node = census.names().intern_class("Node");
        census.add(node, self.objects, self.objects * SIZE);
        Ok(())
    }

    fn roots(
        &mut self,
        _: bool,
        visit: &mut dyn FnMut(&Root<'_>) -> ControlFlow<()>,
    ) -> Result<(), ScanError> {
        _ = visit(&Root::new(RootSource::Static, "last", id(self.objects - 1)));
        Ok(())
    }

    fn objects(&mut self, scan: &mut Scan<'_>) -> Result<(), ScanError> {
        let rust_type = scan.names().intern_class("Node");
        let [prev, a, b, c] =
            ["prev", "a", "b", "c"].map(|name| EdgeSlot::Interned(scan.names().intern_name(name)));
        let (last, mut random) = (self.objects - 1, fastrand::Rng::with_seed(1));
        for index in 0..self.objects {
            scan.object(ObjectInfo { id: id(index), rust_type, size: SIZE, birth: 1 });
            let mut edge = |slot, to| scan.edge(Edge::new(id(to), slot));
            if matches!(self.shape, Shape::Tangle) {
                [a, b, c].into_iter().for_each(|slot| edge(slot, random.u64(..=last)));
            }
            if index > 0 && !matches!(self.shape, Shape::Array) {
                edge(prev, index - 1);
            }
            match self.shape {
                Shape::Graph => {
                    [a, b, c].into_iter().for_each(|slot| edge(slot, random.u64(..=last)))
                }
                Shape::DoublyLinked if index < last => edge(a, index + 1),
                Shape::Array if index == last => {
                    (0..last).for_each(|at| edge(EdgeSlot::Index(at), at))
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn main() -> anyhow::Result<()> {
    let (mut heap, mut base) = (Heap::parse(), Base::with_default_delivery(Delivery::Inline));
    let recorder = base.attach(Settings::default().to_file(&heap.file)?)?;
    let gc = Collection { number: 1, snapshot: true, ..Collection::default() };
    base.pre_gc(&gc);
    base.post_gc(&gc, Some(&mut heap));
    print!("{}", base.detach(recorder)?.finish()?.report);
    Ok(())
}
