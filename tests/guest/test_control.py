# SPDX-License-Identifier: GPL-2.0-only
"""What the lttng command can ask of a session: filters, trackers, rotation, streaming, triggers."""

import errno
import re
import struct

import pytest

from harness.client import abi, lttng
from harness.client.abi import Tracer
from harness.traces import trace
from harness.vm.guest import Guest
from harness.vm.machine import FULL_MATRIX, Machine

# Most of the work here is the daemons', which is the same on every kernel.
pytestmark = pytest.mark.machines(Machine("x86_64", "6.12"), also=FULL_MATRIX)

EVENT = "lttng_test_filter_event"
START = f"modprobe lttng-test; {lttng.DAEMON}"


def emit(count: int) -> str:
    return f"echo {count} >/proc/lttng-test-filter-event"


def numbers(recorded: trace.Trace) -> list[int]:
    return [event.fields["intfield"] for event in recorded.named(EVENT)]


@pytest.mark.quick
@pytest.mark.lttng
def test_filters(guest: Guest) -> None:
    every = list(range(10))
    filters: dict[str, list[int]] = {
        "intfield < 2 || (longfield >= 8 && !(netintfield == 9))": [0, 1, 8],
        "(intfield2 & 3) == 1 && (1 << intfield) > 4": [5, 9],
        "signedfield == -1 && enumnegative < 0 && enum202 == 202": every,
        "arrfield1[2] == intfield || seqfield3[0] == intfield || seqfield4[1] == intfield": [
            1, 2, 3],
        r'stringfield == "t*t" && arrfield2 == "test" && stringfield2 == "\\\*"': every,
        '$ctx.procname != "*sh" || $ctx.cpu_id < 0': [],
        "intfield == 3 || seqfield4[3] > 0": [3],
        "intfeld == 1": [], }
    guest.run(START)
    recorded = lttng.record(guest, "".join(f"""
        lttng enable-channel -k c{index} --subbuf-size 8k --num-subbuf 2
        lttng enable-event -k -c c{index} {EVENT} --filter '{text}'
    """ for index, text in enumerate(filters)), f"""
        taskset -c 0 sh -c '{emit(10)}'
        cp {abi.DEBUGFS}/sessions /share/state
    """)
    assert sorted(numbers(recorded)) == sorted(sum(filters.values(), []))
    assert "'intfeld' is not a field" in (guest.share / "state").read_text()
    assert f"a filter will never match {EVENT}" in guest.kernel_log()
    fields = next(event.fields for event in recorded.events if event.fields["intfield"] == 5)
    bits = [int(index in (0, 65, 128, 129)) for index in range(192)]
    assert fields == {
        "intfield": 5,
        "intfield2": 5,
        "longfield": 5,
        "signedfield": -1,
        "netintfield": 5,
        "netintfieldhex": 5,
        "arrfield1": [1, 2, 3],
        "arrfield2": "test",
        "arrfield3": [1, 2, 3],
        "_seqfield1_length": 4,
        "seqfield1": list(b"test"),
        "_seqfield2_length": 4,
        "seqfield2": "test",
        "_seqfield3_length": 3,
        "seqfield3": [1, 2, 3],
        "_seqfield4_length": 3,
        "seqfield4": [1, 2, 3],
        "stringfield": "test",
        "stringfield2": "\\*",
        "_bitfield_seq_length": 192,
        "bitfield_seq": bits,
        "bitfield_array": bits,
        "enum0": 0,
        "enum23": 23,
        "enum27": 27,
        "enum28": 28,
        "enum202": 202,
        "enum304": 304,
        "enumnegative": -1}
    assert fields["enum202"].label == "RANGE: 101 TO 303"


@pytest.mark.lttng
def test_trackers(guest: Guest) -> None:
    """Each tracker in turn passes one writer, of 1 event, and stops another, of 5."""
    def writer(count: int, uid: int = 1000, gid: int = 2000, inside: str = "") -> str:
        return f"setpriv --reuid {uid} --regid {gid} --clear-groups {inside} sh -c '{emit(count)}'"

    mapped = "unshare --map-user 7 --map-group 8"
    cases = {"pid=$$": (emit(1), writer(5)),
             "vpid=1": (f"unshare --pid --fork sh -c '{emit(1)}'", writer(5)),
             "uid=1000": (writer(1, inside=mapped), writer(5, uid=7)),
             "vuid=7": (writer(1, inside=mapped), writer(5)),
             "gid=2000": (writer(1, inside=mapped), writer(5, gid=8)),
             "vgid=8": (writer(1, inside=mapped), writer(5))}
    guest.run(START)
    recorded = lttng.record(guest, f"lttng enable-event -k {EVENT}", "".join(f"""
        lttng track -k --{option}
        {passed}; {stopped}
        lttng track -k --all --{option.partition("=")[0]}
    """ for option, (passed, stopped) in cases.items()) + f"""
        {emit(2)}; lttng untrack -k --all --pid; {emit(5)}
    """)
    assert numbers(recorded) == [0] * 7 + [1]


