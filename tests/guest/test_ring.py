# SPDX-License-Identifier: GPL-2.0-only
"""The buffers as readers see them. Numbers are field cases."""

import errno
import json
import mmap
import re
import select
import statistics
import struct
from collections import defaultdict

import pytest

from harness.client import abi, lttng
from harness.client.abi import EVENTS, Session, Tracer, channel_request, refused
from harness.traces import trace
from harness.vm.guest import Guest, Machine
from harness.vm.machine import FULL_MATRIX

# magic, uuid, stream id, instance, begin, end, content bits, packet bits, sequence, discarded
HEADER = struct.Struct("<I16sIQQQQQQQ")

pytestmark = pytest.mark.portable


def emitted(guest: Guest) -> int:
    return int(guest.run(f"cat {EVENTS}/emitted").stdout)


def numbered(guest: Guest, request: bytes) -> Session:
    session = Session(Tracer(guest, modules="tallytrace-events"), request)
    session.enable("test_numbered")
    return session


def series(recorded: trace.Trace) -> dict[tuple[int, int], list[int]]:
    numbers = defaultdict(list)
    for event in recorded.named("test_numbered"):
        numbers[event.cpu, event.fields["level"]].append(event.fields["number"])
    return numbers


@pytest.mark.quick
@pytest.mark.parametrize("output", ["splice", "mmap"])
@pytest.mark.lttng
def test_recorded_plus_discarded_is_emitted(guest: Guest, output: str) -> None:
    """19: the writers nest, from tasks to (on x86) NMIs."""
    guest.run("modprobe tallytrace-events")
    recorded = lttng.record(guest, f"""
        lttng enable-channel -k small --subbuf-size 4k --num-subbuf 4 --output {output}
        lttng add-context -k -t perf:cpu:cpu-clock
        lttng enable-event -k -c small test_numbered
    """, f"""
        echo {1000 * guest.machine.slowness} >{EVENTS}/storm
        taskset -c 0 sh -c 'echo 30000 >{EVENTS}/burst' &
        taskset -c 1 sh -c 'echo 30000 >{EVENTS}/burst'
        wait; sleep 0.3
        echo 0 >{EVENTS}/storm
    """)
    # An NMI in the middle of the clock's update makes a gap, which has an event of its own.
    events = recorded.named("test_numbered")
    assert recorded.discarded and len(events) + recorded.discarded == emitted(guest)
    numbers = series(recorded)
    assert {level for _, level in numbers} == set(range(3 if guest.machine.arch == "arm64" else 4))
    assert all(values == sorted(set(values)) for values in numbers.values())
    lttng.assert_never_falls(recorded.events, "perf_cpu_cpu_clock")


def test_losses_of_a_full_ring_are_told_after_it_stops(guest: Guest) -> None:
    session = numbered(guest, channel_request(4096, 2))
    session.start()
    guest.run(f"echo 5000 >{EVENTS}/burst")
    lost = sum(map(int, re.findall(r"lost=(\d+)", session.tracer.state())))
    recorded = session.finish()
    assert (recorded.discarded, len(recorded.events)) == (lost, 5000 - lost) and lost > 3000


def test_overwritten_packets_leave_a_gap_in_the_sequence(guest: Guest) -> None:
    session = numbered(guest, channel_request(4096, 4, overwrite=True))
    session.start()
    session.tracer.remote.pin(1)
    session.tracer.remote.put(f"{EVENTS}/burst", 400)
    session.drain()
    session.tracer.remote.put(f"{EVENTS}/burst", 10000)
    recorded = session.finish()
    sequence = [HEADER.unpack_from(packet)[8] for packet in session.data[session.streams[1]]]
    assert recorded.lost_packets == sequence[-1] + 1 - len(sequence) > 30
    assert recorded.discarded == 0
    numbers = series(recorded)[1, 0]
    assert (numbers[0], numbers[-1]) == (0, 10399)
    assert sum(after != before + 1 for before, after in zip(numbers, numbers[1:])) == 1


