# SPDX-License-Identifier: GPL-2.0-only
"""The ioctl interface with no daemon: lifetimes, access and limits. Numbers are field cases."""

import errno
import itertools
import os
import re
import select
import struct

import pytest

from harness.client import abi, lttng
from harness.client.abi import Session, Tracer, channel_request, refused
from harness.vm.guest import Guest, Machine
from harness.vm.machine import FULL_MATRIX

pytestmark = pytest.mark.portable


@pytest.mark.quick
def test_insmod_and_the_example_are_enough(guest: Guest) -> None:
    guest.run("insmod $(modinfo -n lttng-tracer); record-switches /tmp/trace; rmmod lttng-tracer")
    recorded = lttng.fetch(guest)
    assert "record-switches" in {event.fields["prev_comm"] for event in recorded.events}
    lttng.assert_never_falls(recorded.events, "perf_cpu_page_fault")


@pytest.mark.machines(Machine(), Machine("x86_64", "6.12"), also=FULL_MATRIX)
@pytest.mark.parametrize("bits, path", [(32, "/proc/lttng"), (32, f"{abi.DEBUGFS}/control"),
                                        (64, f"{abi.DEBUGFS}/control")])
def test_both_ways_in_for_both_widths(guest: Guest, bits: int, path: str) -> None:
    tracer = Tracer(guest, bits, path=path)
    assert struct.unpack("<II", tracer.fetch(tracer.root, abi.ABI_VERSION, bytes(8))) == (2, 8)
    session = Session(tracer)
    session.count("faults", abi.FAULTS)
    session.enable("sched_process_exec")
    session.start()
    guest.run("/bin/true")
    assert session.finish().events[-1].fields["filename"] == "/bin/true"


@pytest.mark.debug
def test_descriptors_close_in_any_order(guest: Guest) -> None:
    """27"""
    tracer = Tracer(guest)
    remote = tracer.remote
    remote.pin(0)
    for order in itertools.permutations(range(4)):
        session = Session(tracer, channel_request(4096, 4))
        session.count("faults", abi.FAULTS)
        event = session.enable("sched_switch")
        session.start()
        remote.close(session.metadata_channel, session.metadata, *session.streams[1:])
        uses = {session.fd: abi.STATEDUMP, session.channel: abi.DISABLE, event: abi.ENABLE,
                session.streams[0]: abi.FLUSH}
        for fd in [list(uses)[index] for index in order]:
            remote.close(fd)
            del uses[fd]
            for survivor, command in uses.items():
                assert remote.attempt("ioctl", survivor, command) in (0, -errno.EEXIST)
    assert "session" not in tracer.state()


def test_any_one_descriptor_holds_the_module(guest: Guest) -> None:
    """27"""
    tracer = Tracer(guest)
    remote = tracer.remote
    for keep in range(7):
        session = Session(tracer, channel_request(4096, 4))
        session.enable("sched_switch")
        session.start()
        fds = [session.fd, session.channel, *session.events, session.metadata_channel,
               session.metadata, tracer.root, *session.streams]
        kept = fds.pop(keep)
        remote.close(*fds)
        assert "in use" in guest.run("rmmod lttng-tracer", check=False).stderr
        if kept in session.streams:
            assert tracer.packets(kept) and remote.poll(kept) == select.POLLHUP
        remote.close(kept)
        tracer.root = remote.open("/proc/lttng")
    remote.close(tracer.root)
    guest.run(f"rmmod lttng-tracer; [ ! -e /proc/lttng ] && [ ! -e {abi.DEBUGFS} ]")


def test_overlapping_enablers_record_once(guest: Guest) -> None:
    tracer = Tracer(guest, modules="tallytrace-events")
    session = Session(tracer)
    first, second = session.enable("test_*"), session.enable("*t_numb*d")
    session.enable(r"test\*")
    session.start()
    for count, command, fd in ((1, abi.DISABLE, first), (10, abi.DISABLE, second),
                               (100, abi.ENABLE, first), (1000, abi.DISABLE, session.channel)):
        tracer.remote.put(f"{abi.EVENTS}/burst", count)
        tracer.ioctl(fd, command)
    tracer.remote.put(f"{abi.EVENTS}/burst", 5000)
    assert re.search(r'enabler "test\\x5c\*".*\(matches nothing\)', tracer.state())
    assert len(session.finish().events) == 1011


