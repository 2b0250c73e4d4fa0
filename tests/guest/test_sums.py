# SPDX-License-Identifier: GPL-2.0-only
"""Sums against known work, perf stat, cpu.stat and the report of a trace."""

import errno
import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

import pytest

from harness.client import abi, lttng, sums
from harness.client.abi import Session, Tracer, refused
from harness.client.sums import CGROUP, CGROUPS, CPU, IRQ, PROCESS, SPAN, SYSCALL, THREAD
from harness.vm.guest import Guest, Machine
from harness.vm.machine import HYBRID, MATRIX

pytestmark = pytest.mark.machines(Machine(), also=MATRIX)

EXACT = Machine(smp=1, icount=True)
MS = 1_000_000


@pytest.fixture(autouse=True)
def cgroups(guest: Guest) -> Iterator[None]:
    yield
    if guest.alive:
        sums.unmount_cgroups(guest)


def waits(row: sums.Row, histogram: str) -> int:
    """How many times a histogram has. Its sum must fit its buckets."""
    buckets = row[f"{histogram}-buckets"]
    assert sum(count * (limit // 2 if limit > 256 else 0) for limit, count in buckets) \
        <= row[histogram] <= sum(count * limit for limit, count in buckets)
    return sum(count for _, count in buckets)


@pytest.mark.quick
@pytest.mark.machines(*MATRIX)
def test_two_cgroups_have_their_own_faults_though_one_is_removed(guest: Guest) -> None:
    sums.mount_cgroups(guest, "small", "large", "large/odd \"name\"")
    # Each moves itself, so nothing but the touching is in the cgroup. The reader is not root.
    counted = sums.count(guest, f"-b {CGROUP | THREAD | CPU} -g {CGROUP} -e page-faults -u", f"""
        known cgroup={CGROUPS}/small touch=2000 cgroup={CGROUPS} &
        known cgroup={CGROUPS}/large touch=6000 cgroup={CGROUPS}
        known 'cgroup={CGROUPS}/large/odd "name"' touch=7 cgroup={CGROUPS}
        wait; rmdir {CGROUPS}/small; sleep 0.2
    """)
    faults = {row["cgroup"]: row["page-faults"] for row in counted.where(by=CGROUP, kind="task")}
    assert faults.pop("/") > 0
    assert faults == {"/small": 2000, "/large": 6000, '/large/odd "name"': 7}
    assert counted.one(by=CGROUP, cgroup="/large")["cgroup-id"] == int(
        guest.run(f"stat -c %i {CGROUPS}/large").stdout)
    assert not any(row.get("page-faults-gaps") for row in counted.rows)


@pytest.mark.machines(*MATRIX)
def test_threads_and_calls_of_a_command_over_many_intervals(guest: Guest) -> None:
    counted = sums.count(
        guest, f"-b {THREAD | SYSCALL | IRQ} -g {THREAD} -g {PROCESS} -g {SYSCALL} -x -I 1 "
        "-e page-faults -e context-switches", """
        known name=leader thread name=hopper read=1 touch-hopping=1000 end \\
            child name=reader read=300 mark=40 end join
        known name=sleeper sleep=30; rmdir /absent 2>&- || true
    """)
    reads = counted.one(by=THREAD | SYSCALL | IRQ, thread="reader", call="read")
    assert (reads["page-faults"], reads["calls"], reads["errors"]) == (300, 1, 0)
    marks = counted.one(by=SYSCALL, call="getppid")
    assert marks["calls"] == waits(marks, "call-elapsed") == 40 + 1  # The shell makes one.
    assert sum(row["errors"] for row in counted.where(by=SYSCALL)
               if row.get("call") in ("rmdir", "unlinkat")) == 1
    nap = counted.one(by=THREAD | SYSCALL | IRQ, thread="sleeper", call="clock_nanosleep")
    assert nap["call-elapsed"] >= 30 * MS and nap["time"] < nap["call-elapsed"]

    threads = {row["thread"]: row for row in counted.where(by=THREAD, kind="task")}
    assert set(threads) == {"sh", "leader", "hopper", "reader", "sleeper", "rmdir"}
    assert 1001 <= threads["hopper"]["page-faults"] < 1020 and threads["hopper"]["switches"] >= 19
    assert threads["hopper"]["pid"] == threads["leader"]["tid"] != threads["hopper"]["tid"]
    assert all(row["context-switches"] == row["switches"] for row in threads.values()
               if guest.machine.kernel != "6.12-rt")
    assert threads["hopper"]["ended"] and threads["reader"]["ended"]
    assert counted.one(by=PROCESS, process="leader")["page-faults"] == sum(
        threads[name]["page-faults"] for name in ("leader", "hopper"))

    # Nothing is lost between intervals: each CPU's time is the whole run's.
    elapsed = counted.one(kind="stats")["elapsed"]
    assert counted.one(by=SYSCALL, kind="total")["time"] == pytest.approx(2 * elapsed, rel=0.1)
    assert counted.one(by=SYSCALL, kind="outside")["time"] > 0


def test_spans_hold_what_is_inside_them(guest: Guest) -> None:
    deep = " ".join(["+deep"] * 34 + ["-deep"] * 34)
    counted = sums.count(
        guest, f"-b {SPAN | SYSCALL} -g {SPAN} -g {SYSCALL} -g 0 -x -e page-faults", f"""
        known-spans +outer 10 +inner 200 fail -inner +inner 30 sleep -inner -outer -stray \\
            +first 1 +second 20 -first 300 -second {deep} +unfinished 5
    """)
    spans = {row["span"]: row for row in counted.where(by=SPAN, kind="task") if "span" in row}
    assert spans.pop("unfinished")["instances"] == 0 and spans.pop("deep")["instances"] == 32
    assert {name: (row["instances"], waits(row, "span-elapsed"), row["page-faults"], row["errors"])
            for name, row in spans.items()} == {
        "outer": (1, 1, 240, 1), "inner": (2, 2, 230, 1), "first": (1, 1, 21, 0),
        "second": (1, 1, 320, 0)}
    assert spans["outer"]["span-elapsed"] >= spans["inner"]["span-elapsed"] >= 20 * MS
    assert counted.one(kind="stats")["lost"] == 2
    assert counted.one(by=SYSCALL, call="[tracer]")["calls"] == 0 == counted.total(
        "calls", call="write")


def test_keys_beyond_the_limit_have_one_row(guest: Guest) -> None:
    counted = sums.count(guest, f"-b {THREAD | CPU} -r 8 -C 1 -e page-faults",
                         "taskset 1 known forks=50 child touch=500 end join")
    assert {row["cpu"] for row in counted.where(by=THREAD | CPU)} == {0}
    assert sum(row["kind"] in ("task", "irq", "softirq") for row in counted.rows) == 8
    assert counted.one(kind="overflow")["page-faults"] > 500


def test_a_scope_of_cgroups_or_a_process(guest: Guest) -> None:
    sums.mount_cgroups(guest, "a", "a/below", "b", "c")
    script = "; ".join(f"known cgroup={CGROUPS}/{name} touch={pages} cgroup={CGROUPS}"
                       for name, pages in (("a", 1), ("a/below", 20), ("b", 300), ("c", 4000)))
    counted = sums.count(guest, f"-b {CGROUP} -G a -G {CGROUPS}/b -e page-faults", script)
    assert {row["cgroup"]: row["page-faults"] for row in counted.where(kind="task")} == {
        "/a": 1, "/a/below": 20, "/b": 300}
    assert counted.one(kind="outside")["page-faults"] > 4000

    # The thread never leaves its CPU, so each interval has to end its slice.
    pid = guest.run("known cpu=1 name=spinner busy=100000 >&- 2>&- & echo $!; "
                    "until grep -qx spinner /proc/$!/comm; do sleep 0.05; done").stdout.strip()
    counted = sums.count(guest, f"-b {THREAD} -p {pid} -i 50", "sleep 0.3")
    assert {row["thread"] for row in counted.where(kind="task")} == {"spinner"}
    assert len(counted.where(kind="task")) >= len(counted.where(kind="stats")) - 1 > 0


@pytest.mark.machines(EXACT)
def test_totals_agree_with_perf_stat_cpu_stat_and_a_report(guest: Guest) -> None:
    sums.mount_cgroups(guest, "work")
    # perf's own controller reaches the cgroups only once some other has been enabled.
    guest.run(f"echo +cpu >{CGROUPS}/cgroup.subtree_control")
    counters = "-e instructions -e page-faults -e context-switches"
    counted = sums.count(guest, f"-b {CGROUP | THREAD | IRQ} -g {CGROUP} -g {IRQ} {counters}", f"""
        grep arch_timer /proc/interrupts
        perf stat -x, -o /share/perf -a {counters} --for-each-cgroup work -- \\
            tallytrace record -o /tmp/trace --counter instructions -- \\
            sh -c 'echo $$ >{CGROUPS}/work/cgroup.procs
                   exec known name=work touch=3000 spin=100000000 sleep=1 sleep=1'
        grep arch_timer /proc/interrupts
    """, 120)
    work = counted.one(by=CGROUP, cgroup="/work")
    perf = {fields[2]: int(fields[0]) for line in (guest.share / "perf").read_text().splitlines()
            if len(fields := line.split(",")) > 2}
    assert work["page-faults"] == pytest.approx(perf["page-faults"], abs=2)
    assert work["context-switches"] == pytest.approx(perf["context-switches"], abs=2)
    # perf and the scheduler count the interrupts that hit the thread too.
    assert work["instructions"] == pytest.approx(perf["instructions"], rel=0.01)
    usage = int(guest.run(f"cat {CGROUPS}/work/cpu.stat").stdout.split()[1])
    assert work["time"] == pytest.approx(usage * 1000, rel=0.01)

    before, after = (int(line.split()[1]) for line in counted.output.splitlines()
                     if "arch_timer" in line)
    assert 0 <= counted.one(by=IRQ, irq="arch_timer")["instances"] - (after - before) < 10
    report = json.loads(guest.run("tallytrace report --json /tmp/trace").stdout)
    traced, = (row for row in report["threads"] if row["name"] == "work")
    assert counted.total("instructions", thread="work") == pytest.approx(traced["instructions"],
                                                                         rel=0.01)


@pytest.mark.machines(EXACT)
def test_delay_has_its_cause(guest: Guest) -> None:
    sums.mount_cgroups(guest, "crowd", "victim", "noisy", "pod", "pod/one", "pod/two", "alone")
    guest.run(f"cd {CGROUPS}; echo +cpu >cgroup.subtree_control; echo 5000 50000 >pod/cpu.max")
    counted = sums.count(guest, f"-b {CGROUP | THREAD} -g {CGROUP} -d", f"""
        spin() {{ name=$1; shift; inside $name known name=$(basename $name) "$@"; }}
        spin crowd thread spin=60000000 end spin=60000000 join
        spin victim spin=60000000 & spin noisy spin=80000000; wait
        spin pod/one spin=20000000 & spin pod/two spin=20000000; wait
        spin alone sleep=5 sleep=5 sleep=5
        grep throttled_usec {CGROUPS}/pod/cpu.stat
    """, 120)
    delay = {row["cgroup"]: {cause: row[cause] for cause in ("own", "other", "throttled")}
             for row in counted.where(by=CGROUP, kind="task")}
    print(delay, counted.output)
    for row in counted.where(kind="task"):
        for cause in ("own", "other", "throttled"):
            waits(row, cause)
    # While two threads can run, each waits for as long as the other runs.
    assert 100 * MS < delay["/crowd"]["own"] < 125 * MS and delay["/crowd"]["other"] < 5 * MS
    assert delay["/victim"]["other"] == pytest.approx(62 * MS, abs=10 * MS)
    assert delay["/victim"]["own"] == 0
    assert all(delay[name]["throttled"] == 0 for name in ("/crowd", "/victim", "/noisy", "/alone"))
    # The quota is their parent's, and holds both back for about as long as the kernel says.
    throttled = int(counted.output.split()[-1]) * 1000
    for name in ("/pod/one", "/pod/two"):
        assert 0.6 * throttled < delay[name]["throttled"] < 1.05 * throttled
        assert delay[name]["other"] < 30 * MS
    assert sum(delay["/alone"].values()) < MS
    assert counted.one(thread="victim", cgroup="/victim")["other"] == delay["/victim"]["other"]


@pytest.mark.machines(Machine(), also=[Machine(kernel="6.12")])
def test_delay_is_the_schedulers_when_threads_move(guest: Guest) -> None:
    counted = sums.count(guest, f"-b {THREAD} -d", """
        known cpu=0 busy=100000 & first=$!
        known cpu=1 busy=100000 & second=$!
        known name=moved busy=100000 & moved=$!
        for mask in 1 2 1 2 1 2 3; do taskset -p $mask $moved >/dev/null; sleep 0.05; done
        kill -STOP $moved; until grep -q 'State:.T' /proc/$moved/status; do sleep 0.05; done
        cat /proc/$moved/schedstat; kill -KILL $first $second $moved
    """)
    moved = counted.one(thread="moved")
    # The scheduler's figure also has the time that an idle CPU took to wake.
    assert moved["own"] == pytest.approx(int(counted.output.split()[1]), rel=0.15)
    assert moved["other"] == moved["throttled"] == 0


def test_an_idle_cpu_is_not_woken_and_an_absent_one_is_a_gap(guest: Guest) -> None:
    guest.run("modprobe lttng-tracer")
    # The debug kernel reads far less often, and so needs longer for an interval with no tick.
    command = sums.command(f"-b {CPU} -i 2 -e page-faults", f"sleep {guest.machine.slowness ** 2}")
    counted = sums.parse(guest.run(f"taskset 1 {command}").stdout)
    # A read's IPI would give the CPU an interrupt's row in every interval.
    idle, interrupted = ({row["interval"] for row in counted.where(cpu=1, kind=kind)}
                         for kind in ("idle", "irq"))
    assert interrupted and idle - interrupted
    assert counted.total("time", kind="total", cpu=1) == pytest.approx(
        counted.total("elapsed", kind="stats"), rel=0.05)

    options = f"-b {THREAD | CPU} -g {THREAD} -g {CPU} -d -I 20 -e page-faults"
    counted = sums.count(guest, options, f"""
        {lttng.set_online(1, False)}; sleep 0.5; {lttng.set_online(1, True)}; sleep 0.5
        known cpu=1 child name=after touch=1000 end join
    """)
    totals = [counted.one(by=CPU, kind="total", cpu=cpu) for cpu in (0, 1)]
    assert [row["page-faults-gaps"] for row in totals] == ["", "offline "]
    assert totals[1]["time"] < totals[0]["time"] - 450 * MS
    after_row = counted.one(by=THREAD, thread="after")
    assert 1000 <= after_row["page-faults"] < 2000 and not after_row["page-faults-gaps"]


@pytest.mark.only_with_all
@pytest.mark.machines(replace(HYBRID, smp=2))
def test_a_counter_that_one_kind_of_core_lacks_is_marked(guest: Guest) -> None:
    name = "L1-dcache-load-misses"
    counted = sums.count(guest, f"-b {THREAD} -x -e {name} -e instructions", """
        known cpu=0 child name=big spin=1000000 end join
        known cpu=1 child name=small spin=1000000 end join
    """)
    big, small = (counted.one(thread=thread) for thread in ("big", "small"))
    assert big[name] > 0 and not big[f"{name}-gaps"] and not small["instructions-gaps"]
    assert (small[name], small[f"{name}-gaps"]) == (0, "other_pmu ")


def test_sums_share_counters_with_sessions_and_outlast_them(guest: Guest) -> None:
    tracer = Tracer(guest)
    fd = tracer.ioctl(tracer.root, sums.CREATE, sums.create_request(THREAD, sums.DELAY))
    tracer.ioctl(fd, sums.COUNTER, sums.counter_request(abi.FAULTS))
    tracer.ioctl(fd, sums.START)
    session = Session(tracer)
    session.count("own", abi.FAULTS, abi.THREAD_VIEW)
    session.enable("getppid", abi.SYSCALL)
    session.start()
    assert re.findall(r"users=(\d+)", tracer.state("counters")) == ["2"]
    counted = sums.count(guest, f"-b {SYSCALL} -x -e page-faults", "known mark read=700 mark")
    assert counted.one(call="read")["page-faults"] >= 700
    assert 700 <= lttng.steps(session.finish().named("syscall_entry_getppid"), "own")[-1] < 705

    # Ended threads give their entries back when no hook does that.
    def entries() -> int:
        return int(re.findall(r"entries=(\d+)", tracer.state("counters"))[0])

    before = entries()
    guest.run("known forks=400; sleep 0.3")
    assert entries() < before + 200
    tracer.remote.close(fd)
    assert entries() == 0


def test_mistakes_have_reasons(guest: Guest) -> None:
    def complaint(options: str, before: str = "") -> str:
        script = shlex.quote(f"{before} show-sums {options} true")
        return guest.run(f"unshare -m sh -c {script}", check=False).stderr

    tracer = Tracer(guest)
    assert "cgroup2 is not mounted" in complaint("-G a")
    version_1 = "mkdir -p /tmp/v1; mount -t cgroup -o none,name=old none /tmp/v1;"
    for options in (f"-b {CGROUP}", "-G a"):
        assert "EOPNOTSUPP: this machine has only cgroup v1" in complaint(options, version_1)
    sums.mount_cgroups(guest)
    for options, reason in {
        "-G absent": "ENOENT: there is no cgroup 'absent' in /tmp/cgroup",
        "-G ../../etc": "there is no cgroup", "-G /etc": "there is no cgroup",
        "-e node-prefetches": "EOPNOTSUPP: cannot count 'node-prefetches'",
        "-e cs " * 17: "16 counters at most", "-G / " * 65: "64 cgroups at most",
        "-p 99999": "ESRCH", "-r 65537": "from 1 to 65536 rows", "-C 0x10000": "none of those CPUs",
        "-b 128": "unknown keys", f"-b {THREAD} -g {SPAN}": "not created with",
    }.items():
        assert reason in complaint(options)

    fds = [tracer.ioctl(tracer.root, sums.CREATE, sums.create_request(0)) for _ in range(32)]
    with refused(errno.ENOSPC):
        tracer.ioctl(tracer.root, sums.CREATE, sums.create_request(0))
    with refused(errno.EINVAL):
        tracer.ioctl(fds[0], sums.INTERVAL, sums.INTERVAL_REQUEST)
    tracer.ioctl(fds[0], sums.START)
    for late, argument in ((sums.START, b""), (sums.COUNTER, sums.counter_request(abi.FAULTS)),
                           (sums.FOLLOW, sums.follow_request(1))):
        with refused(errno.EBUSY):
            tracer.ioctl(fds[0], late, argument)


def test_the_example(guest: Guest) -> None:
    sums.mount_cgroups(guest, "busy")
    lines = guest.run(f"""
        modprobe lttng-tracer
        while :; do known cgroup={CGROUPS}/busy touch=10; done >&- 2>&- &
        cgroup-faults; kill $!
    """).stdout
    faults = {path: int(count) for count, path in map(str.split, lines.splitlines())}
    assert set(faults) == {"/", "/busy"} and faults["/busy"] >= 10
