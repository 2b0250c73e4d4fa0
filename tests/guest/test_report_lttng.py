# SPDX-License-Identifier: GPL-2.0-only
"""Reports of a workload of known cost, recorded by unmodified lttng with per-CPU counters alone."""

from pathlib import Path

import pytest

from harness.traces import known_cost, trace
from harness.traces.reports import Document, column, notes, report, row
from harness.vm.guest import Guest, Machine

EVENTS = ("sched_switch,sched_waking,sched_process_*,irq_handler_*,irq_softirq_entry,"
          "irq_softirq_exit,x86_irq_vectors_*,tallytrace_*,lttng_statedump_process_state")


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


def checked_report(path: Path) -> Document:
    """Its events, losses and CPUs' totals must be those that babeltrace2 shows."""
    result, truth = report(path), trace.read(path)
    assert (result["about"]["events"], result["about"]["lost-events"]) == (len(truth.events),
                                                                           truth.discarded)
    for cpu in result["cpus"]:
        first, *_, last = (event for event in truth.events if event.cpu == cpu["cpu"])
        assert cpu["time"] == last.time - first.time
        assert cpu["page-faults"] == (last.context["perf_cpu_page_fault"]
                                      - first.context["perf_cpu_page_fault"])
    return result


@pytest.mark.machines(Machine(smp=1, icount=True),
                      also=[Machine(smp=1, icount=True, tracer="lttng-modules")])
@pytest.mark.lttng
def test_known_costs(guest: Guest) -> None:
    path = record(guest, ["instructions", "page-fault"])
    result = checked_report(path)
    known_cost.check_faults(path, result)
    known_cost.check_instructions(path, result)
    assert row(result["summary"], "unattributed")["instructions"] == 0
    assert result["about"]["tracer"].replace(" ", "-").startswith(guest.machine.tracer)
    assert len(result["notes"]) == 1 and "no calibration" in notes(result)


@pytest.mark.quick
@pytest.mark.machines(Machine("arm64", "6.1"), Machine("x86_64", "6.12"))
@pytest.mark.lttng
def test_faults_are_exact_on_two_cpus_after_a_hotplug(guest: Guest) -> None:
    path = record(guest, ["page-fault"], """
        echo 0 >/sys/devices/system/cpu/cpu1/online
        echo 1 >/sys/devices/system/cpu/cpu1/online
        sleep 1
        known-cost
    """)
    result = checked_report(path)
    known_cost.check_faults(path, result)
    known_cost.check_spans(result)
    assert "page-faults had gaps" in notes(result) and "missing" not in notes(result)
    timer = "arch_timer" if guest.machine.arch == "arm64" else "local_timer"
    assert row(result["interrupts"], timer)["count"] > 10


@pytest.mark.machines(Machine())
@pytest.mark.lttng
def test_the_rows_add_up_despite_losses(guest: Guest) -> None:
    result = checked_report(record(guest, ["page-fault"], """
        kill -STOP $(pidof lttng-consumerd)
        known-cost
        kill -CONT $(pidof lttng-consumerd)
    """, buffers="--subbuf-size 4k --num-subbuf 2"))
    assert result["about"]["lost-events"] > 100
    assert row(result["summary"], "unattributed")["page-faults"] > 3000
    faults = column(result["threads"], "page-faults")
    assert all(faults.get(name, 0) <= most for name, most in known_cost.FAULTS.items())
