# SPDX-License-Identifier: GPL-2.0-only
"""Prints tables as they stand in docs/cost.md."""

from collections.abc import Sequence


def cell(value: object) -> str:
    return f"{value:,.0f}" if isinstance(value, (int, float)) else str(value or "")


def show(title: str, heads: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)


def verdict(what: str, met: bool) -> int:
    """Returns an exit status."""
    print(f"{what}: {'met' if met else 'MISSED'}", flush=True)
    return int(not met)