@pytest.mark.lttng
def test_rotation_by_hand_by_time_and_by_size(guest: Guest) -> None:
    def chunks(count: int | str) -> str:
        return f"[ $(ls /tmp/trace/archives | wc -l) -ge {count} ]"

    guest.run(f"""
        {START}
        lttng create --output /tmp/trace
        lttng enable-channel -k small --subbuf-size 16k --num-subbuf 64
        lttng enable-event -k -c small {EVENT}
        lttng start
        {emit(3)}; lttng rotate
        lttng enable-rotation --timer 1s
        {emit(4)}; until {chunks(2)}; do sleep 0.1; done
        lttng disable-rotation --timer
        before=$(ls /tmp/trace/archives | wc -l)
        lttng enable-rotation --size 100k
        {emit(1000)}; until {chunks("$((before + 1))")}; do sleep 0.1; done
        lttng destroy
    """)
    whole = lttng.fetch(guest)
    assert numbers(whole) == [*range(3), *range(4), *range(1000)]
    assert not whole.warnings
    assert numbers(trace.read(lttng.chunks(guest.share / "fetched")[0])) == [0, 1, 2]


@pytest.mark.lttng(ci=True)
def test_rotation_ends_while_the_metadata_grows(guest: Guest) -> None:
    """Only the consumer's metadata thread matters among those that strace makes late."""
    guest.run(f"""
        {lttng.DAEMON}
        lttng create --output /tmp/trace
        lttng enable-event -k 'plain_*'
        lttng start
        strace -f -o /dev/null -p "$(pidof lttng-consumerd)" -e trace=/^epoll_p?wait \\
            -e inject=/^epoll_p?wait:delay_exit=2s 2>/tmp/strace &
        until grep -q attached /tmp/strace; do sleep 0.1; done; sleep 1
        modprobe tallytrace-plain; echo 3 >{abi.EMIT}
        timeout {20 * guest.machine.slowness} lttng rotate
        echo 2 >{abi.EMIT}
        timeout {20 * guest.machine.slowness} lttng destroy
    """)
    assert not lttng.fetch(guest).warnings
    chunks = lttng.chunks(guest.share / "fetched")
    # The module emits one more as it loads.
    assert [len(trace.read(chunk).named("plain_kinds")) for chunk in chunks] == [4, 2]


@pytest.mark.lttng
def test_clear_and_regenerate(guest: Guest) -> None:
    guest.run(START)
    recorded = lttng.record(guest, f"""
        lttng create other --output /tmp/other; lttng enable-event -k 'lttng_statedump_*d'
        lttng start; lttng set-session $(lttng list | grep -o 'auto-[-0-9]*' | head -n 1)
        lttng enable-event -k {EVENT},lttng_statedump_end
    """, f"""
        {emit(7)}; lttng clear; {emit(2)}
        lttng regenerate statedump; lttng regenerate statedump
        find /tmp/trace -name metadata -exec truncate -s 0 {{}} +
        lttng regenerate metadata
        lttng enable-event -k sched_process_exec; /bin/true
        lttng destroy other
    """)
    assert numbers(recorded) == [0, 1]
    # Clearing starts the session again, with a dump of its own.
    assert len(recorded.named("lttng_statedump_end")) == 3
    assert recorded.named("sched_process_exec")[0].fields["filename"] == "/bin/true"
    assert len(lttng.fetch(guest, "/tmp/other").named("lttng_statedump_end")) == 1


@pytest.mark.lttng(ci=True)
def test_streaming_and_live_viewing(guest: Guest) -> None:
    guest.run(f"""
        {START}
        lttng-relayd --daemonize --output /tmp/trace -C tcp://127.0.0.1:5342 \\
            -D tcp://127.0.0.1:5343 -L tcp://127.0.0.1:5344
        lttng create watched --live 100000 --set-url net://127.0.0.1
        lttng enable-event -k {EVENT}
        lttng add-context -k -t perf:cpu:page-fault
        lttng start
        babeltrace2 -i lttng-live net://127.0.0.1/host/$(hostname)/watched \\
            --params 'session-not-found-action="end"' >/tmp/live &
        until grep -q 'intfield = 2,' /tmp/live; do {emit(3)}; sleep 1; done
        lttng enable-event -k lttng_logger; printf late >/proc/lttng-logger
        until grep -q 'perf_cpu_page_fault.*"late"' /tmp/live; do {emit(3)}; sleep 1; done
        {emit(500)}
        lttng destroy; wait $!
        grep -q 'intfield = 499,' /tmp/live
    """)
    assert numbers(lttng.fetch(guest))[-503:] == [*range(3), *range(500)]


