//! Makes the shipped source take its atomics and cells from loom.

fn main() {
    println!("cargo::rustc-cfg=gc_loom");
    println!("cargo::rerun-if-changed=build.rs");
}
