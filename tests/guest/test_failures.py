# SPDX-License-Identifier: GPL-2.0-only
"""Each allocation of each set-up path fails in turn. kmemleak then looks at what is left."""

import itertools
import os
import re
import struct
from collections.abc import Callable, Iterator

import pytest

from harness.client import abi, lttng, sums, maps
from harness.client.abi import Session, Tracer, channel_request
from harness.vm.guest import Guest, Machine

pytestmark = pytest.mark.machines(Machine(kernel="debug"))

FAULTS = "/sys/kernel/debug"
# With no address randomization, modules lie here.
MODULE_AREA = (0xffff800000000000, 0xffff800080000000)


@pytest.fixture(autouse=True)
def injection(guest: Guest) -> Iterator[None]:
    """Only allocations with a module on the stack fail: the kernel's own are not ours to test."""
    def restrict(start: int, end: int) -> None:
        guest.run(f"""
            for kind in failslab fail_page_alloc fail_usercopy; do
                cd {FAULTS}/$kind
                echo 0 >verbose; echo {start:#x} >require-start; echo {end:#x} >require-end
            done
            echo N | tee {FAULTS}/fail*/ignore-gfp-wait; echo 0 >{FAULTS}/fail_page_alloc/min-order
        """)

    restrict(*MODULE_AREA)
    yield
    if guest.alive:
        restrict(0, 2**64 - 1)


