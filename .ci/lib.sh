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
