# SPDX-License-Identifier: GPL-2.0-only
"""Counters on the model of Intel's and AMD's PMUs, whose events are multiples of one another."""

import re
from collections.abc import Iterator

import pytest

from harness.client import abi, agreement, lttng
from harness.client.abi import Session, Tracer
from harness.traces.reports import notes, report, row
from harness.vm.guest import Guest
from harness.vm.machine import AMD, HYBRID, INTEL, OTHER_PMUS

pytestmark = pytest.mark.machines(INTEL, AMD, HYBRID, also=OTHER_PMUS)

WATCHDOG = "/proc/sys/kernel/nmi_watchdog"
STEPS = " spin=3000000 mark" * 12
# Two threads that meet on each CPU, and overflow the fast event about 18 times.
WORK = f"known thread cpu=1 {STEPS} cpu=0 {STEPS} end cpu=1 {STEPS} cpu=0 {STEPS} join"
CROWD = ",".join(["branch-misses"] * 8)
CYCLING = f"for round in 1 2; do {lttng.cycle(1)}; sleep 0.2; done"


@pytest.fixture
def watchdog(guest: Guest) -> Iterator[None]:
    """It is off at first, so that a test can give its slot to something else."""
    guest.run(f"echo 0 >{WATCHDOG}")
    yield
    if guest.alive:
        guest.run(f"echo 10 >/proc/sys/kernel/watchdog_thresh; echo 1 >{WATCHDOG}")


def nmis(guest: Guest) -> int:
    return sum(map(int, re.findall(r"\d+", guest.run("grep NMI: /proc/interrupts").stdout)))


def registers(tracer: Tracer) -> list[str]:
    return re.findall(r"register=(\w+)", tracer.state("counters"))


@pytest.mark.usefixtures("watchdog")
def test_every_record_agrees(guest: Guest) -> None:
    """write_msr fires inside perf's own changes to the registers."""
    tracer = Tracer(guest)
    squatter, session = Session(tracer), Session(tracer)
    squatter.count("first", abi.Counter(0, 5))
    agreement.count(session)
    session.context(abi.TID)
    for name in ("sched_switch", "write_msr", "local_timer_entry", "nmi_handler"):
        session.enable(name)
    session.enable("getppid", abi.SYSCALL)
    session.start()

    before = nmis(guest)
    guest.run(WORK)
    assert nmis(guest) - before >= 16, "the fast event overflows"

    # With the first slot free, the next event that perf adds makes it move ours.
    places = registers(tracer)
    assert len(places) == 8
    squatter.close()
    guest.run(f"while grep -q first {abi.DEBUGFS}/counters; do usleep 10000; done")
    guest.run(f"perf stat -a -e {CROWD} -- {WORK} 2>&1 | grep -F '%)'")
    assert registers(tracer) != places[2:]
    session.drain()

    sampler = session.sample("sample", abi.CYCLES, 5_000_000)
    guest.run(WORK)
    tracer.ioctl(sampler, abi.DISABLE)
    tracer.remote.close(session.events.pop())
    session.drain()
    guest.run(f"{CYCLING}; {lttng.counting(1)}; {WORK}")

    recorded = session.finish()
    assert (recorded.discarded, recorded.lost_packets) == (0, 0)
    assert min(agreement.check(recorded).values()) > 4 * 48
    assert len(recorded.named("sample")) > 40
    assert {event.fields["reason"].label
            for event in recorded.named("lttng_counter_gap")} <= {"offline", "unread"}


