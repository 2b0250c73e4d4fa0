# SPDX-License-Identifier: GPL-2.0-only
"""Measure what tracing costs, print the tables of docs/cost.md, and check the targets."""

import argparse
from pathlib import Path

import by_function
import footprint
import library
import live_totals
import per_event
import sampling
import scaling
import whole_path
from cases import CASES, OURS, TRACERS
from harness import cli, packages

PARTS = ("arm64", "x86_64", "sampling", "scaling", "disk", "footprint", "library", "sums")


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="may be repeated")
    parser.add_argument("--library", dest="part", action="append_const", const="library",
                        help="the same as --part library")
    parser.add_argument("--only", action="append", choices=TRACERS,
                        help="a column of the per-event tables; may be repeated")
    parser.add_argument("--case", action="append", choices=[case.name for case in CASES],
                        help="a row of the per-event tables; may be repeated")
    parser.add_argument("--chart", metavar="FILE", help="draw the arm64 table as SVG")
    parser.add_argument("--profile", metavar="FOLDER", type=Path,
                        help="count the per-event tables' instructions by function instead, and "
                             "list them one by one in FOLDER")
    options = parser.parse_args()
    cases = [case for case in CASES if not options.case or case.name in options.case]
    tracers = options.only or list(TRACERS)
    if not any(tracer in case.tracers for tracer in tracers for case in cases):
        parser.error("bench/cases.py has none of these cases for these tracers")
    if options.profile and not set(options.part or []) <= {"arm64", "x86_64"}:
        parser.error("--profile is for the parts arm64 and x86_64")

    packages.install([*packages.for_guests(), *packages.REMOTE, *packages.PMU_MODEL])
    if options.profile:
        return max(by_function.run(arch, tracer, cases, options.profile)
                   for arch in options.part or ["arm64"] for tracer in options.only or [OURS])
    parts = {"arm64": lambda: per_event.arm64(tracers, cases, options.chart),
             "x86_64": lambda: per_event.x86_64(tracers, cases), "scaling": scaling.run,
             "sampling": sampling.run,
             "disk": whole_path.run, "footprint": footprint.run, "library": library.run,
             "sums": live_totals.run}
    chosen = options.part or (["arm64"] if options.only or options.case else PARTS)
    return max([parts[part]() for part in chosen])


if __name__ == "__main__":
    cli.run(main)
