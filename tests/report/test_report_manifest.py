# SPDX-License-Identifier: GPL-2.0-only
"""A trace that lacks a part of what was recorded says so, in every reader."""

import json
import random
import resource
import shlex
import subprocess
from pathlib import Path

import pytest

from harness import host
from harness.build import tools
from harness.traces.reports import attempt, column, document, notes, output, refusal, report, row
from harness.traces.synthetic import IDLE, Cpu, Synthetic, Thread

pytestmark = pytest.mark.quick

A, B = Thread(100, "a"), Thread(101, "b", 100)
# libbabeltrace2 leaks when it meets damage.
LENIENT = {"LSAN_OPTIONS": "detect_leaks=0"}
# Without its last line, each would give a sample another name.
MAPPINGS = "map 0 100 1000 1000 0 - [old]\nmap 1 100 1000 1000 0 - [new]\n"
KERNEL_SYMBOLS = "ffffffff81000000 T vfs_read\nffffffff81000100 T vfs_write\n"


def recording(path: Path, faults: int = 1, manifest: bool = True, snapshot: bool = False,
              calls: int = 40, **info: int) -> Cpu:
    """Returns CPU 1, where each call takes `faults`; on CPU 0, each takes 10."""
    with Synthetic(path, packet_size=2000) as trace:
        if not snapshot:
            trace.side_files(MAPPINGS, KERNEL_SYMBOLS, followed=A.pid, calibration={"time": 1},
                             **info)
        first, second = trace.cpu(0), trace.cpu(1)
        first.switch(A)
        first.emit("sched_waking", "b", B.tid, 20, 1)
        if not snapshot:
            first.emit("sample", 0x1000, 1, 1, 0)
            first.emit("sample", 0xffffffff81000100, 0, 1, 0)
        second.switch(B)
        for _ in range(calls):
            first.call("read", 5, 10)
            second.call("write", 5, faults)
    if manifest:
        trace.manifest(snapshot)
    return second


def gate(before: Path, after: Path) -> subprocess.CompletedProcess[str]:
    return attempt("diff", "--fail-over", "page-faults=5%", before, after, env=LENIENT)


@pytest.mark.parametrize("snapshot", [False, True], ids=["plain", "snapshot"])
@pytest.mark.parametrize("harm, told", [("remove", "is missing"), ("empty", "is empty"),
                                        ("shorten", "has {} bytes, where")])
def test_every_reader_names_the_stream(tmp_path: Path, harm: str, told: str,
                                       snapshot: bool) -> None:
    before, after = tmp_path / "a/snapshot-1", tmp_path / "b/snapshot-1"
    recording(before, snapshot=snapshot)
    cpu = recording(after, faults=2, snapshot=snapshot)
    assert gate(before, after).returncode == 1
    if harm == "remove":
        cpu.path.unlink()
    else:
        cpu.path.write_bytes(cpu.path.read_bytes()[:cpu.packet_ends[0] * (harm == "shorten")])
    told = f"channel0_1, the stream of CPU 1, {told.format(cpu.packet_ends[0])}"
    for command in (["report"], ["explain"], ["export", "--perfetto"], ["diff", str(before)]):
        result = attempt(*command, after)
        assert result.returncode == 0 and told in result.stdout + result.stderr
    for sides in ((before, after), (after, before)):
        result = gate(*sides)
        assert result.returncode == 2 and told in result.stdout and "undecided" in result.stdout


@pytest.mark.parametrize("harm", ["remove", "empty"])
def test_without_a_manifest_a_mentioned_cpu_is_noted(tmp_path: Path, harm: str) -> None:
    before, after = tmp_path / "a", tmp_path / "b"
    recording(before, manifest=False)
    stream = recording(after, faults=80, manifest=False).path
    assert not report(after)["notes"]
    stream.unlink()
    if harm == "empty":
        stream.touch()
    assert "mentions CPU 1 but has no stream" in notes(report(after))
    assert gate(before, after).returncode == 2
    # Two recordings of the same few CPUs can still be judged.
    assert gate(after, after).returncode == 0


def test_a_cpu_that_was_not_recorded_is_not_missed(tmp_path: Path) -> None:
    cpu = recording(tmp_path / "t", manifest=False)
    cpu.path.unlink()
    cpu.trace.manifest()
    assert not report(cpu.trace.path)["notes"]


