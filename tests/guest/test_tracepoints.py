# SPDX-License-Identifier: GPL-2.0-only
"""Typed probes, trace events, and the contexts. Numbers are field cases."""

import re
from collections import Counter

import pytest

from harness.client import abi, lttng
from harness.client.abi import EMIT, Session, Tracer, channel_request
from harness.vm.guest import Guest

TRACEFS = "/sys/kernel/tracing"


def test_every_tracepoint_is_offered_under_the_kernels_name(guest: Guest) -> None:
    guest.run("modprobe tallytrace-plain")
    tracer = Tracer(guest)
    available = guest.run(f"grep -v ^syscalls: {TRACEFS}/available_events").stdout.split()
    session = Session(tracer)
    request = tracer.remote.room(564)
    for name in available:
        tracer.remote.store(abi.event_request(name.partition(":")[2]), request)
        tracer.remote.close(tracer.ioctl(session.channel, abi.EVENT, request))
    assert len(available) > 200
    assert re.findall(r'enabler "(.*)".*matches nothing', tracer.state()) == []
    listed = tracer.remote.read(tracer.ioctl(tracer.root, abi.TRACEPOINT_LIST)).decode()
    names = re.findall(r"^event \{ name = (\w+); \};$", listed, re.MULTILINE)
    assert len(names) == len(set(names)) == listed.count("\n")
    assert {"irq_softirq_entry", "timer_hrtimer_start", "kmem_kmalloc", "net_if_rx"} <= set(names)


@pytest.mark.quick
@pytest.mark.lttng
def test_all_events_at_once(guest: Guest) -> None:
    recorded = lttng.record(guest, """
        lttng enable-channel -k all --subbuf-size 256k --num-subbuf 4
        lttng add-context -k -t perf:cpu:page-fault
        lttng enable-event -k -a -c all
    """, f"ping -c 1 127.0.0.1; modprobe tallytrace-plain; {lttng.cycle(1)}", 180)
    assert len({event.name for event in recorded.events}) > 30
    lttng.assert_never_falls(recorded.events, "perf_cpu_page_fault")


@pytest.mark.quick
@pytest.mark.lttng
def test_a_third_partys_events_from_load_to_unload(guest: Guest) -> None:
    recorded = lttng.record(guest, """
        lttng enable-event -k plain_kinds --filter 'number != 1 && relative == "*"'
    """, f"""
        for i in 1 2; do modprobe tallytrace-plain; echo 4 >{EMIT}; rmmod tallytrace-plain; done
    """)
    assert [event.fields["number"] for event in recorded.events] == [100, 0, 2, 3, 200] * 2
    assert recorded.events[3].fields == {
        "tiny": 200, "negative": -5000000000, "number": 3, "port": 8080, "pointed": "pointed",
        "time": [7, 9], "label": "label", "mac": [2, 0, 255, 0, 0, 1], "shorts": [1000, 1001, 1002],
        "text": 'a "text"', "relative": 'a "text"', "_squares_length": 3, "squares": [0, 1, 4],
        "_squares_length_13": -1, "event": 1}
    assert not any(b"stale" in path.read_bytes() for path in guest.share.rglob("channel0_*"))


def test_perf_and_ftrace_see_no_change(guest: Guest) -> None:
    session = Session(Tracer(guest, modules="tallytrace-plain"))
    for name in ("plain_kinds", "sched_waking"):
        session.enable(name)
    session.start()
    counted = guest.run(f"""
        echo 1 >{TRACEFS}/events/plain/enable
        perf stat -x, -a -e plain:plain_kinds -- sh -c 'echo 500 >{EMIT}' 2>&1
        grep -c plain_kinds {TRACEFS}/trace
        echo 0 >{TRACEFS}/events/plain/enable; echo >{TRACEFS}/trace
        if perf stat -a -e tallytrace:tallytrace_carrier true; then exit 1; fi
    """).stdout
    assert re.findall(r"^\d+", counted, re.MULTILINE) == ["500", "500"]
    assert len(session.finish().named("plain_kinds")) == 500


