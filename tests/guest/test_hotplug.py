# SPDX-License-Identifier: GPL-2.0-only
"""CPUs that are offline at set-up, leave, come back, or appear. Numbers are field cases."""

import pytest

from harness.client import abi, lttng
from harness.client.abi import PMU, Session, Tracer
from harness.traces.trace import Event, Trace
from harness.vm.guest import Guest, Machine


def closed_gaps(recorded: Trace, counter: str, cpu: int) -> list[tuple[int, int]]:
    return [(event.fields["begin"], event.fields["end"])
            for event in recorded.named("lttng_counter_gap")
            if event.cpu == cpu and event.fields["counter"] == counter and event.fields["end"]]


def marks_of(recorded: Trace) -> list[Event]:
    return [event for event in recorded.named("syscall_entry_getppid")
            if event.context["procname"] == "known"]


@pytest.mark.quick
@pytest.mark.lttng
def test_counting_resumes_after_each_cycle(guest: Guest, pytestconfig: pytest.Config) -> None:
    """1, 4"""
    hardware = guest.machine.arch == "arm64"
    counters = ["page-fault", "cpu-clock", *(["cycles"] if hardware else [])]
    contexts = ["procname", "pid", "vtid", "prio", "hostname", "net_ns", "uid", "callstack-kernel"]
    rounds = 50 if guest.machine == Machine() and pytestconfig.getoption("all") else 5
    recorded = lttng.record(guest, f"""
        lttng add-context -k {" ".join(f"-t perf:cpu:{name}" for name in counters)}
        lttng add-context -k {" ".join(f"-t {name}" for name in contexts)}
        lttng enable-event -k sched_switch
        lttng enable-event -k --syscall getppid
    """, f"""
        known name=load busy=900000 & load=$!
        for round in $(seq {rounds}); do
            {lttng.cycle(1)}
            {lttng.counting(1)}
            chrt -f 50 known cpu=1 mark touch=100 mark
        done
        kill $load
    """, 240)
    fields = [f"perf_cpu_{name.replace('-', '_')}" for name in counters]
    lttng.assert_never_falls(recorded.events, *fields)
    assert lttng.steps(marks_of(recorded), "perf_cpu_page_fault")[::2] == [100] * rounds
    assert recorded.discarded == 0
    on_cpu = lttng.by_cpu(recorded.named("sched_switch"))[1]
    for field in fields:
        gaps = closed_gaps(recorded, field, 1)
        assert len(gaps) == rounds and not closed_gaps(recorded, field, 0)
        blind = [[event for event in on_cpu if begin < event.time < end] for begin, end in gaps]
        assert all(len(set(lttng.values(events, field))) == 1 for events in blind)
        assert all(event.packet["counter_gaps"] >> fields.index(field) & 1
                   for events in blind for event in events)
        if field != "perf_cpu_page_fault":
            # A value that stands still outside a gap would be false, with no sign of it.
            for before, after in zip(on_cpu, on_cpu[1:]):
                if before.context[field] == after.context[field]:
                    assert any(begin < after.time and before.time < end for begin, end in gaps)


@pytest.mark.machines(Machine(), also=[Machine(kernel="debug")])
def test_a_gap_is_told_once_if_telling_it_wakes_the_reader(guest: Guest) -> None:
    """The wake-up's IPI is recorded meanwhile. Long records make that event end many packets."""
    counters = ["page-fault", "minor-faults", "major-faults", "context-switches", "cpu-migrations",
                "alignment-faults", "emulation-faults", "cpu-clock"]
    recorded = lttng.record(guest, f"""
        lttng enable-channel -k small --subbuf-size 4k --num-subbuf 64 --read-timer 0
        lttng add-context -k -c small {" ".join(f"-t perf:cpu:{name}" for name in counters)}
        lttng add-context -k -c small -t callstack-kernel
        lttng enable-event -k -c small 'ipi_*'
    """, f"for round in $(seq 10); do {lttng.cycle(1)}; {lttng.counting(1)}; done")
    steps = lttng.gap_steps(recorded)
    assert len(steps) >= 9 * len(counters) and min(steps) > 0


