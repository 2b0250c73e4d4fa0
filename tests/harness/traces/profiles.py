# SPDX-License-Identifier: GPL-2.0-only
"""Exports profiles, and reads them with the tools that they are meant for."""

import re
from pathlib import Path

from harness import host
from harness.arch import HOST
from harness.traces.reports import output

FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
PPROF = Path(f"/usr/lib/go-1.19/pkg/tool/linux_{HOST.debian}/pprof")


def folded(trace: Path, *options: str | Path) -> dict[str, int]:
    lines = [line.rsplit(" ", 1) for line in output("export", "--folded", trace, *options)
             .splitlines()]
    stacks = {stack: int(count) for stack, count in lines}
    assert len(stacks) == len(lines), "a stack has several lines"
    return stacks


def weight(stacks: dict[str, int], *parts: str) -> int:
    """The sum for the stacks that contain each of these texts."""
    return sum(count for stack, count in stacks.items() if all(part in stack for part in parts))


def flame_graph(file: Path) -> list[tuple[str, int]]:
    """The name and the width of each box that flamegraph.pl draws."""
    result = host.attempt("perl", FLAMEGRAPH, "--minwidth=0", file)
    assert (result.returncode, result.stderr) == (0, "")
    return [(name, int(count.replace(",", ""))) for name, count
            in re.findall(r"<title>(.*?) \(([\d,]+) samples", result.stdout)]


def pprof(file: Path, *options: str) -> str:
    result = host.attempt(PPROF, *options, file)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout
