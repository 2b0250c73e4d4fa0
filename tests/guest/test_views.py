# SPDX-License-Identifier: GPL-2.0-only
"""The thread and call views of counters, and counters in filters. Numbers are field cases."""

import errno
import re
from collections import Counter, defaultdict

import pytest

from harness.client import abi, lttng
from harness.client.abi import Session, Tracer, channel_request, refused
from harness.traces.trace import Event, Trace
from harness.vm.guest import Guest, Machine

EXACT = Machine(smp=1, icount=True)
MARK = "syscall_entry_getppid"


def viewing(guest: Guest, counter: abi.Counter, *calls: str, switches: bool = False) -> Session:
    session = Session(Tracer(guest), channel_request(1 << 20, 8))
    session.context(abi.TID, abi.PROCNAME)
    for view, name in enumerate(("cpu", "thread", "call")):
        session.count(name, counter, view)
    for call in calls:
        session.enable(call, abi.SYSCALL)
    if switches:
        session.enable("sched_switch")
    session.start()
    return session


def of(events: list[Event], name: str) -> list[Event]:
    return [event for event in events if event.context["procname"] == name]


def shown(recorded: Trace, name: str) -> tuple[list[int], list[int]]:
    """The growth of a thread's own perf event, and of our view at the reads of it."""
    events = of(recorded.events, name)
    pairs = [(write.fields["count"], read.context["thread"])
             for read, write in zip(events, events[1:])
             if write.name == "syscall_entry_write" and write.fields["fd"] == 2**32 - 1]
    return ([after[0] - before[0] for before, after in zip(pairs, pairs[1:])],
            [after[1] - before[1] for before, after in zip(pairs, pairs[1:])])


def assert_threads_add_up(recorded: Trace) -> None:
    """Each slice adds to its thread what it adds to its CPU, and nothing else does."""
    last_on_cpu: dict[int, int] = {}
    last_of_thread: dict[tuple[int, int], int] = {}
    checked = 0
    for event in recorded.named("sched_switch"):
        tid = event.fields["prev_tid"]
        thread = (tid, 0 if tid else event.cpu)
        if event.cpu in last_on_cpu and thread in last_of_thread:
            assert (event.context["thread"] - last_of_thread[thread]
                    == event.context["cpu"] - last_on_cpu[event.cpu]), event
            checked += 1
        last_on_cpu[event.cpu] = event.context["cpu"]
        last_of_thread[thread] = event.context["thread"]
        if event.fields["prev_state"] in (16, 32):
            last_of_thread[thread] = 0
    assert checked > 20


@pytest.mark.quick
@pytest.mark.debug
def test_threads_get_their_own_faults(guest: Guest) -> None:
    """15"""
    session = viewing(guest, abi.FAULTS, "getppid", switches=True)
    steps = "cpu=0 touch=1 mark touch-yielding={0} mark touch-hopping={0} mark"
    guest.run(f"known thread name=A {steps.format(1000)} end "
              f"thread name=B {steps.format(3000)} end join")
    recorded = session.finish()
    assert lttng.steps(of(recorded.named(MARK), "A"), "thread") == [1000, 1000]
    assert lttng.steps(of(recorded.named(MARK), "B"), "thread") == [3000, 3000]
    assert_threads_add_up(recorded)


@pytest.mark.parametrize("counter", [abi.FAULTS, abi.SWITCHES], ids=["faults", "switches"])
def test_a_view_agrees_with_the_threads_own_perf_event(guest: Guest, counter: abi.Counter) -> None:
    session = viewing(guest, counter, "read", "write")
    guest.run(f"""
        known name=noise touch-hopping=3000 touch-yielding=3000 &
        known name=self software={counter.config} show touch-hopping=700 sleep=5 show read=90 \\
            sleep=1 sleep=1 show forks=2 show
        wait
    """)
    own, ours = shown(session.finish(), "self")
    assert len(own) == 3 and min(own) > 0
    # A thread can be preempted between perf's reading and the exit of that call.
    assert ours == (own if counter == abi.FAULTS else pytest.approx(own, abs=1))


