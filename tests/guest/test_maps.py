# SPDX-License-Identifier: GPL-2.0-only
"""Maps, by their ioctls: a known number of calls, keys, limits, and closing in any order."""

import errno
import itertools
import re
import struct

import pytest

from harness.client import abi, lttng, maps
from harness.client.abi import Session, Tracer, event_request, refused
from harness.client.maps import EVENT_NAME, Map, text
from harness.vm.guest import Guest, Machine
from harness.vm.machine import FULL_MATRIX

pytestmark = pytest.mark.machines(Machine(), also=FULL_MATRIX)

NATIVE_ENTRY, ENTRY = b"\1\1", b"\1"
GETPPID = event_request("getppid", abi.SYSCALL, ENTRY)


def running(tracer: Tracer, slots: int = 64, flags: int = 0) -> tuple[int, Map]:
    """A session that tracks only the caller, and its enabled map."""
    session = tracer.ioctl(tracer.root, abi.SESSION)
    tracer.ioctl(session, abi.TRACK_ID, struct.pack("<ii", 0, tracer.remote.pid))
    counted = Map(tracer, session, slots, flags)
    tracer.ioctl(counted.fd, abi.ENABLE)
    tracer.ioctl(session, abi.START)
    return session, counted


@pytest.mark.quick
@pytest.mark.parametrize("bits", [64, 32])
def test_a_map_counts_a_known_number_of_calls(guest: Guest, bits: int) -> None:
    tracer = Tracer(guest, bits)
    remote = tracer.remote
    session, counted = running(tracer)
    rule = counted.rule(GETPPID, text(b"<"), EVENT_NAME, text(b""), text(b">"), token=2**63 + 7)
    keys = ["<syscall_entry_getppid>", "<compat_syscall_entry_getppid>"]
    assert counted.keys() == [(key, slot, 2**63 + 7) for slot, key in enumerate(keys)]
    slot = int(bits == 32)
    for cpu, count in enumerate((300, 45)):
        remote.pin(cpu)
        remote.repeat(count, "getppid")
    guest.run("known mark=9")
    assert [counted.value(slot, cpu) for cpu in (0, 1, None)] == [300, 45, 345]
    assert counted.value(1 - slot) == 0

    for fd in (rule, counted.fd, session):
        tracer.ioctl(fd, abi.DISABLE)
        remote.repeat(10, "getppid")
        tracer.ioctl(fd, abi.ENABLE)
        remote.call("getppid")
    assert counted.value(slot) == 348
    remote.close(rule)
    remote.call("getppid")
    assert counted.counts() == {keys[slot]: 348, keys[1 - slot]: 0}
    counted.clear(slot)
    assert [counted.value(slot, cpu) for cpu in (0, 1, None)] == [0, 0, 0]


@pytest.mark.parametrize("coalesce", [False, True])
def test_rules_with_one_key(guest: Guest, coalesce: bool) -> None:
    tracer = Tracer(guest)
    remote = tracer.remote
    _, counted = running(tracer, flags=maps.COALESCE * coalesce)
    close = event_request("close", abi.SYSCALL, NATIVE_ENTRY)
    name = "syscall_entry_close"
    by_name = counted.rule(close, only_if=abi.equals("fd", 700))
    counted.rule(close, text(name.encode()), only_if=abi.equals("fd", 700))
    counted.rule(close, text(b"syscall_"), text(b"entry_close"), only_if=abi.equals("fd", 701))
    counted.rule(close, text(b"other"), only_if=abi.equals("fd", 701))
    counted.rule(close, text(b"never"), only_if=abi.equals("absent", 0))
    counted.rule(GETPPID, text(b"other"))
    for fd, count in ((700, 100), (701, 20), (702, 3)):
        remote.repeat(count, "close", fd)
    remote.repeat(5, "getppid")
    first = 120 if coalesce else 220
    assert counted.counts() == {name: first, "other": 25, "never": 0}
    remote.close(by_name)
    remote.repeat(7, "close", 700)
    assert counted.value(0) == first + 7


