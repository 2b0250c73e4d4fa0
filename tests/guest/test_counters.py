# SPDX-License-Identifier: GPL-2.0-only
"""The CPU view of counters: true values, sharing, and refusals. Numbers are field cases."""

import errno
import struct

import pytest

from harness.client import abi, lttng
from harness.client.abi import PMU, Session, Tracer, refused
from harness.vm.guest import Guest, Machine

EXACT = Machine(smp=1, icount=True)
MARK = "syscall_entry_getppid"


@pytest.mark.quick
@pytest.mark.lttng
def test_pages_touched_are_faults_counted(guest: Guest) -> None:
    recorded = lttng.record(guest, """
        lttng add-context -k -t perf:cpu:page-fault -t perf:cpu:minor-faults -t procname
        # lttng-tools 2.16 calls a repeated context an error, under either tracer.
        lttng add-context -k -t perf:cpu:page-fault || lttng --version | grep -F ' 2.16.'
        lttng enable-event -k --syscall getppid
    """, "chrt -f 50 known cpu=1 mark touch=1000 mark touch=3 mark")
    marks = [event for event in recorded.named(MARK) if event.context["procname"] == "known"]
    assert list(marks[0].context) == ["perf_cpu_page_fault", "perf_cpu_minor_faults", "procname"]
    assert lttng.steps(marks, "perf_cpu_page_fault") == [1000, 3]
    assert lttng.steps(marks, "perf_cpu_minor_faults") == [1000, 3]
    assert {event.packet["counter_gaps"] for event in marks} == {0}


@pytest.mark.machines(EXACT, also=[Machine(kernel="6.12", smp=1, icount=True)])
@pytest.mark.lttng
def test_instructions_are_true(guest: Guest) -> None:
    """The last stretch passes 2^32, so the register overflows in it."""
    # A tick can fall into any short stretch, but not into all of its repeats.
    stretches = [2, 1000, 100_000] * 4 + [10_000_000, 4_400_000_000]
    recorded = lttng.record(
        guest, """
        lttng add-context -k -t perf:cpu:instructions -t perf:cpu:cycles -t procname
        lttng enable-event -k --syscall getppid
        grep -c read=register /sys/kernel/debug/lttng/counters | grep -x 2
    """, "chrt -f 50 known mark " + " ".join(f"spin={n} mark" for n in stretches), 200)
    marks = [event for event in recorded.named(MARK) if event.context["procname"] == "known"]
    counted = lttng.steps(marks, "perf_cpu_instructions")
    least = {length: min(count for n, count in zip(stretches, counted, strict=True) if n == length)
             for length in stretches}
    overhead = least.pop(2)
    for length, count in least.items():
        # Ticks add their own instructions to the long ones, and so do throttled real-time tasks.
        assert length - 200 <= count - overhead <= length * 1.01 + 200
    assert lttng.steps(marks, "perf_cpu_cycles")[2:] == pytest.approx(counted[2:], rel=0.1, abs=50)


@pytest.mark.machines(EXACT)
def test_other_users_of_the_pmu_do_not_dilute_a_count(guest: Guest) -> None:
    """7"""
    crowd = ",".join(["instructions"] * 12)
    recorded = lttng.record(guest, """
        lttng add-context -k -t perf:cpu:instructions -t procname
        lttng enable-event -k --syscall getppid
    """, f"perf stat -a -e {crowd} -- known mark spin=200000000 mark")
    marks = [event for event in recorded.named(MARK) if event.context["procname"] == "known"]
    assert lttng.steps(marks, "perf_cpu_instructions") == [pytest.approx(2e8, rel=0.02)]


@pytest.mark.lttng
def test_a_missing_counter_is_refused_and_the_session_goes_on(guest: Guest) -> None:
    """8"""
    recorded = lttng.record(guest, """
        if lttng add-context -k -t perf:cpu:LLC-prefetch-misses; then exit 1; fi
        lttng add-context -k -t perf:cpu:page-fault
        lttng enable-event -k sched_switch
    """, "true")
    assert list(recorded.events[0].context) == ["perf_cpu_page_fault"]
    lines = [line for line in guest.kernel_log().splitlines() if "LLC" in line]
    assert len(lines) == 1
    assert "perf_cpu_LLC_prefetch_misses on CPU 0: this machine does not have it" in lines[0]


