# SPDX-License-Identifier: GPL-2.0-only
"""Measure the instructions that each tracer adds to an operation, and check the targets."""

import argparse

import drivers
import library
from cases import CASES, OURS, TRACERS, Case
from harness import cli, host, packages
from harness.arch import ARM64
from harness.guest import Guest, Machine

Costs = dict[str, dict[Case, float]]  # By tracer.


def measure(tracer: str, cases: list[Case]) -> dict[Case, float]:
    modules, driver = drivers.DRIVERS[tracer]
    costs = {}
    with Guest(Machine("arm64", "6.1", smp=1, icount=True, tracer=modules)) as guest:
        # Taken before any tracer is loaded, so that what it costs when idle counts against it.
        baselines = {case: drivers.untraced(guest, case) for case in cases}
        for case in cases:
            with host.step(f"measuring {tracer}: {case.name}"):
                costs[case] = driver(guest, case) - baselines[case]
        guest.check_kernel()
    return costs


def ratios(costs: Costs) -> dict[Case, float]:
    return {case: cost / costs[case.reference][case] for case, cost in costs.get(OURS, {}).items()
            if case in costs.get(case.reference, {})}


def print_table(cases: list[Case], costs: Costs) -> None:
    rows = [["", *(case.name for case in cases)]]
    rows += [[tracer, *(f"{row[case]:.0f}" if case in row else "" for case in cases)]
             for tracer, row in costs.items()]
    widths = [max(map(len, column)) for column in zip(*rows)]
    print("\nInstructions added per operation (arm64, Debian's 6.1, one CPU, -icount):\n")
    for title, *cells in rows:
        print("  ".join([title.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip())
    print()


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--only", action="append", choices=TRACERS, help="may be repeated")
    parser.add_argument("--case", action="append", choices=[case.name for case in CASES],
                        help="may be repeated")
    parser.add_argument("--library", action="store_true", help="measure only libtallytrace")
    options = parser.parse_args()
    cases = [case for case in CASES if not options.case or case.name in options.case]
    plan = {tracer: wanted for tracer in options.only or TRACERS
            if (wanted := [case for case in cases if tracer in case.tracers])}
    if not plan:
        parser.error("bench/cases.py has none of these cases for these tracers")

    packages.install(packages.for_guests([ARM64]))
    if options.library:
        return library.run()
    costs = {tracer: measure(tracer, wanted) for tracer, wanted in plan.items()}
    print_table(cases, costs)
    status = 0
    for case, ratio in ratios(costs).items():
        verdict = ""
        if case.target is not None:
            verdict = f" (target {case.target}: {'met' if ratio <= case.target else 'MISSED'})"
            status |= ratio > case.target
        print(f"{case.name}: {ratio:.3f} of {case.reference}{verdict}")
    return status if options.only or options.case else status | library.run()


if __name__ == "__main__":
    cli.run(main)
