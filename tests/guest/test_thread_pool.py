# SPDX-License-Identifier: GPL-2.0-only
"""The pool from which new threads get their entries in the thread table."""

from collections import defaultdict

import pytest

from harness.client import abi
from harness.client.abi import Session, Tracer
from harness.vm.guest import Guest, Machine


@pytest.mark.machines(Machine())
def test_the_refill_never_waits_for_a_grace_period(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    session.context(abi.TID)
    session.count("thread", abi.FAULTS, abi.THREAD_VIEW)
    session.enable("workqueue_execute_*")
    session.enable("wait", abi.KPROBE, abi.kprobe("synchronize_rcu"))
    session.start()
    symbols = guest.run("known forks=150; grep -E ' (tend|reap).*lttng' /proc/kallsyms").stdout
    names = {int(line.split()[0], 16): line.split()[2] for line in symbols.splitlines()}
    running: dict[int, str] = {}
    seen = defaultdict(set)
    for event in session.finish().events:
        tid = event.context["tid"]
        if event.name == "workqueue_execute_start":
            running[tid] = names.get(event.fields["function"], "")
        seen[running.get(tid)].add(event.name)
    assert seen["tend"] == {"workqueue_execute_start", "workqueue_execute_end"}
    assert "wait" in seen["reap"]


@pytest.mark.only_with_all
@pytest.mark.machines(Machine(append="rcupdate.rcu_cpu_stall_suppress=1"))
def test_a_fork_storm_outlasts_a_grace_period(guest: Guest) -> None:
    """RCU's thread gets a microsecond a second, during more forks than the pool holds."""
    session = Session(Tracer(guest))
    session.count("thread", abi.FAULTS, abi.THREAD_VIEW)
    session.enable("sched_process_exit")
    session.start()
    guest.run("""
        rcu=$(pidof rcu_sched rcu_preempt)
        chrt --deadline --sched-runtime 1024 --sched-period 1000000000 --pid 0 $rcu
        known forks=2500
        chrt --other --pid 0 $rcu
    """)
    recorded = session.finish()
    assert len(recorded.named("sched_process_exit")) > 2500
    assert not recorded.named("lttng_counter_gap")
