# SPDX-License-Identifier: GPL-2.0-only
"""CTF 2 against CTF 1.8, and what lttng-tools 2.14 and later ask of a tracer."""

import errno
import struct

import pytest

from harness.client import abi, lttng
from harness.client.abi import EVENTS, Session, Tracer, channel_request, refused
from harness.traces import trace
from harness.traces.reports import report, row
from harness.vm.guest import Guest
from harness.vm.machine import CURRENT_LTTNG, FULL_MATRIX, Machine

pytestmark = pytest.mark.machines(Machine(), also=FULL_MATRIX)

# begin, end, content bits, packet bits, sequence, discarded
PACKET = struct.Struct("<32xQQQQQQ")


@pytest.mark.machines(CURRENT_LTTNG, also=[Machine("x86_64", "6.12", lttng=CURRENT_LTTNG.lttng)])
def test_the_defaults_of_the_current_lttng(guest: Guest) -> None:
    """The daemons stay on the first CPU, so that the second counts the faults of `known` alone."""
    guest.run(f"taskset -c 0 sh -c '{lttng.DAEMON}'")
    recorded = lttng.record(guest, """
        lttng enable-event --kernel --all
        lttng add-context --kernel --type perf:cpu:page-fault
    """, "taskset -c 1 known thread name=toucher mark touch=500 mark end join", 240)
    folder = guest.share / "fetched"
    assert trace.is_ctf2(folder) and len({event.name for event in recorded.events}) > 30
    events = lttng.by_cpu(recorded.events)[1]
    marks = [event for event in events if event.name == "syscall_entry_getppid"]
    assert lttng.steps(marks, "perf_cpu_page_fault")[-1] == 500

    result = report(folder)
    toucher = row(result["threads"], "toucher")
    running, faults = None, 0
    for event, step in zip(events, lttng.steps(events, "perf_cpu_page_fault")):
        running = event.fields["next_tid"] if event.name == "sched_switch" else running
        faults += step * (running == toucher["tid"])
    assert 500 <= faults == toucher["page-faults"] < 520
    assert (result["about"]["events"], result["about"]["lost-events"]) == (len(recorded.events), 0)


def test_the_format_is_chosen_before_the_start(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    for unknown in (0, 3):
        with refused(errno.EINVAL):
            tracer.ioctl(session.fd, abi.SET_OUTPUT_FORMAT, unknown)
    tracer.ioctl(session.fd, abi.SET_OUTPUT_FORMAT, abi.CTF_2)
    session.enable("*", abi.SYSCALL)
    session.start()
    session.stop()
    tracer.ioctl(session.fd, abi.SET_OUTPUT_FORMAT, abi.CTF_2)
    with refused(errno.EBUSY):
        tracer.ioctl(session.fd, abi.SET_OUTPUT_FORMAT, abi.CTF_1_8)
    assert "keeps its trace format" in tracer.refusal()

    # A rotation may cut the metadata after any packet, so each has whole fragments.
    packets = tracer.packets(session.metadata)
    assert len(packets) > 3
    for packet in packets:
        text = packet[37:struct.unpack_from("<I", packet, 24)[0] // 8]
        assert (packet[35:37], text[:2], text[-2:]) == (b"\2\0", b"\x1e{", b"}\n")


@pytest.mark.parametrize("bits, overwrite", [(64, True), (32, False)])
def test_an_idle_buffer_gives_an_empty_packet(guest: Guest, bits: int, overwrite: bool) -> None:
    tracer = Tracer(guest, bits, modules="tallytrace-events")
    remote = tracer.remote
    remote.pin(0)
    session = Session(tracer, channel_request(4096, 4, overwrite), cpus=1)
    session.count("faults", abi.FAULTS)
    session.enable("test_numbered")
    session.start()
    stream, = session.streams

    def flush(buffer: int = remote.room(4096)) -> bytes:
        _, length, padded, flushed, populated = struct.unpack("<QQQ??", tracer.fetch(
            stream, abi.FLUSH_OR_POPULATE, struct.pack("<Q18x", buffer)))
        assert length == padded and flushed != populated == bool(length)
        return remote.load(buffer, length)

    def produced() -> int:
        tracer.ioctl(stream, abi.SNAPSHOT)
        return tracer.long(stream, abi.GET_PRODUCED)

    assert flush() == b"" and flush() and produced() == 4096
    with refused(errno.EFAULT):
        flush(8)
    # What comes after the empty packet must stay out of the snapshot that it ends.
    assert flush()
    remote.put(f"{EVENTS}/burst", 2000)
    assert produced() == 4096 < produced()

    flush()
    last, end = flush(), produced()
    begin, finish, content, size, sequence, discarded = PACKET.unpack_from(last)
    assert (begin, content, size, sequence) == (finish, 8 * len(last), 8 * len(last), end // 4096)
    session.drain()
    session.data[stream].append(last)
    recorded = session.decode()
    assert recorded.events[-1].time < begin and not recorded.lost_packets
    assert overwrite or len(recorded.events) + discarded == 2000 > recorded.discarded == discarded

    # The ring has no packet left, and a snapshot needs a real one.
    session.stop()
    session.drain()
    assert flush() == b"" and produced() > end
    assert flush() == b""