def test_probes_modules_and_cpus_that_come_later(guest: Guest) -> None:
    guest.run(lttng.set_online(1, False))
    tracer = Tracer(guest)
    session = Session(tracer)
    session.enable("plain_kinds")
    counted = Map(tracer, session.fd, width=0)
    counted.rule(event_request("plain_k*"), EVENT_NAME, text(b"/"), EVENT_NAME)
    symbol = {"arm64": "__arm64_sys_getppid", "x86_64": "__do_sys_getppid"}[guest.machine.arch]
    for key in (b"one", b"two"):
        counted.rule(event_request("probe", abi.KPROBE, abi.kprobe(symbol)), text(key))
    tracer.ioctl(counted.fd, abi.ENABLE)
    session.start()
    guest.run(f"""
        {lttng.set_online(1, True)}
        for round in 1 2; do
            taskset -c 1 sh -ec '
                modprobe tallytrace-plain; echo 19 >{abi.EMIT}; rmmod tallytrace-plain'
        done
    """)
    for slot in (0, 1):
        counted.clear(slot)
    tracer.remote.repeat(6, "getppid")
    guest.run(lttng.set_online(1, False))
    # The module emits one more as it loads, and one as it unloads.
    assert counted.value(2, cpu=1) == 42
    assert list(counted.counts().items())[2] == ("plain_kinds/plain_kinds", 42)
    assert counted.value(0) == counted.value(1) >= 6
    assert len(session.finish().events) == 42


def test_a_full_map_keeps_its_keys_and_says_what_it_lacks(guest: Guest) -> None:
    tracer = Tracer(guest)
    _, counted = running(tracer, slots=2)
    for key in (b"a", b"b", b"c", b"a"):
        counted.rule(GETPPID, text(key))
    tracer.remote.repeat(11, "getppid")
    assert counted.counts() == {"a": 22, "b": 11}
    assert "slots=2 keys=2 no_key=11 lost=0" in tracer.state()
    assert len(re.findall("a map will not count syscall_entry_getppid.*it is full",
                          guest.kernel_log())) == 1


def test_a_key_needs_room(guest: Guest) -> None:
    tracer = Tracer(guest)
    remote = tracer.remote
    _, counted = running(tracer)
    longest = b"'\n" + b"k" * 253
    counted.rule(GETPPID, text(longest[:100]), text(longest[100:]))
    address = remote.store(b"\xff" * 300)
    request = remote.store(maps.key_request(0, address, 64))
    assert remote.attempt("ioctl", counted.fd, maps.KEY, request) == -errno.ENOSPC
    assert struct.unpack("<32xI8xI", remote.load(request, 48)) == (256, 1)
    assert remote.load(address, 300) == b"\xff" * 300
    tracer.ioctl(counted.fd, maps.KEY, request)
    assert remote.load(address, 265) == bytes(8) + longest + b"\0\xff"