@pytest.mark.machines(EXACT)
def test_instructions_of_threads_and_calls(guest: Guest) -> None:
    session = viewing(guest, abi.INSTRUCTIONS, "read", "write", "clock_nanosleep", switches=True)
    guest.run("""
        known name=noise spin=300000000 &
        known name=self hardware=1 show spin=1000000 show spin=50000000 sleep=100 show
        wait
    """)
    recorded = session.finish()
    own, ours = shown(Trace([event for event in recorded.events if "syscall" in event.name]),
                      "self")
    assert ours == pytest.approx(own, rel=0.01) and own == pytest.approx([1e6, 5e7], rel=0.05)
    entry, exit_ = [event for event in of(recorded.events, "self") if "nanosleep" in event.name]
    assert exit_.context["cpu"] - entry.context["cpu"] > 90e6
    assert 500 < exit_.context["call"] < 20000
    assert exit_.context["call"] == exit_.context["thread"] - entry.context["thread"]
    assert_threads_add_up(recorded)


def test_the_call_view_is_zero_outside_a_call(guest: Guest) -> None:
    session = viewing(guest, abi.FAULTS, "read", "getppid")
    session.enable("kmem_mm_page_alloc")
    guest.run("known name=self touch=40 read=300 child mark end join")
    events = of(session.finish().events, "self")
    inside = False
    for event in events[:events.index(next(e for e in events if e.name == "syscall_exit_read"))]:
        inside |= event.name == "syscall_entry_read"
        assert inside or event.context["call"] == 0
    assert [event.context["call"] for event in events if event.name.endswith("_read")] == [0, 300]
    child = [event for event in events if event.context["tid"] != events[0].context["tid"]]
    assert child[0].context["thread"] < 10 and child[0].context["call"] == 0


def test_exec_exit_and_reused_ids(guest: Guest) -> None:
    guest.run("known name=elder touch=500 sleep=900000 &")
    session = viewing(guest, abi.FAULTS, "getppid", switches=True)
    guest.run(f"""
        known thread name=heir touch=2000 mark exec name=heir mark touch=70 mark end touch=9000 join
        for i in 1 2; do
            known become=30000 name=reused mark touch=3000
        done
        killall elder
        {lttng.cycle(1)}; {lttng.counting(1)}
        known name=after cpu=1 mark touch=11 mark
    """)
    recorded = session.finish()
    marks = recorded.named(MARK)
    heir = of(marks, "heir")
    assert heir[0].context["tid"] != heir[1].context["tid"]
    assert 0 < lttng.steps(heir, "thread")[0] < 1000 and lttng.steps(heir, "thread")[1] == 70
    assert lttng.values(of(marks, "reused"), "tid") == [30000, 30000]
    assert max(lttng.values(of(marks, "reused"), "thread")) < 1000
    last = [event for event in of(recorded.named("sched_switch"), "reused")
            if event.fields["prev_state"] in (16, 32)]
    assert [3000 < event.context["thread"] < 4000 for event in last] == [True, True]
    assert of(recorded.named("sched_switch"), "elder")[-1].context["thread"] < 100
    assert lttng.steps(of(marks, "after"), "thread") == [11]


def test_the_idle_task_keeps_its_own_total_over_hotplug(guest: Guest) -> None:
    """The kernel does not trace a CPU's last switch, which is to its idle task."""
    session = viewing(guest, abi.CPU_CLOCK, switches=True)
    guest.run(f"sleep 1; for i in 1 2; do {lttng.cycle(1)}; {lttng.counting(1)}; sleep 0.2; done")
    switches = lttng.by_cpu(session.finish().named("sched_switch"))[1]
    for name in ("swapper/1", "migration/1"):
        assert min(lttng.steps(of(switches, name), "thread")) >= 0
    assert of(switches, "swapper/1")[-1].context["thread"] > 0.3e9


