# SPDX-License-Identifier: GPL-2.0-only
"""The cost table as bars, in an SVG file."""

from pathlib import Path

from cases import FLOOR, FTRACE, LTTNG, OURS, PERF, Case

_COLOURS = {OURS: "#0072b2", FLOOR: "#009e73", LTTNG: "#d55e00", FTRACE: "#8c8c8c",
            PERF: "#cc79a7"}
_LEFT, _WIDTH, _BAR, _GAP = 130, 480, 16, 12


def draw(costs: dict[str, dict[Case, float]], cases: list[Case], path: str) -> None:
    scale = _WIDTH / max(cost for row in costs.values() for cost in row.values())
    parts = ['<text x="10" y="20" font-weight="bold">Instructions added per operation '
             "(arm64, counted under emulation; less is better)</text>"]
    top = 36
    for case in cases:
        parts.append(f'<text x="{_LEFT - 8}" y="{top + 12}" text-anchor="end">{case.name}</text>')
        for tracer, cost in ((tracer, row[case]) for tracer, row in costs.items() if case in row):
            parts.append(
                f'<rect x="{_LEFT}" y="{top}" width="{cost * scale:.0f}" height="{_BAR - 2}" '
                f'fill="{_COLOURS[tracer]}"/><text x="{_LEFT + cost * scale + 5:.0f}" '
                f'y="{top + 12}">{cost:,.0f} {tracer}</text>')
            top += _BAR
        top += _GAP
    Path(path).write_text("\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_LEFT + _WIDTH + 140}" height="{top}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"]))
