# SPDX-License-Identifier: GPL-2.0-only
"""Counters that are read only at switches, that some CPUs lack, or that have short gaps."""

import json
from collections.abc import Sequence
from pathlib import Path

import pytest

from harness.traces.reports import attempt, column, document, notes, output, report, row
from harness.traces.synthetic import IDLE, Synthetic, Thread

pytestmark = pytest.mark.quick

A, B = Thread(100, "a"), Thread(200, "b")
INSTRUCTIONS, FAULTS, CYCLES = "perf_cpu_instructions", "perf_cpu_page_fault", "perf_cpu_cycles"


def judged(limit: str, before: Path, after: Path) -> tuple[int, str]:
    result = attempt("diff", "--fail-over", limit, before, after)
    return result.returncode, result.stderr


@pytest.mark.parametrize("announced", [True, False], ids=["events", "packet-bits"])
@pytest.mark.parametrize("field, spoiled", [("instructions", set()), ("tid", set()),
                                            (INSTRUCTIONS, {"instructions"}),
                                            (FAULTS, {"page-faults"})])
def test_a_gap_is_of_its_own_field_whatever_the_names(tmp_path: Path, field: str,
                                                      spoiled: set[str], announced: bool) -> None:
    counters = ["instructions", INSTRUCTIONS, "tid", FAULTS]
    with Synthetic(tmp_path / "t", counters, contexts=False) as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.gap_bits = 1 << counters.index(field)
        if announced:
            cpu.gap(field, "offline", is_open=True)
        cpu.call("read", 1, 20, 300, 4000)
    result = report(trace.path)
    for name, count in (("instructions", 20), ("page-faults", 4000)):
        assert column(result["threads"], name) == {
            "[unattributed]" if name in spoiled else "a": count}
    assert "tid was left out" in notes(result)


def switched(path: Path, at_switch: Sequence[str] = (INSTRUCTIONS,), read: int = 20) -> Path:
    with Synthetic(path, at_switch=at_switch) as trace:
        trace.side_files(calibration={INSTRUCTIONS: 3, "time": 10})
        cpu = trace.cpu()
        cpu.irq(1, "disk", 7_000_000)
        cpu.switch(A)
        cpu.begin("request")
        cpu.spend(1, 1)
        cpu.call("read", read, 2)
        cpu.irq(1, "disk", 300)
        cpu.end("request")
        cpu.enter("poll")
        cpu.switch(B)
        cpu.emit("irq_softirq_entry", 1)
        cpu.spend(4000)
        cpu.switch(IDLE)
        cpu.spend(50000)
        cpu.switch(A)
        cpu.spend(600000)
        cpu.leave("poll")
    return path


def test_a_counter_read_at_switches_has_figures_for_threads_alone(tmp_path: Path) -> None:
    trace = switched(tmp_path / "t")
    result = report(trace)
    for table in ("threads", "processes"):
        assert column(result[table], "instructions") == {"a": 321, "b": 4000, "[idle]": 50000}
    assert {each["name"] for each in result["summary"] if "instructions" in each} == {
        "unsplit", "kernel-worker", "idle", "unattributed"}
    assert [key for key in row(result["threads"], "a") if "instructions" in key or "in-" in key
            ] == ["instructions", "instructions.unsplit", "instructions.kernel-worker"]
    story = document("explain", trace, "request")
    for rows in (*(result[table] for table in ("syscalls", "spans", "interrupts", "worst")),
                 story["cost"], story["events"], story["interrupts"]):
        assert rows and "instructions" not in json.dumps(rows)
    assert [each["name"] for each in result["tracer"]] == ["time"]
    read = row(result["syscalls"], "read")
    assert (read["page-faults"], read["partial"], read["time.max"]) == (2, 0, 1000)
    for each in (result, story):
        assert "only at context switches (record --at-switch): instructions." in notes(each)
    assert "System calls, by time" in output("report", trace)

    records = json.loads(output("export", "--perfetto", trace))["traceEvents"]
    assert {(each["name"], each["args"]["instructions"]) for each in records
            if "instructions" in each["args"]} == {("a", 321), ("b", 4000)}
    assert [each["args"]["per second"] for each in records if each["name"] == "instructions"] == [
        321 / 3000 * 1e9, 4e9, 5e10, 0]


def test_limits_on_a_counter_read_at_switches(tmp_path: Path) -> None:
    before, after = switched(tmp_path / "a"), switched(tmp_path / "b", read=1020)
    assert judged("instructions=1000", before, after)[0] == 0
    assert judged("instructions=999", before, after)[0] == 1
    for limit in ("syscalls/read/instructions=5%", "summary/user/instructions=5%"):
        status, errors = judged(limit, before, after)
        assert status == 2 and "only at context switches" in errors
    assert "instructions" not in json.dumps(document("diff", before, after)["syscalls"])
    status, errors = judged("instructions=5%", before, switched(tmp_path / "c", ()))
    assert status == 2 and "only some traces" in errors


