# SPDX-License-Identifier: GPL-2.0-only
"""Measure how often the limits of tallytrace diff fail on runs of one unchanged program."""

import argparse
import json
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

import table
from harness import cli, host
from harness.build import tools

LIMITS = ("page-faults=5%", "time=0%", "time=5%", "spans/*/elapsed.p99=5%",
          "syscalls/*/elapsed.p50=5%")
RUNS_A_SIDE = 5
DRAWS = 400

Sides = Sequence[Path]  # Those before, and then those after.


def tallytrace() -> Path:
    return tools.for_host(sanitized=False) / "tallytrace"


def outcome(limit: str, sides: Sides, *options: str) -> str:
    result = host.attempt(tallytrace(), "diff", "--json", "--table=workload", "--fail-over", limit,
                          *options, *sides[:RUNS_A_SIDE], "--vs", *sides[RUNS_A_SIDE:])
    if result.returncode not in (0, 1):
        raise host.HarnessError(result.stderr)
    verdicts = {row["verdict"] for row in json.loads(result.stdout)["limits"]}
    return next(verdict for verdict in ("over", "cannot tell", "within") if verdict in verdicts)


def rates(limit: str, trials: Sequence[Sides]) -> list[str]:
    plain = [outcome(limit, sides) for sides in trials]
    careful = [outcome(limit, sides, "--beyond-noise") for sides in trials]
    return [f"{count / len(trials):.1%}"
            for count in (plain.count("over"), careful.count("over"), careful.count("cannot tell"))]


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/false-alarms", description=__doc__)
    parser.add_argument("traces", nargs="+", type=Path, metavar="TRACE",
                        help="at least ten, in the order in which they were recorded")
    parser.add_argument("--limit", action="append", help="this limit; may be repeated")
    options = parser.parse_args()
    both = 2 * RUNS_A_SIDE
    if len(options.traces) < both:
        parser.error("give at least ten traces")

    with tempfile.TemporaryDirectory() as scratch:
        runs = [Path(scratch, f"{number}.json") for number in range(len(options.traces))]
        for trace, run in zip(options.traces, runs):
            host.run(tallytrace(), "report", "--json", "--table=syscalls,spans", "-o", run, trace)
        rng = random.Random(1)
        ways: dict[str, list[Sides]] = {
            "drawn at random": [rng.sample(runs, both) for _ in range(DRAWS)],
            "in a row": [runs[first:first + both] for first in range(len(runs) - both + 1)]}
        table.show(f"{len(runs)} runs, {RUNS_A_SIDE} a side",
                   ["Limit", "Runs", "Fails", "With `--beyond-noise`", "Cannot tell"],
                   [[f"`{limit}`", way, *rates(limit, trials)]
                    for way, trials in ways.items() for limit in options.limit or LIMITS])
    return 0


if __name__ == "__main__":
    cli.run(main)