def test_timer_events_agree_with_ftrace(guest: Guest) -> None:
    """28"""
    session = Session(Tracer(guest), channel_request(1 << 20, 8))
    for name in ("timer_hrtimer_*", "sched_stat_runtime"):
        session.enable(name)
    session.start()
    lines = guest.run(f"""
        cd {TRACEFS}; echo 0 >options/hash-ptr
        echo 'timer:*' sched:sched_stat_runtime >set_event
        known name=timed sleep=3 sleep=5 busy=20
        echo >set_event; cat trace; echo >trace; echo 1 >options/hash-ptr
    """).stdout
    recorded = session.finish()

    def ours(name: str, *fields: str) -> Counter[tuple[int, ...]]:
        return Counter(
            tuple(event.fields[field] for field in fields) for event in recorded.named(name))

    def theirs(pattern: str) -> Counter[tuple[int, ...]]:
        found = Counter(
            tuple(int(value, 16 if value.startswith("ffff") else 10) for value in match.groups())
            for match in re.finditer(pattern, lines, re.M))
        assert found, pattern
        return found

    assert theirs(r"hrtimer_start: hrtimer=(\w+) .* expires=(\d+) softexpires=(\d+)") <= ours(
        "timer_hrtimer_start", "hrtimer", "expires", "softexpires")
    assert theirs(r"hrtimer_expire_entry: hrtimer=(\w+) .* now=(\d+)") <= ours(
        "timer_hrtimer_expire_entry", "hrtimer", "now")
    for name in ("expire_exit", "cancel"):
        assert theirs(rf"hrtimer_{name}: hrtimer=(\w+)") <= ours(f"timer_hrtimer_{name}", "hrtimer")
    assert theirs(r"hrtimer_(?:init|setup): hrtimer=(\w+)") <= ours("timer_hrtimer_init", "hrtimer")
    # Without hash-ptr, the ftrace of Debian's 6.1 on x86-64 prints no clock.
    clock, clocks = ("", (0, 1)) if "clockid= " in lines else ("CLOCK_MONOTONIC", (1, ))
    assert theirs(rf"hrtimer=(\w+) clockid={clock} mode=(?:HRTIMER_MODE_)?REL$") <= Counter(
        (timer,) for timer, clockid, mode
        in ours("timer_hrtimer_init", "hrtimer", "clockid", "mode").elements()
        if clockid in clocks and mode == 1)
    assert theirs(r"sched_stat_runtime: .* pid=(\d+) runtime=(\d+)") <= ours(
        "sched_stat_runtime", "tid", "runtime")


@pytest.mark.lttng
def test_simple_contexts(guest: Guest) -> None:
    spaces = ("cgroup", "ipc", "mnt", "net", "pid", "user", "uts", "time")
    ids = [
        f"{virtual}{kind}{which}id" for virtual in ("", "v") for which in "ug"
        for kind in ("", "e", "s")]
    names = ["pid", "tid", "ppid", "vpid", "vtid", "vppid", "procname", "prio", "nice", "hostname",
             "interruptible", "need_reschedule", "migratable", *ids,
             *(f"{space}_ns" for space in spaces)]
    recorded = lttng.record(
        guest, f"""
        lttng add-context -k {" ".join(f"-t {name}" for name in names)}
        lttng add-context -k -t preemptible || dmesg | grep 'context type 13 is not in this kernel'
        lttng enable-event -k --syscall getppid --filter '$ctx.procname == "inside"'
        lttng enable-event -k sched_switch,sched_process_exit,sched_process_free
    """, """
        mkdir -m 777 /share/out
        setpriv --reuid 1000 --regid 2000 --clear-groups unshare --map-root-user --uts --ipc \\
            --net --mount --cgroup --time --pid --fork sh -c '
                hostname island; ls -l /proc/self/ns >/share/out/spaces
                known nice=5 name=inside mark; true'
    """)
    context = recorded.named("syscall_entry_getppid")[0].context
    numbers = dict(re.findall(r"(\w+):\[(\d+)\]", (guest.share / "out/spaces").read_text()))
    assert {space: context[f"{space}_ns"] for space in spaces} == {
        space: int(numbers[space]) for space in spaces}
    assert [context[name] for name in ids] == [1000] * 3 + [2000] * 3 + [0] * 6
    assert context["pid"] == context["tid"] == context["ppid"] + context["vpid"] - 1
    assert (context["vtid"], context["vppid"]) == (context["vpid"], 1)
    assert [context[name] for name in ("nice", "prio", "hostname", "interruptible", "migratable")
            ] == [5, 25, "island", 1, 1]
    assert context.get("preemptible", 1) == 1
    assert {event.context["interruptible"] for event in recorded.named("sched_switch")} == {0}