def after(nth: int, dense: int) -> int:
    """Every number at first. Loops that allocate hundreds of like objects are then sampled."""
    return nth + (1 if nth < dense else nth // 2)


class Saboteur:
    """A command may survive a failure, and cannot be taken back. So the steps are played again and
    again, and each goes on from the allocation that it had reached."""

    def __init__(self, tracer: Tracer, soak: bool) -> None:
        self.tracer = tracer
        self.dense = 400 if soak else 16
        self.failures = 0
        self.step = 0
        self.next: dict[int, int | None] = {}  # By step; None once it has no more allocations.
        self.made: list[int] = []

    def state(self) -> str:
        remote, text = self.tracer.remote, b""
        for name in ("sessions", "counters"):
            fd = remote.open(f"{abi.DEBUGFS}/{name}", os.O_RDONLY)
            text += remote.read(fd)
            remote.close(fd)
        # With the lowest free descriptor, which shows one that was left open.
        return re.sub(r"(last|entries|register)=\w+", "", f"{text.decode()} {fd}")

    def ioctl(self, fd: int, command: int, argument: int | bytes = 0,
              has_written: Callable[[], bool] | None = None) -> int:
        """`has_written` tells whether an attempt wrote records, which it cannot take back."""
        self.step += 1
        nth = self.next.get(self.step, 1)
        before = self.state() if nth else ""
        result = -1 if nth else self.tracer.ioctl(fd, command, argument)
        while nth and result < 0:
            result, reached = self.tracer.remote.sabotaged(nth, "ioctl", fd, command, argument)
            if result < 0:
                assert reached, f"{command:#x} gives {result} by itself: {self.tracer.refusal()}"
                states = [before, self.state()]
                if has_written and has_written():
                    states = [re.sub(r"produced=\d+", "", state) for state in states]
                assert states[0] == states[1], f"{command:#x}, allocation {nth}"
                before = self.state() if has_written else before
                self.failures += 1
            nth = after(nth, self.dense) if reached else None
        self.next[self.step] = nth
        self.made += [result] * (result > 0)
        return result


def new_dumps(session: Session) -> Callable[[], bool]:
    """A function that tells whether a state dump has begun to write since its last call."""
    seen = 0

    def look() -> bool:
        nonlocal seen
        for stream in session.streams:
            session.tracer.ioctl(stream, abi.FLUSH)
        session.drain()
        earlier, seen = seen, len(session.decode().named("lttng_statedump_start"))
        return seen > earlier

    look()
    return look


def play(saboteur: Saboteur) -> None:
    tracer, step = saboteur.tracer, saboteur.ioctl
    session = Session(tracer, channel_request(1 << 16, 16))
    for command in (abi.TRACEPOINT_LIST, abi.SYSCALL_LIST):
        step(tracer.root, command)
    other = step(tracer.root, abi.SESSION)
    step(step(other, abi.METADATA, channel_request(4096, 2)), abi.STREAM)
    idle = step(step(other, abi.CHANNEL, channel_request(4096, 2, overwrite=True)), abi.STREAM)
    step(other, abi.FOLLOW, abi.sized(struct.pack("<i", 1)))
    step(other, abi.TRACK_ID, struct.pack("<ii", 0, 70000))
    step(other, abi.SET_OUTPUT_FORMAT, abi.CTF_2)
    step(other, abi.START)
    # With no packet open, the next command leaves the ring as it is, even if it fails.
    tracer.ioctl(idle, abi.FLUSH)
    step(idle, abi.FLUSH_OR_POPULATE, struct.pack("<Q18x", tracer.remote.room(4096)))
    for name, counter, view in (("ticks", abi.REF_CYCLES, abi.CPU_VIEW),
                                ("own", abi.FAULTS, abi.CALL_VIEW)):
        step(session.channel, abi.COUNTER_CONTEXT, abi.counter_request(name, counter, view))
    program = struct.pack("<i", tracer.remote.open("/tmp/remote", os.O_RDONLY))
    events = []
    for request in (abi.event_request("plain_kinds"), abi.event_request("sched_wak*"),
                    abi.event_request("getppid", abi.SYSCALL),
                    abi.event_request("function", abi.FUNCTION, b"kernel_clone"),
                    abi.event_request("probe", abi.KPROBE, abi.kprobe("do_exit")),
                    abi.event_request("user", abi.UPROBE, program)):
        events.append(step(session.channel, abi.EVENT, request))
        step(events[-1], abi.ENABLE)
    step(events[-1], abi.ADD_CALLSITE, struct.pack("<Q", 4))
    step(events[1], abi.FILTER, abi.equals("$ctx.perf_call_minor_faults", 5))
    step(step(session.channel, abi.SAMPLER, abi.sampler_request("sample", abi.FAULTS, 1000)),
         abi.ENABLE)
    group = step(tracer.root, abi.NOTIFIER_GROUP)
    step(group, abi.NOTIFICATION_FD)
    step(group, abi.COUNTER, abi.error_counter_request(16))
    notifier = step(group, abi.NOTIFIER_CREATE, abi.event_request("plain_*") + bytes(40))
    step(notifier, abi.CAPTURE, struct.pack("<IIQ", 14, 5, 0) + b"\x51\x52\x02\0\x01\x01\0number\0")
    step(session.fd, abi.START)
    session.claim()
    for pattern in ("task_rename", "lttng_statedump_*"):
        step(session.enable(pattern), abi.DISABLE)
        step(session.events[-1], abi.ENABLE)
    step(session.fd, abi.STATEDUMP, has_written=new_dumps(session))

    tracer.remote.put(abi.EMIT, 3)
    tracer.remote.close(*saboteur.made)
    saboteur.step, saboteur.made = 0, []
    recorded = session.finish()
    assert len(recorded.named("plain_kinds")) == 3
    assert len({event.fields["ip"] for event in recorded.named("function")}) <= 1


def test_every_step_of_a_session(guest: Guest, soak: bool) -> None:
    saboteur = Saboteur(Tracer(guest, modules="tallytrace-plain tallytrace-pmu"), soak)
    for _ in range(1000 if soak else 3):
        play(saboteur)
        if not any(saboteur.next.values()):
            break
    print(
        f"{saboteur.failures} failures; not at their end: {sum(map(bool, saboteur.next.values()))}")
    assert saboteur.failures > 60 and not (soak and any(saboteur.next.values()))


def play_map(saboteur: Saboteur) -> None:
    tracer, step = saboteur.tracer, saboteur.ioctl
    # Reading the state reuses the caller's other memory, so what requests point to lies here.
    page = tracer.remote.store(maps.dimension(16), tracer.remote.fresh_pages(1))
    index, key = page + 64, page + 128
    session = tracer.ioctl(tracer.root, abi.SESSION)
    tracer.ioctl(session, abi.START)
    request = maps.map_request(page, maps.COALESCE)
    step(step(tracer.root, abi.NOTIFIER_GROUP), maps.MAP, request)
    counted = maps.Map(tracer, session)
    tracer.remote.close(counted.fd)
    counted.fd = step(session, maps.MAP, request)
    for event in (abi.event_request("plain_kinds"), abi.event_request("plain_k*"),
                  abi.event_request("probe", abi.KPROBE, abi.kprobe("do_exit"))):
        rule = step(counted.fd, maps.RULE,
                    maps.rule_request(event, [maps.text(b"x_"), maps.EVENT_NAME]))
        step(rule, abi.ENABLE)
    step(counted.fd, abi.ENABLE)
    step(counted.fd, maps.NR_KEYS, bytes(8))
    step(counted.fd, maps.KEY, maps.key_request(0, key, 256))
    for command in (maps.READ, maps.SUM, maps.CLEAR):
        step(counted.fd, command, maps.slot_request(command, index))
    tracer.remote.put(abi.EMIT, 3)
    assert [name for name, *_ in counted.keys()] == ["x_plain_kinds", "x_probe"]
    assert counted.value(0) == 3
    tracer.remote.close(session, *saboteur.made)
    saboteur.step, saboteur.made = 0, []


def test_every_step_of_a_map(guest: Guest, soak: bool) -> None:
    saboteur = Saboteur(Tracer(guest, modules="tallytrace-plain"), soak)
    for _ in range(1000 if soak else 1):
        play_map(saboteur)
        if not any(saboteur.next.values()):
            break
    assert saboteur.failures > 15


def test_every_step_of_sums(guest: Guest, soak: bool) -> None:
    saboteur = Saboteur(Tracer(guest), soak)
    tracer, step = saboteur.tracer, saboteur.ioctl
    every_key = sums.THREAD | sums.CGROUP | sums.SYSCALL | sums.IRQ | sums.SPAN
    for _ in range(1000 if soak else 1):
        fd = step(tracer.root, sums.CREATE, sums.create_request(every_key, sums.DELAY))
        step(fd, sums.COUNTER, sums.counter_request(abi.FAULTS))
        step(fd, sums.FOLLOW, sums.follow_request(1, sums.FROM_EXEC))
        step(fd, sums.FOLLOW, sums.follow_request(tracer.remote.pid))
        step(fd, sums.START)
        step(fd, sums.INTERVAL, sums.INTERVAL_REQUEST)
        step(fd, sums.STOP)
        tracer.remote.close(fd)
        saboteur.step, saboteur.made = 0, []
        assert "entries=0" in tracer.state("counters")
        if not any(saboteur.next.values()):
            break
    assert saboteur.failures > 5 and not (soak and any(saboteur.next.values()))


@pytest.mark.only_with_all
def test_sums_count_threads_with_no_state(guest: Guest) -> None:
    counted = sums.count(guest, f"-b {sums.PROCESS} -d -e page-faults", f"""
        echo -1 >{FAULTS}/failslab/times; echo 100 >{FAULTS}/failslab/probability
        known crowd=2400 thread touch=300 end join
        echo 0 >{FAULTS}/failslab/probability
    """, 120)
    assert counted.one(kind="stats")["lost"] > 0
    assert counted.one(process="known")["page-faults"] >= 2400 + 300


@pytest.mark.only_with_all
def test_every_step_of_loading(guest: Guest, soak: bool) -> None:
    tracer = Tracer(guest)
    remote = tracer.remote
    remote.close(tracer.root)
    path = guest.run("rmmod lttng-tracer; modinfo -n lttng-tracer").stdout.strip()
    module = remote.open(path, os.O_RDONLY)
    failures, nth = 0, 1
    while True:
        result, reached = remote.sabotaged(nth, "finit_module", module, b"\0", 0)
        if not reached:
            break
        failures += result < 0
        guest.run("[ ! -e /proc/lttng ] && [ ! -e /dev/lttng-logger ]"
                  if result < 0 else "rmmod lttng-tracer")
        nth = after(nth, 100) if soak else 12 * nth
    assert result == 0 and failures >= 2


def test_a_cpu_comes_up_whatever_fails(guest: Guest) -> None:
    tracer = Tracer(guest)
    remote = tracer.remote
    for nth in itertools.count(1):
        guest.run(lttng.set_online(1, False))
        session = Session(tracer, channel_request(4096, 2))
        session.count("faults", abi.FAULTS)
        session.enable("getpid", abi.SYSCALL)
        session.start()
        control = remote.open("/sys/devices/system/cpu/cpu1/online")
        result, reached = remote.sabotaged(nth, "write", control, b"1", 1)
        assert result == 1
        remote.close(control)
        remote.pin(1)
        remote.call("getpid")
        lost = sum(map(int, re.findall(r"lost=(\d+)", tracer.state())))
        on_cpu = [
            event for event in session.finish().events if event.cpu == 1 and "getpid" in event.name]
        assert len(on_cpu) + lost >= 2 and not (lost and on_cpu)
        if not reached:
            break
    assert nth > 3 and not lost


def test_threads_with_no_state_are_a_counted_gap(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    session.count("own", abi.FAULTS, abi.THREAD_VIEW)
    session.enable("getppid", abi.SYSCALL)
    session.start()
    state = guest.run(f"""
        echo -1 >{FAULTS}/failslab/times; echo 100 >{FAULTS}/failslab/probability
        known crowd=2400 thread mark end join
        echo 0 >{FAULTS}/failslab/probability
        sleep 0.5; known mark touch=10 mark
        cat {abi.DEBUGFS}/counters
    """, 120).stdout
    recorded = session.finish()
    gap = next(event for event in recorded.named("lttng_counter_gap") if not event.fields["end"])
    assert gap.fields["reason"].label == "no_memory" and gap.packet["counter_gaps"] == 1
    assert lttng.steps(recorded.named("syscall_entry_getppid"), "own")[-1] == 10
    assert "stateless_slices=0" not in state
