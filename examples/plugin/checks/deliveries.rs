//! Given this crate and `faulty` as wasm, checks that every delivery gives the same report, and
//! that the sandbox contains each fault of a real Rust guest.

use profiler_api::testing::TestHeap;
use profiler_api::{Attachment, Limits, Options, Profilable, Recording, Report};
use profilers::record::Settings;
use profilers::sandbox::Plugin;
use std::error::Error;
use std::io::Cursor;
use std::sync::mpsc;

/// Two snapshots of lists and maps, enough to fill several chunks.
fn run(attachment: Attachment) -> Result<Report, profiler_api::Error> {
    let mut heap = TestHeap::new();
    let profiler = heap.attach(attachment)?;
    let all = heap.object("List", 32);
    heap.root("all", all);
    for length in 0..6000 {
        let container = heap.object(["List", "Map", "Queue"][length as usize % 3], 32);
        let description = heap.push(all, container).describe(container);
        (description.length, description.capacity) =
            (Some(length), Some(u64::next_power_of_two(length)));
        if length % 3000 == 2999 {
            heap.snapshot()?;
        }
    }
    Ok(heap.detach(profiler)?.report)
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, plugin, faulty] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: deliveries PLUGIN.wasm FAULTY.wasm".into());
    };
    let (plugin, faulty) = (Plugin::open(plugin)?, Plugin::open(faulty)?);
    let native = || slack_plugin::attachment().options(Options::parse("max=1000"));
    let sandboxed = || plugin.attachment(Options::parse("max=1000"));

    let (sender, recorded) = mpsc::channel();
    run(Settings::default().to_sink(4096, move |bytes| sender.send(bytes.to_vec())))?;
    let mut recording = Recording::new(Cursor::new(recorded.iter().flatten().collect::<Vec<_>>()))?;

    let inline = run(native())?;
    print!("{inline}");
    assert!(!inline.passed() && inline.to_string().contains("Queue"));
    for (delivery, report) in [
        ("threaded", run(native().threaded(Limits::default()))?),
        ("replayed", recording.replay(native())?.report),
        ("sandboxed", run(sandboxed().threaded(Limits::default()))?),
        ("replayed and sandboxed", recording.replay(sandboxed())?.report),
    ] {
        assert_eq!(report, inline, "{delivery}");
        println!("{delivery}: the same");
    }

    for (options, expected) in [
        ("by=panic", "no List for me"),
        ("by=drop", "not even at the end"),
        ("by=loop", "used up its fuel"),
        ("by=memory", "asked for more than its"),
        ("by=recursion", "its stack overflowed"),
        ("by=file", "there are no files"),
        ("by=output", "is over the limit of 1.00 MiB"),
        ("buy=panic", "unknown option `buy` (it takes: by)"),
    ] {
        let mut heap = TestHeap::new();
        let list = heap.object("List", 32);
        let played = heap.root("list", list).play(faulty.attachment(Options::parse(options)));
        let message = played.expect_err(options).to_string();
        println!("{options}: {message}");
        assert!(message.contains(expected));
    }
    Ok(())
}
