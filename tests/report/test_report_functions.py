# SPDX-License-Identifier: MIT
"""The tables of probed functions and of events."""

from contextlib import contextmanager

from harness.traces.reports import column, document, notes, report, row
from harness.traces.synthetic import IDLE, PREEMPTED, Synthetic, Thread


def hit(cpu, name, side, sp):
    cpu.emit(f"uprobe_{name}_{side}", 0x1000, sp)


@contextmanager
def call(cpu, name, sp):
    hit(cpu, name, "entry", sp)
    yield
    hit(cpu, name, "exit", sp)


def functions(trace, *options):
    result = report(trace.path, *options)
    return {each["name"].removeprefix("uprobe_"): each for each in result["functions"]}, result


def test_recursion_is_charged_once(tmp_path):
    with Synthetic(tmp_path / "trace") as trace:
        cpu = trace.cpu()
        cpu.switch(Thread(100, "program"))
        with call(cpu, "walk", 900):
            cpu.spend(1)
            for _ in range(2):
                with call(cpu, "visit", 800), call(cpu, "walk", 700):
                    cpu.spend(10)
                    with call(cpu, "walk", 600):
                        cpu.spend(100)
    rows, _ = functions(trace)
    assert [rows["walk"][key] for key in ("count", "instructions", "elapsed", "instructions.min",
                                          "instructions.p50", "instructions.max")] == [
        5, 221, 5000, 100, 110, 221]
    assert (rows["visit"]["count"], rows["visit"]["instructions"]) == (2, 220)


def test_interrupts_and_other_threads_are_left_out(tmp_path):
    with Synthetic(tmp_path / "trace") as trace:
        first, second, thread = trace.cpu(0), trace.cpu(1), Thread(100, "program")
        first.switch(thread)
        hit(first, "work", "entry", 900)
        first.spend(1)
        first.emit("irq_handler_entry", 5, "disk")
        with call(first, "work", 50):
            first.spend(1000)
        first.spend(10_000)
        first.emit("irq_handler_exit", 5, 1)
        first.call("read", 10)
        first.switch(Thread(200, "other"), PREEMPTED)
        first.spend(100_000)
        second.switch(thread)
        second.spend(100)
        hit(second, "work", "exit", 900)
        second.switch(IDLE)
    rows, result = functions(trace)
    assert [rows["work"][f"instructions{key}"] for key in ("", ".min", ".max")] == [1111, 111, 1000]
    assert rows["work"]["elapsed.max"] == 6000
    assert [each["instructions"] for each in result["worst"] if each["kind"] == "function"] == [
        1000, 111]
    explained = document("explain", "--sort", "elapsed", trace.path, "uprobe_work")["about"]
    assert (explained["kind"], explained["elapsed"]) == ("function", 6000)


def test_a_call_that_never_returns_is_counted_and_not_charged(tmp_path):
    with Synthetic(tmp_path / "trace") as trace:
        cpu = trace.cpu()
        cpu.switch(Thread(100, "program"))
        hit(cpu, "parse", "exit", 900)
        with call(cpu, "main", 1000):
            for _ in range(1500):
                hit(cpu, "parse", "entry", 900)
                with call(cpu, "parse", 800):
                    cpu.spend(1)
                cpu.spend(1000)
            with call(cpu, "parse", 900):
                cpu.spend(10_000_000)
    rows, result = functions(trace)
    assert [rows["parse"][key] for key in ("count", "partial", "instructions")] == [
        3001, 1500, 10_001_500]
    assert (rows["main"]["partial"], rows["main"]["instructions"]) == (0, 11_501_500)
    assert "no return in the trace (1500)" in notes(result)
    assert "no entry were left out (1)" in notes(result)


def test_coroutines_may_return_in_any_order(tmp_path):
    with Synthetic(tmp_path / "trace") as trace:
        cpu = trace.cpu()
        cpu.switch(Thread(100, "program"))
        for side, sp, cost in (("entry", 900, 1), ("entry", 5000, 10), ("exit", 900, 100),
                               ("exit", 5000, 0)):
            hit(cpu, "step", side, sp)
            cpu.spend(cost)
    step = functions(trace)[0]["step"]
    assert (step["partial"], step["instructions.min"], step["instructions.max"]) == (0, 11, 110)


def test_lttngs_function_probes_and_plain_events_have_rows(tmp_path):
    with Synthetic(tmp_path / "trace") as trace:
        cpu = trace.cpu()
        cpu.switch(Thread(100, "program"))
        cpu.emit("kprobe_read_entry", 1, 2)
        cpu.spend(7)
        cpu.emit("kprobe_read_return", 1, 2)
        for _ in range(3):
            cpu.emit("x86_exceptions_page_fault_user", 0)
        trace.declare(0, "x86_exceptions_page_fault_kernel")
    result = report(trace.path)
    assert column(result["functions"], "instructions") == {"kprobe_read": 7}
    assert [(each["name"][-6:], each["count"]) for each in result["events"][:2]] == [
        ("t_user", 3), ("kernel", 0)]
    assert row(result["events"], "sched_switch")["count"] == 1
