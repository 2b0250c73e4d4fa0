# SPDX-License-Identifier: GPL-2.0-only
"""The critical path that explain shows, and the sentence that it begins with."""

from pathlib import Path

import pytest

from harness.traces.reports import Document, attempt, column, document, notes, output, report
from harness.traces.schedule import TICK, Schedule, declare_contexts, wake
from harness.traces.synthetic import DEAD, IDLE, PREEMPTED, Cpu, Synthetic, Thread

pytestmark = pytest.mark.quick

SERVER, FLUSHER, HOG = Thread(100, "server"), Thread(200, "flusher"), Thread(300, "hog")
JOURNAL = Thread(400, "jbd2")
MS = 1_000_000


def explain(trace: Path, word: str = "request") -> Document:
    story = document("explain", "--sort", "elapsed", trace, word)
    for table in ("path", "pieces", "states"):
        assert sum(each.get("time", 0) for each in story[table]) == story["about"]["elapsed"]
    return story


def pieces(story: Document) -> list[tuple[str, str, str | None, int | None]]:
    return [(each["name"], each["state"], each.get("by"), each.get("time"))
            for each in story["pieces"]]


def begin_request(trace: Synthetic) -> tuple[Cpu, Cpu]:
    """After a fast and costly one, a request blocks. flusher runs on the other CPU."""
    declare_contexts(trace)
    cpu, other = trace.cpu(0), trace.cpu(1)
    other.switch(FLUSHER)
    cpu.switch(SERVER)
    cpu.begin("request")
    cpu.spend(9000, time=MS)
    cpu.end("request")
    cpu.begin("request")
    cpu.spend(10, time=MS // 2)
    cpu.switch(IDLE)
    return cpu, other


def end_request(cpu: Cpu, other: Cpu) -> None:
    other.spend(7, time=50_000)
    wake(other, SERVER)
    cpu.spend(time=10_000)
    cpu.switch(SERVER, PREEMPTED)
    cpu.spend(20, time=40_000)
    cpu.end("request")


@pytest.mark.parametrize("contexts", [True, False], ids=["contexts", "counters-alone"])
def test_a_lock_holder_is_preempted(tmp_path: Path, contexts: bool) -> None:
    with Synthetic(tmp_path / "t", contexts=contexts) as trace:
        cpu, other = begin_request(trace)
        other.switch(HOG, PREEMPTED)
        other.spend(5555, 3, time=20 * MS)
        other.switch(FLUSHER)
        end_request(cpu, other)
    assert output("explain", "--sort", "elapsed", trace.path, "request").startswith(
        "20.0 of 20.6 ms: waiting for flusher, which was preempted by hog\n")
    story = explain(trace.path)
    assert pieces(story) == [
        ("server", "running", None, MS // 2), ("flusher", "preempted", "hog", 20 * MS),
        ("flusher", "running", None, 50_000), ("server", "runnable", None, 10_000),
        ("server", "running", None, 40_000)]
    assert [each.get("instructions") for each in story["pieces"]] == [10, 5555, 7, None, 20]
    assert (story["path"][0]["page-faults"], story["path"][0]["by-tid"]) == (3, HOG.tid)
    assert "needs" not in notes(story) and not column(story["path"], "partial")
    assert document("explain", trace.path, "request")["about"]["answer"] == (
        "1.00 of 1.00 ms: running")


@pytest.mark.parametrize("own, answer", [
    (0, "8.00 of 8.60 ms: waiting for flusher, which was waiting for jbd2, which was waiting for "
        "the disk"),
    (4, "12.0 of 12.6 ms: waiting for flusher, which was waiting for the disk, partly through "
        "jbd2")])
def test_an_fsync_ends_at_the_disk_and_not_at_the_task_that_was_hit(tmp_path: Path, own: int,
                                                                    answer: str) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu, other = begin_request(trace)
        other.switch(HOG, 2)
        other.spend(time=own * MS)
        wake(other, FLUSHER, "disk")
        other.switch(FLUSHER, PREEMPTED)
        other.switch(JOURNAL, 2)
        other.switch(HOG, 2)
        other.spend(time=8 * MS)
        wake(other, JOURNAL, "disk")
        other.switch(JOURNAL, PREEMPTED)
        wake(other, FLUSHER)
        other.switch(FLUSHER)
        end_request(cpu, other)
    story = explain(trace.path)
    assert story["about"]["answer"] == answer
    assert (story["path"][0]["via"], story["path"][0]["cause"]) == ("flusher", "disk")
    assert "hog" not in str(story["path"])


def test_counts_from_before_the_wait_are_left_out(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu, other = begin_request(trace)
        other.spend(1000, time=MS)
        other.call("read", 30)
        end_request(cpu, other)
    top = explain(trace.path)["path"][0]
    assert (top["name"], top["time"], top["instructions"], top["partial"]) == (
        "flusher", MS + 51_000, 37, 1)


def test_a_waker_from_before_the_trace_is_unknown(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu, other = begin_request(trace)
        other.spend(time=9 * MS)
        other.switch(JOURNAL)
        end_request(cpu, other)
    story = explain(trace.path)
    assert pieces(story)[1] == ("jbd2", "unknown", None, 9 * MS)
    assert story["about"]["answer"].endswith("jbd2, which was doing something that the trace "
                                             "does not show")


@pytest.mark.parametrize("loses", [True, False], ids=["loss", "end"])
def test_a_cut_instance_ends_in_an_unknown_piece(tmp_path: Path, loses: bool) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu, other = begin_request(trace)
        other.end_packet()
        other.losing = loses
        other.call("read", 1)
        other.losing = False
        other.call("read", 1)
        if loses:
            end_request(cpu, other)
    assert explain(trace.path)["about"]["elapsed"] == MS
    story = explain(trace.path, "5")
    assert pieces(story) == [("server", "running", None, MS // 2),
                             ("server", "unknown", None, None)]
    assert story["about"]["answer"].endswith("the rest is unknown, since the trace lacks its end")


def test_a_new_thread_goes_back_to_its_parent(tmp_path: Path) -> None:
    child = Thread(500, "child")
    with Synthetic(tmp_path / "t") as trace:
        cpu, other = begin_request(trace)
        other.spend(time=MS)
        other.fork(child)
        other.spend(time=2 * MS)
        other.switch(child, DEAD)
        end_request(cpu, other)
    assert pieces(explain(trace.path))[1:4] == [
        ("flusher", "running", None, MS), ("child", "runnable", "flusher", 2 * MS),
        ("child", "running", None, 50_000)]


def test_without_interrupts_no_thread_is_blamed(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(SERVER)
        cpu.begin("request")
        cpu.switch(HOG)
        cpu.spend(time=MS)
        wake(cpu, SERVER)
        cpu.switch(SERVER)
        cpu.end("request")
    story = explain(trace.path)
    assert story["about"]["answer"] == "1.00 of 1.00 ms: waiting for something unknown"
    assert "needs irq_handler_*, irq_softirq_*." in notes(story)


@pytest.mark.parametrize("seed", range(4))
def test_random_schedules_give_the_true_path(tmp_path: Path, seed: int) -> None:
    with Synthetic(tmp_path / "t", contexts=bool(seed % 2)) as trace:
        truth = Schedule(trace, seed)
    worst = [each for each in report(trace.path, "--sort", "elapsed", "--worst", "1000")["worst"]
             if each["kind"] == "span"]
    assert [each["elapsed"] for each in worst] == sorted(
        (TICK * (end - begin) for _, begin, end in truth.spans), reverse=True)
    ids, depths = {each["start"] // TICK: each["instance"] for each in worst}, set()
    for span in sorted(truth.spans, key=lambda span: -sum(at[3] for at in truth.path(*span)))[:5]:
        found = explain(trace.path, str(ids[span[1]]))["pieces"]
        assert [(piece["name"], piece["state"], piece.get("cause", piece.get("by", "")),
                 piece["depth"]) for piece in found
                for _ in range(piece["time"] // TICK)] == list(truth.path(*span))
        for piece in found:
            depths.add(piece["depth"])
            if piece["state"] == "running" or "by-tid" in piece:
                assert piece["instructions"] <= piece["time"]
                assert (piece["instructions"] < piece["time"]) == ("partial" in piece)
    assert depths >= {0, 1, 2}


def test_a_path_too_long_for_memory_goes_through_a_file(tmp_path: Path) -> None:
    """Wide records fill the memory with fewer events."""
    turns = 18_000
    with Synthetic(tmp_path / "t", [f"perf_cpu_c{index}" for index in range(60)], False) as trace:
        declare_contexts(trace)
        cpu = trace.cpu()
        cpu.switch(SERVER)
        cpu.begin("request")
        for turn in range(turns):
            cpu.switch(HOG, PREEMPTED)
            cpu.spend(turn, time=3)
            cpu.switch(SERVER, PREEMPTED)
            cpu.spend(1, time=1)
        cpu.end("request")
    story = document("explain", "--limit", "5", trace.path, "request")
    assert [(each["time"], each["c0"]) for each in story["path"]] == [
        (3 * turns, sum(range(turns))), (turns, turns)]
    failed = attempt("explain", trace.path, "request",
                     env={"TMPDIR": str(tmp_path / "none"), "LSAN_OPTIONS": "detect_leaks=0"})
    assert failed.returncode == 2 and "set TMPDIR" in failed.stderr
