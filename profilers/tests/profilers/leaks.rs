//! What counts as a leak, and what does not.

use crate::heaps::*;
use profiler_api::Profilable;
use profiler_api::testing::TestHeap;
use profilers::analysis::leaks::Suspect;
use profilers::testing::assert_no_leak;

/// The suspects of a queue that has these lengths at its snapshots, with work between them.
fn suspects_of_queue(lengths: &[usize]) -> Vec<Suspect> {
    suspects_with_work(lengths, |_| 1 << 20)
}

fn suspects_with_work(lengths: &[usize], garbage: fn(usize) -> u64) -> Vec<Suspect> {
    let survey = survey(|heap| {
        let queue = heap.object("Queue", 16);
        heap.root("queue", queue);
        let mut jobs = Vec::new();
        for (step, &length) in lengths.iter().enumerate() {
            heap.object("Garbage", garbage(step));
            jobs.drain(..).for_each(|job| _ = heap.unlink(queue, job));
            jobs.extend((0..length).map(|_| heap.object("Job", 32)));
            jobs.iter().for_each(|&job| _ = heap.push(queue, job));
            heap.snapshot().unwrap();
        }
    });
    survey.leaks()
}

#[test]
fn a_leak_is_named_with_its_container_path_and_line() {
    let survey = survey(|heap| {
        let mut service = Service::new(heap);
        (0..4).for_each(|_| service.log_in(heap));
        for _ in 0..3 {
            (0..20).for_each(|n| _ = service.request(heap, n % 4));
            heap.snapshot().unwrap();
        }
    });
    let [leak] = &survey.leaks()[..] else { panic!("{:?}", survey.leaks()) };
    assert_eq!((leak.class.as_str(), leak.container.as_str()), ("Request", "List"));
    assert_eq!(leak.path.to_string(), "sessions → Map[*] → Session.history → List[*] → Request");
    assert_eq!((&leak.counts[..], leak.growth), (&[20, 40, 60][..], 40 * (64 + 1024)));
    assert_eq!(leak.site.as_ref().unwrap().to_string(), "handle (server.lox:12)");
}

#[test]
fn what_grows_only_with_its_holders_counts_for_them() {
    let survey = survey(|heap| {
        let mut service = Service::new(heap);
        for user in 0..60 {
            service.log_in(heap);
            service.request(heap, user);
            if user % 20 == 19 {
                heap.snapshot().unwrap();
            }
        }
    });
    let found: Vec<_> =
        survey.leaks().into_iter().map(|leak| (leak.path.to_string(), leak.growth)).collect();
    assert_eq!(found, [("sessions → Map[*] → Session".into(), 40 * (80 + 160 + 64 + 1024))]);
}

#[test]
fn steady_late_slow_and_jagged_growth_are_leaks() {
    let series: [&[usize]; 5] = [
        &[0, 50],
        &[10, 20, 30],
        &[0, 0, 0, 0, 20, 40],
        &[200, 203, 206, 209],
        &[10, 30, 25, 50, 45, 70],
    ];
    series
        .iter()
        .for_each(|lengths| assert_eq!(suspects_of_queue(lengths).len(), 1, "{lengths:?}"));
}

#[test]
fn a_cache_that_fills_a_queue_that_wavers_and_a_single_snapshot_are_not() {
    let series: [&[usize]; 6] = [
        &[50],
        &[0, 50, 50],
        &[0, 25, 50, 50, 50],
        &[40, 60, 30, 55, 35, 58],
        &[10, 20, 30, 0],
        &[7, 8],
    ];
    series.iter().for_each(|lengths| assert_eq!(suspects_of_queue(lengths), [], "{lengths:?}"));
}

#[test]
fn a_quiet_phase_after_a_busy_one_is_not_one_moment() {
    let busy_then_quiet = |step| if step < 3 { 1 << 30 } else { 10 << 20 };
    let leaking = Vec::from_iter((0..20usize).map(|step| 100 + 300 * step.saturating_sub(2)));
    assert_eq!(suspects_with_work(&leaking, busy_then_quiet).len(), 1);
    assert_eq!(suspects_with_work(&leaking, |step| if step < 3 { 1 << 40 } else { 16 }).len(), 1);
    let filled = Vec::from_iter((0..20).map(|step| 500 * step.min(2)));
    assert_eq!(suspects_with_work(&filled, busy_then_quiet), []);
}

