//! Names machine code from the debug information of the modules that a recording mentions.

use crate::stock::{Location, Site};
use addr2line::Loader;
use profiler_api::Frame;
use std::collections::HashMap;
use std::path::Path;

/// Frames of the collector and the standard library, which would bury the program's own.
const PLUMBING: [&str; 6] =
    ["kernel_gc::", "profiler_api::", "backtrace::", "std::", "core::", "alloc::"];

/// Replaces each native frame with the calls that were inlined into it. A frame whose module is
/// missing, stripped or rebuilt keeps its offset.
pub(super) fn name_frames(sites: &mut [Site]) {
    let mut modules: HashMap<String, (Option<Loader>, u32)> = HashMap::new();
    let open = |path: &String| {
        (Path::new(path).is_file().then(|| Loader::new(path).ok()).flatten(), Frame::build_of(path))
    };
    for site in
        sites.iter_mut().filter(|site| site.stack.iter().any(|frame| frame.offset.is_some()))
    {
        let mut stack = Vec::new();
        for mut frame in std::mem::take(&mut site.stack) {
            let named = frame.offset.and_then(|offset| {
                let (module, build) = modules.entry(frame.file.clone()).or_insert_with_key(open);
                let module = module.as_ref()?;
                if ![0, *build].contains(&frame.build) {
                    frame.function += " (the file has changed since)";
                    return None;
                }
                // A return address lies just past its call.
                calls_at(module, offset.saturating_sub(1))
            });
            stack.extend(named.unwrap_or_else(|| vec![frame]));
        }
        // Below this frame lies only the start of the thread.
        let own = stack
            .iter()
            .take_while(|frame| !frame.function.contains("__rust_begin_short_backtrace"));
        let own: Vec<_> = own.filter(|frame| !is_plumbing(frame)).cloned().collect();
        site.stack = if own.is_empty() { stack } else { own };
    }
}

fn is_plumbing(frame: &Location) -> bool {
    let function = frame.function.trim_start_matches('<');
    // With line tables alone, an inlined function has no path, and only its file tells.
    let directory = frame.file.rsplit_once("/src/").map_or("", |(directory, _)| directory);
    let (parent, package) = directory.rsplit_once('/').unwrap_or(("", directory));
    let unversioned = package.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    PLUMBING.iter().any(|name| function.starts_with(name))
        || unversioned == "kernel-gc"
        || parent.ends_with("/library") && ["core", "alloc", "std"].contains(&package)
}

fn calls_at(module: &Loader, address: u64) -> Option<Vec<Location>> {
    let (mut calls, mut frames) = (Vec::new(), module.find_frames(address).ok()?);
    while let Ok(Some(frame)) = frames.next() {
        let function = frame.function.and_then(|name| Some(name.demangle().ok()?.into_owned()));
        let (file, line) = frame.location.map_or((None, None), |at| (at.file, at.line));
        let (file, line) = (file.unwrap_or_default().into(), line.unwrap_or(0));
        calls.extend(function.map(|function| Location {
            function,
            file,
            line,
            ..Location::default()
        }));
    }
    // Line tables alone give bare names, and no debug information gives none. The symbol has a path.
    if let Some(symbol) = module.find_symbol(address) {
        let function = addr2line::demangle_auto(symbol.into(), None).into_owned();
        let outermost = calls.pop().unwrap_or_default();
        calls.push(Location { function, ..outermost });
    }
    Some(calls).filter(|calls| !calls.is_empty())
}
