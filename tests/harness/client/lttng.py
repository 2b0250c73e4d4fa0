# SPDX-License-Identifier: GPL-2.0-only
"""Recording with the stock lttng command, and checks that hold for every trace."""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from harness.traces import trace
from harness.traces.trace import Event
from harness.vm.guest import Guest

DAEMON = "pidof lttng-sessiond >/dev/null || lttng-sessiond --daemonize"


def set_online(cpu: int, online: bool) -> str:
    return f"echo {int(online)} >/sys/devices/system/cpu/cpu{cpu}/online"


def cycle(cpu: int) -> str:
    return f"{set_online(cpu, False)}; {set_online(cpu, True)}"


def counting(cpu: int) -> str:
    """Waits until every counter of a CPU that has come online has its perf event."""
    return (f"while grep 'cpu {cpu}:' /sys/kernel/debug/lttng/counters | grep -qv counting; "
            "do usleep 10000; done")


def fetch(guest: Guest, folder: str = "/tmp/trace") -> trace.Trace:
    """Moves the traces under a folder to the host, and reads them."""
    shutil.rmtree(guest.share / "fetched", ignore_errors=True)
    guest.run(f"cp -r {folder} /share/fetched; rm -r {folder}")
    return trace.read(guest.share / "fetched")


def chunks(folder: Path) -> list[Path]:
    """Those of the rotated trace under a folder, the oldest first."""
    return sorted(folder.glob("**/archives/*"), key=lambda path: int(path.name.split("-")[-1]))


def record(guest: Guest, set_up: str, work: str, timeout: float = 90) -> trace.Trace:
    guest.run(f"""
        {DAEMON}
        lttng create --output /tmp/trace
        {set_up}
        lttng start
        {work}
        lttng destroy
    """, timeout)
    return fetch(guest)


def by_cpu(events: Iterable[Event]) -> dict[int, list[Event]]:
    groups = defaultdict(list)
    for event in events:
        groups[event.cpu].append(event)
    return groups


def values(events: Iterable[Event], field: str) -> list[int]:
    return [event.context[field] for event in events]


def steps(events: Iterable[Event], field: str) -> list[int]:
    """The growth of a context field from each event to the next."""
    series = values(events, field)
    return [after - before for before, after in zip(series, series[1:])]


def gap_steps(recorded: trace.Trace, *counters: str) -> list[int]:
    """How far each lttng_counter_gap is past its counter's last: 1 from an opening to its close."""
    states = defaultdict(list)
    for event in recorded.named("lttng_counter_gap"):
        if not counters or event.fields["counter"] in counters:
            states[event.cpu, event.fields["counter"]].append(
                2 * event.fields["number"] + bool(event.fields["end"]))
    return [after - before for series in states.values()
            for before, after in zip(series, series[1:])]


def assert_never_falls(events: Iterable[Event], *fields: str) -> None:
    for cpu, group in by_cpu(events).items():
        for field in fields:
            assert min(steps(group, field), default=0) >= 0, f"{field} falls on CPU {cpu}"
