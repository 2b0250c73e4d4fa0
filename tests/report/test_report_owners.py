# SPDX-License-Identifier: GPL-2.0-only
"""Kernel workers, the tracer's own calls, exits with no entry, and traces of older releases."""

import json
from pathlib import Path

import pytest

from harness.traces.reports import attempt, column, document, notes, report, row
from harness.traces.synthetic import IDLE, Synthetic, Thread

pytestmark = pytest.mark.quick

A, B = Thread(100, "a"), Thread(200, "b")


@pytest.mark.parametrize("name", ["iou-wrk-100", "iou-sqp-100", "vhost-100"])
def test_a_kernel_worker_has_no_user_time(tmp_path: Path, name: str) -> None:
    worker, namesake = Thread(101, name, A.pid), Thread(102, "iou-wrk-7", A.pid)
    with Synthetic(tmp_path / "t") as trace:
        trace.side_files(followed=A.pid)
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.call("io_uring_enter", 1)
        cpu.fork(worker)
        cpu.fork(namesake)
        cpu.switch(worker)
        cpu.spend(20)
        cpu.switch(namesake)
        cpu.spend(300)
        cpu.call("read", 4000)
    result = report(trace.path)
    assert column(result["summary"], "instructions") == {"user": 300, "syscall": 4001,
                                                         "kernel-worker": 20}
    assert row(result["processes"], "a")["instructions"] == 4321


@pytest.mark.parametrize("entries", [True, False], ids=["both-ends", "exits-alone"])
def test_the_writes_behind_spans_are_the_tracers(tmp_path: Path, entries: bool) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        for event in ["span_begin", "mark", "span_end"] * 10 + [""]:
            if entries:
                cpu.enter("write")
            cpu.spend(100 if event else 7)
            if event:
                cpu.emit(f"tallytrace_{event}", "request", 0)
            cpu.leave("write")
    result = report(trace.path)
    assert column(result["syscalls"], "count") == {"[tracer]": 30, "write": 1}
    assert row(result["threads"], "a")["calls"] == 1
    if entries:
        assert column(result["syscalls"], "instructions") == {"[tracer]": 3000, "write": 7}
        assert [each["name"] for each in result["worst"] if each["kind"] == "syscall"] == ["write"]
        assert document("explain", trace.path)["about"]["name"] == "write"


def test_an_exit_with_no_entry_is_counted(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.spend(1)
        cpu.leave("poll")  # It began before the trace.
        for _ in range(5):
            cpu.spend(20)
            cpu.leave("openat", -2)  # A filter on the result leaves out each entry.
        cpu.call("openat", 300)
        cpu.enter("clone")
        cpu.fork(B)
        cpu.leave("clone", B.tid)
        cpu.switch(B)
        cpu.leave("clone", 0)
    result = report(trace.path)
    assert column(result["syscalls"], "count") == {"openat": 6, "poll": 1, "clone": 1}
    for key in ("no-entry", "partial"):
        assert column(result["syscalls"], key) == {"openat": 5, "poll": 1}
    assert column(result["syscalls"], "instructions") == {"openat": 300, "poll": 1}
    assert column(result["threads"], "calls") == {"a": 8}
    assert "have no entry (5)" in notes(result)


def test_a_call_that_a_loss_cuts_in_two_is_counted_once(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.enter("read")
        cpu.end_packet()
        cpu.end_packet(overwritten=True)
        cpu.spend()
        cpu.leave("read")
    read = row(report(trace.path)["syscalls"], "read")
    assert (read["count"], read["partial"], read["no-entry"]) == (1, 1, 0)


@pytest.mark.parametrize("kernel, preempted, dead", [("3.2.0-4", 512, 64), ("3.16.0", 1024, 64),
                                                     ("4.4.0", 2048, 64), ("4.15.0", 4096, 128)])
def test_a_trace_by_lttng_2_5(tmp_path: Path, kernel: str, preempted: int, dead: int) -> None:
    with Synthetic(tmp_path / "t", ["perf_instructions"], contexts=False, lttng=(2, 5),
                   kernel=kernel) as trace:
        cpu = trace.cpu(1)
        cpu.switch(A)
        cpu.spend(1)
        cpu.emit("exit_syscall", 0)
        for event, value, cost in (("sys_read", 3, 20), ("compat_sys_read", 3, 300),
                                   ("sys_unknown", 999, 4000)):
            cpu.emit(event, value)
            cpu.spend(cost)
            cpu.emit("softirq_entry", 5)
            cpu.spend(7)
            cpu.emit("softirq_exit", 5)
            cpu.switch(B, preempted)
            cpu.spend(time=50)
            cpu.switch(A)
            cpu.emit("exit_syscall", 0)
            cpu.spend(2)
        cpu.emit("sys_exit", 0)
        cpu.spend(50000)
        cpu.switch(IDLE, dead)
        cpu.switch(Thread(A.tid, "heir"))
        cpu.spend(600000)
        cpu.switch(IDLE)
    result = report(trace.path)
    assert column(result["syscalls"], "instructions") == {
        "[unknown]": 1, "read": 20, "compat_read": 300, "syscall_999": 4000, "exit": 50000}
    assert column(result["syscalls"], "partial") == {"[unknown]": 1}
    assert column(result["interrupts"], "instructions") == {
        "IRQ_POLL" if kernel == "4.15.0" else "BLOCK_IOPOLL": 21}
    assert column(result["threads"], "instructions") == {"a": 54327, "heir": 600000,
                                                         "[softirq]": 21}
    assert column(document("explain", trace.path, "read")["states"], "time")["preempted"] == 50


def test_a_cut_stream_of_lttng_2_5_gives_its_whole_packets(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t", lttng=(2, 5)) as trace:
        first, second = trace.cpu(0), trace.cpu(1)
        for cpu, thread in ((first, A), (second, B)):
            cpu.switch(thread)
            cpu.call("read", 1)
            cpu.end_packet()
            cpu.call("read", 20)
    second.path.write_bytes(second.path.read_bytes()[:-3])
    result = json.loads(attempt("report", "--json", trace.path,
                                env={"LSAN_OPTIONS": "detect_leaks=0"}).stdout)
    assert column(result["threads"], "instructions") == {"a": 21, "b": 1}
    assert "channel0_1 is truncated" in notes(result) and "packet was left out" in notes(result)
    assert "overwritten" not in notes(result)


def test_a_kprobe_with_an_old_calls_name_is_no_call(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.enter("read")
        cpu.emit("sys_read", 3)
        cpu.spend(20)
        cpu.leave("read")
    assert column(report(trace.path)["syscalls"], "count") == {"read": 1}
