#!/usr/bin/env python3
"""Draws the README's chart: `chart.py results.json > docs/images/speed.svg`.

`peers/run.py --json` writes the results.
"""

import json
import sys
from html import escape
from pathlib import Path
from statistics import median

TITLES = {"trees": "Binary trees", "cache": "A churning cache", "graph": "One full collection"}
PANEL, LABELS, BARS, ROW, TOP, ROWS = 300, 96, 140, 22, 52, 6
# Both read well on a light page and on a dark one.
INK, OURS = "#768390", "#2f81f7"


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def panel(left: int, title: str, times: dict[str, float]) -> list[str]:
    fastest = sorted(times.items(), key=lambda item: item[1])[:ROWS]
    parts = [text(left + LABELS, 38, title, 'font-weight="600"')]
    for row, (peer, ms) in enumerate(fastest):
        x, y, width = left + LABELS, TOP + row * ROW, BARS * ms / fastest[-1][1]
        name, colour = ("kernel-gc", OURS) if peer == "ours" else (peer, INK)
        parts += [
            text(x - 8, y + 12, name, f'text-anchor="end" fill="{colour}"'),
            f'<rect x="{x}" y="{y}" width="{width:.1f}" height="15" rx="2" fill="{colour}"/>',
            text(x + width + 6, y + 12, f"{ms:,.0f}", f'fill="{colour}"'),
        ]
    return parts


def main() -> None:
    cases = json.loads(Path(sys.argv[1]).read_text())["cases"]
    width, height = PANEL * len(TITLES), TOP + ROWS * ROW
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"', end=" ")
    print(f'font-family="system-ui, sans-serif" font-size="13" fill="{INK}">')
    print(text(0, 14, "Milliseconds with default settings, for the six fastest. Shorter is better."))
    for column, (table, title) in enumerate(TITLES.items()):
        times = {
            case["peer"]: median(sample["ms"] for sample in case["samples"])
            for case in cases
            if case["table"] == table and case["samples"]
        }
        print("\n".join(panel(column * PANEL, title, times)))
    print("</svg>")


if __name__ == "__main__":
    main()
