# SPDX-License-Identifier: GPL-2.0-only
"""The cost table: what each tracer adds to one operation."""

import chart
import drivers
import table
from cases import COUNTED_SWITCH, OURS, THREAD_SWITCH, THREAD_VIEW_TARGET, Case
from harness import host
from harness.vm import kvm
from harness.vm.guest import Guest, Machine

Costs = dict[str, dict[Case, float]]  # By tracer.


def measure(arch: str, icount: bool, tracer: str, cases: list[Case]) -> dict[Case, float]:
    modules, driver = drivers.DRIVERS[tracer]
    costs = {}
    pmu = "intel" if arch == "x86_64" and icount else ""
    with Guest(Machine(arch, "6.1", smp=1, icount=icount, tracer=modules, pmu=pmu)) as guest:
        # Taken before any tracer is loaded, so that what it costs when idle counts against it.
        baselines = {case.operation: case for case in cases}
        untraced = {
            operation: drivers.untraced(guest, case)
            for operation, case in baselines.items()}
        for case in cases:
            with host.step(f"measuring {tracer} on {arch}: {case.name}"):
                costs[case] = driver(guest, case) - untraced[case.operation]
        guest.check_kernel()
    return costs


def ratio(costs: Costs, case: Case) -> float | None:
    ours, theirs = (costs.get(tracer, {}).get(case) for tracer in (OURS, case.reference))
    return ours / theirs if ours and theirs else None


def tabulate(title: str, arch: str, icount: bool, tracers: list[str], cases: list[Case]) -> Costs:
    costs = {tracer: measure(arch, icount, tracer, wanted) for tracer in tracers
             if (wanted := [case for case in cases if tracer in case.tracers])}
    table.show(title, ["Case", *costs, "Ratio"],
               [[f"`{case.name}`", *(row.get(case) for row in costs.values()),
                 (share := ratio(costs, case)) and f"{share:.2f}"] for case in cases])
    return costs


def arm64(tracers: list[str], cases: list[Case], picture: str | None) -> int:
    costs = tabulate("Instructions added per operation, arm64:", "arm64", True, tracers, cases)
    print()
    status = 0
    for case in cases:
        if case.target and (share := ratio(costs, case)):
            status |= table.verdict(
                f"{case.name}: {share:.3f} of {case.reference}, target {case.target}",
                share <= case.target)
    ours = costs.get(OURS, {})
    if THREAD_SWITCH in ours and COUNTED_SWITCH in ours:
        added = ours[THREAD_SWITCH] - ours[COUNTED_SWITCH]
        status |= table.verdict(f"the thread view adds {added:.0f}, target {THREAD_VIEW_TARGET}",
                                added <= THREAD_VIEW_TARGET)
    if picture:
        chart.draw(costs, [case for case in cases if len(case.tracers) > 1], picture)
    return status


def x86_64(tracers: list[str], cases: list[Case]) -> int:
    tabulate("Instructions added per operation, x86-64:", "x86_64", True, tracers, cases)
    if kvm.usable(Machine("x86_64", "6.1")):
        tabulate("Nanoseconds added per operation, x86-64 under KVM:", "x86_64", False, tracers,
                 cases)
    else:
        print("\nThere is no KVM here, so real time was not measured.")
    return 0