def test_a_loss_spoils_the_whole_slice_of_a_counter_read_at_switches(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t", at_switch=[INSTRUCTIONS]) as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.spend(1)
        cpu.switch(B)
        cpu.end_packet()
        cpu.spend(20)
        cpu.end_packet(overwritten=True)
        cpu.call("read", 300)
        cpu.call("read", 4000)
        cpu.switch(A)
        cpu.spend(50000)
        cpu.switch(IDLE)
    assert column(report(trace.path)["threads"], "instructions") == {"a": 50001,
                                                                     "[unattributed]": 4320}


@pytest.mark.parametrize("snapshot", [False, True], ids=["whole", "snapshot"])
def test_a_counter_that_one_kind_of_core_lacks(tmp_path: Path, snapshot: bool) -> None:
    with Synthetic(tmp_path / "t", [CYCLES, INSTRUCTIONS]) as trace:
        big, *small = (trace.cpu(number) for number in (0, 1, 2, 5))
        for cpu in small:
            cpu.counts[1] = 0
            cpu.gap(INSTRUCTIONS, "other_pmu", is_open=True)
            cpu.end_packet(overwritten=snapshot)
            cpu.switch(Thread(10 + cpu.number, f"migration/{cpu.number}"))
            cpu.irq(1, "timer", 1)
            cpu.spend(2)
            cpu.switch(IDLE)
        big.switch(A)
        big.call("read", 100, 200)
        big.switch(B)
        big.call("write", 10, 30)
        big.switch(IDLE)
        small[0].switch(B)
        small[0].call("write", 4000)
        small[0].switch(IDLE)
    result = report(trace.path)
    told = [note for note in result["notes"] if "instructions" in note]
    assert len(told) == 1 and "on CPUs 1-2,5 (" in told[0] and "only the other CPUs" in told[0]
    assert ("another kind of core" in told[0]) != snapshot
    assert "gap" not in notes(result) and not result["about"]["instructions.gap-time"]
    assert [each.get("instructions") for each in result["cpus"]] == [230, None, None, None]
    assert column(result["threads"], "IPC") == {"a": 2}
    stopper = row(result["threads"], "migration/1")
    assert (stopper["cycles"], stopper.get("instructions")) == (2, None)
    write = row(result["syscalls"], "write")
    assert (write["partial"], write["instructions.min"], write["cycles.max"]) == (0, 30, 4000)
    if not snapshot:
        assert judged("threads/a/instructions=0", trace.path, trace.path)[0] == 0
        status, errors = judged("instructions=5%", trace.path, trace.path)
        assert status == 2 and "do not have the counter" in errors


@pytest.mark.parametrize("opened", [True, False], ids=["two-events", "one-event"])
def test_one_record_with_an_old_value_marks_the_calls_on_both_sides(tmp_path: Path,
                                                                    opened: bool) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.call("before", 1)
        cpu.enter("read")
        cpu.spend(0, 5)
        cpu.gap(INSTRUCTIONS, "unread", is_open=opened)
        cpu.leave("read")
        cpu.enter("write")
        cpu.spend(20 + 300)
        if opened:
            cpu.gap(INSTRUCTIONS, "unread", is_open=False)
        cpu.leave("write")
        cpu.call("after", 4000)
    result = report(trace.path)
    assert column(result["syscalls"], "partial") == {"read": 1, "write": 1}
    assert column(result["threads"], "instructions") == {"a": 4001, "[unattributed]": 320}
    assert row(result["syscalls"], "read")["page-faults.max"] == 5
    assert "had gaps (unread)" in notes(result) and "not counted" not in notes(result)
    assert [judged(f"instructions={limit}", trace.path, trace.path)[0]
            for limit in (319, 320)] == [2, 0]


@pytest.mark.parametrize("repeats", [[], [(2, False)], [(2, True), (2, False)],
                                     [(1, False), (2, False)]], ids=str)
def test_a_gap_that_is_told_again_spoils_no_more(tmp_path: Path,
                                                 repeats: list[tuple[int, bool]]) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        for number in (1, 2):
            cpu.gap(INSTRUCTIONS, "unread", True, number)
            cpu.spend(20)
            cpu.gap(INSTRUCTIONS, "unread", False, number)
        for number, is_open in repeats:
            cpu.gap(INSTRUCTIONS, "unread", is_open, number)
        cpu.call("write", 4000)
    result = report(trace.path)
    assert column(result["threads"], "instructions") == {"a": 4000, "[unattributed]": 40}
    assert "had gaps (unread)" in notes(result) and "not counted" not in notes(result)


@pytest.mark.parametrize("reason", ["bad_read", "some_later_reason"])
def test_a_gap_of_no_length_is_named_and_marks_its_call(tmp_path: Path, reason: str) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.enter("read")
        cpu.gap(INSTRUCTIONS, reason, is_open=False)
        cpu.leave("read")
        cpu.call("write", 20)
    result = report(trace.path)
    assert column(result["syscalls"], "partial") == {"read": 1}
    assert f"instructions had gaps ({reason})" in notes(result)
    status, errors = judged("instructions=1G", trace.path, trace.path)
    assert status == 2 and "has gaps" in errors
