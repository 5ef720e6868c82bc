#!/usr/bin/env python3
"""Times the same programs on gc-arena and on the facade, in turn, and prints a table of medians."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PACKAGES = [HERE.parent / "stock", HERE.parent]
WORKLOADS = {
    "trees": ["trees", "20"],
    "cache": ["cache", "1000000", "20000000"],
    "graph": ["graph", "5000000"],
    **{script.stem: ["lua", str(script)] for script in sorted(HERE.glob("scripts/*.lua"))},
}


def build(package: Path) -> Path:
    target = package / "target"
    command = ["cargo", "build", "--quiet", "--release", "--bin", "measure", "--target-dir"]
    subprocess.run([*command, str(target)], cwd=package, check=True)
    return target / "release" / "measure"


def measure(program: Path, workload: str) -> dict[str, float]:
    figures: dict[str, float] = json.loads(subprocess.check_output([program, *WORKLOADS[workload]]))
    return figures


def row(workload: str, programs: list[Path], runs: int) -> str:
    rounds = [[measure(program, workload) for program in programs] for _ in range(runs)]
    if len({run["result"] for pair in rounds for run in pair}) != 1:
        sys.exit(f"{workload}: the results differ")
    ms, kib, stall = (
        [statistics.median(run[figure] for run in side) for side in zip(*rounds)]
        for figure in ("ms", "kib", "stall_ms")
    )
    stalls = f"{stall[0]:.2f} / {stall[1]:.2f}" if WORKLOADS[workload][0] == "lua" else ""
    return (
        f"| {workload} | {ms[0]:,.0f} / {ms[1]:,.0f} | {ms[0] / ms[1]:.2f}x "
        f"| {kib[0] / 1024:.1f} / {kib[1] / 1024:.1f} | {stalls} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of {', '.join(WORKLOADS)}; all by default")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"no workload is called {', '.join(sorted(unknown))}")
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    programs = [build(package) for package in PACKAGES]
    print("| gc-arena / facade | Time, ms | Speed-up | Peak memory, MiB | Longest stall, ms |")
    print("|---|---|---|---|---|")
    for workload in args.workloads or WORKLOADS:
        print(row(workload, programs, args.runs), flush=True)


if __name__ == "__main__":
    main()
