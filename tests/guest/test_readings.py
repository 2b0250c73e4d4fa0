# SPDX-License-Identifier: GPL-2.0-only
"""Readings that cannot be trusted: a value is true, or its record lies in a gap."""

import errno
import struct

import pytest

from harness.client import abi, lttng
from harness.client.abi import PMU, Session, Tracer, refused
from harness.traces.trace import Trace
from harness.vm.guest import Guest, Machine

MARK = "syscall_entry_getppid"
GAP = "lttng_counter_gap"
EXACT = Machine(smp=1, icount=True)
# The cycle count as a raw event, which takes a 32-bit register once the cycle counter is in use.
RAW_CYCLES = abi.Counter(4, 0x11)


def reasons(recorded: Trace) -> set[str]:
    return {event.fields["reason"].label for event in recorded.named(GAP)}


@pytest.mark.machines(Machine(), Machine(kernel="debug"))
def test_a_probe_inside_the_drivers_own_read_does_not_hold_the_cpu(guest: Guest) -> None:
    """Two chained registers are read through the driver, which the hotplug also calls."""
    tracer = Tracer(guest)
    pmu = guest.run("cd /sys/bus/event_source/devices; echo armv8*").stdout.strip()
    session = Session(tracer)
    session.count("chained", abi.Counter(0, 0x11, pmu=pmu, config1=1))
    session.count("also", abi.Counter(0, 0x11, flags=abi.USER_ONLY, pmu=pmu, config1=1))
    assert "read=pmu" in guest.run(f"cat {abi.DEBUGFS}/counters").stdout
    session.enable("inside", abi.KPROBE, abi.kprobe("armv8pmu_read_counter"))
    session.enable("getppid", abi.SYSCALL)
    session.start()
    guest.run(f"perf stat -a -e cycles -o /dev/null true; {lttng.cycle(1)}")
    tracer.remote.pin(0)
    tracer.remote.repeat(1500, "getppid")
    recorded = session.finish()
    assert recorded.named("inside") and "unread" in reasons(recorded)
    lttng.assert_never_falls(recorded.events, "chained", "also")
    # With interrupts coming, no read is left out.
    assert min(lttng.steps(recorded.named(MARK)[-1500:], "chained")) > 0


@pytest.mark.debug
def test_a_read_that_is_left_out_to_free_the_cpu_is_a_gap(guest: Guest) -> None:
    """Each read from the probe makes the driver start its own again."""
    tracer = Tracer(guest, modules="tallytrace-pmu")
    session = Session(tracer)
    session.count("ticks", abi.REF_CYCLES)
    session.enable("inside", abi.KPROBE, abi.kprobe("read_test_ticks"))
    session.enable("getppid", abi.SYSCALL)
    session.start()
    tracer.remote.pin(0)
    tracer.remote.put(f"{PMU}/creep", 1)
    tracer.remote.put(f"{PMU}/shuffle", 1)
    tracer.remote.put(f"{PMU}/creep", 0)
    guest.run("known cpu=0 sleep=20 mark")
    recorded = session.finish()
    events = lttng.by_cpu(recorded.events)[0]
    opened, closed = (event for event in events if event.name == GAP)
    assert reasons(recorded) == {"unread"} and closed.fields["end"]
    assert len(recorded.named("inside")) > 500
    true = [event for event in events[:events.index(opened)] if event.name == "inside"]
    assert min(lttng.steps(true, "ticks")) > 0


def test_one_reading_that_is_too_high_does_not_freeze_the_total(guest: Guest) -> None:
    tracer = Tracer(guest, modules="tallytrace-pmu")
    session = Session(tracer)
    session.count("ticks", abi.REF_CYCLES)
    session.enable("getppid", abi.SYSCALL)
    session.start()
    tracer.remote.pin(0)
    for count in (5, 1 << 40, (1 << 64) - (1 << 40), 70):
        tracer.remote.put(f"{PMU}/advance", count)
        tracer.remote.call("getppid")
    recorded = session.finish()
    marks = recorded.named(MARK)
    assert lttng.steps(marks, "ticks") == [1 << 40, 0, 70]
    gap = recorded.named(GAP)[-1].fields
    assert gap["reason"].label == "bad_read"
    assert gap["begin"] <= marks[1].time < gap["end"] <= marks[2].time