@pytest.mark.machines(Machine())
def test_memory_follows_the_number_of_threads(guest: Guest) -> None:
    tracer = Tracer(guest)

    def figure(name: str) -> int:
        return int(re.findall(rf"{name}=(\d+)", tracer.state("counters"))[0])

    assert figure("entries") == 0
    session = Session(tracer)
    session.count("thread", abi.FAULTS, abi.THREAD_VIEW)
    session.enable("getppid", abi.SYSCALL)
    session.start()
    few = figure("entries")
    guest.run("""
        echo 30000 >/proc/sys/kernel/threads-max; ulimit -p 30000
        known crowd=10000 mark touch=5 mark name=crowd sleep=900000 &
        until grep -qx crowd /proc/$!/comm; do sleep 0.3; done
        echo $! >/tmp/crowd
    """, 200)
    assert 10000 < figure("entries") < 20000
    guest.run(f"""
        kill $(cat /tmp/crowd)
        until [ $(sed -n 's/.*entries=\\([0-9]*\\).*/\\1/p' {abi.DEBUGFS}/counters) -lt {2 * few} ]
        do sleep 0.3; done
    """, 120)
    assert figure("stateless_slices") == 0
    assert lttng.steps(session.finish().named(MARK), "thread").count(5) == 1
    assert figure("entries") == 0


@pytest.mark.quick
@pytest.mark.lttng
def test_a_filter_tests_the_value_that_is_recorded(guest: Guest) -> None:
    """14"""
    recorded = lttng.record(
        guest, """
        lttng enable-channel -k with; lttng enable-channel -k without
        lttng add-context -k -c with -t perf:cpu:page-fault
        lttng add-context -k -t procname
        lttng enable-event -k -c with --syscall getppid \\
            --filter '($ctx.perf_cpu_page_fault & 7) == 3'
        lttng enable-event -k -c without --syscall getppid,read \\
            --filter '$ctx.perf_thread_minor_faults > 1500 || $ctx.perf_call_page_faults == 77'
        if lttng enable-event -k -c with sched_switch --filter '$ctx.perf_cpu_LLC_prefetches > 1'
        then exit 1; fi
        if lttng enable-event -k -c with sched_switch --filter '$ctx.perf_cpu_cycels > 1'
        then exit 1; fi
    """, "chrt -f 50 known cpu=1 read=76 read=77 read=78 touch-marking=2000")
    groups = defaultdict(list)
    for event in of(recorded.events, "known"):
        groups["perf_cpu_page_fault" in event.context, event.name].append(event)
    assert [value & 7
            for value in lttng.values(groups[True, MARK], "perf_cpu_page_fault")] == [3] * 250
    assert 2000 - 1500 + 231 < len(groups[False, MARK]) < 1100
    assert [event.fields["ret"] for event in groups[False, "syscall_exit_read"]] == [77 * 4096]
    assert "$ctx.perf_cpu_cycels is not a generic counter" in guest.kernel_log()


@pytest.mark.machines(EXACT)
@pytest.mark.lttng
def test_a_trigger_catches_the_expensive_read(guest: Guest) -> None:
    guest.run(f"""
        {lttng.DAEMON}
        lttng create flight --snapshot --output /tmp/trace
        lttng enable-event -k --syscall read
        lttng start
        lttng add-trigger --condition event-rule-matches --type kernel:syscall:exit --name read \\
            --filter '$ctx.perf_call_instructions > 1000000' --action snapshot-session flight
        known read=1 sleep=500 read=2
        sleep 1; [ ! -e /tmp/trace ]
        known read=2000
        until [ -e /tmp/trace ]; do sleep 0.1; done
        lttng destroy
    """)
    assert len(guest.run("ls /tmp/trace").stdout.split()) == 1
    sizes = Counter(event.fields["ret"] for event in lttng.fetch(guest).named("syscall_exit_read"))
    assert sizes[2000 * 4096] == 1


def test_a_counter_that_cannot_be_had_has_no_view(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    with refused(errno.ENOENT):
        session.count("absent", abi.Counter(1, 999), abi.CALL_VIEW)
    with refused(errno.EINVAL):
        session.count("unknown", abi.FAULTS, 3)
    assert tracer.state("counters") == "threads: counters=0 entries=0 stateless_slices=0\n"
