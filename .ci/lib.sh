#!/usr/bin/env bash
# What the checks share. Source it from the root of the checkout.

# Runs a command under a heading that says how long the checks have taken so far.
step() {
    printf '\n[%4d s] %s\n' "$SECONDS" "$*"
    "$@"
}

# Installs those of the named Debian packages that are missing.
need_packages() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# Installs Python tools under target/ and puts them on the PATH.
need_python_tools() {
    [ -d target/python-tools ] || python3 -m venv target/python-tools
    target/python-tools/bin/pip install --quiet --disable-pip-version-check "$@"
    PATH="$PWD/target/python-tools/bin:$PATH"
}

# Makes `-Zbuild-std` work on the stable toolchain, for the rest of this script. Without rustup's
# rust-src component, it takes the library's source from conda-forge.
need_rust_src() {
    export RUSTC_BOOTSTRAP=1
    [ -d "$(rustc --print sysroot)/lib/rustlib/src/rust/library" ] && return
    local version prefix
    version=$(rustc --version | cut -d' ' -f2)
    prefix="${XDG_CACHE_HOME:-$HOME/.cache}/kernel-gc/rust-src-$version"
    [ -d "$prefix" ] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge --no-deps "rust-src=$version" >&2
    export __CARGO_TESTS_ONLY_SRC_ROOT="$prefix/lib/rustlib/src/rust/library"
}

# `cargo_for TARGET CRATES COMMAND...` runs a cargo command for another target. If rustup has not
# installed the target, it builds the standard library's CRATES, such as `core,alloc`, from source.
cargo_for() {
    local target=$1 crates=$2 command=$3
    shift 3
    if [ -d "$(rustc --print target-libdir --target "$target")" ]; then
        cargo "$command" --target "$target" "$@"
    else
        (need_rust_src && cargo "$command" --target "$target" "-Zbuild-std=$crates" "$@")
    fi
}
