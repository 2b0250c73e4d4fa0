# SPDX-License-Identifier: GPL-2.0-only
"""Reports of a workload of known cost, recorded by stock lttng with per-CPU counters alone."""

from pathlib import Path

import pytest

from harness import known_cost, trace
from harness.guest import Guest, Machine
from harness.reports import column, report

EVENTS = ("sched_switch,sched_waking,sched_process_*,irq_handler_*,irq_softirq_entry,"
          "irq_softirq_exit,lttng_statedump_process_state")


def record(guest: Guest, counters: list[str], workload: str = "known-cost",
           buffers: str = "--subbuf-size 1M --num-subbuf 8") -> Path:
    contexts = " ".join(f"--type perf:cpu:{name}" for name in counters)
    guest.run(f"""
        lttng-sessiond --daemonize
        lttng create --output /tmp/trace
        lttng enable-channel --kernel all {buffers}
        lttng add-context --kernel --channel all {contexts}
        lttng enable-event --kernel --channel all '{EVENTS}'
        lttng enable-event --kernel --channel all --syscall --all
        lttng start
        {workload}
        lttng destroy
        cp -r /tmp/trace /share
    """, timeout=180)
    return guest.share / "trace"


@pytest.mark.machines(Machine(smp=1, icount=True, tracer="lttng-modules"))
def test_known_costs(guest: Guest) -> None:
    path = record(guest, ["instructions", "page-fault"])
    result = report(path)
    known_cost.check_faults(path, result)
    known_cost.check_instructions(path, result)
    events = trace.read(path).events
    assert result["about"]["events"] == len(events)
    assert column(result["cpus"], "instructions") == {
        "CPU 0": events[-1].context["perf_cpu_instructions"]
        - events[0].context["perf_cpu_instructions"]}