@pytest.mark.debug
def test_call_stacks(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    session.context(abi.KERNEL_STACK, abi.USER_STACK, abi.PROCNAME)
    session.enable("getppid", abi.SYSCALL)
    session.enable("task_rename")
    session.enable("probed", abi.KPROBE, abi.kprobe("__set_task_comm"))
    session.start()
    nest = int(guest.run("known name=deep name=deep where nest=20 nest=300").stdout, 16)
    symbols = sorted((int(address, 16), name) for address, _, name, *_ in
                     map(str.split, guest.run("cat /proc/kallsyms").stdout.splitlines()))
    events = [event for event in session.finish().events if event.context["procname"] == "deep"]

    def kernel_stack(name: str) -> list[str]:
        event = next(event for event in events if event.name == name)
        return [next(symbol for address, symbol in reversed(symbols) if address <= entry)
                for entry in event.context["callstack_kernel"]]

    short, long = (event.context["callstack_user"] for event in events
                   if event.name == "syscall_entry_getppid")
    assert Counter(short).most_common(1)[0][1] == 20 and nest < short[5] < nest + 200
    assert len(long) == 128
    assert kernel_stack("probed")[0] == "__set_task_comm"
    assert "__set_task_comm" in kernel_stack("task_rename")[:3]
    assert any("prctl" in symbol for symbol in kernel_stack("task_rename"))
    assert kernel_stack("probed")[-3:] == kernel_stack("task_rename")[-3:]


def test_the_logger_and_marks_are_bounded(guest: Guest) -> None:
    tracer = Tracer(guest)
    remote, session = tracer.remote, Session(tracer)
    remote.call("setuid", 1000)
    mark = remote.open("/dev/tallytrace-mark")
    listening = remote.call("mmap", 0, 4096, 1, 1, mark, 0)
    assert remote.attempt("mprotect", listening, 4096, 3) == -13
    for name in ("lttng_logger", "tallytrace_*"):
        session.enable(name)
    assert remote.load(listening, 4) == bytes(4)
    session.start()
    assert remote.load(listening, 4) != bytes(4)
    for path in ("/proc/lttng-logger", "/dev/lttng-logger"):
        assert remote.write(remote.open(path, 1), b"x" * 1023 + b"yz") == 1024
    header = bytes([1, 0, 0, 0, 0, 0, 0, 0, 42, 0, 0, 0, 0, 0, 0, 0])
    for bad in (header[:15], header + b"a\0b", header + b"n" * 256, b"\3" + header[1:]):
        assert remote.attempt("write", mark, bad, len(bad)) == -22
    remote.write(mark, header + b"n" * 255)
    assert [(event.name, event.fields) for event in session.finish().events] == [
        *[("lttng_logger", {"_msg_length": 1024, "msg": "x" * 1023 + "y"})] * 2,
        ("tallytrace_span_begin", {"name": "n" * 255, "value": 42})]