@pytest.mark.parametrize("by_option", [True, False], ids=["left-out", "smaller-machine"])
def test_runs_of_different_cpus_are_judged_unless_some_were_left_out(tmp_path: Path,
                                                                     by_option: bool) -> None:
    before, after = tmp_path / "a", tmp_path / "b"
    recording(before)
    cpu = recording(after, faults=80, manifest=False, cpus_left_out=by_option)
    cpu.path.unlink()
    cpu.trace.manifest()
    result = gate(before, after)
    assert (result.returncode, "leave out CPUs" in result.stdout) == (2 * by_option, by_option)
    assert gate(after, after).returncode == 0


@pytest.mark.parametrize("kept", [0, 1], ids=["removed", "shortened"])
def test_a_call_that_may_have_run_in_the_missing_part_is_partial(tmp_path: Path, kept: int) -> None:
    with Synthetic(tmp_path / "t") as trace:
        first, second = trace.cpu(0), trace.cpu(1)
        second.irq(1, "timer")
        second.end_packet()
        first.switch(A)
        first.enter("read")
        first.spend(1)
        first.switch(IDLE)
        second.switch(A)
        second.spend(1000)
        second.switch(IDLE)
        first.switch(A)
        first.leave("read")
    trace.manifest()
    second.path.write_bytes(second.path.read_bytes()[:kept * second.packet_ends[0]])
    read = row(report(trace.path)["syscalls"], "read")
    assert (read["count"], read["partial"], read.get("instructions.max")) == (1, 1, None)


def test_a_recording_that_did_not_end(tmp_path: Path) -> None:
    trace = recording(tmp_path / "t").trace
    trace.manifest(complete=False, files={"metadata": 0, "channel0_0": 0, "channel0_1": 10})
    assert report(trace.path)["notes"] == [
        "The recording was cut short, or still runs: its end is missing."]
    assert gate(trace.path, trace.path).returncode == 2
    # It listed this stream before that had a packet.
    trace.manifest(complete=False, files={"channel0_1": 0})
    (trace.path / "channel0_1").write_bytes(b"")
    assert "mentions CPU 1 but has no stream" in notes(report(trace.path))


@pytest.mark.parametrize("also", ["nothing", "tallytrace/manifest.json", "channel*"])
@pytest.mark.parametrize("size", [None, 0, 100], ids=["removed", "empty", "cut"])
def test_a_run_without_metadata_does_not_drop_out_of_its_set(tmp_path: Path, size: int | None,
                                                             also: str) -> None:
    for name, faults in (("a/1", 1), ("b/1", 1), ("b/2", 80)):
        recording(tmp_path / name, faults)
    for path in (tmp_path / "b/2").glob(also):
        path.unlink()
    metadata = tmp_path / "b/2/metadata"
    content = metadata.read_bytes()
    metadata.unlink()
    if size is not None:
        metadata.write_bytes(content[:size])
    assert "b/2: its file metadata is" in refusal("diff", "--fail-over", "page-faults=5%",
                                                  tmp_path / "a", tmp_path / "b")


def test_the_options_are_shown_as_they_could_be_typed(tmp_path: Path) -> None:
    trace = recording(tmp_path / "t").trace
    words = ["record", "--when", "ret == -21", "", "--", "sh", "-c", "echo '<b>' $x"]
    trace.manifest(options=[*words, r"\x1b\\"])
    shown = report(trace.path)["about"]["options"]
    assert shlex.split(shown) == [*words, r"\x1b\\"]
    assert f"\nRecorded by: tallytrace {shown}\n" in output("report", trace.path)
    page = output("report", "--html", trace.path)
    assert "Recorded by: tallytrace record --when" in page and "<b>" not in page


@pytest.mark.parametrize("seed", range(2))
def test_damage_gives_the_right_figures_or_a_note_or_a_refusal(tmp_path: Path, seed: int) -> None:
    rng = random.Random(seed)
    before, after = tmp_path / "a", tmp_path / "b"
    recording(before)
    ends = recording(after, faults=2).packet_ends
    truth = report(after)
    assert not truth["notes"] and column(truth["threads"], "page-faults") == {"a": 400, "b": 80}
    assert {(each["name"], each["object"]) for each in truth["symbols"]} == {
        ("[unknown]", "[new]"), ("vfs_write", "[kernel]")}
    refused = 0
    for path in sorted(file for file in after.rglob("*") if file.is_file()):
        content = path.read_bytes()
        # A cut between packets, lines or declarations leaves a file that looks whole.
        clean = ends[:-1] if path.name.startswith("channel") else [
            at + 1 for at, byte in enumerate(content[:-1]) if byte in b"\n,"] or [1]
        for size in (None, 0, len(content) - 1, rng.choice(clean),
                     *rng.sample(range(len(content)), 4)):
            path.unlink()
            if size is not None:
                path.write_bytes(content[:size])
            result = attempt("report", "--json", after, env=LENIENT)
            verdict = gate(before, after).returncode
            path.write_bytes(content)
            assert verdict in (1, 2), (path.name, size)
            if result.returncode:
                assert (result.returncode, result.stdout) == (2, "") and path.name in result.stderr
                refused += 1
            elif path.name not in notes(found := json.loads(result.stdout)):
                assert (path.name, size) == ("manifest.json", None)
                assert all(found[key] == truth[key] for key in truth if key != "about")
    assert 2 <= refused <= 8


