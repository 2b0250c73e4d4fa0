# SPDX-License-Identifier: GPL-2.0-only
"""The rows of the cost table: what is traced, by whom, and what Tallytrace must reach."""

from dataclasses import dataclass

OURS, FLOOR, LTTNG, FTRACE, PERF = TRACERS = (
    "tallytrace", "floor", "lttng-modules", "ftrace", "perf")
PEERS = (LTTNG, FTRACE, PERF)

# Operations per loop. Every tracer's buffer holds at least one whole loop.
OPERATIONS = 20000
LOOPS = 3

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
    sessions: int = 1
    only_if: tuple[str, int] | None = None  # A filter, field == value, that the loop never passes.
    in_loop: bool = True  # Whether the operation fires the event.
    followed: bool = True  # False if the tracer records one process, and the loop is another.
    record: str | None = None  # The options of `tallytrace record`, if that is to drive the module.
    parameters: str = ""  # The module's.
    over: "Case | None" = None  # The figure is what this case adds to that one.
    target: int | None = None  # The most instructions that Tallytrace may add on arm64.
    share: tuple[float, str] | None = None  # The most that it may cost there, by a peer.
    prelude: str = ""  # A script that runs before the loops, and as they do.

    @property
    def command(self) -> str:
        loops = f"cost-loop {self.operation} {OPERATIONS} {LOOPS}"
        return f"sh -ec '{self.prelude}; exec {loops}'" if self.prelude else loops

    @property
    def syscall(self) -> bool:
        return self.event.startswith("syscalls:")

    @property
    def event_name(self) -> str:
        return self.event.partition(":")[2]

    @property
    def event_names(self) -> list[str]:
        """As a trace of Tallytrace or lttng-modules has them."""
        if self.operation == "span":
            return [f"{self.event_name}_{end}" for end in ("begin", "end")]
        return ([f"syscall_{end}_{self.event_name}" for end in ("entry", "exit")] if self.syscall
                else [self.event_name])

    @property
    def floor(self) -> "Case":
        """The floor's case with as many records for each operation."""
        return COUNTED_CALL if len(self.event_names) == 2 else COUNTED_SWITCH


_SWITCH = ("switch", "sched:sched_switch")
_CALL = ("getppid", "syscalls:getppid")
_RENAME = ("rename", "task:task_rename")

COUNTED_SWITCH = Case("switch+counters", *_SWITCH, (OURS, FLOOR, LTTNG, PERF), counters=True,
                      target=224, share=(0.25, LTTNG))
COUNTED_CALL = Case("getppid+counters", *_CALL, (OURS, FLOOR, LTTNG), counters=True, target=517,
                    share=(0.3, LTTNG))
THREAD_SWITCH = Case("switch+thread", *_SWITCH, (OURS,), counters=True, views=1,
                     over=COUNTED_SWITCH, target=100)
CASES = (
    Case("switch", *_SWITCH, (OURS, *PEERS), share=(0.3, LTTNG)),
    COUNTED_SWITCH, THREAD_SWITCH,
    Case("second-session", *_SWITCH, (OURS,), counters=True, sessions=2, over=COUNTED_SWITCH,
         target=150),
    # 20 is the priority of an ordinary task, and the loop runs as a real-time one.
    Case("filtered", *_SWITCH, (OURS, LTTNG), only_if=("prev_prio", 20), target=90,
         share=(0.4, LTTNG)),
    Case("getppid", *_CALL, (OURS, LTTNG, FTRACE), share=(0.4, LTTNG)),
    COUNTED_CALL,
    Case("getppid+thread", *_CALL, (OURS,), counters=True, views=1, over=COUNTED_CALL),
    Case("getppid+call", *_CALL, (OURS,), counters=True, views=2, over=COUNTED_CALL, target=180),
    Case("record", *_CALL, (OURS,), counters=True, record="", target=600),
    Case("other-process", *_CALL, (OURS, LTTNG, FTRACE), record="", followed=False, target=170),
    Case("untraced-call", "getppid", "syscalls:getsid", (OURS, LTTNG), in_loop=False,
         share=(0.75, LTTNG)),
    Case("rename", *_RENAME, (OURS, FTRACE), target=451),
    Case("rename-by-perf", *_RENAME, (OURS, FTRACE), parameters="generated_probes=0"),
    Case("switch-by-perf", *_SWITCH, (OURS, FTRACE), parameters="typed_probes=0 generated_probes=0",
         share=(1.0, FTRACE)),
    Case("span", "span", "tallytrace:tallytrace_span", (OURS,), counters=True,
         record="--no-defaults -e tallytrace_span_begin,tallytrace_span_end", target=1300),
)

# The targets were set against these floors. x86-64 has the same ratios to its own.
ARM64_FLOORS = {COUNTED_SWITCH: 132, COUNTED_CALL: 304}
