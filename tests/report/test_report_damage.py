# SPDX-License-Identifier: GPL-2.0-only
"""Losses, gaps, and traces that are cut, damaged or foreign."""

import json
import random
import struct
from pathlib import Path

import pytest

from harness.traces import reports
from harness.traces.reports import column, notes, refusal, report, row
from harness.traces.synthetic import IDLE, Synthetic, Thread

pytestmark = pytest.mark.quick

A, B = Thread(100, "a"), Thread(200, "b")


@pytest.mark.parametrize("contexts", [True, False], ids=["contexts", "counters-alone"])
@pytest.mark.parametrize("whole_packet", [False, True], ids=["events", "packets"])
def test_a_loss_is_unattributed(tmp_path: Path, whole_packet: bool, contexts: bool) -> None:
    with Synthetic(tmp_path / "t", contexts=contexts) as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.call("read", 1)
        cpu.enter("read")
        cpu.end_packet()
        cpu.losing = not whole_packet
        cpu.spend(20)
        cpu.leave("read")
        cpu.switch(B)
        cpu.enter("read")
        cpu.losing = False
        cpu.spend(300)
        cpu.end_packet(overwritten=whole_packet)
        cpu.spend(4000)
        cpu.leave("read")
        cpu.call("write", 50000)
        cpu.switch(IDLE)
    result = report(trace.path)
    assert column(result["threads"], "instructions") == {"a": 1, "b": 50000, "[unattributed]": 4320}
    assert (result["about"]["lost-events"], result["about"]["lost-packets"]) == (
        (0, 1) if whole_packet else (3, 0))
    assert row(result["syscalls"], "read")["instructions.max"] == 1
    assert "were lost" in notes(result)


@pytest.mark.parametrize("snapshot", [False, True], ids=["discarded", "overwritten"])
def test_a_call_that_may_have_run_where_events_are_missing_is_partial(tmp_path: Path,
                                                                      snapshot: bool) -> None:
    with Synthetic(tmp_path / "t") as trace:
        good, bad = trace.cpu(0), trace.cpu(1)
        if not snapshot:
            bad.end_packet()
        good.switch(A)
        good.enter("read")
        good.spend(1)
        good.switch(IDLE)
        bad.losing = not snapshot
        bad.spend()
        bad.switch(A)
        bad.spend(1000000)
        bad.switch(IDLE)
        bad.end_packet(overwritten=snapshot)
        good.spend()
        good.switch(A)
        good.spend(20)
        good.leave("read")
        good.call("write", 5)
    result = report(trace.path)
    assert row(result["syscalls"], "read")["instructions"] == 21
    assert list(column(result["worst"], "instructions")) == ["write"]


@pytest.mark.parametrize("announced", [True, False], ids=["events", "packet-bits"])
def test_a_gap_spoils_only_its_counter(tmp_path: Path, announced: bool) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.call("write", 1, 1)
        cpu.enter("read")
        cpu.end_packet()
        cpu.gap_bits = 1
        cpu.spend(20, 2)
        begin = trace.now
        if announced:
            cpu.emit("lttng_counter_gap", "perf_cpu_instructions", 0, 1, 0, begin, 0)
        cpu.spend(0, 4)
        cpu.leave("read")
        cpu.spend(300)
        if announced:
            cpu.emit("lttng_counter_gap", "perf_cpu_instructions", 0, 1, 0, begin, trace.now)
        cpu.end_packet()
        cpu.gap_bits = 0
        cpu.call("write", 4000, 8)
    result = report(trace.path)
    assert column(result["threads"], "instructions") == {"a": 4001, "[unattributed]": 320}
    assert column(result["threads"], "page-faults") == {"a": 15}
    read = row(result["syscalls"], "read")
    assert (read["partial"], read["page-faults.max"], read.get("instructions.max")) == (1, 6, None)
    assert result["about"]["instructions.gap-time"] == 3000
    assert "instructions had gaps" in notes(result)


