//! Links the kernel without a C runtime, and assembles its plugins.

use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let (source, built) = (env::var("CARGO_MANIFEST_DIR")?, env::var("OUT_DIR")?);
    for argument in ["-nostdlib", "-static", "-no-pie", &format!("-T{source}/link.ld")] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    for plugin in ["tally", "endless"] {
        let wasm = wat::parse_file(format!("plugins/{plugin}.wat"))?;
        fs::write(format!("{built}/{plugin}.wasm"), wasm)?;
    }
    println!("cargo::rerun-if-changed=link.ld");
    println!("cargo::rerun-if-changed=plugins");
    Ok(())
}