@pytest.mark.debug
def test_flushes_race_with_writers(guest: Guest) -> None:
    """25"""
    session = numbered(guest, channel_request(16384, 512))
    session.start()
    session.tracer.remote.pin(0)
    guest.run(f"""
        echo {500 * guest.machine.slowness} >{EVENTS}/storm
        taskset -c 1 sh -c 'for i in $(seq 200); do echo 100 >{EVENTS}/burst; done' &
        echo $! >/tmp/writer
    """)
    for _ in range(200):
        session.tracer.ioctl(session.streams[1], abi.FLUSH)
    guest.run(f"while kill -0 $(cat /tmp/writer); do usleep 10000; done; echo 0 >{EVENTS}/storm")
    recorded = session.finish()
    assert (len(recorded.events), recorded.discarded) == (emitted(guest), 0)
    headers = [HEADER.unpack_from(packet) for packet in session.data[session.streams[1]]]
    bounds = [time for header in headers for time in header[4:6]]
    assert len(headers) > 30 and bounds == sorted(bounds)
    assert [header[8] for header in headers] == list(range(len(headers)))


@pytest.mark.machines(Machine(), also=FULL_MATRIX)
@pytest.mark.parametrize("switched", ["fd", "channel"])
def test_events_start_and_stop_at_one_instant(guest: Guest, switched: str) -> None:
    """One interrupt makes two events, which have all system calls between them in the list."""
    tracer = Tracer(guest, modules="tallytrace-events")
    tracer.remote.pin(0)
    session = Session(tracer, channel_request(1 << 16, 256), cpus=1)
    session.enable("timer_hrtimer_expire_entry")
    tracer.ioctl(tracer.ioctl(session.channel, abi.EVENT, abi.event_request("*", abi.SYSCALL)),
                 abi.DISABLE)
    session.enable("test_numbered")
    session.start()
    guest.run(f"echo {300 * guest.machine.slowness} >{EVENTS}/storm")
    for _ in range(10):
        tracer.ioctl(getattr(session, switched), abi.DISABLE)
        tracer.ioctl(getattr(session, switched), abi.ENABLE)
    guest.run(f"echo 0 >{EVENTS}/storm")
    recorded = session.finish()
    ticks = [event for event in recorded.events if event.name == "test_numbered"
             and event.fields["level"] == 2 or "hrtimer" in event.fields]
    timer = statistics.mode(before.fields.get("hrtimer") for before, event in zip(ticks, ticks[1:])
                            if event.name == "test_numbered")
    kinds = "".join("n" if event.name == "test_numbered" else "t" for event in ticks
                    if event.fields.get("hrtimer", timer) == timer)
    assert not recorded.discarded and len(kinds) > 100
    assert kinds == "tn" * (len(kinds) // 2)


def test_oversized_records_are_whole_or_counted(guest: Guest) -> None:
    """26"""
    session = numbered(guest, channel_request(4096, 256))
    session.start()
    sizes = [*range(3970, 4010), 5000, 13400, 26000]
    guest.run(f"for size in {' '.join(map(str, sizes))}; do echo $size >{EVENTS}/sized; done")
    recorded = session.finish()
    lengths = [event.fields["_filler_length"] for event in recorded.events]
    assert all(event.fields["filler"] == "x" * length
               for event, length in zip(recorded.events, lengths) if length)
    whole = [length for length in lengths if length]
    assert lengths.count(0) == len(sizes)
    assert whole == sizes[:len(whole)] and 3980 < whole[-1] < 4009
    assert recorded.discarded == len(sizes) - len(whole)


@pytest.mark.lttng(ci=True)
def test_idle_snapshots_keep_their_events(guest: Guest) -> None:
    """24"""
    guest.run(f"""
        modprobe tallytrace-events; {lttng.DAEMON}
        lttng create --snapshot --output /share/snapshots
        lttng enable-channel -k four --subbuf-size 4k --num-subbuf 4
        lttng enable-event -k -c four test_numbered
        lttng start
        taskset -c 0 sh -c 'echo 100 >{EVENTS}/burst'
        for i in $(seq 10); do lttng snapshot record; done
        lttng destroy
    """)
    snapshots = list((guest.share / "snapshots").iterdir())
    assert [len(trace.read(path).events) for path in snapshots] == [100] * 10
    if guest.machine.lttng != "2.13":
        # Each but the first ends with a bare header, which the consumer has asked for.
        assert sorted((path / "kernel/four_0").stat().st_size % 4096
                      for path in snapshots) == [0] + [84] * 9
    together = trace.read(guest.share / "snapshots")
    assert len(together.events) == 100 and not together.warnings
    for path in snapshots:
        metadata = (path / "kernel/metadata").read_bytes()
        uuid = (bytes(json.loads(metadata.split(b"\x1e")[1])["uuid"]) if trace.is_ctf2(path)
                else metadata[4:20])
        for stream in path.glob("kernel/four_*"):
            data = stream.read_bytes()
            while data:
                header = HEADER.unpack_from(data)
                assert header[:2] == (0xC1FC1FC1, uuid)
                data = data[header[7] // 8:]


def test_timers_wake_a_reader(guest: Guest) -> None:
    tracer = Tracer(guest, modules="tallytrace-events")
    tracer.remote.pin(0)
    plain = Session(tracer, channel_request(4096, 64))
    switched = Session(tracer, channel_request(4096, 64, switch_us=50000))
    read = Session(tracer, channel_request(4096, 64, read_us=50000))
    for session in (plain, switched, read):
        session.enable("test_numbered")
        session.start()
    tracer.remote.put(f"{EVENTS}/burst", 1)
    assert tracer.remote.poll(switched.streams[0], 20) == select.POLLIN
    assert not any(tracer.remote.poll(fd, 0.2) for fd in (plain.streams[0], read.streams[0]))
    for session in (read, plain):
        session.drain()
        guest.run(f"(sleep 0.5; taskset -c 0 sh -c 'echo 300 >{EVENTS}/burst') >&- 2>&- &")
        assert tracer.remote.poll(session.streams[0], 20) == select.POLLIN


def test_a_reader_gets_no_stale_memory_and_no_writable_mapping(guest: Guest) -> None:
    session = numbered(guest, channel_request(8192, 2, mmap=True))
    tracer, remote = session.tracer, session.tracer.remote
    session.start()
    remote.pin(0)
    stream = session.streams[0]
    length = tracer.long(stream, abi.MMAP_LEN)
    with refused(errno.EACCES):
        remote.call("mmap", 0, length, mmap.PROT_WRITE, mmap.MAP_SHARED, stream, 0)
    with refused(errno.EINVAL):
        remote.call("mmap", 0, length + 4096, mmap.PROT_READ, mmap.MAP_SHARED, stream, 0)
    for sharing in (mmap.MAP_SHARED, mmap.MAP_PRIVATE):
        address = remote.call("mmap", 0, length, mmap.PROT_READ, sharing, stream, 0)
        with refused(errno.EACCES):
            remote.call("mprotect", address, length, mmap.PROT_WRITE)
    assert not any(remote.load(address, length)[4096:])
    for size in (3000, 3000, 10):
        remote.put(f"{EVENTS}/sized", size)
        tracer.ioctl(stream, abi.FLUSH)
        packet, = tracer.packets(stream)
        assert not any(packet[HEADER.unpack_from(packet)[6] // 8:])


@pytest.mark.machines(Machine(numa=True))
def test_buffers_are_on_their_cpus_node(guest: Guest) -> None:
    tracer = Tracer(guest)
    Session(tracer)
    assert re.findall(r"cpu (\d): node=(\d)", tracer.state()) == [("0", "0"), ("1", "1")]


def test_a_channel_for_some_cpus(guest: Guest) -> None:
    tracer = Tracer(guest)
    with refused(errno.EINVAL):
        Session(tracer, cpus=1 << 40)
    session = Session(tracer, cpus=0b10)
    session.enable("getppid", abi.SYSCALL)
    session.start()
    guest.run("known cpu=0 mark=3 cpu=1 mark=5")
    recorded = session.finish()
    assert len(session.streams) == 1 and recorded.discarded == 0
    assert {event.cpu for event in recorded.events} == {1} and len(recorded.events) >= 10


@pytest.mark.machines(Machine("x86_64", "6.12"))
def test_nmis_from_the_monitor(guest: Guest) -> None:
    """19"""
    session = numbered(guest, channel_request(1 << 20, 4, overwrite=True))
    session.count("clock", abi.CPU_CLOCK)
    session.enable("nmi_handler")
    session.start()
    guest.run(f"""
        echo 1 >{EVENTS}/every_nmi
        for i in $(seq 100); do echo 300 >{EVENTS}/burst; usleep 1000; done &
    """)
    for _ in range(1000):
        guest.monitor("nmi")
    recorded = session.finish()
    assert len(recorded.named("nmi_handler")) > 100
    assert any(level == 3 for _, level in series(recorded))
    lttng.assert_never_falls(recorded.events, "clock")