@pytest.mark.quick
@pytest.mark.debug
def test_adding_is_all_or_nothing(guest: Guest) -> None:
    """8, 11, 12"""
    tracer = Tracer(guest, modules="tallytrace-pmu")
    session = Session(tracer)
    session.count("faults", abi.FAULTS)
    with refused(errno.EEXIST):
        session.count("faults", abi.MINOR_FAULTS)
    for _ in range(20):
        with refused(errno.ENOENT):
            session.count("absent", abi.Counter(1, 999))
    tracer.remote.put(f"{PMU}/fail_at", 2)
    with refused(errno.EIO):
        session.count("second_cpu", abi.REF_CYCLES)
    assert "counter second_cpu on CPU 1" in tracer.refusal()
    assert guest.run(f"cat {PMU}/live").stdout == "0\n"
    session.enable("sched_switch")
    session.start()
    session.stop()
    with refused(errno.EPERM):
        session.count("late", abi.MINOR_FAULTS)
    with refused(errno.EPERM):
        session.context(abi.TID)
    session.start()
    assert tracer.state("counters").count("counter ") == 1
    assert {tuple(event.context) for event in session.finish().events} == {("faults",)}
    assert "counter " not in tracer.state("counters")


@pytest.mark.machines(Machine(), also=[Machine(kernel="debug"), Machine(kernel="6.12")])
def test_a_full_pmu_refuses_with_ebusy(guest: Guest) -> None:
    """5a, on the emulated core PMU, where each config of the cycle count takes a slot."""
    tracer = Tracer(guest)
    session = Session(tracer)
    kinds = [abi.Counter(kind, config, flags) for kind, config in ((0, 0), (4, 0x11), (4, 0x10011))
             for flags in range(3)]
    for number, kind in enumerate(kinds[:7]):
        session.count(f"c{number}", kind)
    with refused(errno.EBUSY):
        session.count("c7", kinds[7])
    assert "no free slot" in tracer.refusal()
    session.enable("getppid", abi.SYSCALL)
    session.start()
    guest.run("known cpu=1 mark busy=20 mark")
    marks = session.finish().named(MARK)[-2:]
    assert all(lttng.steps(marks, f"c{number}")[0] > 0 for number in range(7))


def test_sessions_share_one_event_for_each_cpu(guest: Guest) -> None:
    """10, 13"""
    tracer = Tracer(guest, modules="tallytrace-pmu")
    sessions = [Session(tracer) for _ in range(3)]
    for number, session in enumerate(sessions):
        session.count(f"name{number}", abi.REF_CYCLES)
        session.enable("getpid", abi.SYSCALL)
        session.start()
    assert guest.run(f"cat {PMU}/live").stdout == "2\n"
    sessions[0].finish()
    for cpu in (0, 1):
        tracer.remote.pin(cpu)
        tracer.remote.call("getpid")
        tracer.remote.put(f"{PMU}/advance", 1000)
        tracer.remote.call("getpid")
    for number in (1, 2):
        groups = lttng.by_cpu(sessions[number].finish().named("syscall_entry_getpid"))
        assert [lttng.steps(groups[cpu], f"name{number}")[-1] for cpu in (0, 1)] == [1000, 2000]
    assert guest.run(f"cat {PMU}/live").stdout == "0\n"


def test_a_named_pmu_has_a_gap_on_other_cpus(guest: Guest) -> None:
    """10"""
    tracer = Tracer(guest, modules="tallytrace-pmu")
    session = Session(tracer)
    with refused(errno.ENOENT):
        session.count("none", abi.Counter(0, 0, pmu="absent"))
    with refused(errno.EINVAL):
        session.count("path", abi.Counter(0, 0, pmu="../odd"))
    session.count("odd", abi.Counter(0, 5, pmu="odd"))
    session.enable("getppid", abi.SYSCALL)
    session.start()
    guest.run("known cpu=0 mark cpu=1 mark")
    recorded = session.finish()
    gap, = recorded.named("lttng_counter_gap")
    assert (gap.cpu, gap.fields["reason"].label, gap.fields["end"]) == (0, "other_pmu", 0)
    assert {(event.cpu, event.packet["counter_gaps"])
            for event in recorded.events} == {(0, 1), (1, 0)}


