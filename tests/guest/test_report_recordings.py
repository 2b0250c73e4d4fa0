# SPDX-License-Identifier: GPL-2.0-only
"""Reports of what tallytrace record makes: whose the counts are, and what a trace lacks."""

import pytest

from harness.traces import trace
from harness.traces.reports import attempt, document, notes, report, row
from harness.vm.guest import Guest, Machine

pytestmark = pytest.mark.machines(Machine())


def test_workers_spans_and_a_stream_that_is_gone(guest: Guest) -> None:
    guest.run("tallytrace record -o /share/t -- taskset -c 1 sh -c 'uring-read; mark-spans'")
    folder = guest.share / "t"
    result, recorded = report(folder), trace.read(folder)
    assert result["about"]["options"].endswith("-c 1 sh -c 'uring-read; mark-spans'")
    worker, = (each for each in result["threads"] if each["name"].startswith("iou-wrk-"))
    assert (worker["time.user"], worker["time.kernel-worker"]) == (0, worker["time"])
    assert worker["page-faults"] >= 255
    # The program has one mark, three spans, and one write of its own.
    assert len(recorded.named("syscall_entry_write")) == 8
    assert [row(result["syscalls"], name)["count"] for name in ("[tracer]", "write")] == [7, 1]

    limit = ("diff", "--fail-over", "page-faults=5%", folder, folder)
    assert attempt(*limit).returncode == 0
    stream = folder / "kernel_1"
    stream.write_bytes(stream.read_bytes()[:-1000])
    cut = attempt("report", "--json", folder, env={"LSAN_OPTIONS": "detect_leaks=0"}).stdout
    assert "kernel_1 is truncated" in cut and "uring-read" in cut
    stream.unlink()
    judged = attempt(*limit)
    assert judged.returncode == 2 and "the stream of CPU 1, is missing" in judged.stdout


def test_explain_shows_the_call_that_fired_and_not_the_costliest(guest: Guest) -> None:
    guest.run("""tallytrace record -o /share/t --flight 1M --max 1 --when 'ret == -21' -- \\
        sh -c 'dd if=/dev/zero of=/dev/null bs=4M count=1; dd if=/ of=/dev/null || true'""")
    story = document("explain", guest.share / "t")
    assert story["about"]["name"] == "read" and "ret=-21" in story["events"][-1]["details"]
    assert "This call fired the snapshot" in notes(story)
    assert "ret=4194304" in document("explain", guest.share / "t", "read")["events"][-1]["details"]