def test_a_cut_stream_needs_no_room_for_a_copy(tmp_path: Path) -> None:
    stream = recording(tmp_path / "t", calls=4000).path
    content = stream.read_bytes()[:-1000]
    stream.write_bytes(content)
    room = len(content) // 20
    result = subprocess.run(
        [tools.for_host() / "tallytrace", "report", "--json", stream.parent], capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        env=host.environment() | LENIENT, timeout=60, check=True)
    # The contexts end with the thread's name, and an exit has 8 bytes after it.
    whole_exits = content.count(b"b".ljust(16, b"\0") + bytes(8))
    assert row(json.loads(result.stdout)["threads"], "b")["page-faults"] == whole_exits > 3980


@pytest.mark.parametrize("field", ["discarded", "sequence"])
def test_a_count_of_losses_that_falls_is_told(tmp_path: Path, field: str) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        for value in (0, 8, 0):
            setattr(cpu, field, value)
            cpu.call("read", 10)
            cpu.end_packet()
    result = report(trace.path)
    assert (result["about"]["lost-events"], result["about"]["lost-packets"]) == (
        (8, 0) if field == "discarded" else (0, 7))
    assert "were lost" in notes(result) and "falls" in notes(result)


@pytest.mark.parametrize("case", ["whole", "entry-overwritten", "absent"])
def test_explain_shows_the_call_that_fired(tmp_path: Path, case: str) -> None:
    with Synthetic(tmp_path / "snapshot-2") as trace:
        cpu = trace.cpu()
        cpu.switch(B)
        cpu.call("read", 1_000_000)
        cpu.switch(A)
        if case != "entry-overwritten":
            cpu.call("read", 5000)
            cpu.enter("read")
        cpu.spend(20)
        cpu.irq(1, "disk", 7)
        cpu.spend(1)
        fired = trace.now + 900
        if case != "absent":
            cpu.leave("read", -21)
        cpu.spend()
        cpu.call("read", 300)
    trace.manifest(snapshot=True, fired_by={"call": "read", "tid": A.tid, "cpu": 0, "time": fired})
    story = document("explain", tmp_path)
    cost = column(story["cost"], "instructions")
    if case == "absent":
        assert "read in thread 100, is not in it" in notes(story) and cost["its own"] == 1_000_000
        return
    assert (cost["its own"], cost["IRQs"], story["events"][-1]["details"]) == (
        21, 7, "ret=-21 (EISDIR)")
    assert "This call fired the snapshot" in notes(story)
    assert ("too low" in notes(story)) == (case != "whole")
    assert document("explain", tmp_path, "read")["about"]["tid"] == B.tid
    assert report(tmp_path)["about"]["fired-by"] == "read"


def test_a_note_that_many_traces_share_comes_once(tmp_path: Path) -> None:
    for name in ("a/1", "a/2", "a/3", "b/1", "b/2", "b/3"):
        with Synthetic(tmp_path / name) as trace:
            cpu = trace.cpu()
            cpu.switch(A)
            cpu.call("read")
            cpu.emit("sample", 0x1000, 1, 1, 0)
            if name.startswith("b"):
                cpu.emit("sample", 0x1000, 0, 1, 0)
    told = document("diff", tmp_path / "a", tmp_path / "b")["notes"]
    assert [note.partition(": ")[0] for note in told] == [
        "Every trace", ", ".join(str(tmp_path / f"b/{run}") for run in "123")]


def test_a_table_that_is_asked_for_says_why_it_is_empty(tmp_path: Path) -> None:
    trace = recording(tmp_path / "t", snapshot=True).trace.path
    for command in (["report"], ["diff", str(trace)]):
        assert "symbols is empty: the trace has no samples" in output(*command, "-t", "symbols",
                                                                      trace)
        assert "is empty" not in output(*command, trace) + output(*command, "-t", "threads", trace)