def test_a_counter_that_loses_its_slot_has_a_gap_and_is_retried(guest: Guest) -> None:
    tracer = Tracer(guest, modules="tallytrace-pmu")
    remote, session = tracer.remote, Session(tracer)
    session.count("ticks", abi.REF_CYCLES)
    session.enable("getpid", abi.SYSCALL)
    session.context(abi.TID)
    session.start()
    remote.pin(0)

    def advance(count: int) -> None:
        remote.put(f"{PMU}/advance", count)
        remote.call("getpid")

    advance(5)
    remote.put(f"{PMU}/slots", "0,4")
    remote.put(f"{PMU}/shuffle", 1)
    advance(70)
    remote.put(f"{PMU}/slots", "4,4")
    guest.run(lttng.counting(0))
    advance(900)
    recorded = session.finish()
    calls = [event for event in recorded.named("syscall_entry_getpid")
             if event.context["tid"] == remote.pid]
    assert lttng.values(calls, "ticks") == [5, 5, 905]
    gaps = [event.fields for event in recorded.named("lttng_counter_gap")]
    assert gaps[0]["reason"].label == "stopped"
    assert calls[0].time < gaps[0]["begin"] <= calls[1].time < gaps[-1]["end"] <= calls[2].time


def test_user_and_kernel_faults_are_told_apart(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    session.count("user", abi.Counter(1, 2, abi.USER_ONLY), abi.THREAD_VIEW)
    session.count("kernel", abi.Counter(1, 2, abi.KERNEL_ONLY), abi.THREAD_VIEW)
    session.enable("getppid", abi.SYSCALL)
    session.start()
    guest.run("known mark touch=30 read=500 mark")
    marks = session.finish().named(MARK)[-2:]
    assert (lttng.steps(marks, "user"), lttng.steps(marks, "kernel")) == ([30], [500])


def test_many_fields_with_hostile_names(guest: Guest) -> None:
    """16"""
    tracer = Tracer(guest)
    session = Session(tracer)
    session.context(abi.INTERRUPTIBLE)
    names = [b"struct", b'a"; };\n', b"9 lives", b"\xff\xfe", b"x" * 255, b"Bool", b"_id", b"/* c",
             *(f"n{number}".encode() for number in range(56))]
    for name in names:
        session.count(name, abi.FAULTS)
    with refused(errno.ENOSPC):
        session.count("one_more", abi.FAULTS)
    for name in (b"", b"y" * 256):
        with refused(errno.EINVAL):
            Session(tracer).count(name, abi.FAULTS)
    tracer.ioctl(session.fd, abi.SET_NAME, struct.pack("256s", b'"; }; \\\n\xff'))
    session.enable("getppid", abi.SYSCALL)
    session.start()
    guest.run("chrt -f 50 known cpu=1 mark touch=100 mark")
    marks = session.finish().named(MARK)[-2:]
    first, *fields = marks[0].context
    assert (marks[0].context[first], len(fields)) == (1, 64)
    assert {lttng.steps(marks, field)[0] for field in fields} == {100}


@pytest.mark.machines(Machine("x86_64", "6.12"),
                      also=[Machine("x86_64", "6.1"), Machine("x86_64", "newest")])
def test_a_pmu_with_no_slots_is_read(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    session.count("tsc", abi.Counter(0, 0, pmu="msr"))
    session.enable("getppid", abi.SYSCALL)
    session.start()
    tracer.remote.pin(0)
    tracer.remote.repeat(5, "getppid")
    steps = lttng.steps(session.finish().events, "tsc")
    assert len(steps) == 9 and min(steps) > 0
