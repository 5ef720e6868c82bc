#!/usr/bin/env python3
"""Times `gcprof top` on huge heaps of several shapes, and beside DevTools on a heap from Node.

First: cargo build --release -p gcprof --bins --examples && npm install --prefix .ci/viewers
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
VIEWERS = ROOT / ".ci/viewers"
HEAPS = ["node:2", "graph:5", "graph:50", "tangle:5", "list:10", "doubly-linked:10", "array:20"]
NODES_PER_USER = 10


def measure(title: str, command: list[str | Path], count_key: str, runs: int) -> None:
    """Prints the median time and the highest peak RSS of a command that prints JSON."""
    seconds, peak, objects = [], 0, 0
    for _ in range(runs):
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
            seconds.append(time.perf_counter() - start)
            if status != 0:
                sys.exit(f"{title} failed")
            output.seek(0)
            peak, objects = max(peak, usage.ru_maxrss * 1024), json.load(output)[count_key]
    median = statistics.median(seconds)
    each = f"{median * 1e9 / objects:.0f} | {peak / objects:.0f}"
    print(f"| {title} | {objects:,} | {median:.2f} | {peak >> 20} | {each} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("heaps", nargs="*", default=HEAPS, metavar="SHAPE:MILLIONS")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print("| Heap | Objects | Seconds | Peak MiB | ns per object | Bytes per object |")
    print("|---|--:|--:|--:|--:|--:|")
    for heap in arguments.heaps:
        shape, millions = heap.split(":")
        objects = int(float(millions) * 1e6)
        with tempfile.TemporaryDirectory() as directory:
            file = Path(directory) / "heap"
            if shape == "node":
                users = str(objects // NODES_PER_USER)
                subprocess.run(["node", VIEWERS / "node-heap.cjs", users, file], check=True)
                measure("node, in DevTools", ["node", VIEWERS / "heap.cjs", file], "nodeCount", arguments.runs)
            else:
                subprocess.run([BUILT / "examples/shapes", shape, str(objects), file], check=True, capture_output=True)
            measure(shape, [BUILT / "gcprof", "top", "--json", file], "total_objects", arguments.runs)


if __name__ == "__main__":
    main()