@pytest.mark.usefixtures("watchdog")
def test_every_record_agrees_under_the_watchdog_and_a_probe_on_each_write(guest: Guest) -> None:
    """The probe comes after perf has noted a register's new value, and before it has set it."""
    tracer = Tracer(guest)
    session = Session(tracer)
    agreement.count(session)
    session.context(abi.TID)
    session.enable("inside", abi.KPROBE, abi.kprobe("native_write_msr"))
    session.enable("getppid", abi.SYSCALL)
    session.enable("sched_switch")
    session.start()
    guest.run(f"echo 1 >/proc/sys/kernel/watchdog_thresh; echo 1 >{WATCHDOG}; {WORK}")
    before = nmis(guest)
    # In the kernel, where the fast event stands still, only the watchdog's counter overflows.
    while nmis(guest) == before:
        guest.run("dd if=/dev/urandom of=/dev/null bs=4M count=8")
    guest.run(WORK)
    recorded = session.finish()
    assert {event.fields["reason"].label
            for event in recorded.named("lttng_counter_gap")} == {"unread"}
    assert min(agreement.check(recorded).values()) > 2 * 48


def test_a_call_counts_its_multiples(guest: Guest) -> None:
    """The kernel runs on between the reads of two registers, so these agree only nearly."""
    tracer = Tracer(guest)
    session = Session(tracer)
    session.count("instructions", abi.INSTRUCTIONS, abi.CALL_VIEW)
    session.count("cycles", abi.CYCLES, abi.CALL_VIEW)
    session.enable("read", abi.SYSCALL)
    session.start()
    guest.run("known cpu=0 read=1000 cpu=1 read=1000")
    calls = [event.context for event in session.finish().named("syscall_exit_read")
             if event.fields["ret"] == 1000 * 4096]
    assert len(calls) == 2
    for call in calls:
        assert call["cycles"] == pytest.approx(2 * call["instructions"], rel=0.02)
        assert call["instructions"] > 1000 * 500


# With no module loaded, Linux 6.1 warns in x86_pmu_stop() as it multiplexes these on a hybrid CPU.
@pytest.mark.machines(INTEL, AMD, HYBRID, also=[each for each in OTHER_PMUS
                                                if (each.kernel, each.pmu) != ("6.1", "hybrid")])
@pytest.mark.usefixtures("watchdog")
def test_every_read_of_the_library_agrees(guest: Guest) -> None:
    config, multiple = agreement.fast_event(guest.machine.pmu)
    work = f"multiples 400 r{config:x} {multiple}"
    calls = guest.run(f"""
        {work}
        perf stat -a -e {CROWD} -o /dev/null -- {work}
        tallytrace record -o /tmp/trace --counter faults -e cycles -c 5000000 -- {work}
        {work.replace("400", "2000")} '{CYCLING}'
        echo 1 >{WATCHDOG}; {work}
    """).stdout.split()
    if guest.machine.pmu == "hybrid":
        assert len(calls) == 5 and min(map(int, calls)) >= 400 * 3 * 2
    else:
        assert calls == ["1"] * 5, "all but the read of /proc/self/io is by rdpmc"


@pytest.mark.machines(INTEL)
def test_the_library_can_do_without_rdpmc(guest: Guest) -> None:
    assert int(guest.run("""
        switch=/sys/bus/event_source/devices/cpu/rdpmc
        (for value in 0 1 0 1; do sleep 0.1; echo $value >$switch; done) &
        TALLYTRACE_RDPMC=0 multiples 2000 branches 5
        wait
    """).stdout) > 2000 * 3


# The legacy AMD PMU has too few slots for our three counters beside perf's.
@pytest.mark.machines(INTEL, AMD, HYBRID, also=[each for each in OTHER_PMUS if each.pmu != "amd"])
def test_a_real_job_agrees_with_perf_stat(guest: Guest) -> None:
    """Ours also has the million instructions that the shell's thread runs before its exec."""
    counters = ("cycles", "instructions", "r00c0")
    on_all_cores = "cpu_core/r00c0/,cpu_atom/r00c0/" if guest.machine.pmu == "hybrid" else "r00c0"
    guest.run(f"""
        echo 0 >{WATCHDOG}
        tallytrace record -o /share/trace --counter {",".join(counters)} -- \\
            perf stat --no-scale -x, -o /share/perf -e cycles,instructions,{on_all_cores} -- \\
            sh -c 'tar -C /usr -c sbin share | gzip >/dev/null'
        echo 1 >{WATCHDOG}
    """, 200)
    theirs = [line.split(",") for line in (guest.share / "perf").read_text().splitlines()[2:]]
    threads = report(guest.share / "trace")["threads"]
    # perf includes the interrupts that hit them, and a slower host makes more ticks.
    tids = ",".join(str(row(threads, thread)["tid"]) for thread in ("tar", "gzip", "sh"))
    with_interrupts = report(guest.share / "trace", "--tid", tids)["threads"]
    for name in counters:
        ours = sum(each[name] for each in with_interrupts)
        assert ours == pytest.approx(sum(int(line[0]) for line in theirs
                                         if name in line[2] and line[0].isdigit()), rel=0.01)


