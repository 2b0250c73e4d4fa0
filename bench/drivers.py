# SPDX-License-Identifier: GPL-2.0-only
"""Runs a case under each tracer, with no reader meanwhile, and proves that it recorded.

Each driver returns the instructions per operation. It starts and stops tracing within one guest
command: between commands the guest's clock races, and idle events would flood the buffer.
"""

import re
from collections import Counter
from collections.abc import Callable

from cases import COUNTERS, FLOOR, FTRACE, LTTNG, OPERATIONS, OURS, PERF, SOFTWARE_COUNTERS, Case
from harness import host
from harness.client import abi
from harness.traces import trace
from harness.vm.guest import Guest

_TIMEOUT = 300
_BY_IOCTL = {"cycles": abi.CYCLES, "instructions": abi.INSTRUCTIONS, "page-fault": abi.FAULTS,
             "context-switches": abi.SWITCHES, "minor-faults": abi.MINOR_FAULTS}
_ALWAYS_GROWING = ("cycles", "instructions")
# The process that is followed while the loop is not. It gives the trace a few calls.
_FOLLOWED = "cost-loop getppid 2 1 >/dev/null"


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise host.HarnessError(f"the measurement is void: {complaint}")


def _counters(guest: Guest) -> dict[str, str]:
    return COUNTERS if guest.machine.arch == "arm64" or guest.machine.pmu else SOFTWARE_COUNTERS


def _require_count(case: Case, what: str, count: int, per_operation: int = 1) -> None:
    if case.in_loop and case.followed and not case.only_if:
        require(count >= OPERATIONS * per_operation,
                f"{count} records of {what} are less than one loop's")
    elif not case.prelude:
        require(0 < count < OPERATIONS / 10, f"{count} records of {what}, where a few were due")


def favour_softirqs(guest: Guest) -> None:
    """A real-time loop would starve ksoftirqd. While a softirq waits for that, each switch on
    arm64 takes 66 instructions more, whether or not it is traced."""
    guest.run("chrt --fifo --pid 2 $(grep -lx ksoftirqd/0 /proc/[0-9]*/comm | cut -d/ -f3)")


def untraced(guest: Guest, case: Case) -> float:
    """A span is there for the tracer alone, so all of its cost counts."""
    return 0 if case.operation == "span" else float(guest.run(case.command, _TIMEOUT).stdout)


def _check_snapshot(guest: Guest, case: Case, events: list[trace.Event]) -> None:
    names = case.event_names
    counts = Counter(event.name for event in events)
    require(set(counts) <= set(names), f"the trace holds other events: {dict(counts)}")
    for name in names:
        _require_count(case, name, counts[name])
    if case.only_if:
        field, value = case.only_if
        require(all(event.fields[field] == value for event in events), "the filter leaks")
    if case.counters:
        for counter in _counters(guest):
            spelling = counter if case.record is None else _counters(guest)[counter]
            field = "perf_cpu_" + spelling.replace("-", "_")
            values = [event.context.get(field, 0) for event in events]
            require(values == sorted(values) and values[-1] > 0, f"{field} does not count")
            # A stale value would be cheaper than a true one. Software counters may stand still.
            require(counter not in _ALWAYS_GROWING or len(set(values)) == len(values),
                    f"{field} repeats a value")


def context_options(guest: Guest) -> str:
    return " ".join(f"--type perf:cpu:{counter}" for counter in _counters(guest))


def open_session(tracer: abi.Tracer, case: Case) -> abi.Session:
    session = abi.Session(tracer, abi.channel_request(1 << 20, 8, overwrite=True))
    for view, prefix in enumerate(("perf_cpu_", "perf_thread_", "perf_call_")[:1 + case.views]):
        for name in _counters(tracer.guest) if case.counters else ():
            session.count(prefix + name.replace("-", "_"), _BY_IOCTL[name], view)
    session.enable(case.event_name, abi.SYSCALL if case.syscall else abi.TRACEPOINT)
    return session


def run_sessions(case: Case, sessions: list[abi.Session]) -> float:
    guest = sessions[0].tracer.guest
    for session in sessions:
        session.start()
    cost = float(guest.run(case.command, _TIMEOUT).stdout)
    for session in sessions[:-1]:
        session.close()
    _check_snapshot(guest, case, sessions[-1].finish().events)
    return cost


def _record(guest: Guest, case: Case) -> float:
    """The loop is a real-time task, so `record` reads its buffer only afterwards."""
    record = f"tallytrace record -q -o /tmp/trace {case.record} --"
    beside = f"""
        mkfifo /tmp/begun /tmp/done
        {record} sh -c '{_FOLLOWED}; echo >/tmp/begun; read -r _ </tmp/done' &
        read -r _ </tmp/begun
        {case.command}
        echo >/tmp/done
        wait $!
    """
    cost = guest.run(f"{record} {case.command}" if case.followed else beside, _TIMEOUT).stdout
    guest.run("cp -r /tmp/trace /share", _TIMEOUT)
    recorded = trace.read(guest.share / "trace")
    require(not recorded.discarded, f"{recorded.discarded} events were lost")
    _check_snapshot(guest, case,
                    [event for event in recorded.events if event.name in case.event_names])
    return float(cost)