def test_bad_requests_are_refused_with_the_cause(guest: Guest) -> None:
    tracer = Tracer(guest)
    store = tracer.remote.store
    session, counted = running(tracer, slots=8)

    def refuses(fd: int, command: int, argument: bytes, code: int, words: str = "") -> None:
        with refused(code):
            tracer.ioctl(fd, command, argument)
        assert words in tracer.refusal()

    def grown(request: bytes, more: bytes) -> bytes:
        return abi.sized(request[4:] + more)

    good = maps.map_request(store(maps.dimension(4)))
    for request, code, words in (
            (maps.map_request(store(maps.dimension(0))), errno.EINVAL, "from 1 to 1048576 slots"),
            (maps.map_request(store(maps.dimension(2**20 + 1))), errno.EINVAL, "1048576"),
            (maps.map_request(store(maps.dimension(2**32 + 1))), errno.EINVAL, "1048576"),
            (maps.map_request(store(maps.dimension(4, key_type=1))), errno.EINVAL, "tokens"),
            (maps.map_request(store(maps.dimension(4, flags=2))), errno.EINVAL, "flags"),
            (maps.map_request(store(maps.dimension(4)), flags=2), errno.EINVAL, "flags 0x2"),
            (maps.map_request(store(maps.dimension(4)), width=2), errno.EINVAL, "32 or 64"),
            (maps.map_request(8), errno.EFAULT, ""),
            (abi.sized(good[4:-1]), errno.EINVAL, "39 bytes"),
            (grown(good, b"\1"), errno.E2BIG, "does not know")):
        refuses(session, maps.MAP, request, code, words)
    for tokens, words in (
            (list[bytes](), "1 to 16 tokens"), ([text(b"x")] * 17, "1 to 16 tokens"),
            ([maps.PROVIDER_NAME], "provider"), ([abi.sized(b"\3\0\0\0")], "type 3"),
            ([abi.sized(b"")], "4 bytes"), ([text(b"a\0b")], "only NUL"),
            ([text(b"ab")[:-1] + b"c"], "only NUL"), ([abi.sized(bytes(8))], "only NUL"),
            ([text(b"x" * 200), text(b"x" * 56)], "255 bytes"),
            ([text(b"x" * 230), EVENT_NAME], "key for compat_syscall_entry_getppid")):
        refuses(counted.fd, maps.RULE, maps.rule_request(GETPPID, tokens), errno.EINVAL, words)
    assert counted.keys() == [] and "enabler" not in tracer.state()
    refuses(counted.fd, maps.KEY, maps.key_request(0, 0, 0), errno.EOVERFLOW)
    for command, slot in itertools.product((maps.READ, maps.SUM, maps.CLEAR), (8, 2**32)):
        refuses(counted.fd, command, maps.slot_request(command, store(struct.pack("<Q", slot))),
                errno.EOVERFLOW)
    for cpu in (-1, 2, 2**31 - 1):
        refuses(counted.fd, maps.READ, maps.slot_request(maps.READ, store(bytes(8)), cpu),
                errno.EINVAL)

    # A later release's structures are longer, and each part starts where the one before ends.
    plain = maps.rule_request(GETPPID, [b"", b""])
    tracer.ioctl(counted.fd, maps.RULE, b"".join((
        grown(plain[:576], bytes(9)), grown(plain[576:], bytes(3)), grown(text(b"x")[:12], b"\0"),
        b"x\0", grown(EVENT_NAME, bytes(8)))))
    assert counted.keys()[0][0] == "xsyscall_entry_getppid"
    made = tracer.remote.repeat(256, "ioctl", session, maps.MAP, store(grown(good, bytes(4056))))
    assert min(made[:-1]) > 0 and made[-1] == -errno.ENOSPC and "256 maps" in tracer.refusal()


def test_any_order_of_closing(guest: Guest) -> None:
    tracer = Tracer(guest)
    for order in itertools.permutations(range(3)):
        session, counted = running(tracer)
        fds = [session, counted.fd, counted.rule(GETPPID, text(b"key"))]
        for step, index in enumerate(order):
            assert ("map:" in tracer.state()) == (order[step:] != (0,))
            tracer.remote.call("getppid")
            if 1 in order[step:]:
                assert counted.value(0) == min(step, order.index(2)) + 1
            tracer.remote.close(fds[index])
        assert "session" not in tracer.state()


@pytest.mark.parametrize("bits, old", [(64, True), (32, False)])
def test_the_error_counter_by_both_sets_of_commands(guest: Guest, bits: int, old: bool) -> None:
    tracer = Tracer(guest, bits, modules="lttng-test")
    remote = tracer.remote
    group, other = (tracer.ioctl(tracer.root, abi.NOTIFIER_GROUP) for _ in range(2))
    queue = tracer.ioctl(group, abi.NOTIFICATION_FD)
    errors = Map(tracer, other if old else group, 16)
    if old:
        errors.fd = tracer.ioctl(group, abi.COUNTER, abi.error_counter_request(16))
    with refused(errno.EBUSY):
        Map(tracer, group)
    tracer.ioctl(tracer.ioctl(group, abi.NOTIFIER_CREATE, event_request("lttng_test_filter_event")
                              + struct.pack("<Q32x", 3)), abi.ENABLE)
    remote.pin(1)
    remote.put("/proc/lttng-test-filter-event", 2000)
    dropped = 2000 - len(remote.read(queue)) // 42

    def by_old_read(cpu: int) -> int:
        answer = tracer.fetch(errors.fd, 0xC052F6C0, struct.pack("<IQ24xi42x", 1, 3, cpu))
        return int.from_bytes(answer[40:48], "little")

    assert dropped > 0
    assert [errors.value(3, cpu) for cpu in (0, 1, None)] == [0, dropped, dropped]
    assert [by_old_read(cpu) for cpu in (0, 1, -1)] == [0, 0, dropped]
    if old:
        tracer.ioctl(errors.fd, 0x4044F6C2, struct.pack("<IQ56x", 1, 3))
    else:
        errors.clear(3)
    assert errors.value(3) == by_old_read(-1) == 0
