//! A directory to run `gcprof` in, and programs to record.

use profiler_api::testing::TestHeap;
use profiler_api::{Frame, Profilable};
use profilers::record::Settings;
use serde_json::Value;
use std::path::PathBuf;
use std::process::{Command, Output};
use tempfile::TempDir;

pub struct Place(TempDir);

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: status.code().expect("no signal ended it"), out, err }
    }
}

impl Ran {
    /// The last line of the output.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.out.lines().last().unwrap_or_else(|| panic!("{self:?}"))).unwrap()
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

impl Place {
    /// It starts with `app.gcprof`, a recording of [`leak`].
    pub fn new() -> Self {
        let place = Self(TempDir::new().unwrap());
        place.record("app.gcprof", |heap| leak(heap, "Request"));
        place
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn record(&self, name: &str, program: impl FnOnce(&mut TestHeap)) {
        let mut heap = TestHeap::new();
        let recorder = heap.attach(Settings::default().to_file(self.path(name)).unwrap()).unwrap();
        program(&mut heap);
        heap.detach(recorder).unwrap();
    }

    /// `gcprof` with these arguments, between spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gcprof"));
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    #[track_caller]
    pub fn text(&self, arguments: &str) -> String {
        let ran = self.run(arguments);
        assert_eq!(ran.status, 0, "{ran:?}");
        ran.out
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --json"))).unwrap()
    }

    /// Checks that the command fails with one line that has `cause`.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, cause: &str) {
        let ran = self.run(arguments);
        assert_eq!((ran.status, ran.out.as_str(), ran.err.lines().count()), (2, "", 1), "{ran:?}");
        assert_has(&ran.err, cause);
    }
}

/// Four snapshots. Before each, ten more objects of `class` join a list, each with a body.
pub fn leak(heap: &mut TestHeap, class: &str) {
    let log = heap.object("List", 32);
    heap.root("log", log);
    for _ in 0..4 {
        for _ in 0..10 {
            let [request, body] = [heap.object(class, 64), heap.object("Bytes", 1024)];
            heap.push(log, request).field(request, "body", body);
            heap.describe(body).label = Some("secret".into());
            heap.sample(
                request,
                1.0,
                &[Frame::Runtime { function: "handle", file: "app.lox", line: 12 }],
            );
        }
        heap.snapshot().unwrap();
    }
}

/// Three snapshots of one object.
pub fn steady(heap: &mut TestHeap) {
    let config = heap.object("Config", 32);
    heap.root("config", config);
    (0..3).for_each(|_| heap.snapshot().unwrap());
}