@pytest.mark.lttng(ci=True)
def test_triggers_start_and_stop_sessions(guest: Guest) -> None:
    guest.run(f"""
        {START}
        lttng create later --output /tmp/trace
        lttng enable-channel -k small --subbuf-size 4k --num-subbuf 2 --monitor-timer 100000
        lttng enable-event -k -c small lttng_logger
        lttng add-trigger --name go --condition event-rule-matches --type kernel --name {EVENT} \\
            --filter 'intfield == 5' --capture intfield --action start-session later
        lttng add-trigger --condition event-rule-matches --type kprobe --location {EVENT}_write \\
            --action notify
        {emit(5)}; sleep 0.5; printf early >/proc/lttng-logger
        {emit(6)}; until lttng --mi xml list | grep -q '<enabled>true'; do sleep 0.1; done
        printf late >/proc/lttng-logger
        lttng list-triggers | grep -q 'errors: none'
        lttng remove-trigger go
        lttng destroy
    """)
    assert [event.fields["msg"] for event in lttng.fetch(guest).events] == ["late"]


@pytest.mark.lttng
def test_a_buffer_usage_condition_is_notified(guest: Guest) -> None:
    output = guest.run(f"""
        {START}
        lttng create usage --output /tmp/trace
        lttng enable-channel -k small --subbuf-size 64k --num-subbuf 2 --monitor-timer 100000
        lttng enable-event -k -c small {EVENT}
        lttng start
        await-usage usage small >/tmp/usage &
        until grep -q ready /tmp/usage; do sleep 0.1; done
        taskset -c 0 sh -c '{emit(20)}'; sleep 0.5; [ $(wc -l </tmp/usage) = 1 ]
        taskset -c 0 sh -c '{emit(150)}'; wait $!; cat /tmp/usage
    """).stdout
    assert 32768 <= int(re.findall(r"\d+", output)[0]) <= 65536


def test_notifications_carry_captures_and_count_drops(guest: Guest) -> None:
    tracer = Tracer(guest, modules="lttng-test")
    remote = tracer.remote
    group = tracer.ioctl(tracer.root, abi.NOTIFIER_GROUP)
    queue = tracer.ioctl(group, abi.NOTIFICATION_FD)
    errors = tracer.ioctl(group, abi.COUNTER, abi.error_counter_request(16))
    request = bytearray(abi.event_request(EVENT) + struct.pack("<Q32x", 3))
    request[260] = 77
    notifier = tracer.ioctl(group, abi.NOTIFIER_CREATE, bytes(request))
    for root, name in ((0x51, "intfield"), (0x51, "stringfield"), (0x51, "absent"), (0x4f, "nice"),
                       (0x4f, "$ctx.nice")):
        data = bytes([root, 0x52, 2, 0, 1, 1, 0]) + name.encode() + b"\0"
        tracer.ioctl(notifier, abi.CAPTURE, struct.pack("<IIQ", len(data), 5, 0) + data)
    tracer.ioctl(notifier, abi.ENABLE)
    remote.put("/proc/lttng-test-filter-event", 5000)
    received = []
    while remote.poll(queue):
        token, size = struct.unpack_from("<QH", remote.read(queue, 42))
        received.append((token, remote.read(queue, size)))
    assert received[5] == (77, b"\x95\x05\xa4test\xc0\x00\x00")
    answer = tracer.fetch(errors, abi.COUNTER_AGGREGATE, struct.pack("<IQ66x", 1, 3))
    assert struct.unpack_from("<q", answer, 36)[0] == 5000 - len(received) > 0
    assert remote.attempt("ioctl", errors, abi.COUNTER_AGGREGATE,
                          struct.pack("<IQ66x", 1, 16)) in (-errno.EINVAL, -errno.EOVERFLOW)


@pytest.mark.machines(Machine("x86_64", "6.12"))
def test_a_notifier_of_its_own_wake_up_does_not_feed_itself(guest: Guest) -> None:
    tracer = Tracer(guest, modules="lttng-test")
    queue, *_ = tracer.notifications(abi.event_request(EVENT), abi.event_request("irq_work_exit"))
    tracer.remote.put("/proc/lttng-test-filter-event", 1)
    assert 2 <= len(tracer.remote.read(queue)) // 42 < 100