@pytest.mark.machines(Machine(smp=4, append="maxcpus=3"),
                      Machine("x86_64", "6.12", smp=4, append="maxcpus=3"))
def test_cpus_that_are_missing_at_set_up(guest: Guest) -> None:
    """3. CPU 3 has never been online."""
    absent = 0 if guest.machine.arch == "arm64" else 1
    guest.run(lttng.set_online(absent, False))
    work = "".join(f"""
        {lttng.set_online(cpu, True)}
        {lttng.counting(cpu)}
        chrt -f 50 known cpu={cpu} mark touch=200 mark
    """ for cpu in (absent, 3))
    recorded = lttng.record(guest, """
        lttng add-context -k -t perf:cpu:page-fault -t procname
        lttng enable-event -k --syscall getppid
    """, work)
    groups = lttng.by_cpu(marks_of(recorded))
    assert {cpu: lttng.steps(groups[cpu], "perf_cpu_page_fault") for cpu in groups} == {
        absent: [200], 3: [200]}


def test_a_cpu_comes_up_even_if_its_counter_cannot(guest: Guest) -> None:
    """5b"""
    tracer = Tracer(guest, modules="tallytrace-pmu")
    session = Session(tracer)
    session.count("ticks", abi.REF_CYCLES)
    session.enable("getppid", abi.SYSCALL)
    session.start()
    guest.run(f"""
        {lttng.set_online(1, False)}
        echo 4,0 >{PMU}/slots
        {lttng.set_online(1, True)}
        until grep -q 'cpu 1: state=failed error=-16' {abi.DEBUGFS}/counters; do usleep 10000; done
        known cpu=1 mark
    """)
    recorded = session.finish()
    gap = recorded.named("lttng_counter_gap")[-1]
    assert (gap.cpu, gap.fields["reason"].label, gap.fields["error"]) == (1, "failed", -16)
    assert recorded.named("syscall_entry_getppid")[-1].packet["counter_gaps"] == 1
    assert guest.kernel_log().count("counter ticks on CPU 1: the PMU has no free slot") == 1


@pytest.mark.debug
def test_samplers_and_trace_events_follow_a_cpu(guest: Guest) -> None:
    """2, 3"""
    guest.run(lttng.set_online(1, False))
    tracer = Tracer(guest, modules="tallytrace-plain")
    session = Session(tracer)
    session.context(abi.PROCNAME)
    session.count("faults", abi.FAULTS)
    session.sample("tick", abi.CPU_CLOCK, 100, abi.FREQUENCY)
    session.enable("plain_kinds")
    session.start()
    guest.run(f"""
        {lttng.set_online(1, True)}
        {lttng.cycle(1)}
        {lttng.counting(1)}
        taskset -c 1 sh -c 'echo 7 >{abi.EMIT}'
        known cpu=1 name=spinner busy=2000
    """)
    recorded = session.finish()
    samples = [event for event in recorded.named("tick") if event.context["procname"] == "spinner"]
    # A busy host makes an emulated CPU miss some of its timer's periods.
    assert 60 <= len(samples) <= 215 and {event.cpu for event in samples} == {1}
    assert [event.cpu for event in recorded.named("plain_kinds")] == [1] * 7


SUSPEND = """
    echo 0 >/sys/module/suspend/parameters/pm_test_delay
    echo freezer >/sys/power/pm_test
    echo freeze >/sys/power/state
    echo none >/sys/power/pm_test
"""


