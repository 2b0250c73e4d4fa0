# SPDX-License-Identifier: GPL-2.0-only
"""One instance, event by event."""

from pathlib import Path

import pytest

from harness.traces.reports import column, document, notes, output, report, row
from harness.traces.synthetic import DEAD, IDLE, PREEMPTED, Synthetic, Thread

pytestmark = pytest.mark.quick

A, B, C = Thread(100, "a"), Thread(200, "b"), Thread(300, "c")


def eventful_read(path: Path, contexts: bool = True) -> Path:
    """It faults, is interrupted, is preempted by two threads, sleeps, and ends on another CPU."""
    counters = ["perf_cpu_instructions", "perf_cpu_page_fault", "perf_call_instructions"]
    with Synthetic(path, counters, contexts) as trace:
        cpu, other = trace.cpu(0), trace.cpu(1)
        other.switch(Thread(400, "bystander"))
        cpu.switch(A)
        cpu.call("read", 7)
        cpu.spend(999)
        cpu.enter("read")
        cpu.spend(10)
        cpu.emit("x86_exceptions_page_fault_kernel", 4096)
        cpu.spend(200, 1)
        cpu.irq(5, "disk", 3000)
        cpu.irq(5, "disk", 3000)
        cpu.softirq(4, 40000)
        cpu.switch(B, PREEMPTED)
        cpu.spend(500000, time=20000)
        cpu.switch(C)
        cpu.spend(60, time=10000)
        cpu.switch(A)
        cpu.spend(1, 2)
        cpu.switch(B)
        other.spend(777, time=700000)
        other.emit("sched_waking", "a", A.tid, 20, 1)
        other.spend(time=50000)
        other.switch(A)
        other.spend(2)
        other.counts[2] = 46213
        other.leave("read", 512)
    return path


@pytest.mark.parametrize("contexts", [True, False], ids=["contexts", "counters-alone"])
def test_cost_faults_and_competitors(tmp_path: Path, contexts: bool) -> None:
    story = document("explain", eventful_read(tmp_path / "t", contexts))
    assert column(story["cost"], "instructions") == {
        "its own": 213, "IRQs": 6000, "softirqs": 40000, "with interrupts": 46213,
        "perf_call, as recorded": 46213}
    assert row(story["cost"], "its own")["page-faults"] == 3
    assert column(story["states"], "time") == {
        "on a CPU": 7000, "preempted": 30000, "asleep": 700000,
        "woken, and waiting for a CPU": 50000}
    assert story["about"]["elapsed"] == 787000
    assert column(story["interrupts"], "times") == {"disk": 2, "BLOCK": 1}
    assert column(story["preemptions"], "instructions") == {"b": 500000, "c": 60}
    events = story["events"]
    assert sum(each["instructions"] for each in events if each.get("charged-to") == "read") == 213
    assert [each["details"] for each in events if each["event"].startswith("sched_")] == [
        "preempted by b (200)", "runs again, after c (300)",
        "sleeps; next is b (200); prev_state=S (sleeping)",
        "woken by bystander (400)", "runs again, after bystander (400)"]
    assert (events[1]["details"], events[-1]["details"], events[-1]["cpu"]) == (
        "address=4096", "ret=512", 1)


def test_each_instance_of_a_report_can_be_explained(tmp_path: Path) -> None:
    trace = eventful_read(tmp_path / "t")
    worst = report(trace)["worst"]
    assert len(worst) == 5
    for each in worst:
        story = document("explain", trace, str(each["instance"]))
        assert (story["about"]["name"], story["about"]["start"]) == (each["name"], each["start"])
        assert row(story["cost"], "its own")["instructions"] == each["instructions"]
    assert row(document("explain", trace, "BLOCK")["cost"], "with interrupts")["time"] == 1000


def test_a_limit_keeps_the_last_event_and_the_sum(tmp_path: Path) -> None:
    trace = eventful_read(tmp_path / "t")
    events = document("explain", "--limit", "2", trace)["events"]
    assert [each["event"] for each in events][2:] == ["[11 more; --limit 0 shows all]",
                                                      "syscall_exit_read"]
    assert sum(each.get("instructions", 0) for each in events) == 46213
    assert "preempted by b (200)" in output("explain", trace)


def test_a_span_a_last_call_and_a_cut_call(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.begin("request")
        cpu.spend(1)
        cpu.call("write", 20, 9)
        cpu.end("request")
        cpu.enter("exit")
        cpu.spend(300)
        cpu.switch(B, DEAD)
        cpu.enter("poll")
        cpu.spend(4000)
        cpu.switch(IDLE)
    span = document("explain", trace.path, "request")
    assert [(each["charged-to"], each["instructions"]) for each in span["events"][1:3]] == [
        ("user", 1), ("write", 20)]
    last = document("explain", trace.path)
    assert (last["about"]["name"], column(last["states"], "time")) == ("exit", {"on a CPU": 1000})
    assert document("explain", "--sort", "faults", trace.path)["about"]["name"] == "write"
    assert "too low" in notes(document("explain", trace.path, "poll"))


@pytest.mark.parametrize("kernel, state, result, texts", [
    ("6.1", 2, -2, ("D (uninterruptible)", "ret=-2 (ENOENT)")),
    ("6.1", 4, -512, ("T (stopped)", "ret=-512 (ERESTARTSYS)")),
    ("3.10", 130, -4096, ("D (uninterruptible)", "ret=-4096"))])
def test_errors_and_states_have_names(tmp_path: Path, kernel: str, state: int, result: int,
                                      texts: tuple[str, str]) -> None:
    with Synthetic(tmp_path / "t", kernel=kernel) as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.enter("read")
        cpu.switch(B, state)
        cpu.switch(A)
        cpu.leave("read", result)
    _, sleeps, _, leaves = (each["details"] for each in document("explain", trace.path)["events"])
    assert (sleeps.partition("prev_state=")[2], leaves) == texts
