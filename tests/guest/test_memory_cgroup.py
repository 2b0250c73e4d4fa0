# SPDX-License-Identifier: GPL-2.0-only
"""Buffers are charged to the memory cgroup of whoever asks for them, or refused."""

import errno
from collections.abc import Iterator

import pytest

from harness.client import abi, lttng
from harness.client.abi import EVENTS, Session, Tracer, channel_request, refused
from harness.client.maps import Map
from harness.traces import trace
from harness.vm.guest import Guest
from harness.vm.machine import DEBIAN_MATRIX, Machine

# The debug kernel has no memory controller.
pytestmark = pytest.mark.machines(Machine(), also=DEBIAN_MATRIX)

MIB = 1 << 20
ROOT = "/sys/fs/cgroup"
GROUP = f"{ROOT}/limited"


@pytest.fixture
def tracer(guest: Guest) -> Iterator[Tracer]:
    """Its caller is in a child of a cgroup of 48 MiB."""
    tracer = Tracer(guest, modules="tallytrace-events")
    guest.run(f"""
        mount -t cgroup2 none {ROOT}; mkdir -p {GROUP}/child
        echo +memory | tee {ROOT}/cgroup.subtree_control >{GROUP}/cgroup.subtree_control
        echo 48M >{GROUP}/memory.max
    """)
    tracer.remote.put(f"{GROUP}/child/cgroup.procs", 0)
    yield tracer
    events = guest.run(f"cat {GROUP}/memory.events").stdout
    tracer.remote.put(f"{ROOT}/cgroup.procs", 0)
    guest.run(f"rmdir {GROUP}/child {GROUP}; umount {ROOT}")
    assert "\noom 0\noom_kill 0\n" in events


def charged(guest: Guest) -> int:
    """In whole MiB, as the kernel charges a little ahead."""
    return int(guest.run(f"cat {GROUP}/memory.current").stdout) // MIB


def test_buffers_are_charged_or_refused(guest: Guest, tracer: Tracer) -> None:
    first = Session(tracer, channel_request(MIB, 8))
    assert charged(guest) == 16
    other = tracer.ioctl(tracer.root, abi.SESSION)
    # It is over the limit, over what is left, or leaves no quarter of that.
    for request in (channel_request(MIB, 128), channel_request(MIB, 16),
                    channel_request(4 * MIB, 2, overwrite=True)):
        with refused(errno.ENOMEM):
            tracer.ioctl(other, abi.CHANNEL, request)
        assert "memory cgroup, whose limit is 48 MiB" in tracer.refusal()
        assert charged(guest) == 16
    first.close()
    assert charged(guest) == 0


def test_maps_are_charged_or_refused(guest: Guest, tracer: Tracer) -> None:
    session = tracer.ioctl(tracer.root, abi.SESSION)
    # Each of the two CPUs has 8 bytes for a slot, and the table of keys has 8 more.
    first = Map(tracer, session, MIB)
    assert charged(guest) == 24
    with refused(errno.ENOMEM):
        Map(tracer, session, MIB)
    assert "memory cgroup, whose limit is 48 MiB" in tracer.refusal()
    tracer.remote.close(first.fd)
    assert charged(guest) == 0


def test_page_cache_makes_way(guest: Guest, tracer: Tracer) -> None:
    guest.run(f"""
        exec 3</dev/vda; sleep 60 >/dev/null 2>&1 &
        echo 0 >{GROUP}/child/cgroup.procs; dd if=/dev/vda of=/dev/null bs=1M count=44
        echo 0 >{ROOT}/cgroup.procs
    """)
    assert charged(guest) > 40
    Session(tracer, channel_request(MIB, 16))
    assert 32 <= charged(guest) < 40


@pytest.mark.parametrize("count, fits", [(8, True), (32, False)])
def test_a_later_cpu_is_charged_to_the_same_cgroup(guest: Guest, tracer: Tracer, count: int,
                                                   fits: bool) -> None:
    guest.run(lttng.set_online(1, False))
    session = Session(tracer, channel_request(MIB, count))
    session.enable("test_numbered")
    session.start()
    guest.run(f"{lttng.set_online(1, True)}; taskset -c 1 sh -c 'echo 9 >{EVENTS}/burst'")
    assert charged(guest) == count * (1 + fits)
    assert ("no memory for a buffer on CPU 1" in guest.kernel_log()) != fits
    recorded = session.finish()
    assert (len(recorded.events), recorded.discarded) == ((9, 0) if fits else (0, 9))


@pytest.mark.only_with_all
def test_a_cpu_with_no_buffer_loses_events_in_their_own_chunk(guest: Guest, tracer: Tracer) -> None:
    guest.run(f"""
        {lttng.set_online(1, False)}; {lttng.DAEMON}
        lttng create --output /tmp/trace; lttng enable-channel -k starts-the-consumer
        daemon=$(cat /run/lttng/lttng-sessiond.pid); echo $daemon >{GROUP}/child/cgroup.procs
        lttng enable-channel -k large --subbuf-size 1M --num-subbuf 32
        echo $daemon >{ROOT}/cgroup.procs
        lttng enable-event -k -c large test_numbered; lttng start; {lttng.set_online(1, True)}
        taskset -c 1 sh -c 'echo 9 >{EVENTS}/burst'; lttng rotate
        taskset -c 1 sh -c 'echo 4 >{EVENTS}/burst'; lttng destroy; cp -r /tmp/trace /share
    """)
    assert [trace.read(chunk).discarded for chunk in lttng.chunks(guest.share)] == [9, 4]


def test_the_command_says_why(guest: Guest, tracer: Tracer) -> None:
    result = guest.run(f"""
        echo 0 >{GROUP}/child/cgroup.procs
        exec tallytrace record --flight 128M -o /tmp/trace -- touch /tmp/ran
    """, check=False)
    assert result.status and "memory cgroup, whose limit is 48 MiB" in result.stderr
    guest.run("[ ! -e /tmp/ran ]")