def _by_ioctl(guest: Guest, case: Case) -> float:
    tracer = abi.Tracer(guest)
    return run_sessions(case, [open_session(tracer, case) for _ in range(case.sessions)])


def tallytrace(guest: Guest, case: Case) -> float:
    """Through the lttng command, wherever it can ask for the case."""
    if case.record is None and not case.views and case.sessions == 1 and not case.parameters:
        return lttng(guest, case)
    guest.reset()
    guest.run(f"modprobe lttng-tracer {case.parameters}")
    cost = _by_ioctl(guest, case) if case.record is None else _record(guest, case)
    guest.reset()
    return cost


def floor(guest: Guest, case: Case) -> float:
    cost = guest.run(f"""
        modprobe tallytrace-floor calls={int(case.syscall)}
        {case.command}
        rmmod tallytrace-floor
    """, _TIMEOUT).stdout
    records, *counts = map(int, re.findall(
        r"floor: records=(\d+) cycles=(\d+) instructions=(\d+) faults=(\d+)",
        guest.kernel_log())[-1])
    _require_count(case, case.event, records, len(case.event_names))
    require(all(counts), f"one of the floor's counters stands still: {counts}")
    return float(cost)


def lttng(guest: Guest, case: Case) -> float:
    """Tallytrace and lttng-modules alike: the guest has one or the other installed."""
    contexts = context_options(guest)
    rule = f"--syscall {case.event_name}" if case.syscall else case.event_name
    if case.only_if:
        rule += f" --filter '{case.only_if[0]} == {case.only_if[1]}'"
    tracking = f"sh -c 'lttng track --kernel --pid $$; exec {_FOLLOWED}'"
    guest.run(f"""
        pidof lttng-sessiond || lttng-sessiond --daemonize
        lttng create bench --snapshot --output /tmp/snapshot
        lttng enable-channel --kernel bench --overwrite --subbuf-size 1M --num-subbuf 4
        {f"lttng add-context --kernel --channel bench {contexts}" if case.counters else ""}
        lttng enable-event --kernel --channel bench {rule}
        lttng start
        {"" if case.followed else tracking}
        {case.command} >/tmp/cost
        lttng stop
        lttng snapshot record
        lttng destroy
        rm -rf /share/snapshot
        cp -r /tmp/snapshot /share
        rm -r /tmp/snapshot
    """, _TIMEOUT)
    # The state dump belongs to starting a session, not to the loop.
    _check_snapshot(guest, case, [event for event in trace.read(guest.share / "snapshot").events
                                  if not event.name.startswith("lttng_statedump_")])
    return float(guest.run("cat /tmp/cost").stdout)


def ftrace(guest: Guest, case: Case) -> float:
    """set_event_pid is only truncated: any write to it makes each later record test the pid."""
    events = ([f"syscalls:sys_{end}_{case.event_name}" for end in ("enter", "exit")]
              if case.syscall else [case.event])
    tracking = f"sh -c 'echo $$ >set_event_pid; exec {_FOLLOWED}'"
    cost, entries, samples = guest.run(f"""
        cd /sys/kernel/tracing
        echo 0 >tracing_on
        echo 4096 >buffer_size_kb
        echo >trace
        echo {" ".join(events)} >set_event
        echo 1 >tracing_on
        {"" if case.followed else tracking}
        {case.command}
        echo 0 >tracing_on
        echo >set_event
        : >set_event_pid
        sed -n 's/^entries: //p' per_cpu/cpu0/stats
        head -n 100 trace | grep -c {case.event_name}
    """, _TIMEOUT).stdout.split()
    require(int(samples) > 0, f"ftrace's buffer does not show {case.event_name}")
    _require_count(case, case.event, int(entries), len(events))
    return float(cost)


def perf(guest: Guest, case: Case) -> float:
    counters = list(_counters(guest).values()) if case.counters else []
    group = f"{{{','.join([case.event, *counters])}}}:S" if counters else case.event
    cost = guest.run(f"""
        perf record --quiet --all-cpus --overwrite --mmap-pages 8M --no-buildid --no-bpf-event \\
            --output /tmp/perf.data --event '{group}' -- {case.command}
    """, _TIMEOUT).stdout
    report = guest.run("perf report --stats --input /tmp/perf.data", _TIMEOUT).stdout
    samples = dict(re.findall(r"^(\S+) stats:\n +SAMPLE events: +(\d+)", report, re.MULTILINE))
    # perf reports a member of the group only with the samples in which it has grown.
    for name in (case.event, *(name for name in counters if name in _ALWAYS_GROWING)):
        _require_count(case, name, int(samples.get(name, 0)))
    return float(cost)


# For each row of the table: the modules that its guest needs, and its driver.
DRIVERS: dict[str, tuple[str, Callable[[Guest, Case], float]]] = {
    OURS: ("tallytrace", tallytrace),
    FLOOR: ("tallytrace", floor),
    LTTNG: ("lttng-modules", lttng),
    FTRACE: ("none", ftrace),
    PERF: ("none", perf),
}