#[test]
fn a_last_snapshot_right_after_another_does_not_hide_a_growing_list() {
    let survey = survey(|heap| {
        let tail = chain(heap, 3)[2];
        heap.snapshot().unwrap();
        (0..100).fold(tail, |tail, _| {
            let node = heap.object("Node", 16);
            heap.field(tail, "next", node);
            node
        });
        (0..2).for_each(|_| heap.snapshot().unwrap());
    });
    assert_eq!(survey.leaks()[0].counts, [2, 102]);
    assert_eq!(
        survey.leaks()[0].example.as_ref().unwrap().to_string(),
        "head → Node.next ×102 → Node"
    );
}

#[test]
fn a_list_of_numbers_leaks_though_its_storage_seldom_grows() {
    let survey = survey(|heap| {
        let list = heap.object("List", 32);
        heap.root("readings", list);
        for (length, capacity) in [(1000, 1024), (1300, 2048), (1600, 2048), (1900, 2048)] {
            heap.object("Garbage", 1 << 20);
            let description = heap.describe(list);
            (description.length, description.external_bytes) = (Some(length), capacity * 8);
            heap.snapshot().unwrap();
        }
    });
    let found: Vec<_> =
        survey.leaks().into_iter().map(|leak| (leak.path.to_string(), leak.growth)).collect();
    assert_eq!(found, [("readings → List".into(), 8192)]);
}

#[test]
fn the_assertion_accepts_garbage_and_objects_from_before() {
    let mut heap = TestHeap::new();
    chain(&mut heap, 3);
    assert_no_leak(&mut heap, "Node", |heap| _ = heap.object("Node", 16));
}

#[test]
#[should_panic(
    expected = "1 object of `Job` left alive:\n  1 held by head → Node.job → app::Job<u8>"
)]
fn the_assertion_fails_with_the_retaining_path() {
    let mut heap = TestHeap::new();
    let head = chain(&mut heap, 1)[0];
    assert_no_leak(&mut heap, "Job", |heap| {
        let [job, other] = ["app::Job<u8>", "app::CronJob"].map(|name| heap.object(name, 16));
        heap.field(head, "job", job).field(head, "other", other);
    });
}

#[test]
#[should_panic(expected = "no class is called `reqest`, but `app::Request` has new objects alive")]
fn the_assertion_does_not_pass_on_a_misspelt_class() {
    assert_no_leak(&mut TestHeap::new(), "reqest", |heap| {
        let request = heap.object("app::Request", 16);
        heap.root("last", request);
    });
}

#[test]
fn the_assertion_does_not_take_a_class_that_it_knows_for_another() {
    assert_no_leak(&mut TestHeap::new(), "Request", |heap| {
        let [_, all] = ["Request", "Requests"].map(|class| heap.object(class, 16));
        heap.root("all", all);
    });
}

#[test]
fn a_cursor_that_wanders_through_a_list_does_not_hide_its_growth() {
    for cursor_at in [[0, 0, 55, 0, 0], [0, 0, 0, 0, 95], [10, 35, 5, 70, 90]] {
        let survey = survey(|heap| {
            let mut nodes = chain(heap, 1);
            for at in cursor_at {
                for _ in 0..20 {
                    let [node, body] = [heap.object("Node", 16), heap.object("Bytes", 100)];
                    heap.field(nodes[nodes.len() - 1], "next", node).field(node, "body", body);
                    nodes.push(node);
                }
                let cursor = nodes[nodes.len() - 1 - at];
                heap.root("cursor", cursor).snapshot().unwrap();
                heap.unroot(cursor);
            }
        });
        let leaks = survey.leaks();
        let found = Vec::from_iter(leaks.iter().map(|leak| (leak.class.as_str(), leak.growth)));
        assert_eq!(found, [("Node", 80 * 116)], "{cursor_at:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_site_is_not_named_from_another_build_of_its_program() {
    let program = std::env::current_exe().unwrap();
    let module = program.to_str().unwrap();
    let survey = survey(|heap| {
        let object = heap.object("Node", 16);
        let build = profiler_api::Frame::build_of(module) ^ 1;
        heap.sample(object, 1.0, &[profiler_api::Frame::Native { module, offset: 0x40, build }]);
    });
    let site = &survey.sampler().unwrap().sites()[0].stack[0];
    assert_eq!(site.function, format!("{module}+0x40 (the file has changed since)"));
}
