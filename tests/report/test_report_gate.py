# SPDX-License-Identifier: GPL-2.0-only
"""diff as a gate in CI: saved reports, wildcards, percentiles, and limits beyond the noise."""

import json
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from harness.traces.reports import (AWKWARD_NAMES, attempt, awkward_trace, column, document, notes,
                                    refusal, row)
from harness.traces.synthetic import IDLE, Synthetic, Thread

pytestmark = pytest.mark.quick


def served(path: Path, lost: bool = False, **spans: Sequence[int]) -> Path:
    """Each span sleeps for these nanoseconds, and costs 100 instructions."""
    server = Thread(100, "server")
    with Synthetic(path) as trace:
        trace.side_files(followed=server.tid)
        cpu = trace.cpu()
        cpu.switch(server)
        for name, times in spans.items():
            for time in times:
                cpu.begin(name)
                cpu.spend(100, time=0)
                cpu.switch(IDLE)
                cpu.spend(time=time)
                cpu.switch(server)
                cpu.end(name)
        cpu.switch(IDLE)
        if lost:
            cpu.end_packet()
            cpu.end_packet(overwritten=True)
            cpu.irq(1, "disk", 0)
    return path


def saved(trace: Path, *options: str) -> Path:
    # libbabeltrace2 leaks when it gives up on a stream.
    result = attempt("report", "--json", "-o", trace.with_suffix(".json"), *options, trace,
                     env={"LSAN_OPTIONS": "detect_leaks=0"})
    assert result.returncode == 0, result.stderr
    return trace.with_suffix(".json")


def written(path: Path, spans: Mapping[str, float]) -> Path:
    """The least that a saved report can be."""
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"format": 1, "about": {"counters": "instructions"}, "spans": [
        {"name": name, "instructions": cost} for name, cost in spans.items()]}))
    return path


def judged(limit: str, *arguments: str | Path) -> tuple[int, dict[str, Any], str]:
    result = attempt("diff", "--json", "--fail-over", limit, *arguments)
    limits = json.loads(result.stdout)["limits"] if result.stdout else []
    return result.returncode, column(limits, "verdict"), result.stderr


def test_a_saved_report_stands_for_its_trace(tmp_path: Path) -> None:
    before, after = awkward_trace(tmp_path / "a"), served(tmp_path / "b", get=[50, 70])
    expected = document("diff", before, after)
    assert set(column(expected["threads"], "count-before")) == set(AWKWARD_NAMES.values())
    assert document("diff", saved(before), after) == expected
    edited = saved(after)
    edited.write_bytes(b"\xef\xbb\xbf" + edited.read_bytes().replace(b"\n", b"\r\n"))
    assert document("diff", before, edited) == expected


def test_a_saved_report_remembers_what_its_trace_lacked(tmp_path: Path) -> None:
    whole, cut = served(tmp_path / "a", get=[50]), served(tmp_path / "cut", get=[50] * 9)
    (cut / "channel0_0").write_bytes((cut / "channel0_0").read_bytes()[:900])
    status, _, errors = judged("instructions=5%", saved(cut), whole)
    assert status == 2 and "cut off" in errors

    few = saved(served(tmp_path / "few", get=[50], put=[50]), "--table=spans,threads", "--limit=1")
    assert judged("instructions=0", few, whole)[0] == 0
    assert judged("threads/*/count=0", few, whole)[0] == 0
    for table in ("spans", "syscalls"):
        assert f"lacks the table {table}" in refusal("diff", f"--fail-over={table}/*/count=0", few,
                                                     whole)
    assert "spans is not compared" in notes(document("diff", few, whole))


def test_a_report_of_the_first_release_serves_for_its_rows(tmp_path: Path) -> None:
    old = tmp_path / "old.json"
    old.write_text(json.dumps({
        "format": 1, "about": {"trace": "t", "duration": 9, "instructions.gap-time": 0},
        "notes": [], "spans": [{"name": "get", "count": 1, "instructions": 90}]}))
    new = served(tmp_path / "new", get=[50])
    assert [judged(f"spans/get/instructions={limit}", old, new)[0] for limit in (9, 10)] == [1, 0]
    assert "older release" in refusal("diff", "--fail-over=instructions=5%", old, new)


@pytest.mark.parametrize("text, cause", [
    ("", "is empty"), ('{"format": 1, "about": {', "cut off"), ("{]", "not JSON"),
    ('{"traceEvents": []}', "not that of tallytrace report"), ('{"format": 2}', "newer"),
    ("{} {}", "more than one"),
    ('{"format": 1, "about": {"counters": ""}, "spans": [1]}', "no name"),
    ('{"format": 1, "about": {"counters": ""}, "spans": [{"name": "a", "time": "1"}]}',
     "time must be a number")])
def test_a_file_that_is_no_report_is_refused(tmp_path: Path, text: str, cause: str) -> None:
    (tmp_path / "a.json").write_text(text)
    message = refusal("diff", tmp_path / "a.json", written(tmp_path / "b.json", {}))
    assert "a.json" in message and cause in message