def test_counters_of_lttng_modules_fall(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t", contexts=False) as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.call("read", 100)
        cpu.call("nested", -10)
        cpu.call("write", 15)
        cpu.switch(IDLE)
        cpu.counts = [7, 0]  # Its CPU has been offline.
        cpu.switch(B)
        cpu.call("read", 3000)
        cpu.switch(IDLE)
    result = report(trace.path)
    assert column(result["threads"], "instructions") == {"a": 105, "b": 3000, "[unattributed]": 7}
    assert "started again from 0" in notes(result)


@pytest.mark.parametrize("sign", ["switch", "waking", "counter"])
def test_time_offline_is_not_the_stoppers(tmp_path: Path, sign: str) -> None:
    with Synthetic(tmp_path / "t", contexts=False) as trace:
        cpu = trace.cpu(1)
        cpu.switch(Thread(27, "migration/1"))
        cpu.spend(time=7)
        cpu.emit("sched_waking", "sh", 100, 20, 0)
        cpu.spend(time=10**12)
        cpu.current = IDLE
        if sign == "waking":
            cpu.emit("sched_waking", "migration/1", 27, 20, 1)
        elif sign == "counter":
            cpu.counts = [0, 0]
            cpu.irq(1, "timer")
        cpu.switch(A)
    result = report(trace.path)
    times = column(result["threads"], "time")
    assert (times["migration/1"], times["[unattributed]"]) == (7, 10**12)
    assert "missing" not in notes(result)


def test_missing_switches_are_told(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "none") as trace:
        cpu = trace.cpu(0, A)
        cpu.call("read", 100)
    result = report(trace.path)
    assert column(result["summary"], "instructions") == {"unattributed": 100}
    assert "no sched_switch" in notes(result)

    with Synthetic(tmp_path / "some") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.emit("irq_handler_entry", 1, "its exit is not enabled")
        cpu.call("read", 1)
        cpu.spend(20)
        cpu.current = B
        cpu.call("read", 300)
    result = report(trace.path)
    assert column(result["threads"], "instructions") == {"a": 1, "b": 300, "[unattributed]": 20}
    assert "Context switches are missing (1)" in notes(result)
    assert "not irq_handler_exit" in notes(result)


def two_cpus(path: Path) -> Path:
    """Each thread makes 100 calls of 10 instructions, in several packets."""
    with Synthetic(path, packet_size=2000) as trace:
        cpus = [trace.cpu(0), trace.cpu(1)]
        cpus[0].switch(A)
        cpus[1].switch(B)
        for _ in range(100):
            for cpu in cpus:
                cpu.call("read", 10)
    return path


def lenient(trace: Path, scratch: Path) -> tuple[int, str, str]:
    scratch.mkdir(exist_ok=True)
    result = reports.attempt("report", "--json", trace,
                             env={"TMPDIR": str(scratch), "LSAN_OPTIONS": "detect_leaks=0"})
    assert not list(scratch.iterdir())
    return result.returncode, result.stdout, result.stderr


@pytest.mark.parametrize("size", [0, 3, 50, 92, 93, 700, 2163, 2200, 5000, 9001, -1])
def test_a_truncated_stream_gives_its_whole_events(tmp_path: Path, size: int) -> None:
    stream = two_cpus(tmp_path / "t") / "channel0_1"
    content = stream.read_bytes()[:size]
    stream.write_bytes(content)
    status, output, errors = lenient(stream.parent, tmp_path / "scratch")
    assert status == 0, errors
    result = json.loads(output)
    reports.check_sums(result)
    # The contexts end with the thread's name; an exit has 8 bytes after it, and an entry has 4.
    whole_exits = content.count(b"b".ljust(16, b"\0") + bytes(8))
    threads = column(result["threads"], "instructions")
    assert (threads["a"], threads.get("b", 0)) == (1000, 10 * whole_exits)
    assert size == 0 or "channel0_1 is truncated" in notes(result)
    assert stream.read_bytes() == content


@pytest.mark.parametrize("packets", [True, False], ids=["packets", "text"])
def test_truncated_metadata_gives_the_events_that_it_describes(tmp_path: Path,
                                                               packets: bool) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.call("read", 10)
        cpu.call("write", 200)
    content = text = (trace.path / "metadata").read_bytes()
    if packets:
        parts = [text[at:at + 1000] for at in range(0, len(text), 1000)]
        content = b"".join(struct.pack("<I16s3I5B", 0x75D11D57, bytes(range(16)), 0,
                                       8 * (37 + len(part)), 8 * (37 + len(part)), 0, 0, 0, 1, 8)
                           + part for part in parts)
    for size, expected in ((len(content), {"read": 10, "write": 200}),
                           (content.index(b"syscall_entry_write"), {"read": 10}),
                           (content.index(b"sched_switch"), None), (20, None)):
        (trace.path / "metadata").write_bytes(content[:size])
        status, output, errors = lenient(trace.path, tmp_path / "scratch")
        if expected:
            assert column(json.loads(output)["syscalls"], "instructions") == expected
        assert status == (0 if expected else 2)
        assert ("metadata is truncated" in output + errors) == (size < len(content))


def test_a_stray_file_does_no_harm(tmp_path: Path) -> None:
    trace = two_cpus(tmp_path / "t")
    (trace / "notes.txt").write_text("The run with the new allocator.")
    status, output, _ = lenient(trace, tmp_path / "scratch")
    assert "notes.txt is no part of a trace" in output
    assert column(json.loads(output)["threads"], "instructions") == {"a": 1000, "b": 1000}
    assert reports.attempt("diff", "--fail-over", "instructions=0", trace, trace,
                           env={"LSAN_OPTIONS": "detect_leaks=0"}).returncode == status == 0


def test_random_damage_gives_a_report_or_a_message(tmp_path: Path) -> None:
    trace = two_cpus(tmp_path / "t")
    rng = random.Random(0)
    read = 0
    for attempt in range(40):
        path = trace / ("metadata" if attempt % 4 == 0 else "channel0_1")
        original = path.read_bytes()
        damaged = bytearray(original)
        for _ in range(rng.choice([1, 3, 30])):
            damaged[rng.randrange(rng.choice([92, len(damaged)]))] = rng.randrange(256)
        path.write_bytes(damaged)
        status, output, errors = lenient(trace, tmp_path / "scratch")
        path.write_bytes(original)
        assert status in (0, 2), errors
        if status:
            assert "tallytrace: " in errors and not output
        else:
            read += "a" in column(json.loads(output)["threads"], "instructions")
    assert read >= 25


def test_what_is_no_trace_is_named(tmp_path: Path) -> None:
    assert "No such file" in refusal("report", tmp_path / "missing")
    assert "no file called metadata" in refusal("report", tmp_path)
    (tmp_path / "perf.data").write_bytes(b"PERFILE2" + bytes(100))
    assert "a recording by perf" in refusal("report", tmp_path / "perf.data")

    with Synthetic(tmp_path / "ust", tracer="lttng-ust") as foreign:
        foreign.cpu().switch(A)
    assert "made by lttng-ust" in refusal("report", foreign.path)
    with Synthetic(tmp_path / "empty") as empty:
        empty.cpu()
    assert "holds no events" in refusal("report", empty.path)
    (empty.path / "channel0_0").unlink()
    assert "holds no events" in refusal("report", empty.path)

    trace = two_cpus(tmp_path / "t")
    assert "one file of a trace" in refusal("report", trace / "channel0_0")
    assert f"holds 3 traces; name one of them:\ntallytrace:   {empty.path}" in refusal(
        "report", tmp_path)
    metadata = (trace / "metadata").read_bytes()
    for content in (metadata[:500], b"", b'{"type": "preamble", "version": 2}'):
        (trace / "metadata").write_bytes(content)
        for command in (["report"], ["explain"], ["export", "--perfetto"], ["diff", str(trace)]):
            assert "metadata is truncated, damaged or not CTF" in refusal(*command, trace)


@pytest.mark.parametrize("info, expected", [
    ('{"format": 2}', "have format 2"), ('{"form', "is damaged"), ("[]", "is damaged"),
    ('{"format": 1, "calibration": 3, "samplers": [], "later": {}}', "no calibration")])
def test_unusable_side_files_cost_only_themselves(tmp_path: Path, info: str, expected: str) -> None:
    folder = two_cpus(tmp_path / "t") / "tallytrace"
    folder.mkdir()
    (folder / "info.json").write_text(info)
    result = report(folder.parent)
    assert expected in notes(result)
    assert row(result["threads"], "a")["instructions"] == 1000


@pytest.mark.parametrize("first_takes_time", [False, True])
def test_a_later_chunk_has_only_its_own_losses(tmp_path: Path, first_takes_time: bool) -> None:
    """If the first packet takes time, some of its count may be its own."""
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.sequence, cpu.discarded = 40, 700
        cpu.spend(time=int(first_takes_time))
        cpu.end_packet()
        cpu.switch(A)
        cpu.discarded += 3
        cpu.call("read", 1)
    assert report(trace.path)["about"]["lost-events"] == 3 + first_takes_time
