# SPDX-License-Identifier: GPL-2.0-only
"""The columns of the cost table: what is traced, by whom, and what Tallytrace must reach."""

from dataclasses import dataclass

OURS, LTTNG, FTRACE, PERF = TRACERS = ("tallytrace", "lttng-modules", "ftrace", "perf")

# Operations per loop. Every tracer's buffer holds at least one whole loop.
OPERATIONS = 20000
LOOPS = 3


@dataclass(frozen=True)
class Case:
    name: str
    operation: str  # Of cost-loop.
    event: str  # GROUP:NAME, where the group "syscalls" means a call's entry and exit.
    tracers: tuple[str, ...]  # Those that are measured. Add OURS to switch a case on.
    counters: bool = False  # Cycles, instructions and page faults with each record.
    only_if: tuple[str, int] | None = None  # A filter, field == value, that the loop never passes.
    in_loop: bool = True  # Whether the operation fires the event.
    reference: str = LTTNG
    target: float | None = None  # The most that Tallytrace may cost, relative to the reference.

    @property
    def command(self) -> str:
        return f"cost-loop {self.operation} {OPERATIONS} {LOOPS}"

    @property
    def syscall(self) -> bool:
        return self.event.startswith("syscalls:")

    @property
    def event_name(self) -> str:
        return self.event.partition(":")[2]


_SWITCH = "sched:sched_switch"

CASES = (
    Case("switch", "switch", _SWITCH, (OURS, LTTNG, FTRACE, PERF), target=0.5),
    Case("switch+counters", "switch", _SWITCH, (OURS, LTTNG, PERF), counters=True, target=0.5),
    # 20 is the priority of an ordinary task, and the loop runs as a real-time one.
    Case("filtered", "switch", _SWITCH, (LTTNG,), only_if=("prev_prio", 20)),
    Case("getppid", "getppid", "syscalls:getppid", (LTTNG, FTRACE)),
    Case("getppid+counters", "getppid", "syscalls:getppid", (LTTNG,), counters=True),
    Case("untraced-call", "getppid", "syscalls:getsid", (LTTNG,), in_loop=False),
    Case("general", "rename", "task:task_rename", (FTRACE,), reference=FTRACE),
)
