# SPDX-License-Identifier: GPL-2.0-only
"""Rotation while a disk is stalled, while the metadata grows, and after a loss."""

import tempfile
from pathlib import Path

import pytest

from harness import host
from harness.client import abi, lttng, recipes
from harness.client.abi import EVENTS, Session, Tracer
from harness.client.remote import request
from harness.client.stalls import STUCK, THAW, create, start_on_a_disk
from harness.traces import trace
from harness.traces.reports import report
from harness.vm.guest import Guest
from harness.vm.machine import FULL_MATRIX, Machine

pytestmark = pytest.mark.machines(Machine(), also=FULL_MATRIX)

SNAPSHOT, GET_CONSUMED, GET_PRODUCED = 0xF600, 0x01, 0x02
TIMEOUT = "/sys/module/lttng_tracer/parameters/rotation_timeout"
# Leaves the consumer's metadata thread in a write to the frozen disk.
FREEZE = f"fsfreeze --freeze /mnt; lttng enable-event -k -s stalled test_numbered{STUCK}"
RECORD = f"lttng enable-event -k -s well test_numbered; echo 3 >{EVENTS}/burst"
END = "lttng destroy --all; cp -r /mnt/stalled /tmp/well /share; umount /mnt"


def counts(guest: Guest, name: str) -> list[int]:
    return [len(trace.read(chunk).events) for chunk in lttng.chunks(guest.share / name)]


@pytest.mark.parametrize("seconds, started", [
    (2, "during"), pytest.param(20, "before", marks=pytest.mark.only_with_all)])
@pytest.mark.lttng
def test_chunks_are_whole_once_the_disk_is_back(guest: Guest, seconds: int, started: str) -> None:
    start_on_a_disk(guest, "tallytrace-events")
    well = create("well", "/tmp")
    guest.run(f"""
        {well + FREEZE if started == "before" else FREEZE + well}
        {RECORD}
        lttng rotate well & other=$!
        sleep 0.5; lttng rotate stalled & own=$!
        sleep {seconds}; {THAW}; wait $other; wait $own
        echo 2 >{EVENTS}/burst; {END}
    """, 90)
    assert counts(guest, "well") == counts(guest, "stalled") == [3, 2]
    assert "metadata unread" not in guest.kernel_log()


@pytest.mark.only_with_all
@pytest.mark.lttng
def test_a_rotation_ends_while_another_disk_stays_stalled(guest: Guest) -> None:
    start_on_a_disk(guest, "tallytrace-events")
    guest.run(f"""
        echo 1 >{TIMEOUT}
        {create("well", "/tmp")} {FREEZE} {RECORD}
        lttng rotate well
        echo 2 >{EVENTS}/burst
        lttng destroy --no-wait well & sleep 2; {THAW}; wait $!
        until [ $(ls /tmp/well/archives | wc -l) = 2 ]; do sleep 0.1; done; {END}
    """)
    assert guest.kernel_log().count("session well rotates with its metadata unread") == 1
    short, last = lttng.chunks(guest.share / "well")
    with pytest.raises(trace.TraceError):
        trace.read(short)
    host.run("sh", "-ec", recipes.recipe("docs/lttng.md", "cp LATER", LATER=last.name,
                                         CHUNK=short.name), cwd=short.parent)
    assert counts(guest, "well") == [3, 2]
    assert len(trace.read(guest.share / "stalled").events) == 5


def test_metadata_can_be_cut_after_any_packet(guest: Guest) -> None:
    """The consumer would wait for ever, live or not, if the two positions differed."""
    tracer = Tracer(guest)
    session = Session(tracer)
    session.start()
    packets = tracer.packets(session.metadata)
    session.enable("*", abi.SYSCALL)
    tracer.ioctl(session.metadata, abi.FLUSH)
    tracer.ioctl(session.metadata, SNAPSHOT)
    assert tracer.long(session.metadata, GET_PRODUCED) == tracer.long(session.metadata,
                                                                      GET_CONSUMED)
    packets += tracer.packets(session.metadata)
    assert len(packets) > 3
    with tempfile.TemporaryDirectory() as folder:
        for count in range(1, len(packets) + 1):
            (Path(folder) / "metadata").write_bytes(b"".join(packets[:count]))
            assert not trace.read(folder).events


@pytest.mark.only_with_all
@pytest.mark.lttng
def test_a_loss_is_told_once_and_in_its_own_chunk(guest: Guest) -> None:
    """One buffer has been read when its rotation comes, and one is still full."""
    burst = f"taskset -c 0 sh -c 'echo 2000 >{EVENTS}/burst'"
    # The consumer of 2.16 begins no rotation while its data thread is stalled.
    rotate = "lttng rotate --no-wait" + (" & sleep 1" if guest.machine.lttng == "2.16" else "")
    start_on_a_disk(guest, "tallytrace-events")
    guest.run(f"""
        lttng create well --output /tmp/well
        lttng enable-channel -k small --subbuf-size 4k --num-subbuf 4
        lttng enable-event -k -c small test_numbered; lttng start
        consumer=$(pidof lttng-consumerd)
        kill -STOP $consumer; {burst}; kill -CONT $consumer; sleep 0.5; lttng rotate
        echo 5 >{EVENTS}/burst; lttng rotate; sleep 0.5
        fsfreeze --freeze /mnt; dd if=/dev/zero of=/proc/lttng-logger bs=1k count=2000
        {STUCK}
        {burst}; {rotate}; {THAW}; wait
        until [ $(ls /tmp/well/archives | wc -l) = 3 ]; do sleep 0.1; done
        echo 7 >{EVENTS}/burst; {END}
    """)
    chunks = lttng.chunks(guest.share / "well")
    alone = [trace.read(chunk) for chunk in chunks]
    assert [len(chunk.events) + chunk.discarded for chunk in alone] == [2000, 5, 2000, 7]
    lost = [chunk.discarded for chunk in alone]
    assert [count > 1000 for count in lost] == [True, False, True, False]
    assert [report(chunk)["about"]["lost-events"] for chunk in chunks] == lost
    assert trace.read(guest.share / "well").discarded == sum(lost)


def test_a_reader_that_has_forked_does_not_wait_for_itself_for_ever(guest: Guest) -> None:
    """To the module it looks like a consumer whose other thread has yet to read the metadata."""
    tracer = Tracer(guest)
    remote, session = tracer.remote, Session(tracer)
    session.start()
    session.stop()
    remote.put(TIMEOUT, 1)
    (guest.share / "script").write_bytes(request(remote.number("ioctl"), session.streams[0],
                                                 SNAPSHOT))
    guest.run("cp /share/script /tmp; touch /tmp/answers")
    remote.fork(remote.open("/tmp/script"), remote.open("/tmp/answers"))
    guest.run("until [ $(wc -c </tmp/answers) -ge 16 ]; do sleep 0.1; done", 20)
    assert "metadata unread" in guest.kernel_log()
