# SPDX-License-Identifier: GPL-2.0-only
"""The timeline for Perfetto, against the rules of the Trace Event Format."""

import json
import random
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import pytest

from harness.traces.reports import Row, output, report
from harness.traces.synthetic import DEAD, IDLE, Synthetic, Thread

pytestmark = pytest.mark.quick


def timeline(trace: Path) -> list[Row]:
    """Perfetto drops a slice that overlaps another of its track without being inside it."""
    records: list[Row] = json.loads(output("export", "--perfetto", trace),
                                    parse_float=Decimal)["traceEvents"]
    ends: dict[tuple[int, int], list[Decimal]] = defaultdict(list)
    for each in sorted((each for each in records if each["ph"] == "X"),
                       key=lambda each: (each["ts"], -each["dur"])):
        open_ends = ends[each["pid"], each["tid"]]
        while open_ends and open_ends[-1] <= each["ts"]:
            open_ends.pop()
        assert each["dur"] >= 0 and all(each["ts"] + each["dur"] <= end for end in open_ends), each
        open_ends.append(each["ts"] + each["dur"])
    return records


def track_names(records: list[Row]) -> dict[tuple[int, int], str]:
    names = {kind: {(each["pid"], each["tid"]): each["args"]["name"]
                    for each in records if each["name"] == kind}
             for kind in ("process_name", "thread_name")}
    processes = {pid: name for (pid, _), name in names["process_name"].items()}
    return {track: f"{processes[track[0]]}/{name}" for track, name in names["thread_name"].items()}


def test_each_thing_is_on_its_track_at_its_time(tmp_path: Path) -> None:
    main, worker = Thread(10, "server"), Thread(11, "worker", 10)
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu(3)
        cpu.switch(main)
        cpu.spend(1000, time=1001)
        cpu.fork(worker)
        cpu.switch(worker)
        cpu.begin("request", 42)
        cpu.enter("read")
        cpu.spend(20, 4, time=2000)
        cpu.irq(5, "disk", 300)
        cpu.leave("read", -11)
        cpu.emit("tallytrace_mark", "done", 7)
        cpu.end("request")
        cpu.switch(Thread(10, "server"), DEAD)
        cpu.fork(Thread(11, "heir"))
        cpu.switch(Thread(11, "heir"))
        cpu.call("write", 5)
        cpu.switch(IDLE)
    records = timeline(trace.path)
    names = track_names(records)
    assert {(names[each["pid"], each["tid"]], each["name"], each["ph"], 1000 * each["ts"],
             1000 * each.get("dur", 0), each["args"].get("instructions"))
            for each in records if each["ph"] in "Xbei"} == {
        ("CPU 3/threads", "server", "X", 0, 1001, 1000),
        ("CPU 3/threads", "worker", "X", 1001, 3000, 320),
        ("CPU 3/threads", "heir", "X", 4001, 1000, 5),
        ("CPU 3/interrupts", "disk", "X", 3001, 1000, 300),
        ("server/worker", "read", "X", 1001, 3000, 20),
        ("server/worker", "request", "b", 1001, 0, 20),
        ("server/worker", "request", "e", 4001, 0, None),
        ("server/worker", "done", "i", 4001, 0, None),
        ("heir/heir", "write", "X", 4001, 1000, 5)}
    assert [(1000 * each["ts"], each["args"]["per second"]) for each in records
            if each["name"] == "page-faults"] == [(0, 0), (1001, 2_000_000), (3001, 0), (4001, 0),
                                                  (5001, 0)]


def test_slices_nest_through_losses_and_agree_with_the_report(tmp_path: Path) -> None:
    rng = random.Random(2)
    waiting, in_call = [Thread(100 + i, f"t{i}") for i in range(6)], set[Thread]()
    with Synthetic(tmp_path / "t", contexts=False, packet_size=1500) as trace:
        cpus = [trace.cpu(number, waiting.pop()) for number in range(3)]
        for _ in range(4000):
            cpu, action = rng.choice(cpus), rng.random()
            cpu.spend(rng.randrange(1000), time=rng.randrange(1, 5000))
            cpu.losing = rng.random() < 0.005
            if action < 0.2:
                cpu.emit("irq_softirq_entry", 1)
                cpu.irq(1, "disk", 9)
                cpu.emit("irq_softirq_exit", 1)
            elif action < 0.4:
                waiting.append(cpu.current)
                cpu.switch(waiting.pop(0))
            elif cpu.current in in_call:
                cpu.leave("read")
                in_call.remove(cpu.current)
            else:
                cpu.enter("read")
                in_call.add(cpu.current)
    records, result = timeline(trace.path), report(trace.path)
    assert result["about"]["lost-events"] > 10
    for group in result["syscalls"] + result["interrupts"]:
        assert sum(each["name"] == group["name"] and "resumed" not in each["args"]
                   for each in records) == group["count"]
    assert sum(each["args"]["instructions"] for each in records if each.get("cat") == "thread"
               ) == sum(each["instructions"] for each in result["cpus"])