def test_only_an_administrator_can_trace(guest: Guest) -> None:
    tracer = Tracer(guest)
    guest.run(f"chmod 755 /sys/kernel/debug; chmod 666 /proc/lttng {abi.DEBUGFS}/*")
    tracer.remote.call("setuid", 1000)
    for path in ("/proc/lttng", f"{abi.DEBUGFS}/control"):
        with refused(errno.EPERM):
            tracer.remote.open(path)
    for name in ("sessions", "counters"):
        with refused(errno.EPERM):
            tracer.remote.read(tracer.remote.open(f"{abi.DEBUGFS}/{name}", os.O_RDONLY))
    assert guest.run("unshare --map-root-user sh -c ': </proc/lttng'", check=False).status
    guest.run("chmod 700 /sys/kernel/debug")


def test_extension_arguments_can_grow(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    pid = struct.pack("<i", tracer.remote.pid)
    tracer.ioctl(session.fd, abi.FOLLOW, abi.sized(pid + bytes(100)))
    with refused(errno.E2BIG):
        tracer.ioctl(session.fd, abi.FOLLOW, abi.sized(pid + b"\0\0\0\1"))
    with refused(errno.EFAULT):
        tracer.ioctl(session.fd, abi.FOLLOW, 8)
    with refused(errno.ESRCH):
        session.follow(4000000)
    assert tracer.refusal() == "there is no process 4000000 to follow"


@pytest.mark.machines(Machine())
def test_limits_are_refused_with_their_cause(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer, channel_request(4096, 2))
    for request, code, cause in (
            (channel_request(1 << 30, 64), errno.ENOMEM, "memory"),
            (channel_request(1 << 40, 2), errno.EINVAL, "size"),
            (channel_request(4096, 1 << 20), errno.EINVAL, "65536"),
            (channel_request(5000, 2), errno.EINVAL, "power of two"),
            (channel_request(4096, 1, overwrite=True), errno.EINVAL, "overwrite")):
        with refused(code):
            tracer.ioctl(session.fd, abi.CHANNEL, request)
        assert cause in tracer.refusal()
    with refused(errno.EINVAL):
        tracer.ioctl(session.enable("x"), abi.FILTER, struct.pack("<IIQ", 1 << 20, 0, 0))
    assert "bytes at most" in tracer.refusal()
    with refused(errno.EINVAL):
        session.sample("fast", abi.CPU_CLOCK, 10**7, abi.FREQUENCY)
    assert "perf_event_max_sample_rate" in tracer.refusal()

    tracer.remote.allow_files(20000)
    for fd, command, request, limit in (
            (session.fd, abi.CHANNEL, channel_request(4096, 2), 256),
            (tracer.root, abi.SESSION, b"", 1024),
            (session.channel, abi.EVENT, abi.event_request("sched_switch"), 16384)):
        address = tracer.remote.store(request)
        results = tracer.remote.repeat(limit, "ioctl", fd, command, address)
        assert min(results[:-1]) > 0 and results[-1] == -errno.ENOSPC
        assert f" {limit} " in tracer.refusal()
    assert "oom" not in guest.kernel_log()


@pytest.mark.only_with_all
@pytest.mark.machines(Machine(kernel="6.12"))
def test_return_probes_are_limited(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer, channel_request(4096, 2))
    tracer.remote.allow_files(2000)
    for _ in range(3):
        with refused(errno.ENOENT):
            session.enable("absent", abi.KRETPROBE, abi.kprobe("no_such_function"))
    requests = [abi.event_request(f"probe{i}", abi.KRETPROBE, abi.kprobe("do_exit"))
                for i in range(1025)]
    probes = [tracer.ioctl(session.channel, abi.EVENT, request) for request in requests[1:]]
    assert len(set(probes)) == 1024
    with refused(errno.ENOSPC):
        tracer.ioctl(session.channel, abi.EVENT, requests[0])
    assert "1024 return probes" in tracer.refusal() and "oom" not in guest.kernel_log()
