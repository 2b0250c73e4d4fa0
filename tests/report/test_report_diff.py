# SPDX-License-Identifier: GPL-2.0-only
"""Two runs, or two sets of runs, and the limits that CI puts on them."""

import math
import statistics
from pathlib import Path

import pytest

from harness.traces.reports import attempt, column, document, notes, refusal, row
from harness.traces.synthetic import IDLE, Synthetic, Thread

pytestmark = pytest.mark.quick


def run(path: Path, read: int, tid: int = 100, extra: str = "", lost: int = 0,
        followed: bool = True, counter: str = "perf_cpu_instructions") -> Path:
    """The workload costs 1,000 + `read`, and 50 more with `extra`. The noise varies with `tid`."""
    with Synthetic(path, [counter]) as trace:
        if followed:
            trace.side_files(followed=tid)
        cpu = trace.cpu()
        cpu.switch(Thread(tid, "server"))
        cpu.spend(1000)
        cpu.call("read", read)
        if extra:
            cpu.call(extra, 50)
        cpu.irq(1, "disk", tid)
        cpu.switch(Thread(7, "kworker/0:1"))
        cpu.spend(3 * tid)
        cpu.switch(IDLE)
        if lost:
            cpu.end_packet()
            cpu.spend(lost)
            cpu.end_packet(overwritten=True)
            cpu.irq(1, "disk", 0)
    return path


def test_rows_are_matched_by_name(tmp_path: Path) -> None:
    result = document("diff", run(tmp_path / "a", 9000, extra="gone"),
                      run(tmp_path / "b", 8000, tid=500, extra="new"))
    workload = row(result["workload"], "instructions")
    assert (workload["before"], workload["after"], workload["change"]) == (10050, 9050, -1000)
    assert "noise" not in workload
    assert list(column(result["syscalls"], "instructions.change").items()) == [
        ("read", -1000), ("gone", -50), ("new", 50)]
    assert column(result["threads"], "instructions.change") == {"kworker/0:1": 1200,
                                                                "server": -1000}
    assert column(result["interrupts"], "instructions.percent") == {"disk": 400}
    assert "instructions.percent" not in row(result["syscalls"], "new")


@pytest.mark.parametrize("shift, verdict", [(100, "within noise"), (400, "more"), (-400, "less")])
def test_several_runs_give_the_noise(tmp_path: Path, shift: int, verdict: str) -> None:
    before, after = [5000, 5100, 5200], [4950 + shift, 5050 + shift, 5150 + shift, 5250 + shift]
    paths = [[run(tmp_path / side / str(cost), cost) for cost in costs]
             for side, costs in (("a", before), ("b", after))]
    result = document("diff", *paths[0], "--vs", *paths[1])
    assert result == document("diff", tmp_path / "a", tmp_path / "b")
    workload = row(result["workload"], "instructions")
    pooled = (2 * statistics.variance(before) + 3 * statistics.variance(after)) / 5
    # Student's t for 95% and five degrees of freedom.
    assert workload["noise"] == pytest.approx(2.5706 * math.sqrt(pooled * (1 / 3 + 1 / 4)), 1e-3)
    assert (workload["change"], workload["before-deviation"]) == (shift, 100)
    assert workload["verdict"] == verdict


@pytest.mark.parametrize("limit, status", [
    ("instructions=5%", 0), ("instructions=4.99%", 1), ("instructions=0.5k", 0),
    ("perf:cpu:instructions=499", 1), ("syscalls/read/instructions=5%", 0),
    ("syscalls/fsync/count=0", 1), ("syscalls/fsync/instructions=1000%", 1),
    ("threads/kworker/0:1/instructions=1199", 1), ("summary/irq/instructions=400", 0)])
def test_a_limit_sets_the_status(tmp_path: Path, limit: str, status: int) -> None:
    before, after = run(tmp_path / "a", 9000), run(tmp_path / "b", 9450, tid=500, extra="fsync")
    result = attempt("diff", "--fail-over", "time=1G", "--fail-over", limit, before, after)
    assert (result.returncode, f"over the limit {limit}" in result.stderr) == (status, status == 1)
    assert attempt("diff", "--fail-over", limit, after, before).returncode == 0


def test_a_limit_is_not_passed_on_missing_data(tmp_path: Path) -> None:
    def judged(after: Path) -> tuple[int, str]:
        result = attempt("diff", "--fail-over", "instructions=5%", before, after)
        return result.returncode, result.stderr

    before = run(tmp_path / "a", 9000)
    assert judged(run(tmp_path / "little", 9000, lost=500)) == (0, "")
    status, errors = judged(run(tmp_path / "much", 9000, lost=501))
    assert status == 2 and "too much is unattributed" in errors
    status, errors = judged(run(tmp_path / "all", 9000, followed=False))
    assert status == 2 and "whole system" in errors
    stream = run(tmp_path / "cut", 99000) / "channel0_0"
    stream.write_bytes(stream.read_bytes()[:300])
    status, errors = judged(stream.parent)
    assert status == 2 and "cut off" in errors

    other = run(tmp_path / "cycles", 9000, counter="perf_cpu_cycles")
    assert "not every trace has" in refusal("diff", "--fail-over", "instructions=5%", before, other)
    result = document("diff", before, other)
    assert result["about"]["sort"] == "time" and "instructions" in notes(result)