@pytest.mark.machines(EXACT, also=[Machine(kernel="6.12", smp=1, icount=True)])
def test_a_probe_while_the_pmu_wakes_from_deep_idle_adds_nothing(guest: Guest) -> None:
    """The registers are 0 then, while perf has already noted what it will write to them."""
    tracer = Tracer(guest, modules="tallytrace-pmu")
    session = Session(tracer)
    session.count("instructions", abi.INSTRUCTIONS)
    session.count("cycles", abi.CYCLES)
    session.enable("inside", abi.KPROBE, abi.kprobe("armv8pmu_write_counter"))
    session.enable("getppid", abi.SYSCALL)
    session.start()
    guest.run(f"known mark; echo 1 >{PMU}/idle; echo 1 >{PMU}/idle; known mark spin=1000000 mark")
    recorded = session.finish()
    assert len(recorded.named("inside")) >= 4 and reasons(recorded) <= {"unread"}
    for field in ("instructions", "cycles"):
        lttng.assert_never_falls(recorded.events, field)
        # Under -icount neither can gain more than one in a nanosecond.
        first = recorded.named(MARK)[-3]
        assert all(event.context[field] - first.context[field] < event.time - first.time + 1000
                   for event in recorded.events if event.time > first.time)
        assert lttng.steps(recorded.named(MARK), field)[-1] == pytest.approx(1e6, rel=0.1)


@pytest.mark.machines(Machine(smp=1, icount=True, pmu_interrupt=False))
def test_a_pmu_with_no_interrupt_counts_and_does_not_sample(guest: Guest) -> None:
    """Each register wraps twice between the two marks."""
    tracer = Tracer(guest)
    session = Session(tracer)
    with refused(errno.EOPNOTSUPP):
        session.sample("sample", abi.CYCLES, 100_000)
    assert "no overflow interrupt" in tracer.refusal()
    session.count("cycles", abi.CYCLES)
    session.count("raw", RAW_CYCLES)
    session.enable("getppid", abi.SYSCALL)
    session.start()
    guest.run("known mark sleep=10000 mark")
    marks = session.finish().named(MARK)[-2:]
    for field in ("cycles", "raw"):
        assert lttng.steps(marks, field) == [pytest.approx(marks[1].time - marks[0].time, rel=1e-3)]


def test_a_counter_that_is_read_at_switches(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    faults = abi.Counter(1, 2, abi.AT_SWITCH)
    with refused(errno.EINVAL):
        session.count("call", faults, abi.CALL_VIEW)
    with refused(errno.EINVAL):
        session.sample("sample", faults, 100)
    session.count("seldom", faults, abi.THREAD_VIEW)
    session.count("always", abi.FAULTS, abi.THREAD_VIEW)
    with refused(errno.ENOENT):
        tracer.fetch(session.channel, abi.READ_TIME, abi.sized(struct.pack("4x256s", b"call")))
    tracer.fetch(session.channel, abi.READ_TIME, abi.sized(struct.pack("4x256s", b"seldom")))
    session.context(abi.PROCNAME)
    session.enable("getppid", abi.SYSCALL)
    session.enable("sched_switch")
    session.start()
    guest.run("known cpu=0 cpu=1 mark touch=100 mark cpu=0 mark")
    events = [event for event in session.finish().events if event.context["procname"] == "known"]
    at_switch = 0
    for event in events[[event.name for event in events].index("sched_switch"):]:
        if event.name == "sched_switch":
            at_switch = event.context["always"]
        assert event.context["seldom"] == at_switch
    assert lttng.steps([event for event in events if event.name == MARK], "always") == [100, 0]


def test_a_total_recovers_though_every_event_comes_with_interrupts_off(guest: Guest) -> None:
    """No such reading is trusted enough to go on from, so the module must take one elsewhere."""
    tracer = Tracer(guest, modules="tallytrace-pmu")
    session = Session(tracer)
    session.count("ticks", abi.REF_CYCLES)
    session.enable("hrtimer_start")
    session.start()
    tracer.remote.pin(0)
    for count in (5, 1 << 40, (1 << 64) - (1 << 40), 70):
        tracer.remote.put(f"{PMU}/advance", count)
        guest.run(f"known cpu=0 sleep=1; {lttng.counting(0)}; known cpu=0 sleep=1")
    recorded = session.finish()
    assert lttng.by_cpu(recorded.events)[0][-1].context["ticks"] == (1 << 40) + 75
    assert "bad_read" in reasons(recorded)
