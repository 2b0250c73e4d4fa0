# SPDX-License-Identifier: GPL-2.0-only
"""Traces in which one thing grows, for the benchmark of the readers."""

import random
from collections.abc import Callable
from pathlib import Path

from harness.traces.schedule import declare_contexts, wake
from harness.traces.synthetic import DEAD, PREEMPTED, SLEEPING, Synthetic, Thread

COUNTERS = ("perf_cpu_instructions", "perf_cpu_cycles", "perf_cpu_page_fault")
CALIBRATION = {"time": 90.0, **dict.fromkeys(COUNTERS, 0.5)}


def events(path: Path, count: int) -> None:
    """Short events with no context but counters leave decoding the least time to hide ours in.

    One span lasts from start to end, and its critical path goes through all the threads.
    """
    rng = random.Random(0)
    waiting = [Thread(1000 + index, f"worker{index}") for index in range(200)]
    calls = [f"call{index}" for index in range(60)]
    with Synthetic(path, COUNTERS, contexts=False, packet_size=1 << 20) as trace:
        cpus = [trace.cpu(number, waiting.pop()) for number in range(4)]
        declare_contexts(trace)
        owner = cpus[0].current
        cpus[0].switch(owner, PREEMPTED)
        cpus[0].begin("long")
        while trace.events < count or cpus[0].current is not owner:
            cpu, action, cost = rng.choice(cpus), rng.random(), int(2 ** rng.uniform(8, 18))
            cpu.spend(cost, cost)
            if action < 0.15:
                waiting.append(cpu.current)
                wake(cpu, waiting[0])
                cpu.switch(waiting.pop(0), PREEMPTED if action < 0.05 else SLEEPING)
            elif action < 0.2:
                cpu.irq(11, "timer", cost, cost)
                cpu.softirq(1, cost, cost)
            else:
                cpu.call(rng.choice(calls), cost, 2 * cost, cost % 3)
        cpus[0].end("long")


def start_of_program(time: int, pid: int, parent: int) -> list[str]:
    """The lines of the side file for a program that needs only the C library."""
    return [f"fork {time} {pid} {parent}\n", f"exec {time} {pid}\n",
            *(f"map {time} {pid} {number}400000 1000 0 - [{name}]\n"
              for number, name in enumerate(("program", "loader", "vdso", "libc")))]


def processes(path: Path, count: int) -> None:
    """Each has a name of its own and a sample, and preempts its parent within one long span."""
    lines = []
    parents = [Thread(100 + number, "make") for number in range(4)]
    with Synthetic(path, COUNTERS) as trace:
        cpus = [trace.cpu(number, parent) for number, parent in enumerate(parents)]
        cpus[0].begin("long")
        for index in range(count):
            cpu, child = cpus[index % 4], Thread(1000 + index, f"job{index}")
            cpu.fork(child)
            cpu.switch(child, 0)
            lines += start_of_program(trace.now, child.pid, parents[cpu.number].pid)
            cpu.emit("sample", 0x400000, 1, 1000, 0)
            cpu.call("read", 500 + index % 997, 900, 2)
            cpu.enter("exit_group")
            cpu.spend(3000, 5000, 1)
            cpu.switch(parents[cpu.number], DEAD)
        cpus[0].end("long")
        trace.side_files("".join(lines), calibration=CALIBRATION)


def names(path: Path, count: int) -> None:
    """Each span comes three times, at different costs, within one long span."""
    rng = random.Random(0)
    with Synthetic(path, COUNTERS) as trace:
        trace.side_files(calibration=CALIBRATION)
        cpu = trace.cpu()
        cpu.switch(Thread(100, "server"))
        cpu.begin("long")
        for index in range(3 * count):
            cost = int(2 ** rng.uniform(8, 24))
            cpu.begin(f"request-{index % count}")
            cpu.spend(cost, 2 * cost, cost % 50, time=cost)
            cpu.end(f"request-{index % count}")
        cpu.end("long")


def mappings(path: Path, count: int) -> None:
    """After each new mapping come samples in it, in the oldest one, and in none."""
    lines = ["map 0 100 1000 1000 0 - [vdso]\n"]
    with Synthetic(path, COUNTERS) as trace:
        cpu = trace.cpu()
        cpu.switch(Thread(100, "jit"))
        cpu.begin("long")
        for index in range(count):
            start = 0x7f0000000000 + 0x2000 * index
            cpu.spend(1000)
            lines.append(f"map {trace.now} 100 {start:x} 1000 0 - //anon\n")
            for address in (start, 0x1000, 0x5000):
                cpu.emit("sample", address, 1, 1000, 0)
        cpu.end("long")
        trace.side_files("".join(lines))


def cpus(path: Path, count: int) -> None:
    """Each CPU has 400 events."""
    with Synthetic(path, COUNTERS) as trace:
        streams = [trace.cpu(number) for number in range(count)]
        for cpu in streams:
            cpu.switch(Thread(1000 + cpu.number, "worker"))
        streams[0].begin("long")
        for cost in range(200):
            for cpu in streams:
                cpu.call("read", cost, cost)
        streams[0].end("long")


def past_limit(path: Path, count: int, of_threads: bool) -> None:
    """One more than `count` threads, or names."""
    with Synthetic(path, (), contexts=False) as trace:
        cpu = trace.cpu(0, Thread(1, "init"))
        cpu.switch(cpu.current)
        for index in range(count + 1):
            if of_threads:
                cpu.fork(Thread(2 + index, "child"))
            else:
                cpu.begin(str(index))


# Each with the smaller of its two sizes.
KINDS: dict[str, tuple[Callable[[Path, int], None], int]] = {
    "events": (events, 1_000_000), "processes": (processes, 10_000), "names": (names, 10_000),
    "mappings": (mappings, 10_000), "cpus": (cpus, 100)}
