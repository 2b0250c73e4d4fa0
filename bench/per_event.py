# SPDX-License-Identifier: GPL-2.0-only
"""The cost table: what each tracer adds to one operation."""

from collections.abc import Callable

import chart
import drivers
import table
from cases import ARM64_FLOORS, FLOOR, OURS, PEERS, Case
from harness import host
from harness.vm import kvm
from harness.vm.guest import Guest, Machine

Costs = dict[str, dict[Case, float]]  # By tracer.
Target = Callable[[Costs, Case], float | None]


def machine(arch: str, icount: bool, tracer: str) -> Machine:
    return Machine(arch, "6.1", smp=1, icount=icount, tracer=drivers.DRIVERS[tracer][0],
                   pmu="intel" if arch == "x86_64" and icount else "")


def measure(arch: str, icount: bool, tracer: str, cases: list[Case]) -> dict[Case, float]:
    costs = {}
    with Guest(machine(arch, icount, tracer)) as guest:
        drivers.favour_softirqs(guest)
        # Taken before any tracer is loaded, so that what it costs when idle counts against it.
        baselines = {case.operation: case for case in cases}
        untraced = {
            operation: drivers.untraced(guest, case)
            for operation, case in baselines.items()}
        for case in cases:
            with host.step(f"measuring {tracer} on {arch}: {case.name}"):
                costs[case] = drivers.DRIVERS[tracer][1](guest, case) - untraced[case.operation]
        guest.check_kernel()
    return {case: cost - (costs[case.over] if case.over else 0) for case, cost in costs.items()}


def measure_all(arch: str, icount: bool, tracers: list[str], cases: list[Case]) -> Costs:
    """A case brings with it the one that it adds to, and its floor."""
    def wanted(tracer: str) -> list[Case]:
        needed = ([case.floor for case in cases] if tracer == FLOOR else
                  [*cases, *(case.over for case in cases if case.over and tracer == OURS)])
        return [case for case in dict.fromkeys(needed) if tracer in case.tracers]

    return {tracer: measure(arch, icount, tracer, wanted(tracer))
            for tracer in tracers if wanted(tracer)}


def show(title: str, costs: Costs, cases: list[Case], target: Target) -> None:
    def beside(case: Case, tracer: str) -> str:
        ours = costs.get(OURS, {}).get(case)
        theirs = costs.get(tracer, {}).get(case.floor if tracer == FLOOR else case)
        return table.cell(theirs) + (f" ({ours / theirs:.2f})" if ours and theirs else "")

    others = [tracer for tracer in (FLOOR, *PEERS) if tracer in costs]
    table.show(f"{title} In brackets, Tallytrace's figure as a ratio to that one.",
               ["Case", OURS, "Target", *others],
               [[f"`{case.name}`" + (f", over `{case.over.name}`" if case.over else ""),
                 costs.get(OURS, {}).get(case), target(costs, case),
                 *(beside(case, tracer) for tracer in others)] for case in cases])
    print()


def check(costs: Costs, target: Target) -> int:
    status = 0
    for case, cost in costs.get(OURS, {}).items():
        if most := target(costs, case):
            status |= table.verdict(f"{case.name}: {cost:.0f}, target {most:.0f}",
                                    round(cost) <= round(most))
    return status


def arm64(tracers: list[str], cases: list[Case], picture: str | None) -> int:
    def target(costs: Costs, case: Case) -> float | None:
        return case.target

    costs = measure_all("arm64", True, tracers, cases)
    show("Instructions added per operation, arm64.", costs, cases, target)
    status = check(costs, target)
    for case, cost in costs.get(OURS, {}).items():
        if case.share and (theirs := costs.get(case.share[1], {}).get(case)):
            status |= table.verdict(
                f"{case.name}: {cost / theirs:.3f} of {case.share[1]}, target {case.share[0]}",
                cost / theirs <= case.share[0])
    if picture:
        chart.draw(costs, [case for case in cases if len(case.tracers) > 1], picture)
    return status


def x86_64(tracers: list[str], cases: list[Case]) -> int:
    def target(costs: Costs, case: Case) -> float | None:
        floor = costs.get(FLOOR, {}).get(case.floor)
        return case.target * floor / ARM64_FLOORS[case.floor] if case.target and floor else None

    costs = measure_all("x86_64", True, tracers, cases)
    show("Instructions added per operation, x86-64.", costs, cases, target)
    status = check(costs, target)
    if kvm.usable(Machine("x86_64", "6.1")):
        # The floor needs a PMU, which such a guest may lack.
        timed = measure_all("x86_64", False, [name for name in tracers if name != FLOOR], cases)
        show("Nanoseconds added per operation, x86-64 under KVM.", timed, cases, lambda *_: None)
    else:
        print("\nThere is no KVM here, so real time was not measured.")
    return status
