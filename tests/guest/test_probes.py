# SPDX-License-Identifier: GPL-2.0-only
"""kprobes, uprobes, function tracing and samplers. Numbers are field cases."""

import errno
import re
import struct
from collections import Counter

import pytest

from harness.client import abi, lttng
from harness.client.abi import Session, Tracer, channel_request, refused
from harness.traces.trace import Event
from harness.vm.guest import Guest, Machine

WRITE = "lttng_test_filter_event_write"


def address_of(guest: Guest, symbol: str) -> int:
    return int(guest.run(f"grep -m 1 ' [tT] {symbol}\\b' /proc/kallsyms").stdout.split()[0], 16)


def probed_at(guest: Guest, symbol: str) -> int:
    """The kernel moves a probe past an instruction that marks a branch's target."""
    return int(guest.run(f"""
        cd /sys/kernel/tracing
        echo 'p:where {symbol}' >kprobe_events; cat ../debug/kprobes/list; echo >kprobe_events
    """).stdout.split()[0], 16)


@pytest.mark.quick
@pytest.mark.lttng
def test_probes_through_lttng(guest: Guest) -> None:
    guest.run("modprobe lttng-test; cp $(which known) /tmp/known")
    address = probed_at(guest, WRITE)
    recorded = lttng.record(guest, f"""
        lttng add-context -k -t perf:cpu:page-fault
        lttng enable-event -k --probe {WRITE} by_name
        lttng enable-event -k --probe {address:#x} by_address
        lttng enable-event -k --function {WRITE} call
        lttng enable-event -k --userspace-probe elf:/tmp/known:nest nested
        if lttng enable-event -k --probe no_such_symbol absent; then exit 1; fi
    """, """
        for i in 1 2 3; do echo 1 >/proc/lttng-test-filter-event; done
        /tmp/known where nest=4 >/share/nest
        rmmod lttng-test; lttng stop; lttng start
    """)
    nest = int((guest.share / "nest").read_text(), 16)
    assert Counter((event.name, event.fields["ip"]) for event in recorded.events) == {
        ("by_name", address): 3, ("by_address", address): 3, ("call_entry", address): 3,
        ("call_exit", address): 3, ("nested", nest): 5}
    callers = {event.fields["parent_ip"] for event in recorded.events if "call" in event.name}
    assert len(callers) == 1 and 0 < callers.pop() - address_of(guest, "proc_reg_write") < 1000
    assert "cannot probe no_such_symbol: there is no such symbol" in guest.kernel_log()


