# SPDX-License-Identifier: GPL-2.0-only
"""Who is charged what, on traces whose every count is known."""

import math
import random
from collections import Counter
from pathlib import Path

import pytest

from harness.traces.reports import column, notes, report, row
from harness.traces.synthetic import DEAD, IDLE, PREEMPTED, Synthetic, Thread

pytestmark = pytest.mark.quick

A, B = Thread(100, "a"), Thread(200, "b")


def test_each_count_is_charged_once(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.spend(100, 1)
        cpu.enter("read")
        cpu.spend(20, 2)
        cpu.emit("irq_softirq_entry", 3)
        cpu.spend(3000)
        cpu.irq(11, "timer", 40000)
        cpu.spend(4000)
        cpu.emit("irq_softirq_exit", 3)
        cpu.spend(5)
        cpu.switch(IDLE)
        cpu.spend(600000, time=10**9)
        cpu.emit("x86_irq_vectors_local_timer_entry", 236)
        cpu.spend(9)
        cpu.emit("x86_irq_vectors_local_timer_exit", 236)
        cpu.switch(A)
        cpu.spend(2, 4)
        cpu.leave("read", 17)
    result = report(trace.path)
    assert column(result["summary"], "instructions") == {
        "user": 100, "syscall": 27, "irq": 40009, "softirq": 7000, "idle": 600000}
    assert column(result["interrupts"], "instructions") == {
        "timer": 40000, "NET_RX": 7000, "local_timer": 9}
    thread = row(result["threads"], "a")
    assert [thread[f"instructions.{part}"] for part in ("user", "syscall", "irq", "softirq")] == [
        100, 27, 40000, 7000]
    assert (thread["instructions"], thread["page-faults"], thread["time"]) == (127, 7, 4000)
    read = row(result["worst"], "read")
    assert (read["instructions"], read["page-faults"], read["time"]) == (27, 6, 3000)
    assert (read["elapsed"], read["value"], read["tid"]) == (10**9 + 7000, 17, 100)


@pytest.mark.parametrize("contexts", [True, False], ids=["contexts", "counters-alone"])
@pytest.mark.parametrize("seed", range(3))
def test_a_random_schedule_matches_its_ledger(tmp_path: Path, seed: int, contexts: bool) -> None:
    """Threads run from before the trace, migrate inside calls, fork, die and reuse tids."""
    rng = random.Random(seed)
    ledger = {table: Counter[str]() for table in ("threads", "syscalls", "interrupts")}
    threads = [Thread(100 + i, f"t{i}") for i in range(12)]
    calls = {thread: "poll" for thread in threads[::2]}
    waiting, free_tids = threads[5:], list(range(500, 505))
    with Synthetic(tmp_path / "t", contexts=contexts, packet_size=4000) as trace:
        cpus = [trace.cpu(number, threads[number]) for number in range(5)]
        for cpu in cpus:
            cpu.emit("sched_waking", "x", 1, 20, 0)
        for turn in range(6000):
            cpu = rng.choice(cpus)
            thread, cost, action = cpu.current, rng.randrange(1, 10**6), rng.random()
            cpu.spend(cost)
            ledger["threads"][str(thread.name) if thread.tid else "[idle]"] += cost
            if thread in calls:
                ledger["syscalls"][calls[thread]] += cost
            if action < 0.1:
                cpu.irq(7, "disk", 333)
                ledger["interrupts"]["disk"] += 333
            elif action < 0.4 or thread is IDLE:
                dies = calls.get(thread) == "exit"
                busy = waiting and (action > 0.15 or not thread.tid)
                following = waiting.pop(0) if busy else IDLE
                if following is thread:
                    cpu.emit("sched_waking", "x", 1, 20, 0)
                    continue
                cpu.switch(following, DEAD if dies else PREEMPTED)
                if dies:
                    free_tids.append(thread.tid)
                elif thread.tid:
                    waiting.append(thread)
            elif calls.get(thread) == "exit":
                cpu.emit("sched_waking", "x", 1, 20, 0)
            elif calls.get(thread) == "clone" and free_tids and action < 0.7:
                waiting.append(Thread(free_tids.pop(), f"child{turn}"))
                calls[waiting[-1]] = "clone"
                cpu.fork(waiting[-1])
            elif thread in calls:
                cpu.leave(calls.pop(thread))
            else:
                calls[thread] = rng.choice(["read", "write", "clone"]
                                           + ["exit"] * (thread.tid >= 500))
                cpu.enter(calls[thread])
        for cpu in cpus:
            cpu.switch(Thread(900 + cpu.number, "last"))
    result = report(trace.path)
    assert sum(name.startswith("child") for name in ledger["threads"]) > 20
    ledger["threads"]["[irq]"] = ledger["interrupts"]["disk"]
    for table in ("threads", "interrupts"):
        assert column(result[table], "instructions") == ledger[table]
    # A child that has not returned from clone by the end shows no sign of being in it.
    del ledger["syscalls"]["clone"]
    assert ledger["syscalls"].items() <= column(result["syscalls"], "instructions").items()
    assert "missing" not in notes(result)


def test_percentiles_and_worst_instances(tmp_path: Path) -> None:
    rng = random.Random(1)
    costs = [int(math.exp(rng.uniform(3, 25))) for _ in range(2000)]
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        for index, cost in enumerate(costs):
            cpu.call("read", cost, index % 100)
    result = report(trace.path, "--worst", "7")
    read = row(result["syscalls"], "read")
    costs.sort()
    assert (read["count"], read["instructions"]) == (2000, sum(costs))
    assert (read["instructions.min"], read["instructions.max"]) == (costs[0], costs[-1])
    for percent in (50, 90, 99):
        assert read[f"instructions.p{percent}"] == pytest.approx(costs[20 * percent - 1], rel=0.004)
        assert read[f"page-faults.p{percent}"] == percent - 1
    assert [each["instructions"] for each in result["worst"]] == costs[:-8:-1]
    assert read["worst"] == result["worst"][0]["instance"]
    assert report(trace.path, "--sort", "faults")["worst"][0]["page-faults"] == 99


def test_spans_nest_and_leave_out_others(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.begin("request", 2**64 - 1)
        cpu.spend(1)
        cpu.begin("parse")
        cpu.call("read", 10)
        cpu.irq(1, "disk", 5000)
        cpu.switch(B)
        cpu.spend(7000)
        cpu.end("parse")
        cpu.switch(A)
        cpu.end("parse")
        cpu.spend(100)
        cpu.end("request")
        for _ in range(300):
            cpu.begin("never ends")
    result = report(trace.path)
    assert column(result["spans"], "instructions") == {"request": 111, "parse": 10}
    assert column(result["spans"], "partial") == {"never ends": 300}
    assert row(result["worst"], "request")["value"] == 2**64 - 1
    assert "no beginning in the same thread were left out (1)" in notes(result)


def test_ratios_spellings_and_the_switch_counter(tmp_path: Path) -> None:
    counters = ["perf_cpu_instructions_u", "perf_cpu_cpu_cycles_u", "perf_cache_misses",
                "perf_cpu_cache_references", "perf_cpu_cs", "perf_cpu_context_switches",
                "perf_thread_branches"]
    with Synthetic(tmp_path / "t", counters) as trace:
        cpu = trace.cpu()
        cpu.emit("sched_waking", "a", 100, 20, 0)
        for thread in (A, B, A, IDLE):
            cpu.switch(thread)
            cpu.spend(300, 200, 5, 50, 1)
    result = report(trace.path)
    first = row(result["threads"], "a")
    assert result["about"]["sort"] == "instructions:u"
    assert (first["IPC:u"], first["cache-miss-rate"]) == (1.5, 10)
    assert column(result["threads"], "context-switches") == {"a": 2, "b": 1, "[idle]": 1}
    assert "perf_thread_branches was left out" in notes(result)


def test_the_tracer_share_follows_the_calibration(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        trace.side_files(calibration={"perf_cpu_instructions": 400.5})
        cpu = trace.cpu()
        cpu.switch(A)
        for _ in range(10):
            cpu.spend(4005)
            cpu.call("getpid", 500)
        cpu.call("short", 300)
    result = report(trace.path)
    assert column(result["syscalls"], "instructions.tracer") == {"getpid": 4005, "short": 300}
    assert row(result["syscalls"], "getpid")["tracer"] == pytest.approx(80.1)
    assert row(result["tracer"], "instructions")["estimate"] == int(400.5 * 22)


@pytest.mark.parametrize("contexts", [True, False], ids=["contexts", "counters-alone"])
def test_exec_by_a_thread_that_is_not_the_leader(tmp_path: Path, contexts: bool) -> None:
    leader, other = Thread(10, "leader"), Thread(11, "other", 10)
    with Synthetic(tmp_path / "t", contexts=contexts) as trace:
        first, second = trace.cpu(0), trace.cpu(1)
        first.switch(leader)
        first.fork(other)
        second.switch(other)
        second.enter("execve")
        second.spend(1000)
        first.emit("sched_process_exit", "leader", 10, 20)
        leader.tid, other.tid, other.name = 11, 10, "new"
        second.irq(1, "disk", 5)
        first.spend(30)
        first.switch(IDLE, DEAD)
        second.emit("sched_process_exec", "/bin/new", 10, 11)
        second.spend(200)
        second.leave("execve")
        second.spend(4)
        second.switch(IDLE)
    result = report(trace.path)
    assert column(result["threads"], "instructions") == {"new": 1204, "leader": 30, "[irq]": 5}
    assert row(result["processes"], "new")["threads"] == 2
    assert row(result["worst"], "execve")["instructions"] == 1200


def test_what_cannot_be_split_is_not_called_user_code(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        trace.side_files(followed=A.pid)
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.spend(1)
        cpu.enter("read")  # Its exit was filtered out.
        cpu.spend(20)
        cpu.enter("rt_sigreturn")
        cpu.spend(300)
        cpu.emit("syscall_exit_unknown", -1, 0)
        cpu.emit("syscall_entry_unknown", 999)
        cpu.spend(4000)
        cpu.emit("syscall_exit_unknown", 999, -38)
        cpu.emit("compat_syscall_entry_read", 0)
        cpu.spend(50000)
        cpu.emit("compat_syscall_exit_read", 0)
        cpu.switch(B)
        cpu.spend(600000)
        cpu.switch(IDLE)
    result = report(trace.path)
    assert column(result["threads"], "instructions.unsplit") == {"a": 20, "b": 600000}
    assert "calls" not in row(result["threads"], "b")
    assert column(result["syscalls"], "instructions") == {
        "rt_sigreturn": 300, "syscall_999": 4000, "compat_read": 50000}


@pytest.mark.parametrize("end", [DEAD, PREEMPTED], ids=["dies", "lives"])
def test_a_last_call_with_no_exit_is_not_charged_the_rest(tmp_path: Path, end: int) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.call("write", 7)
        cpu.enter("read")
        cpu.spend(20)
        cpu.enter("read")
        cpu.spend(10**9)
        cpu.switch(IDLE, end)
    result = report(trace.path)
    assert column(result["syscalls"], "instructions") == {"write": 7}
    assert row(result["syscalls"], "read")["partial"] == 2
    assert row(result["threads"], "a")["instructions.unsplit"] == 10**9 + 20


def test_a_preempted_softirq_stays_with_its_thread(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(A)
        cpu.emit("irq_softirq_entry", 1)
        cpu.spend(1)
        cpu.switch(B, PREEMPTED)
        cpu.spend(20)
        cpu.switch(A)
        cpu.spend(300)
        cpu.emit("irq_softirq_exit", 1)
    assert column(report(trace.path)["threads"], "instructions") == {"b": 20, "[softirq]": 301}


def test_a_limit_keeps_the_sums(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu()
        for index in range(10_001):
            cpu.switch(Thread(1000 + index, f"t{index}"), DEAD)
            cpu.call(f"call{index % 7}", index)
    result = report(trace.path, "--limit", "3")
    assert [each["name"] for each in result["threads"]][:5] == [
        "t10000", "t9999", "t9998", "[9998 more]", "[irq]"]


def test_no_counters_and_too_many(tmp_path: Path) -> None:
    for count, expected in ((0, "only time is charged"), (63, "perf_cpu_r62 was left out")):
        with Synthetic(tmp_path / str(count), [f"perf_cpu_r{i}" for i in range(count)]) as trace:
            cpu = trace.cpu()
            cpu.switch(A)
            cpu.call("read", *range(count))
        result = report(trace.path)
        assert expected in notes(result)
        assert row(result["syscalls"], "read")["time"] == 1000
    assert row(result["syscalls"], "read")["r61"] == 61


def test_one_channel_is_charged(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        other, cpu = trace.cpu(0, A, channel=0), trace.cpu(0, channel=1)
        cpu.switch(A)
        other.call("read", 999)
        cpu.spend(5)
        cpu.switch(IDLE)
    result = report(trace.path)
    assert column(result["threads"], "instructions") == {"a": 5}
    assert "2 events were not used" in notes(result)