@pytest.mark.machines(INTEL, also=[AMD])
def test_a_probe_on_the_write_of_a_register_adds_nothing(guest: Guest) -> None:
    guest.run("""tallytrace record -o /share/trace --counter instructions,r00c0 \\
        --probe native_write_msr -- known cpu=1 spin=2300000000""", 200)
    result = report(guest.share / "trace")
    for name in ("instructions", "r00c0"):
        assert row(result["threads"], "known")[name] == pytest.approx(2.3e9, rel=0.02)


@pytest.mark.machines(AMD)
def test_guests_and_the_host_are_told_apart(guest: Guest) -> None:
    guest.run("""tallytrace record -o /share/trace \\
        --counter instructions:G,instructions:H,instructions:GH -- known spin=100000000""")
    known = row(report(guest.share / "trace")["threads"], "known")
    assert known["instructions:G"] == 0
    assert [known["instructions:H"], known["instructions:GH"]] == pytest.approx([1e8] * 2, rel=0.1)
    said = guest.run("tallytrace record -e cycles:G -F 99 true", check=False).stderr
    assert "would have the host's address" in said


@pytest.mark.machines(AMD)
def test_a_slow_read_is_told_and_can_be_left_to_switches(guest: Guest) -> None:
    """The event r0012 takes 20 microseconds to read, and gains 23 for each instruction."""
    record = "tallytrace record -f -o /share/trace --counter instructions:u,r0012:u,faults"
    work = "known mark=200 touch-hopping=500 spin=50000000"
    said = guest.run(f"{record} -- {work}").stderr
    assert int(re.findall(r"reading r0012:u takes (\d+) ns.*--at-switch", said)[0]) >= 19_000
    always = row(report(guest.share / "trace")["threads"], "known")
    assert "record --at-switch" in guest.run("tallytrace doctor r0012").stdout

    shown = guest.run(f"{record} --at-switch -- sh -c 'cat {abi.DEBUGFS}/counters; exec {work}'")
    assert "takes" not in shown.stderr and shown.stdout.count("read=at_switch") == 4
    guest.run(f"{record} --at-switch -- {work}")
    result = report(guest.share / "trace")
    known, calls = row(result["threads"], "known"), row(result["syscalls"], "getppid")
    assert known["r0012:u"] == 23 * known["instructions:u"]
    assert known["instructions:u"] == pytest.approx(always["instructions:u"], rel=0.001)
    assert "only at context switches" in notes(result)
    assert "instructions:u" not in calls and calls["page-faults"] == 0
    # Each of two reads in a call would take longer than this.
    assert calls["time"] / calls["count"] < 20_000


@pytest.mark.machines(HYBRID, also=[INTEL, AMD, *OTHER_PMUS])
@pytest.mark.usefixtures("watchdog")
def test_doctor_verifies_the_model(guest: Guest) -> None:
    # The legacy AMD PMU has no slot to spare for the watchdog.
    guest.run(f"echo {int(guest.machine.pmu != 'amd')} >{WATCHDOG}")
    lines = guest.run("tallytrace doctor --verify", 200).stdout
    assert re.search("^note +CPU: .*\n.*kernel: .*\n.*hypervisor: ", lines, re.MULTILINE)
    assert len(re.findall(r"^ok +instructions: \w+ view", lines, re.MULTILINE)) == 9
