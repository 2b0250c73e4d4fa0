# SPDX-License-Identifier: GPL-2.0-only
"""export --perfetto, by SQL in Perfetto itself."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.traces import browser as browsers, perfetto
from harness.traces.browser import Browser
from harness.traces.reports import AWKWARD_NAMES, output
from harness.traces.synthetic import DEAD, IDLE, PREEMPTED, START, Synthetic, Thread

pytestmark = pytest.mark.xdist_group("browser")

UNINTERRUPTIBLE = 2
STATES = f"""
    SELECT s.ts - {START}, s.dur, s.state, waker.name FROM thread_state s JOIN thread USING (utid)
    LEFT JOIN thread waker ON waker.utid = s.waker_utid
    WHERE thread.tid = %d AND s.dur ORDER BY 1"""
NAMES = {**AWKWARD_NAMES, b"a next_pid=1": "a next_pid=1", b"-1 [0] 1.0: x:": r"-1 \x5b0] 1.0: x:"}


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with browsers.start() as started:
        yield started


def scheduled(path: Path) -> Path:
    """flusher waits for the disk, is preempted, and wakes server. Then events are lost."""
    server, flusher = Thread(10, "server"), Thread(11, "flusher", 10)
    hog = Thread(20, "hog")
    with Synthetic(path) as trace:
        trace.declare(0, "irq_softirq_entry")
        trace.declare(0, "irq_softirq_exit")
        first, second = trace.cpu(0), trace.cpu(1)
        first.switch(server)
        second.switch(flusher)
        first.begin("request")
        first.enter("futex")
        first.spend(time=1001)
        first.switch(IDLE)
        second.enter("fsync")
        second.switch(hog, UNINTERRUPTIBLE)
        second.spend(time=2000)
        second.emit("irq_handler_entry", 5, "disk")
        second.emit("sched_waking", "flusher", 11, 20, 1)
        second.emit("irq_handler_exit", 5, 1)
        second.spend(time=3000)
        second.switch(flusher, PREEMPTED)
        second.leave("fsync")
        second.spend(time=4000)
        second.emit("sched_waking", "server", 10, 20, 0)
        second.spend(time=500)
        first.switch(server)
        second.switch(hog, DEAD)
        first.spend(77, time=600)
        first.leave("futex")
        first.end("request")
        for index, name in enumerate(NAMES):
            first.switch(Thread(100 + index, name))
            first.spend(time=10)
        first.switch(IDLE)
        second.call("read", 1)
        second.end_packet()
        second.spend(time=7000)
        second.end_packet(overwritten=True)
        second.call("read", 1)
        second.call("read", 1)
        second.switch(IDLE)
        second.spend(time=10)
        second.irq(5, "disk")
    return path


def test_the_scheduling_tables(browser: Browser, tmp_path: Path) -> None:
    exported = output("export", "--perfetto", "--keep-clock", scheduled(tmp_path / "t"))
    with perfetto.opened(browser, exported) as engine:
        assert engine.query("SELECT name FROM stats WHERE value AND severity != 'info'") == []
        assert engine.query(STATES % 10)[:4] == [
            (0, 1001, "Running", None), (1001, 9000, "S", None), (10001, 500, "R", "flusher"),
            (10501, 600, "Running", None)]
        # The interrupt hit hog, which woke no one.
        assert engine.query(STATES % 11)[:4] == [
            (0, 1001, "Running", None), (1001, 2000, "D", None), (3001, 3000, "R", "interrupts"),
            (6001, 4500, "Running", None)]
        assert engine.query("""
            SELECT name, end_state, priority FROM sched JOIN thread USING (utid)
            WHERE cpu = 1 AND tid AND dur ORDER BY ts""") == [
            ("flusher", "D", 120), ("hog", "R", 120), ("flusher", "X", 120), ("hog", "S", 120),
            ("unknown", "S", 140), ("hog", "S", 140)]
        assert engine.query(f"""
            SELECT ts - {START}, dur, EXTRACT_ARG(arg_set_id, 'args.instructions') FROM slice
            WHERE name IN ('request', 'futex')""") == [(0, 11101, 77)] * 2
        assert engine.query("""
            SELECT process.name FROM thread JOIN process USING (upid) WHERE tid = 11""") == [
            ("server",)]
        assert engine.query("SELECT name FROM thread WHERE tid BETWEEN 100 AND 199 ORDER BY tid"
                            ) == [(name.strip(),) for name in NAMES.values()]


@pytest.mark.only_with_all
def test_a_narrowed_export(browser: Browser, tmp_path: Path) -> None:
    """Each edge of the time falls into one of flusher's runs."""
    exported = output("export", "--perfetto", "--keep-clock", "--comm=flusher",
                      "--time=5.0000005,5.000008", scheduled(tmp_path / "t"))
    with perfetto.opened(browser, exported) as engine:
        assert engine.query(STATES % 11)[:4] == [
            (500, 501, "Running", None), (1001, 2000, "D", None), (3001, 3000, "R", "interrupts"),
            (6001, 1999, "Running", None)]
        assert engine.query("SELECT DISTINCT name FROM sched JOIN thread USING (utid) ORDER BY 1"
                            ) == [("flusher",), ("unknown",)]
        assert engine.query(f"""
            SELECT name, ts - {START}, dur FROM slice WHERE category = 'thread' ORDER BY ts""") == [
            ("flusher", 500, 501), ("flusher", 6001, 1999)]


def test_times_count_from_the_first_event_by_default(tmp_path: Path) -> None:
    exported = output("export", "--perfetto", scheduled(tmp_path / "t"))
    assert '"ts":0.000' in exported and " 0.0000010015: sched_switch" in exported
