# SPDX-License-Identifier: GPL-2.0-only
"""A random schedule of threads, written as a trace, with the truth about every wait in it."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.traces.synthetic import IDLE, PREEMPTED, Cpu, Synthetic, Thread

TICK = 1000  # Time moves in these steps, and the truth has one entry for each.
CAUSES = ("thread", "timer", "disk", "network", "interrupt")


def declare_contexts(trace: Synthetic) -> None:
    """Without these events in the metadata, any waker might be an interrupt."""
    for name in ("sched_waking", "irq_handler_entry", "irq_handler_exit", "irq_softirq_entry",
                 "irq_softirq_exit", "block_rq_complete"):
        trace.declare(0, name)


def wake(cpu: Cpu, thread: Thread, cause: str = "thread") -> None:
    """It takes no time."""
    softirq = cause == "network"
    if softirq:
        cpu.emit("irq_softirq_entry", 3)
    elif cause != "thread":
        cpu.emit("irq_handler_entry", CAUSES.index(cause),
                 "arch_timer" if cause == "timer" else "device")
    if cause == "disk":
        cpu.emit("block_rq_complete", 0)
    cpu.emit("sched_waking", thread.name, thread.tid, 20, 0)
    if softirq:
        cpu.emit("irq_softirq_exit", 3)
    elif cause != "thread":
        cpu.emit("irq_handler_exit", CAUSES.index(cause), 1)


@dataclass
class Sleep:
    cause: str = "unknown"
    waker: Thread | None = None


@dataclass
class Life:
    state: str = "unknown"
    cpu: int = 0
    sleep: Sleep = field(default_factory=Sleep)
    span_began: int | None = None
    # For each tick: the state, who had its CPU, and its last sleep.
    ticks: list[tuple[str, Thread, Sleep]] = field(default_factory=list)


class Schedule:
    """Each CPU counts one instruction in a nanosecond. It ends with every thread blocked."""

    def __init__(self, trace: Synthetic, seed: int, turns: int = 1500, losses: float = 0) -> None:
        self._rng, self._trace = random.Random(seed), trace
        self.lives = {Thread(100 + index, f"t{index}"): Life() for index in range(6)}
        self.spans: list[tuple[Thread, int, int]] = []  # In ticks, in the order of their ends.
        self.now = 0
        declare_contexts(trace)
        self._cpus = [trace.cpu(number) for number in range(3)]
        for cpu in self._cpus:
            cpu.switch(IDLE, 0)
        self._tick()
        for _ in range(turns):
            cpu = self._rng.choice(self._cpus)
            cpu.losing = self._rng.random() < (0.7 if cpu.losing else losses)
            self._act(cpu)
            # A reader cannot order the events that two CPUs have at the same time.
            for _ in range(self._rng.choice([1, 1, 2, 5])):
                self._tick()
        for cpu in self._cpus:
            cpu.losing = False
            while (thread := self._pick("runnable", "preempted", cpu=cpu)) is not IDLE:
                self._switch(cpu, thread, "blocked")
            self._switch(cpu, IDLE, "blocked")

    def _tick(self) -> None:
        self.now += 1
        self._trace.now += TICK
        for cpu in self._cpus:
            cpu.counts[0] += TICK
        for life in self.lives.values():
            life.ticks.append((life.state, self._cpus[life.cpu].current, life.sleep))

    def _pick(self, *states: str, cpu: Cpu | None = None) -> Thread:
        found = [thread for thread, life in self.lives.items()
                 if life.state in states and (cpu is None or life.cpu == cpu.number)]
        return self._rng.choice(found or [IDLE])

    def _switch(self, cpu: Cpu, thread: Thread, state: str) -> None:
        if cpu.current is not IDLE:
            self.lives[cpu.current].state, self.lives[cpu.current].sleep = state, Sleep()
        cpu.switch(thread, PREEMPTED if state == "preempted" or cpu.current is IDLE else 1)
        if thread is not IDLE:
            self.lives[thread].state = "running"

    def _migrate(self, cpu: Cpu, thread: Thread) -> None:
        life, target = self.lives[thread], self._rng.randrange(len(self._cpus))
        if target != life.cpu:
            cpu.emit("sched_migrate_task", thread.name, thread.tid, 20, life.cpu, target)
            life.cpu = target

    def _wake(self, cpu: Cpu, thread: Thread) -> None:
        cause = self._rng.choice(CAUSES[1:] if cpu.current is IDLE else CAUSES + ("thread",) * 9)
        life = self.lives[thread]
        wake(cpu, thread, cause)
        life.state, life.sleep.cause = "runnable", cause
        life.sleep.waker = cpu.current if cause == "thread" else None
        self._migrate(cpu, thread)

    def _span(self, cpu: Cpu) -> None:
        life = self.lives[cpu.current]
        if life.span_began is None:
            cpu.begin("request")
            life.span_began = self.now
        else:
            cpu.end("request")
            self.spans.append((cpu.current, life.span_began, self.now))
            life.span_began = None

    def _act(self, cpu: Cpu) -> None:
        action, busy = self._rng.random(), cpu.current is not IDLE
        # Threads sleep for long and start soon, so that chains of wakers form.
        if action < (0.3 if busy else 0.72):
            # Some wakings find the sleeper still on its CPU.
            state = self._rng.choice(["blocked", "blocked", "blocked", "preempted", "runnable"])
            if state == "runnable" and busy:
                wake(self._rng.choice(self._cpus), cpu.current, "timer")
                self._tick()
            self._switch(cpu, self._pick("runnable", "preempted", cpu=cpu), state)
        elif action < (0.62 if busy else 0.77):
            if (thread := self._pick("blocked", "unknown")) is not IDLE:
                self._wake(cpu, thread)
        elif action < 0.8:
            cpu.emit("x86_exceptions_page_fault_user", 0)
            if (thread := self._pick("runnable", "preempted")) is not IDLE:
                self._migrate(cpu, thread)
        elif busy and action < 0.9:
            self._span(cpu)

    def waits(self, thread: Thread, begin: int, end: int) -> Counter[str]:
        """By the keys of the table of waits, and by "behind NAME"."""
        times = Counter[str]()
        for state, current, sleep in self.lives[thread].ticks[begin:end]:
            key = {"preempted": "runnable", "blocked": f"blocked.{sleep.cause}"}.get(state, state)
            times[key] += TICK
            if key == "runnable" and current is not IDLE:
                times[f"behind {current.name!s}"] += TICK
        return times

    def path(self, thread: Thread, begin: int, end: int) -> Iterator[tuple[str, str, str, int]]:
        """For each tick: the thread, its state, by whom or what, and the depth."""
        for tick in range(begin, end):
            at, depth = thread, 0
            state, current, sleep = self.lives[at].ticks[tick]
            while state == "blocked" and sleep.waker:
                at, depth = sleep.waker, depth + 1
                state, current, sleep = self.lives[at].ticks[tick]
            behind = str(current.name) if current is not IDLE and current is not at else ""
            by = {"blocked": sleep.cause, "unknown": ""}.get(state, behind)
            yield str(at.name), state, by, depth