def test_suspend_is_a_gap(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    session.context(abi.PROCNAME)
    session.count("faults", abi.FAULTS)
    session.count("own", abi.FAULTS, abi.THREAD_VIEW)
    session.enable("sched_switch")
    session.enable("suspend_resume")
    session.enable("getppid", abi.SYSCALL)
    session.start()
    guest.run(f"""
        {SUSPEND}
        {lttng.counting(0)}; {lttng.counting(1)}
        known mark touch=50 mark
    """)
    recorded = session.finish()
    lttng.assert_never_falls(recorded.events, "faults")
    assert {(event.cpu, event.fields["reason"].label)
            for event in recorded.named("lttng_counter_gap")} == {(0, "suspend"), (1, "suspend")}
    assert lttng.steps(marks_of(recorded), "own") == [50]
    assert [event.fields["start"] for event in recorded.named("power_suspend_resume")
            if event.fields["action"] == "freeze_processes"] == [1, 0]


@pytest.mark.machines(Machine(smp=1, icount=True))
def test_counts_from_within_a_gap_are_in_no_total(guest: Guest) -> None:
    """A new perf event counts before we take it up. That would go to whichever thread ran then."""
    session = Session(Tracer(guest))
    session.count("clock", abi.CPU_CLOCK)
    session.count("cycles", abi.CYCLES)
    session.enable("sched_switch")
    session.start()
    guest.run(f"{SUSPEND}\n{lttng.counting(0)}")
    notices = session.finish().named("lttng_counter_gap")
    for name in ("clock", "cycles"):
        opened, closed = (event for event in notices if event.fields["counter"] == name)
        # Both count nanoseconds here. The gap's end is noted just after the total goes on.
        grown = closed.context[name] - opened.context[name]
        assert 0 < grown <= closed.time - closed.fields["end"] + 200, name


@pytest.mark.machines(Machine("x86_64", "6.12", append="maxcpus=2"))
def test_a_trace_and_a_wake_up_survive_the_last_step_of_suspend(guest: Guest) -> None:
    """The boot CPU has events while its APIC is off. 9p cannot be suspended."""
    tracer = Tracer(guest)
    session = Session(tracer)
    session.context(abi.PROCNAME)
    session.count("faults", abi.FAULTS)
    session.enable("suspend_resume")
    session.enable("getppid", abi.SYSCALL)
    session.enable("lseek", abi.SYSCALL)
    # The kernel's clock stands still between these two, while the timer register runs on.
    for function in ("syscore_resume", "timekeeping_resume"):
        session.enable("frozen_" + function, abi.KPROBE, abi.kprobe(function))
    session.start()
    queue, *rest = tracer.notifications(
        abi.event_request("late", abi.KPROBE, abi.kprobe("syscore_resume")))
    guest.run("""
        driver=/sys/bus/virtio/drivers/9pnet_virtio
        umount /share; basename $driver/virtio* >$driver/unbind
        echo deep >/sys/power/mem_sleep
        echo 0 >/sys/module/suspend/parameters/pm_test_delay
        echo core >/sys/power/pm_test
        echo mem >/sys/power/state
        known cpu=1 mark touch=50 mark busy=30 stamp=2
    """)
    assert "clock: register" in tracer.state()
    assert len(tracer.remote.read(queue)) == 42
    tracer.remote.close(queue, *rest)
    recorded = session.finish()
    lttng.assert_never_falls(recorded.events, "faults")
    assert lttng.steps(marks_of(recorded), "faults")[0] >= 50
    assert [event.fields["start"] for event in recorded.named("power_suspend_resume")
            if event.fields["action"] == "syscore_suspend"] == [1, 0]
    first, second = (event.time for event in recorded.events if event.name.startswith("frozen_"))
    assert first == second
    call, following = recorded.named("syscall_entry_lseek")[-2:]
    assert first < call.fields["offset"] <= call.time <= following.fields["offset"]


@pytest.mark.debug
def test_a_dying_cpu_still_wakes_a_reader(guest: Guest) -> None:
    """One function runs after the CPU's threads are parked, the other after its last interrupt."""
    tracer = Tracer(guest)
    for function in ("take_cpu_down", "stop_machine_park"):
        queue, *rest = tracer.notifications(
            abi.event_request("late", abi.KPROBE, abi.kprobe(function)))
        guest.run(f"(sleep 0.5; {lttng.set_online(1, False)}) >&- 2>&- &")
        assert tracer.remote.poll(queue, 3600)
        assert len(tracer.remote.read(queue)) == 42
        tracer.remote.close(queue, *rest)
        guest.run(lttng.set_online(1, True))
