#!/usr/bin/env python3
"""Draws the chart of docs/performance.md from the benchmark's JSON lines.

bundle/run bench | scripts/chart.py > docs/performance.svg
"""

import json
import math
import sys
from collections.abc import Iterable
from typing import NamedTuple


class Comparison(NamedTuple):
    case: str
    ours: str
    peer: str


FILTERS = ("filter-1", "filter-50", "filter-100")
EXPANDS = ("expand", "expand-heavy")
PROGRAMS = ("bfs-rmat", "bfs-grid", "md-step", "md-squeeze", "isosurface")
WHOLE = ("sort-u32", "sort-pairs", "sort-u64", "scan", "reduce", "unique")
ROWS = ("rows-48", "rows-128")
COUNTS = ("count-64", "count-1024", "count-1m", "count-1m-sorted")
MAPS = ("map-insert", "map-hit", "map-miss", "map-erase")
COMPARISONS = [
    Comparison(case, ours, peer)
    for cases, ours, peer in [
        (("vertices-50k",), "f32", "cuda-on-chip"),
        (PROGRAMS, "warpvec", "cuda"),
        (FILTERS, "direct", "cuda-atomic"),
        ((*FILTERS, *EXPANDS), "staged", "cuda-staged"),
        (EXPANDS, "tile", "cuda-tile"),
        (EXPANDS, "ordered", "cuda-scan"),
        (FILTERS, "staged-loop", "cuda-staged"),
        ((*FILTERS, "filter-vertex"), "tile", "cub"),
        ((*FILTERS, "filter-vertex"), "ordered", "cub"),
        (WHOLE, "vec", "cub"),
        (ROWS, "bulk", "cub-two-step"),
        (("rows-48-skewed",), "bulk", "cub-radix"),
        (ROWS, "sort-rows", "cub-segmented"),
        ((*ROWS, "rows-pairs"), "insert-sorted", "cuda-locked"),
        (("transpose", "histogram"), "shared", "cuda-shared"),
        (COUNTS, "map", "cuda-table"),
        ((*MAPS, "count-16m", "multimap"), "map", "cuco"),
        (("launch",), "safe", "cust"),
        (("launch",), "replay", "cust"),
    ]
    for case in cases
]

WIDTH, TOP, ROW = 860, 56, 20
# Where a ratio of 1 lies, and how far each doubling is from it.
LEVEL_X, OCTAVE = 470, 72
ROOT = 'xmlns="http://www.w3.org/2000/svg" font-family="sans-serif" font-size="12"'
FASTER, SLOWER = "#2e7d5b", "#c2502e"

Times = dict[tuple[str, str], float]


def read_times(lines: Iterable[str]) -> Times:
    times: Times = {}
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line)
            times[record["case"], record["impl"]] = float(record["ms"])
        except (ValueError, KeyError, TypeError):
            sys.exit(
                f"chart: line {number} is not a benchmark's result: {line.strip()[:80]}"
            )
    return times


def text(x: float, y: float, anchor: str, content: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{content}</text>'


def draw(times: Times) -> list[str]:
    bottom = TOP + ROW * len(COMPARISONS)
    shapes = [
        f'<svg {ROOT} viewBox="0 0 {WIDTH} {bottom + 16}">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(
            WIDTH / 2, 22, "middle", "How many times as fast as the peer (logarithmic)"
        ),
    ]
    for power in range(-2, 5):
        x = LEVEL_X + power * OCTAVE
        colour = "#ddd" if power else "#222"
        shapes.append(f'<path d="M{x} {TOP - 4}V{bottom}" stroke="{colour}"/>')
        shapes.append(text(x, TOP - 10, "middle", f"{2.0**power:g}"))

    for row, (case, ours, peer) in enumerate(COMPARISONS):
        for name in (ours, peer):
            if not times.get((case, name), 0) > 0:
                sys.exit(
                    f"chart: there is no time for {name} in {case}; run every case"
                )
        ratio = times[case, peer] / times[case, ours]
        y, end = TOP + row * ROW, LEVEL_X + OCTAVE * math.log2(ratio)
        stroke = f'stroke="{FASTER if ratio >= 1 else SLOWER}" stroke-width="{ROW - 6}"'
        shapes += [
            text(8, y + 14, "start", f"{ours} against {peer}"),
            text(215, y + 14, "start", case),
            f'<path d="M{LEVEL_X} {y + ROW / 2}H{end:.1f}" {stroke}/>',
            text(max(end, LEVEL_X) + 6, y + 14, "start", f"{ratio:.2f}"),
        ]
    return [*shapes, "</svg>"]


if __name__ == "__main__":
    print("\n".join(draw(read_times(sys.stdin))))
