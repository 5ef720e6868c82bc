"""Builds the peers."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

SOURCE = Path(__file__).resolve().parent
CSPROJ = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<OutputType>Exe</OutputType>
<TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
<InvariantGlobalization>true</InvariantGlobalization>
<UseAppHost>false</UseAppHost><NuGetAudit>false</NuGetAudit>
</PropertyGroup></Project>
"""
NO_PACKAGE_SOURCES = (
    "<configuration><packageSources><clear/></packageSources></configuration>\n"
)

Command = list[str]


class Failure(Exception):
    """A peer could not be built, or a run gave no result."""


def tool(name: str, *args: str | Path, cwd: Path) -> str:
    if not shutil.which(name):
        raise Failure(f"{name} is not on PATH")
    done = subprocess.run(
        [name, *args], cwd=cwd, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise Failure(f"{name} failed:\n{done.stdout}{done.stderr}")
    return (done.stdout or done.stderr).strip()


# A builder fills its own directory and returns the command to run and a version.


def build_boehm(out: Path) -> tuple[Command, str]:
    flags = tool("pkg-config", "--cflags", "--libs", "bdw-gc", cwd=out).split()
    tool("cc", "-O2", SOURCE / "boehm.c", "-o", "peers", *flags, cwd=out)
    return [str(out / "peers")], tool("pkg-config", "--modversion", "bdw-gc", cwd=out)


def build_mono(out: Path) -> tuple[Command, str]:
    tool(
        "mcs",
        "-optimize+",
        "-define:MONO",
        "-out:peers.exe",
        SOURCE / "Peers.cs",
        cwd=out,
    )
    return ["mono", str(out / "peers.exe")], tool("mono", "--version=number", cwd=out)


def build_mono_probe(out: Path) -> None:
    flags = tool("pkg-config", "--cflags", "mono-2", cwd=out).split()
    flags += ["-O2", "-shared", "-fPIC", "-o", "libmono-profiler-probe.so"]
    tool("cc", SOURCE / "mono_probe.c", *flags, cwd=out)


def build_dotnet(out: Path) -> tuple[Command, str]:
    shutil.copy(SOURCE / "Peers.cs", out)
    (out / "peers.csproj").write_text(CSPROJ)
    (out / "nuget.config").write_text(NO_PACKAGE_SOURCES)
    tool(
        "dotnet",
        "build",
        "-c",
        "Release",
        "-o",
        "bin",
        "--disable-build-servers",
        cwd=out,
    )
    return ["dotnet", str(out / "bin/peers.dll")], "SDK " + tool(
        "dotnet", "--version", cwd=out
    )


def build_java(out: Path) -> tuple[Command, str]:
    tool("javac", "-d", out, SOURCE / "Peers.java", SOURCE / "Wide.java", cwd=out)
    return ["java", "-cp", str(out), "Peers"], tool(
        "java", "--version", cwd=out
    ).split()[1]


def build_node(out: Path) -> tuple[Command, str]:
    return ["node", "--expose-gc", str(SOURCE / "peers.js")], tool(
        "node", "--version", cwd=out
    )


def build_go(out: Path) -> tuple[Command, str]:
    tool("go", "build", "-o", "peers", SOURCE / "peers.go", cwd=out)
    return [str(out / "peers")], tool("go", "env", "GOVERSION", cwd=out)


def build_rust(out: Path) -> tuple[Command, str]:
    shutil.copytree(SOURCE / "rust", out, dirs_exist_ok=True)
    tool("cargo", "build", "--release", "--target-dir", "target", cwd=out)
    crates = tool("cargo", "tree", "--depth=1", "--prefix=none", cwd=out).splitlines()[
        1:
    ]
    return [str(out / "target/release/peers")], ", ".join(crates)


# Peer: its builder, and the options that follow the program's name.
PEERS: dict[str, tuple[Callable[[Path], tuple[Command, str]], str]] = {
    "boehm": (build_boehm, ""),
    "mono": (build_mono, ""),
    "dotnet": (build_dotnet, ""),
    "java-g1": (build_java, "-XX:+UseG1GC"),
    "java-parallel": (build_java, "-XX:+UseParallelGC"),
    "java-serial": (build_java, "-XX:+UseSerialGC"),
    "java-zgc": (build_java, "-XX:+UseZGC"),
    "java-shenandoah": (build_java, "-XX:+UseShenandoahGC"),
    "node": (build_node, ""),
    "go": (build_go, ""),
    "gc-arena": (build_rust, "gc-arena"),
    "boa_gc": (build_rust, "boa_gc"),
    "dumpster": (build_rust, "dumpster"),
}