def test_functions_by_name_and_glob(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    session.context(abi.TID)
    for glob, code in (("no_such_*", errno.ENOENT), ("!schedule", errno.EINVAL),
                       ("7", errno.EINVAL), ("*:mod:absent", errno.EINVAL)):
        with refused(code):
            session.enable("bad", abi.FUNCTION, glob.encode())
    session.enable("ids", abi.FUNCTION, b"__*_sys_getp*id")
    session.enable("__task_pid_nr_ns", abi.FUNCTION)
    with refused(errno.EEXIST):
        session.enable("ids", abi.FUNCTION, b"schedule")
    session.start()
    for call in ("getpid", "getppid", "getppid"):
        tracer.remote.call(call)
    events = [
        event for event in session.finish().events if event.context["tid"] == tracer.remote.pid]
    inner = address_of(guest, "__task_pid_nr_ns")
    assert [0 <= event.fields["ip"] - inner < 32 for event in events
            if event.name == "__task_pid_nr_ns"] == [True] * 3
    if guest.machine.arch == "arm64":
        assert [event.name for event in events] == ["ids", "__task_pid_nr_ns"] * 3
        assert all(0 < callee.fields["parent_ip"] - caller.fields["ip"] < 1000
                   for caller, callee in zip(events[::2], events[1::2]))


def test_probes_that_share_a_function_name_its_caller(guest: Guest) -> None:
    tracer = Tracer(guest, modules="lttng-test")
    returns, stacked = Session(tracer), Session(tracer)
    for name in ("one", "two"):
        returns.enable(name, abi.KRETPROBE, abi.kprobe(WRITE))
    stacked.context(abi.KERNEL_STACK)
    stacked.enable("stack", abi.KPROBE, abi.kprobe(WRITE))

    def one_call(session: Session) -> list[Event]:
        session.start()
        tracer.remote.put("/proc/lttng-test-filter-event", 1)
        return session.finish().events

    caller = address_of(guest, "proc_reg_write")
    assert [0 < event.fields["parent_ip"] - caller < 1000
            for event in one_call(returns)] == [True] * 4
    event, = one_call(stacked)
    first, second, *_ = event.context["callstack_kernel"]
    assert 0 <= first - event.fields["ip"] <= 5
    # arm64 has not saved the return address yet.
    caller = caller if guest.machine.arch == "x86_64" else address_of(guest, "vfs_write")
    assert 0 < second - caller < 2000


@pytest.mark.machines(Machine(), also=[Machine(kernel="newest")])
def test_calls_that_a_return_probe_has_no_room_for_are_counted(guest: Guest) -> None:
    """The count is fetched on a CPU that is not recorded."""
    tracer = Tracer(guest)
    tracer.remote.pin(0)
    session = Session(tracer, cpus=0b10)
    session.enable("waits", abi.KRETPROBE, abi.kprobe("__arm64_sys_ppoll"))
    session.start()
    guest.run("""
        echo 30000 >/proc/sys/kernel/threads-max; ulimit -p 30000
        known cpu=1 crowd=4200 sleep=500 name=crowd sleep=900000 >&- 2>&- &
        until grep -qx crowd /proc/$!/comm; do sleep 0.3; done
    """, 200)
    recorded = session.finish()
    assert len(recorded.named("waits_entry")) + recorded.discarded // 2 >= 4200
    assert recorded.discarded >= 2 * (4200 - 4096)


def test_a_probe_takes_a_filter(guest: Guest) -> None:
    tracer = Tracer(guest, modules="lttng-test")
    session = Session(tracer)
    address = probed_at(guest, WRITE)
    for name, value in (("equal", address), ("other", address + 1)):
        tracer.ioctl(session.enable(name, abi.KPROBE, abi.kprobe(WRITE)), abi.FILTER,
                     abi.equals("ip", value))
    session.start()
    tracer.remote.put("/proc/lttng-test-filter-event", 1)
    assert [event.name for event in session.finish().events] == ["equal"]


@pytest.mark.debug
def test_probing_what_the_tracer_calls_does_not_recurse(guest: Guest) -> None:
    """18"""
    tracer = Tracer(guest)
    session = Session(tracer, channel_request(1 << 16, 4, overwrite=True))
    session.context(abi.KERNEL_STACK, abi.USER_STACK)
    session.count("clock", abi.CPU_CLOCK, abi.CALL_VIEW)
    session.enable("openat", abi.SYSCALL)
    for number, symbol in enumerate(("copy_from_user_nofault", "stack_trace_save")):
        session.enable(f"probe{number}", abi.KPROBE, abi.kprobe(symbol))
        session.enable(f"return{number}", abi.KRETPROBE, abi.kprobe(symbol))
        session.enable(f"function{number}", abi.FUNCTION, symbol.encode())
    session.start()
    tracer.remote.open("/dev/null")
    session.stop()
    assert int(re.findall(r"recursions: (\d+)", tracer.state())[0]) > 0
    session.start()
    recorded = session.finish()
    assert "/dev/null" in {
        event.fields["filename"]
        for event in recorded.named("syscall_entry_openat")}
    assert recorded.discarded


def test_bad_uprobes_are_refused(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    with refused(errno.EBADF):
        session.enable("closed", abi.UPROBE, struct.pack("<i", 999))
    with refused(errno.EINVAL):
        session.enable("device", abi.UPROBE, struct.pack("<i", tracer.remote.open("/dev/null")))
    event = session.enable("far", abi.UPROBE, struct.pack("<i",
                                                          tracer.remote.open("/tmp/remote", 0)))
    with refused(errno.EINVAL):
        tracer.ioctl(event, abi.ADD_CALLSITE, struct.pack("<Q", 1 << 40))
    assert "past the end" in tracer.refusal()


@pytest.mark.quick
@pytest.mark.debug
def test_a_sampler_follows_a_process_and_its_children(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    session.context(abi.PROCNAME, abi.KERNEL_STACK, abi.USER_STACK)
    session.sample("fault", abi.FAULTS, 10, abi.FOLLOWED_ONLY)
    session.enable("sched_switch")
    session.enable("getppid", abi.SYSCALL)
    pid = guest.run("""
        mkfifo /tmp/go
        sh -c 'read line </tmp/go; known cpu=1 child name=child touch=2000 mark end join \\
            name=reader read=1000; echo >/tmp/go' >&- 2>&- &
        echo $!
    """).stdout
    session.follow(int(pid))
    session.start()
    guest.run("echo >/tmp/go; cat /tmp/go; known name=stranger touch=2000 mark sleep=1")
    recorded = session.finish()
    samples = Counter((event.context["procname"], event.fields["mode"].label)
                      for event in recorded.named("fault"))
    assert samples["child", "user"] == pytest.approx(200, abs=3)
    assert samples["reader", "kernel"] == pytest.approx(100, abs=2)
    assert {event.name for event in recorded.events if event.context["procname"] == "stranger"} == {
        "sched_switch"}
    assert "child" in {
        event.context["procname"]
        for event in recorded.named("syscall_entry_getppid")}
    for event in recorded.named("fault"):
        stack = event.context[f"callstack_{event.fields['mode'].label}"]
        assert (stack[0], event.fields["period"]) == (event.fields["ip"], 10)
        assert event.fields["mode"] == 0 or not event.context["callstack_kernel"]


@pytest.mark.machines(Machine(),
                      also=[Machine(kernel="debug", append="irqchip.gicv3_pseudo_nmi=1")])
def test_sampling_cycles_reports_throttling(guest: Guest) -> None:
    """On the debug kernel the samples are NMIs."""
    limit = "/proc/sys/kernel/perf_event_max_sample_rate"
    session = Session(Tracer(guest), channel_request(1 << 20, 8))
    session.context(abi.KERNEL_STACK)
    session.count("cycles", abi.CYCLES)
    session.count("own", abi.CYCLES, abi.THREAD_VIEW)
    session.enable("sched_switch")
    session.sample("tick", abi.CYCLES, 1_000_000)
    guest.run(f"echo 250 >{limit}")
    session.start()
    guest.run("known busy=500")
    recorded = session.finish()
    assert any(event.fields["throttled"] for event in recorded.named("tick"))
    assert len(recorded.named("tick")) > 20
    lttng.assert_never_falls(recorded.events, "cycles")
    assert max(
        max(lttng.steps(group, "cycles"))
        for group in lttng.by_cpu(recorded.events).values()) < 2**31


def test_a_sampler_that_half_opens_is_undone(guest: Guest) -> None:
    tracer = Tracer(guest, modules="tallytrace-pmu")
    session = Session(tracer)
    tracer.remote.put(f"{abi.PMU}/fail_at", 2)
    with refused(errno.EIO):
        session.sample("half", abi.REF_CYCLES, 1000)
    assert guest.run(f"cat {abi.PMU}/live").stdout == "0\n"
    assert "half" not in tracer.state()


@pytest.mark.machines(Machine(), also=[Machine(kernel="debug")])
def test_no_sampler_outlives_the_module(guest: Guest) -> None:
    """17"""
    guest.run("for i in $(seq 4); do known forks=1000000 & done")
    tracer = Tracer(guest)
    for _ in range(3):
        session = Session(tracer)
        session.follow(1)
        session.count("own", abi.FAULTS, abi.THREAD_VIEW)
        session.sample("fault", abi.FAULTS, 1, abi.FOLLOWED_ONLY)
        session.start()
        session.close()
        tracer.remote.close(tracer.root)
        guest.run("rmmod lttng-tracer; modprobe lttng-tracer")
        tracer.root = tracer.remote.open("/proc/lttng")
    assert "session" not in tracer.state()
