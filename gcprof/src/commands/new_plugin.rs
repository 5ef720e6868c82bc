use crate::Status;
use crate::cli::examples;
use crate::screen::{GOOD, PLAIN, Quoted, Screen, paint, say};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{self, Path, PathBuf};

/// Start a plugin: a crate with a working profiler and its test
#[derive(clap::Args)]
#[command(after_help = examples!("gcprof new-plugin big-objects"))]
pub struct NewPlugin {
    /// A new or empty directory, which also names the crate
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    directory: PathBuf,
    /// The source of profiler-api [default: that which gcprof was built from]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    api: Option<PathBuf>,
}

impl NewPlugin {
    pub fn run(self) -> Result<Status> {
        let shown = self.directory.display().to_string();
        let is_taken =
            fs::read_dir(&self.directory).is_ok_and(|mut entries| entries.next().is_some());
        ensure!(!is_taken, "{shown} is not empty; name a new directory");
        let api = self.api.unwrap_or_else(own_api);
        ensure!(
            api.join("Cargo.toml").is_file(),
            "profiler-api is not at {}; say where it is with --api",
            api.display()
        );

        let name = crate_name(&path::absolute(&self.directory)?);
        // A JSON string is a TOML string too.
        let api = format!("path = {}", serde_json::to_string(&fs::canonicalize(api)?)?);
        let manifest =
            format!(include_str!("../../template/Cargo.toml.in"), name = name, api = api);
        let files = [
            ("Cargo.toml", manifest.as_str()),
            ("src/lib.rs", include_str!("../../template/lib.rs")),
            (".gitignore", "/target\n"),
        ];
        fs::create_dir_all(self.directory.join("src"))
            .and_then(|()| {
                files.iter().try_for_each(|(file, text)| fs::write(self.directory.join(file), text))
            })
            .with_context(|| format!("cannot write to {shown}"))?;

        let mut screen = Screen::default();
        say!(screen, "{} the plugin {name}. To test it and run it:\n", paint(GOOD, "Started"));
        say!(screen, "  cd {}\n  cargo test", paint(PLAIN, Quoted(&shown)));
        say!(screen, "  rustup target add wasm32-unknown-unknown");
        say!(screen, "  cargo build --release --target wasm32-unknown-unknown");
        say!(
            screen,
            "  gcprof demo --plugin target/wasm32-unknown-unknown/release/{}.wasm",
            name.replace('-', "_")
        );
        screen.print().map(|()| Status::Success)
    }
}

/// The source of profiler-api lies beside gcprof's. Unpacked packages end in their version.
fn own_api() -> PathBuf {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    match own.ends_with(concat!("gcprof-", env!("CARGO_PKG_VERSION"))) {
        true => own.with_file_name(concat!("profiler-api-", env!("CARGO_PKG_VERSION"))),
        false => own.with_file_name("profiler-api"),
    }
}

/// The directory's name, as Cargo allows it.
fn crate_name(directory: &Path) -> String {
    let given = directory.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<_> = given
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    match words.join("-") {
        name if name.starts_with(|c: char| c.is_ascii_alphabetic()) => name,
        name => format!("plugin{name}"),
    }
}
