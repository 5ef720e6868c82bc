//! Leak checks for your own tests.

use crate::analysis::why::{self, Why};
use crate::analysis::{Pick, Survey, is_called};
use crate::graph::{Detail, Node, Paths, Snapshot};
use crate::text::Counted;
use profiler_api::{Attachment, Class, Error, Escaped, GCProfiler, Profilable};
use std::fmt::Write;

/// Runs `code`, and panics if it leaves new objects of `class` alive. The message has the paths
/// that hold them. A Rust type can be named without its module path and its parameters.
/// It also panics if the heap knows no such class, and one that is spelt nearly so has new objects.
///
/// ```should_panic
/// # use profiler_api::testing::TestHeap;
/// # let mut heap = TestHeap::new();
/// profilers::testing::assert_no_leak(&mut heap, "Request", |heap| {
///     let request = heap.object("Request", 64);
///     heap.root("last_request", request);
/// });
/// // 1 object of `Request` left alive:
/// //   1 held by last_request → Request
/// ```
#[track_caller]
pub fn assert_no_leak<H: Profilable + ?Sized>(
    heap: &mut H,
    class: &str,
    code: impl FnOnce(&mut H),
) {
    let (left, misspelt) = compare(heap, class, code)
        .unwrap_or_else(|error| panic!("cannot check for leaks: {error}"));
    if let Some(meant) = misspelt {
        panic!(
            "no class is called `{}`, but `{}` has new objects alive",
            Escaped(class),
            Escaped(&meant)
        );
    }
    let mut message =
        format!("{} of `{}` left alive:", Counted(left.count, "object"), Escaped(class));
    for group in left.paths.iter().take(10) {
        let path = group.example.as_ref().map_or(&group.path, |example| &example.path);
        let like = if group.count > 1 { "paths like " } else { "" };
        write!(message, "\n  {} held by {like}{path}", group.count)
            .expect("a string takes any text");
    }
    assert!(left.count == 0, "{message}");
}

/// Runs `code` between two snapshots, and explains the objects of `class` that only the second has.
pub fn left_alive<H: Profilable + ?Sized>(
    heap: &mut H,
    class: &str,
    code: impl FnOnce(&mut H),
) -> Result<Why, Error> {
    compare(heap, class, code).map(|(left, _)| left)
}

/// Hears of every class, with or without live objects.
struct Classes(Vec<String>);

impl GCProfiler for Classes {
    fn new_class(&mut self, class: Class<'_>) {
        self.0.push(class.name.into());
    }
}

/// Gives what is left alive, and the class that was probably meant if there is no `class`.
fn compare<H: Profilable + ?Sized>(
    heap: &mut H,
    class: &str,
    code: impl FnOnce(&mut H),
) -> Result<(Why, Option<String>), Error> {
    let listener = heap.attach(Attachment::new(Classes(Vec::new())).inline())?;
    let survey =
        Survey::new().keep(Pick::Number(1), Detail::Births).keep(Pick::Last, Detail::Paths);
    let id = heap.attach(Attachment::new(survey).inline())?;
    heap.snapshot()?;
    code(heap);
    heap.snapshot()?;
    let (detached, listener) = (heap.detach(id)?, heap.detach(listener)?);
    let survey = detached.profiler::<Survey>().filter(|survey| survey.snapshots_seen() >= 2);
    let (before, after) = survey
        .and_then(|survey| survey.snapshot(Pick::Number(1)).zip(survey.snapshot(Pick::Last)))
        .ok_or(Error::Refused("the heap did not offer its snapshots"))?;
    let known = listener.profiler::<Classes>().map_or(&[][..], |classes| &classes.0);
    let is_known = known.iter().any(|name| is_called(name, class));
    let misspelt = known.iter().find(|name| {
        !is_known && is_spelt_nearly(name, class) && !new_objects(before, after, name).is_empty()
    });
    Ok((
        why::explain(&Paths::shortest(after), &new_objects(before, after, class)),
        misspelt.cloned(),
    ))
}

fn is_spelt_nearly(name: &str, class: &str) -> bool {
    let [name, class] = [name, class].map(|name| {
        name.split('<')
            .next()
            .and_then(|path| path.rsplit("::").next())
            .unwrap_or(name)
            .to_lowercase()
    });
    strsim::osa_distance(&name, &class) <= 1
}

fn new_objects(before: &Snapshot, after: &Snapshot, class: &str) -> Vec<Node> {
    let meant: Vec<bool> = after.classes().map(|of| is_called(after.name_of(of), class)).collect();
    let is_new =
        |&node: &Node| meant[after.class(node).index()] && before.find_same(after, node).is_none();
    after.objects().filter(is_new).collect()
}
