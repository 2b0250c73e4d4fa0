# SPDX-License-Identifier: GPL-2.0-only
"""The rows of the cost table: what is traced, by whom, and what Tallytrace must reach."""

from dataclasses import dataclass

OURS, LTTNG, FTRACE, PERF = TRACERS = ("tallytrace", "lttng-modules", "ftrace", "perf")

# Operations per loop. Every tracer's buffer holds at least one whole loop.
OPERATIONS = 20000
LOOPS = 3
# The most that the thread view of three counters may add to a switch that has their CPU view.
THREAD_VIEW_TARGET = 100

# LTTng's name and perf's. A guest under KVM may have no PMU, and takes the second set.
COUNTERS = {"cycles": "cycles", "instructions": "instructions", "page-fault": "page-faults"}
SOFTWARE_COUNTERS = {"context-switches": "context-switches", "minor-faults": "minor-faults",
                     "page-fault": "page-faults"}


@dataclass(frozen=True)
class Case:
    name: str
    operation: str  # Of cost-loop.
    event: str  # GROUP:NAME, where the group "syscalls" means a call's entry and exit.
    tracers: tuple[str, ...]
    counters: bool = False  # The three of COUNTERS with each record.
    views: int = 0  # Of those counters, beyond the CPU's: 1 adds the thread's, 2 the call's too.
    only_if: tuple[str, int] | None = None  # A filter, field == value, that the loop never passes.
    in_loop: bool = True  # Whether the operation fires the event.
    untyped: bool = False  # With Tallytrace's typed probes turned off.
    reference: str = LTTNG
    target: float | None = None  # The most that Tallytrace may cost on arm64, by the reference.

    @property
    def command(self) -> str:
        return f"cost-loop {self.operation} {OPERATIONS} {LOOPS}"

    @property
    def syscall(self) -> bool:
        return self.event.startswith("syscalls:")

    @property
    def event_name(self) -> str:
        return self.event.partition(":")[2]


_SWITCH = ("switch", "sched:sched_switch")
_CALL = ("getppid", "syscalls:getppid")

SWITCH = Case("switch", *_SWITCH, TRACERS, target=0.3)
COUNTED_SWITCH = Case("switch+counters", *_SWITCH, (OURS, LTTNG, PERF), counters=True, target=0.25)
THREAD_SWITCH = Case("switch+thread", *_SWITCH, (OURS,), counters=True, views=1)
CASES = (
    SWITCH, COUNTED_SWITCH, THREAD_SWITCH,
    # 20 is the priority of an ordinary task, and the loop runs as a real-time one.
    Case("filtered", *_SWITCH, (OURS, LTTNG), only_if=("prev_prio", 20), target=0.4),
    Case("getppid", *_CALL, (OURS, LTTNG, FTRACE), target=0.4),
    Case("getppid+counters", *_CALL, (OURS, LTTNG), counters=True, target=0.3),
    Case("getppid+thread", *_CALL, (OURS,), counters=True, views=1),
    Case("getppid+call", *_CALL, (OURS,), counters=True, views=2),
    Case("untraced-call", "getppid", "syscalls:getsid", (OURS, LTTNG), in_loop=False, target=0.75),
    Case("trace-event-switch", *_SWITCH, (OURS, FTRACE), untyped=True, reference=FTRACE,
         target=1.0),
    # No target: perf's delivery alone costs about as much as ftrace's whole record.
    Case("trace-event-rename", "rename", "task:task_rename", (OURS, FTRACE), reference=FTRACE),
)
