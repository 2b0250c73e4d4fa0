# SPDX-License-Identifier: GPL-2.0-only
"""How the cost of an event, and of setting up, grows with enablers, threads and sessions."""

from collections.abc import Callable

import drivers
import table
from cases import THREAD_SWITCH
from footprint import kernel_memory
from harness import host
from harness.client import abi
from harness.vm.guest import Guest, Machine

MACHINE = Machine(smp=1, icount=True, memory_mb=2048)
NOISE = 1.03
CROWD = """
    echo 100000 >/proc/sys/kernel/threads-max; ulimit -p 100000
    known crowd={} name=crowd sleep=2000000000 &
    until grep -qx crowd /proc/$!/comm; do sleep 0.1; done
"""


def per_event(guest: Guest) -> int:
    untraced = drivers.untraced(guest, THREAD_SWITCH)
    tracer = abi.Tracer(guest)

    def cost(sessions: int = 1, enablers: int = 0) -> float:
        opened = [drivers.open_session(tracer, THREAD_SWITCH) for _ in range(sessions)]
        for number in range(enablers):
            # Half match nothing, and half are enablers for this very event that are off.
            fd = opened[0].enable(f"absent_{number}*" if number % 2 else "sched_switch")
            if not number % 2:
                tracer.ioctl(fd, abi.DISABLE)
            tracer.remote.close(opened[0].events.pop())
        return drivers.run_sessions(THREAD_SWITCH, opened) - untraced

    rows = {"1 session": cost(), "2 sessions": cost(2), "4 sessions": cost(4),
            "1 session, 1,000 idle enablers": cost(enablers=1000)}
    guest.run(CROWD.format(10000), 300)
    rows["1 session, 10,000 threads"] = cost()
    table.show(f"Instructions added per `{THREAD_SWITCH.name}`:", ["", "Instructions"],
               list(rows.items()))
    print()
    alone, _, _, *crowded = rows.values()
    return table.verdict("no growth with enablers or threads", max(crowded) <= alone * NOISE)


def spent(tracer: abi.Tracer, work: Callable[[], object]) -> tuple[float, float]:
    """The caller's instructions in thousands, and the growth of the kernel's memory in KiB."""
    def now() -> tuple[int, int]:
        text = tracer.guest.run(f"cat /proc/{tracer.remote.pid}/schedstat").stdout
        return int(text.split()[0]), kernel_memory(tracer.guest)

    before = now()
    work()
    after = now()
    return (after[0] - before[0]) / 1000, after[1] - before[1]


def set_up(guest: Guest, kind: str, count: int) -> tuple[float, float]:
    guest.reset()
    if kind == "threads":
        guest.run(CROWD.format(count), 300)
    tracer = abi.Tracer(guest)
    tracer.remote.allow_files(20000)
    session = abi.Session(tracer, abi.channel_request(4096, 2))

    def work() -> None:
        if kind == "threads":
            session.count("own", abi.FAULTS, abi.THREAD_VIEW)
            session.enable("lttng_statedump_*")
        for _ in range(count if kind == "enablers" else 0):
            session.enable("sched_wak*")
        for _ in range(count if kind == "sessions" else 0):
            other = abi.Session(tracer, abi.channel_request(4096, 2))
            other.enable("sched_process_*")
            other.start()
        session.start()

    return spent(tracer, work)


def run() -> int:
    with host.step("measuring growth"), Guest(MACHINE) as guest:
        drivers.favour_softirqs(guest)
        status = per_event(guest)
        usual = {"enablers": 100, "sessions": 10, "threads": 1000}
        rows = {(kind, count * times): set_up(guest, kind, count * times)
                for kind, count in usual.items() for times in (1, 10)}
        guest.check_kernel()
    table.show("Setting up and starting:", ["", "Instructions (thousands)", "Kernel memory (KiB)"],
               [[f"{count:,} {kind}", *figures] for (kind, count), figures in rows.items()])
    print()
    return status | table.verdict(
        "set-up is linear",
        all(rows[kind, 10 * count][0] <= 10 * rows[kind, count][0] * 1.1
            for kind, count in usual.items()))
