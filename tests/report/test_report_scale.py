# SPDX-License-Identifier: GPL-2.0-only
"""Tables too long to keep, and many mappings, give the same figures as small ones."""

import csv
import io
import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from harness.traces.reports import attempt, column, document, output, report
from harness.traces.synthetic import DEAD, Synthetic, Thread

pytestmark = pytest.mark.quick

ROWS = 1500  # A table of more than 1,000 is written as it is made.


def test_long_tables_are_whole_in_every_format(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        for index in range(ROWS):
            cpu.switch(Thread(1000 + index, f"t{index}"), DEAD)
            cpu.begin(f"s{index}")
            cpu.spend(index + 1)
            cpu.end(f"s{index}")
    threads, spans = ({f"{letter}{index}": index + 1 for index in range(ROWS)} for letter in "ts")
    for limit in ("0", "1200"):
        result = report(trace.path, "--limit", limit)
        rest = {} if limit == "0" else {"[300 more]": 300 * 301 // 2}
        for table, truth in (("threads", threads), ("spans", spans)):
            assert column(result[table], "instructions") == rest | {
                name: cost for name, cost in truth.items() if cost > 300 or not rest}
    rows = csv.DictReader(io.StringIO(output("report", "--csv", trace.path)))
    assert {each["name"]: int(each["instructions.max"]) for each in rows
            if each["table"] == "spans"} == spans
    lines = re.findall(r"^  s\d+ .*", output("report", "-n0", "-t", "spans", trace.path), re.M)
    assert len(lines) == ROWS and len(set(map(len, lines))) == 1
    page = output("report", "--html", "-n0", "-t", "threads", trace.path)
    assert set(re.findall(r'<td class="text">(t\d+)<', page)) == set(threads)
    assert column(document("diff", trace.path, trace.path)["spans"], "instructions.after") == spans


def test_a_long_explanation_is_whole(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(Thread(100, "a"))
        cpu.begin("request")
        for index in range(ROWS):
            cpu.irq(index % 2, "disk", index)
        cpu.end("request")
    story = document("explain", trace.path, "request")
    assert [each["instructions"] for each in story["events"][2::2]] == list(range(ROWS))
    assert [each["times"] for each in story["interrupts"]] == [ROWS // 2] * 2


@pytest.mark.parametrize("seed", range(3))
def test_mappings_match_a_table_of_pages(tmp_path: Path, seed: int) -> None:
    """They overlap in every way, and a parent and its children go on mapping after a fork."""
    rng = random.Random(seed)
    spaces: dict[int, dict[int, str]] = {pid: {} for pid in range(100, 106)}
    lines, truth = [], Counter[str]()
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        for turn in range(4000):
            cpu.spend()
            pid, other = rng.sample(sorted(spaces), 2)
            action, page = rng.random(), rng.randrange(300)
            if action < 0.02:
                lines.append(f"fork {trace.now} {pid} {other}\n")
                spaces[pid] = spaces[other].copy()
            elif action < 0.022:
                lines.append(f"exec {trace.now} {pid}\n")
                spaces[pid] = {}
            elif action < 0.5:
                pages = rng.choice([0, 1, 1, 2, 5, 20])
                lines.append(f"map {trace.now} {pid} {page:x}000 {pages:x}000 0 - [m{turn}]\n")
                spaces[pid] |= dict.fromkeys(range(page, page + pages), f"[m{turn}]")
            else:
                cpu.switch(Thread(pid, "sampled"))
                cpu.emit("sample", 4096 * page + rng.choice([0, 4095]), 1, 1, 0)
                truth[spaces[pid].get(page, "[unknown]")] += 1
        rng.shuffle(lines)
        trace.side_files("".join(lines))
    result = report(trace.path)
    assert {each["object"]: each["samples"] for each in result["symbols"]} == truth
    assert f"in none of the stored mappings ({truth['[unknown]']})" in "".join(result["notes"])


@pytest.mark.parametrize("size", [0, 20])
def test_cut_symbol_files_are_noted(tmp_path: Path, size: int) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(Thread(100, "a"))
        cpu.emit("sample", 0x1000, 1, 1, 0)
        cpu.emit("sample", 0xffffffff81000000, 0, 1, 0)
        trace.side_files("map 0 100 1000 1000 0 - [vdso]\n", "ffffffff81000000 T vfs_read\n")
    for name in ("mappings", "kernel-symbols"):
        path = trace.path / "tallytrace" / name
        path.write_bytes(path.read_bytes()[:size])
    result = report(trace.path)
    assert {each["name"] for each in result["symbols"]} == {"[unknown]"}
    assert "kernel-symbols is truncated" in "".join(result["notes"])
    assert "stored mappings (1)" in "".join(result["notes"])


def test_running_out_of_memory_is_an_error_and_no_crash(tmp_path: Path) -> None:
    """GLib would abort. Quoting this option takes more than the sanitizer is told to give."""
    with Synthetic(tmp_path / "t") as trace:
        trace.cpu().switch(Thread(1000, "t"))
    (trace.path / "tallytrace").mkdir(exist_ok=True)
    (trace.path / "tallytrace/manifest.json").write_text(json.dumps(
        {"format": 1, "complete": True, "files": {}, "options": ["x" * 300_000]}))
    result = attempt("report", trace.path, env={
        "ASAN_OPTIONS": "allocator_may_return_null=1:max_allocation_size_mb=1:detect_leaks=0"})
    assert result.returncode == 2 and result.stderr.endswith("tallytrace: out of memory\n")