def test_wildcards_judge_each_row(tmp_path: Path) -> None:
    runs = (written(tmp_path / "a.json", {"get/a": 100, "get/b": 100, "put": 9, "g*": 5}),
            written(tmp_path / "b.json", {"get/a": 90, "get/b": 106, "put": 99, "g*": 5}))
    assert judged("spans/get/?/instructions=5%", *runs)[:2] == (1, {
        "spans/get/b/instructions=5%": "over", "spans/get/a/instructions=5%": "within"})
    assert judged(" Spans/get*/Instructions = 6 %", *runs)[0] == 0
    assert judged("spans/g*/instructions=0", *runs)[1] == {"spans/g*/instructions=0": "within"}
    assert "no trace has" in refusal("diff", "--fail-over=spans/x*/instructions=0", *runs)


def test_limits_on_percentiles(tmp_path: Path) -> None:
    """Two requests in 100 become slow, and cost no more."""
    before = saved(served(tmp_path / "a", get=[200] * 100, gone=[9]))
    after = served(tmp_path / "b", get=[200] * 98 + [2_000_200] * 2, new=[9])
    statuses = {"elapsed.p50=0": 0, "elapsed.p99=10%": 1, "elapsed.max=2ms": 0, "elapsed=4 ms": 0,
                "elapsed.max=1999us": 1, "elapsed=3.9ms": 1, "instructions.p99=0": 0}
    assert {limit: judged(f"spans/get/{limit}", before, after)[0] for limit in statuses} == statuses

    result = document("diff", "--sort=elapsed.max", "--fail-over=spans/*/elapsed.p50=0", before,
                      after)
    assert column(result["spans"], "elapsed.max.change") == {"get": 2_000_000}
    assert len(result["limits"]) == 1 and "leaves out rows (2)" in notes(result)
    for limit, cause in {"spans/new/elapsed.p99=1s": "no run before", "elapsed=1s": "only a row of",
                         "spans/get/elapsed.p95=1s": "elapsed.p99", "instructions=1s": "a time"
                         }.items():
        assert cause in refusal("diff", "--fail-over", limit, before, after)
    status, _, errors = judged("spans/get/elapsed.p99=10%", before,
                               served(tmp_path / "lossy", lost=True, get=[200]))
    assert status == 2 and "events were lost" in errors


@pytest.mark.parametrize("shift, status, verdict, plain_status", [
    (27, 0, "within", 0), (28, 0, "cannot tell", 0), (72, 0, "cannot tell", 1), (73, 1, "over", 1)])
def test_a_limit_beyond_the_noise(tmp_path: Path, shift: int, status: int, verdict: str,
                                  plain_status: int) -> None:
    """With a deviation of 10 in three runs a side, the noise is 2.776 * 10 * sqrt(2 / 3) = 22.7."""
    for cost in (990, 1000, 1010):
        written(tmp_path / "a" / f"{cost}.json", {"get": cost})
        written(tmp_path / "b" / f"{cost}.json", {"get": cost + shift})
    limit, sides = "spans/get/instructions=50", (tmp_path / "a", tmp_path / "b")
    got = judged(limit, "--beyond-noise", *sides)
    assert got[:2] == (status, {limit: verdict})
    assert ("about 4 runs a side" in got[2]) == (verdict == "cannot tell")
    assert judged(limit, *sides)[0] == plain_status


def test_one_run_a_side_is_no_gate(tmp_path: Path) -> None:
    run = written(tmp_path / "a.json", {"get": 1})
    status, verdicts, errors = judged("spans/get/instructions=5%", "--beyond-noise", run, run)
    assert (status, *verdicts.values()) == (2, "cannot tell") and "one run a side" in errors


def test_the_rate_of_false_alarms(tmp_path: Path) -> None:
    """Each of 2,000 rows is an experiment of five runs a side, with a deviation of 5%."""
    rng, rows = random.Random(1), 2000
    for side, mean in (("a", 1000), ("b", 1000), ("grown", 1500)):
        for run in range(5):
            written(tmp_path / side / f"{run}.json",
                    {str(name): rng.gauss(mean, 50) for name in range(rows)})

    def verdicts(after: str, *options: str) -> Counter[str]:
        return Counter(judged("spans/*/instructions=0%", *options, tmp_path / "a",
                              tmp_path / after)[1].values())

    unchanged = document("diff", tmp_path / "a", tmp_path / "b")["spans"]
    assert row(unchanged, "0")["instructions.noise"] > 0
    # One limit alone is over just when its row is "more", and 2.5% of 2,000 is 50 +- 7.
    assert 30 < sum(each["instructions.verdict"] == "more" for each in unchanged) < 70
    assert verdicts("b")["over"] > 0.45 * rows
    assert verdicts("b", "--beyond-noise")["over"] == 0
    assert verdicts("grown", "--beyond-noise")["over"] > 0.95 * rows
