# SPDX-License-Identifier: GPL-2.0-only
"""Elapsed time as a measure, the table of waits, and the cause of each wake-up."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import pytest

from harness.traces.reports import (Document, Row, column, document, notes, output, refusal, report,
                                    row)
from harness.traces.schedule import CAUSES, TICK, Schedule, declare_contexts, wake
from harness.traces.synthetic import DEAD, IDLE, PREEMPTED, Cpu, Synthetic, Thread

pytestmark = pytest.mark.quick

A, B, C = Thread(100, "a"), Thread(200, "b"), Thread(300, "c")
PARTS = ("running", "runnable", *(f"blocked.{cause}" for cause in (*CAUSES, "unknown")), "unknown")


def parts(each: Row) -> dict[str, int]:
    assert sum(each[key] for key in PARTS) == each["elapsed"] >= each["running"]
    assert sum(each[key] for key in PARTS if key.startswith("blocked.")) == each["blocked"]
    return {key: each[key] for key in PARTS if each[key]}


def waits(trace: Path, *options: str) -> Document:
    return document("report", "--table", "waits", trace, *options)


def requests(path: Path) -> Path:
    """Of 200, the first is the costliest, and the one with the value 77 sleeps for 20 ms."""
    with Synthetic(path) as trace:
        declare_contexts(trace)
        cpu = trace.cpu()
        cpu.switch(A)
        for number in range(200):
            cpu.begin("request", number)
            cpu.spend(10 if number else 9999, time=300_000 if number else 310_000)
            cpu.call("read", 500)
            if number == 77:
                cpu.enter("futex")
                cpu.switch(IDLE)
                cpu.spend(time=20_000_000)
                wake(cpu, A, "timer")
                cpu.switch(A)
                cpu.leave("futex")
            cpu.end("request")
    return path


def test_elapsed_time_ranks_and_has_percentiles(tmp_path: Path) -> None:
    trace = requests(tmp_path / "t")
    by_cost, by_elapsed = report(trace), report(trace, "--sort", "Elapsed")
    assert [[each["value"] for each in result["worst"] if each["kind"] == "span"][0]
            for result in (by_cost, by_elapsed)] == [0, 77]
    assert [result["syscalls"][0]["name"] for result in (by_cost, by_elapsed)] == ["read", "futex"]
    span = row(by_cost["spans"], "request")
    assert span["elapsed.p50"] == span["elapsed.p99"] == pytest.approx(301_000, rel=0.004)
    assert (span["elapsed.max"], span["slowest.waiting"]) == (20_301_000, 20_000_000)
    story = document("explain", "--sort", "elapsed", trace, "request")
    assert story["about"]["instance"] == span["slowest"] == row(by_elapsed["spans"],
                                                                "request")["worst"]
    assert story["about"]["answer"] == "20.0 of 20.3 ms: waiting for a timer"


def test_a_report_points_out_the_wait_and_the_second_peak(tmp_path: Path) -> None:
    trace = requests(tmp_path / "t")
    text = output("report", trace)
    assert re.findall(r"(?m)^  (\w+) .* (waited .*)$", text) == [
        ("futex", "waited 20.0 ms of 20.0 ms"), ("request", "waited 20.0 ms of 20.3 ms")]
    assert re.findall(r"(?m)^  (\w+) .* (\d+)  (#+)$", text) == [
        ("request", "199", "#" * 40), ("request", "1", "#")]
    assert "futex" in output("report", "--table", "histogram", trace)
    assert [(each["from"], each["below"], each["count"]) for each in report(trace)["histogram"]
            if each["name"] == "request"] == [(1 << 18, 1 << 19, 199), (1 << 19, 1 << 24, 0),
                                              (1 << 24, 1 << 25, 1)]


@pytest.mark.parametrize("seed", range(6))
def test_random_schedules_give_the_true_waits(tmp_path: Path, seed: int) -> None:
    def check(found: Row, true: Counter[str]) -> None:
        behind = {key: time for key, time in true.items() if key.startswith("behind ")}
        assert parts(found) == {key: time for key, time in true.items() if key not in behind}
        assert found["behind.time"] == behind[f"behind {found['behind']}"] == max(behind.values())

    with Synthetic(tmp_path / "t", contexts=bool(seed % 2)) as trace:
        truth = Schedule(trace, seed)
    rows = report(trace.path)["waits"]
    for thread in truth.lives:
        check(row(rows, str(thread.name)), truth.waits(thread, 0, truth.now))
    check(row(rows, "request"), sum((truth.waits(*span) for span in truth.spans), Counter()))
    first, last = truth.now // 3, truth.now // 2
    rows = waits(trace.path, "--time", ",".join(f"5.{tick * TICK:09}" for tick in (first, last)),
                 "--comm", "t1")["waits"]
    only, = (each for each in rows if each["kind"] == "thread")
    check(only, truth.waits(list(truth.lives)[1], first, last))


@pytest.mark.parametrize("seed", range(6))
def test_lost_events_make_time_unknown_and_never_wrong(tmp_path: Path, seed: int) -> None:
    with Synthetic(tmp_path / "t", contexts=bool(seed % 2), packet_size=700) as trace:
        truth = Schedule(trace, seed, losses=0.005)
    result = report(trace.path, "--sort", "elapsed")
    assert result["about"]["lost-events"]
    for thread in truth.lives:
        found, true = parts(row(result["waits"], str(thread.name))), truth.waits(thread, 0,
                                                                                 truth.now)
        assert found.pop("unknown") > true["unknown"]
        found.pop("blocked.unknown", None)
        assert all(time <= true[key] for key, time in found.items()), (found, true)
    for each in result["worst"][:3]:
        begin = each["start"] // TICK
        ticks = [(piece["name"], piece["state"])
                 for piece in document("explain", trace.path, str(each["instance"]))["pieces"]
                 for _ in range(piece["time"] // TICK)]
        for tick, (name, state) in enumerate(ticks, begin):
            life, = (life for other, life in truth.lives.items() if other.name == name)
            assert state in ("unknown", life.ticks[tick][0])
        assert len(ticks) * TICK == each["elapsed"]


def inside(entry: tuple[str | int, ...], *before: tuple[str | int, ...]) -> Callable[[Cpu], None]:
    def run(cpu: Cpu) -> None:
        for name, *values in (entry, *before):
            cpu.emit(str(name), *values)
        wake(cpu, A)
    return run


@pytest.mark.parametrize("cause, waking", [
    ("thread", lambda cpu: wake(cpu, A)),
    ("thread", inside(("timer_hrtimer_expire_entry", 1), ("timer_hrtimer_expire_exit", 1))),
    ("thread", inside(("block_rq_complete", 0))),
    ("timer", inside(("timer_hrtimer_expire_entry", 1))),
    ("timer", inside(("x86_irq_vectors_local_timer_entry", 236))),
    ("timer", inside(("irq_softirq_entry", 1))),
    ("disk", inside(("irq_softirq_entry", 4))),
    ("disk", inside(("irq_handler_entry", 40, "nvme0q1"))),
    ("disk", inside(("irq_handler_entry", 40, "megasas"), ("block_rq_complete", 0))),
    ("network", inside(("irq_softirq_entry", 3))),
    ("interrupt", inside(("irq_softirq_entry", 3), ("irq_handler_entry", 1, "i8042"))),
    ("interrupt", inside(("irq_softirq_entry", 9))),
])
def test_the_cause_is_the_innermost_context(tmp_path: Path, cause: str,
                                            waking: Callable[[Cpu], None]) -> None:
    with Synthetic(tmp_path / "t") as trace:
        declare_contexts(trace)
        trace.declare(0, "timer_hrtimer_expire_exit")
        trace.declare(0, "x86_irq_vectors_local_timer_exit")
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.switch(B)
        cpu.spend()
        waking(cpu)
    assert parts(row(waits(trace.path)["waits"], "a")) == {f"blocked.{cause}": 1000}


def test_an_irq_thread_is_not_woken_by_the_task_that_was_hit(tmp_path: Path) -> None:
    handler = Thread(50, "irq/9-acpi")
    with Synthetic(tmp_path / "t") as trace:
        declare_contexts(trace)
        cpu = trace.cpu()
        cpu.switch(handler)
        cpu.switch(B)
        cpu.irq(9, "acpi")
        wake(cpu, handler)
    assert parts(row(waits(trace.path)["waits"], "irq/9-acpi")) == {"blocked.interrupt": 1000}


@pytest.mark.parametrize("goes_on", [False, True])
def test_a_waking_before_the_switch(tmp_path: Path, goes_on: bool) -> None:
    """It ends the sleep that follows, unless the thread has since returned from its call."""
    with Synthetic(tmp_path / "t") as trace:
        declare_contexts(trace)
        cpu, other = trace.cpu(0), trace.cpu(1)
        other.switch(C)
        cpu.switch(A)
        cpu.spend()
        wake(other, A)
        cpu.spend()
        if goes_on:
            cpu.leave("futex")
        cpu.switch(B)
        cpu.spend(time=7000)
        cpu.switch(A)
    assert parts(row(waits(trace.path)["waits"], "a")) == {
        "running": 2000, "blocked.unknown" if goes_on else "runnable": 7000}


def test_the_idle_task_preempts_no_one(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.enter("read")
        cpu.switch(IDLE, PREEMPTED)
        cpu.spend()
        cpu.switch(A, 0)
        cpu.leave("read")
    call, story = row(waits(trace.path)["waits"], "read"), document("explain", trace.path)
    assert parts(call) == {"runnable": 1000} and "behind" not in call
    assert story["about"]["answer"] == "1.00 of 1.00 us: waiting for a CPU"
    assert not story["preemptions"] and "preempted by" not in str(story["events"])


def test_a_thread_lasts_from_its_fork_to_its_death(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.spend()
        cpu.fork(B)
        cpu.spend(time=20)
        cpu.switch(B)
        cpu.spend(time=300)
        cpu.switch(C, DEAD)
        cpu.spend()
        cpu.switch(IDLE)
    rows = waits(trace.path)["waits"]
    assert parts(row(rows, "b")) == {"runnable": 20, "running": 300}
    assert parts(row(rows, "c")) == {"unknown": 1320, "running": 1000}


def test_behind_many_threads_the_longest_is_still_found(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        for turn in range(100):
            cpu.switch(Thread(1000 + turn, "small"), PREEMPTED)
            cpu.spend(time=10)
            cpu.switch(B)
            cpu.spend(time=500)
            cpu.switch(A)
    found = row(waits(trace.path)["waits"], "a")
    assert (found["runnable"], found["behind"], found["behind.at-least"]) == (51_000, "b", 50_000)


def test_missing_events_are_named(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "bare") as bare:
        bare.cpu().switch(A)
    assert "needs sched_waking, irq_handler_*, irq_softirq_*." in notes(waits(bare.path))
    # This is x86 with no events of its timer's vector, so b may only have been hit by that.
    with Synthetic(tmp_path / "t") as trace:
        declare_contexts(trace)
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.switch(B)
        cpu.softirq(1)
        wake(cpu, A)
    result = waits(trace.path)
    assert column(result["waits"], "blocked.unknown") == {"a": 1000}
    assert "needs timer_hrtimer_expire_*." in notes(result)
    assert "needs timer_hrtimer_expire_*." in output("report", trace.path)


def test_a_wrong_key_is_offered_elapsed(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        trace.cpu().switch(A)
    assert "elapsed" in refusal("report", "--sort", "latency", trace.path)
