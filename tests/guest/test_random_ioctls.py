# SPDX-License-Identifier: GPL-2.0-only
"""Seeded random ioctls from processes that share their descriptors. The kernel must stay silent."""

import errno
import os
import random
import struct
from collections import Counter

import pytest

from harness.client import abi, maps, sums
from harness.client.abi import Session, Tracer, channel_request
from harness.client.remote import STORE, Remote, request
from harness.vm.guest import Guest

CALLERS = 5  # The first is for sums.
ROOT = 1
# Each kind of descriptor has a few slots, so that commands meet objects in every state.
SLOTS = 16
SESSIONS, CHANNELS, EVENTS, STREAMS, GROUPS, OTHERS, MAPS = (range(first, first + 2)
                                                             for first in range(2, SLOTS, 2))
SUMS = range(62, 64)
EXPECTED = {
    errno.EBADF, errno.ENOTTY, errno.EFAULT, errno.EINVAL, errno.EEXIST, errno.EBUSY, errno.EPERM,
    errno.ENOENT, errno.EAGAIN, errno.ENODATA, errno.E2BIG, errno.ENOSYS, errno.ESRCH, errno.ENOSPC,
    errno.EOVERFLOW, errno.EOPNOTSUPP, errno.ENOMEM}


class Script:
    def __init__(self, remote: Remote, seed: int) -> None:
        self.remote = remote
        self.random = random.Random(seed)
        self.buffer = remote.room(8192)

    def damaged(self, data: bytes) -> bytes:
        damaged = bytearray(data)
        while damaged and self.random.random() < 0.2:
            damaged[self.random.randrange(len(data))
                    >> self.random.randrange(7)] = self.random.choice((0, 1, 2, 0x40, 0x80, 0xff))
        return bytes(damaged)

    def event(self) -> bytes:
        """Only the name is damaged in a probe: a random address is the administrator's own risk."""
        name = self.damaged(
            self.random.choice((b"sched_*", b"task_rename", b"ioctl", b"lttng_*", b"x")))
        return abi.event_request(name, *self.random.choice((
            (abi.TRACEPOINT, b""),
            (abi.TRACEPOINT, b""),
            (abi.SYSCALL, self.damaged(bytes(8))),
            (4, b""),
            (abi.KPROBE, abi.kprobe("do_exit")),
            (abi.UPROBE, struct.pack("<i", self.random.randrange(9))))))

    def choose(self) -> tuple[range, int, bytes, range]:
        """What a command is for, the command, its argument, and what it returns."""
        pick, damaged = self.random.choice, self.damaged
        none, root = range(1), range(ROOT, ROOT + 1)
        counter = pick((abi.FAULTS, abi.CPU_CLOCK, abi.CYCLES, abi.SWITCHES,
                        abi.Counter(pick((0, 1)), 0, pick(range(32)))))
        channel = channel_request(pick((4096, 4096, 8192, 0, 4097, 1 << 62)),
                                  pick((2, 4, 4, 1, 1 << 40)), pick((True, False)),
                                  pick((True, False)), pick((0, 20000)), pick((0, 20000)))
        cpus = damaged(abi.sized(struct.pack("<IQ", 8, self.buffer)))
        name = pick(("pid", "$ctx.tid", "$ctx.perf_thread_faults", "$ctx.perf_call_cs"))
        field = damaged(abi.counter_request(name, counter, pick(range(3))))
        # A damaged period could be one that leaves the guest no time for anything else.
        sampler = abi.sampler_request(
            name, pick((counter, abi.Counter(pick(range(9)), pick(range(12)), pick(range(5))))),
            pick((0, 10**8)), pick((0, 2, 4)))
        bytecode = damaged(abi.equals(name, 0))
        of_stream = 0xF600 | pick(range(0x29)) | pick((0, 0x80080000, 0x80040000, 0x40080000))
        # What an argument points to follows it in the buffer.
        new_map = damaged(maps.map_request(self.buffer + 40, pick((0, 1)), pick((0, 1)))
                          + maps.dimension(pick((1, 4, 64))))
        tokens = [pick((maps.EVENT_NAME, maps.text(b"k" * pick((0, 1, 1, 120)))))
                  for _ in range(pick((1, 1, 2, 3)))]
        rule = maps.rule_request(self.event(), [damaged(token) for token in tokens])
        of_slot = pick((maps.READ, maps.SUM, maps.CLEAR))
        slot = maps.slot_request(of_slot, self.buffer + 32, pick(range(3))).ljust(32, b"\0")
        return pick((
            (pick((SESSIONS, SESSIONS, SESSIONS, GROUPS)), maps.MAP, new_map, MAPS),
            *[(MAPS, maps.RULE, rule, EVENTS)] * 2,
            (MAPS, pick((abi.ENABLE, abi.ENABLE, abi.DISABLE, maps.NR_KEYS)), b"", none),
            (MAPS, maps.KEY, maps.key_request(pick(range(3)), self.buffer + 48, pick((4, 256))),
             none),
            (pick((MAPS, MAPS, OTHERS)), of_slot, damaged(slot) + damaged(bytes(8)), none),
            (root, abi.SESSION, b"", SESSIONS),
            (root, abi.NOTIFIER_GROUP, b"", GROUPS),
            (root, abi.REFUSAL, damaged(abi.sized(bytes(260))), none),
            (SESSIONS, abi.METADATA, channel, CHANNELS),
            *[(SESSIONS, abi.CHANNEL, channel, CHANNELS)] * 3,
            (SESSIONS, abi.CPU_CHANNEL, cpus + channel, CHANNELS),
            (SESSIONS, pick((abi.START, abi.START, abi.STOP, abi.STATEDUMP, 0xF659)), b"", none),
            (SESSIONS, pick((abi.TRACK_ID, abi.UNTRACK_ID)), damaged(struct.pack("<ii", 0, 1)),
             none),
            (SESSIONS, abi.FOLLOW, damaged(abi.sized(struct.pack("<i", 1))), none),
            (SESSIONS, abi.SET_OUTPUT_FORMAT, b"", none),
            (SESSIONS, abi.SET_NAME, self.random.randbytes(256), none),
            *[(CHANNELS, abi.STREAM, b"", STREAMS)] * 2,
            *[(CHANNELS, abi.EVENT, self.event(), EVENTS)] * 2,
            (CHANNELS, abi.CONTEXT, struct.pack("<I304x", pick(range(40))), none),
            (CHANNELS, abi.COUNTER_CONTEXT, field, none),
            (CHANNELS, abi.READ_TIME, damaged(abi.sized(struct.pack("4x256s", b"pid"))), none),
            (CHANNELS, abi.SAMPLER, sampler, EVENTS),
            (pick((EVENTS, EVENTS, CHANNELS)), pick((abi.ENABLE, abi.ENABLE, abi.DISABLE)), b"",
             none),
            (EVENTS, pick((abi.FILTER, abi.CAPTURE, abi.CHECK, abi.ADD_CALLSITE)), bytecode, none),
            (EVENTS, abi.STACKS, damaged(abi.stacks_request(pick(range(16)), pick((0, 512)))),
             none),
            (GROUPS, abi.NOTIFIER_CREATE, self.event() + damaged(bytes(40)), EVENTS),
            (GROUPS, pick((abi.COUNTER, abi.NOTIFICATION_FD)),
             damaged(abi.error_counter_request(16)), OTHERS),
            (OTHERS, abi.COUNTER_AGGREGATE, damaged(struct.pack("<IQ66x", 1, 3)), none),
            *[(STREAMS, of_stream, damaged(bytes(8)), none)] * 3,
            (STREAMS, abi.FLUSH_OR_POPULATE,
             struct.pack("<Q18x", pick((self.buffer + 4096, self.buffer, 0))), none),
            (STREAMS, pick((abi.GET_NEXT, abi.PUT_NEXT, abi.FLUSH, abi.FLUSH_EMPTY)), b"", none)))

    def step(self) -> bytes:
        """Always two requests: one that stores an argument, and a call."""
        slots, command, argument, results = self.choose()
        slot, address, dice = self.random.choice(slots), self.buffer, self.random.random()
        store = request(STORE, address, len(argument)) + argument
        if command == abi.SET_OUTPUT_FORMAT:  # It takes its argument by value.
            address = self.random.choice((abi.CTF_1_8, abi.CTF_2, abi.CTF_2, 3))
        if dice < 0.04:
            return store + request(self.remote.number("close"), 0, first_from=self.random.randrange(
                2, SLOTS))
        if dice < 0.12:
            address = self.random.choice((0, 1, -8, 0x7000_0000))
        elif dice < 0.16:
            slot = self.random.randrange(1, SLOTS)
        return store + request(self.remote.number("ioctl"), 0, command, address, first_from=slot,
                               result_to=self.random.choice(results))


class SumsScript(Script):
    def choose(self) -> tuple[range, int, bytes, range]:
        pick, damaged = self.random.choice, self.damaged
        none, root = range(1), range(ROOT, ROOT + 1)
        # A damaged limit of rows would only spend the run on clearing memory.
        create = sums.create_request(pick(range(66)), pick((0, 1, 1, 2)), pick((0, 1, 8, 64, 64)))
        place = sums.rows_request(pick((0, 1, 1 << 31)), pick((0, 4, 5, 2**32 - 1)), pick(range(3)),
                                  pick((self.buffer + 4096, self.buffer + 4096, 0)))
        return pick((
            (root, sums.CREATE, create, SUMS),
            (SUMS, sums.COUNTER,
             damaged(sums.counter_request(pick((abi.FAULTS, abi.CPU_CLOCK, abi.SWITCHES)))), none),
            (SUMS, sums.FOLLOW, damaged(sums.follow_request(1, pick((0, 1)))), none),
            (SUMS, sums.ADD_CGROUP, damaged(abi.sized(struct.pack("<i", pick(range(9))))), none),
            (SUMS, pick((sums.START, sums.START, sums.STOP)), b"", none),
            *[(SUMS, sums.INTERVAL, damaged(sums.INTERVAL_REQUEST), none)] * 2,
            *[(SUMS, pick((sums.ROWS, sums.PATH)), place, none)] * 2,
            (SUMS, pick((sums.SPAN_NAME, abi.REFUSAL)), damaged(abi.sized(b"\1" + bytes(259))),
             none)))


@pytest.mark.debug
@pytest.mark.parametrize("bits", [64, 32])
def test_random_ioctls(guest: Guest, bits: int, soak: bool) -> None:
    steps = 5000 if soak else 400
    tracer = Tracer(guest, bits)
    remote = tracer.remote
    remote.allow_files(20000)
    remote.play(request(remote.number("dup3"), tracer.root, 900, 0, result_to=ROOT))
    for caller in range(CALLERS):
        script = (Script if caller else SumsScript)(remote, bits + caller)
        (guest.share / f"script{caller}").write_bytes(b"".join(script.step() for _ in range(steps)))
    guest.run("cp /share/script* /tmp")
    files = [[
        remote.call("dup3", remote.open(f"/tmp/{name}{caller}", os.O_RDWR | os.O_CREAT),
                    10000 + 2 * caller + index, 0)
        for index, name in enumerate(("script", "answers"))] for caller in range(CALLERS)]
    for requests, answers in files:
        remote.fork(requests, answers)
    guest.run(f"""
        until [ $(cat /tmp/answers* | wc -c) = {CALLERS * (2 * steps + 1) * 8} ]; do sleep 1; done
        cat /tmp/answers* >/share/answers
    """, steps)
    results = [
        result for result, in struct.iter_unpack("<q", (guest.share / "answers").read_bytes())]
    assert {-result for result in results if result < 0} <= EXPECTED
    assert Counter(result > 0 for result in results)[True] > steps / 4

    session = Session(tracer)
    session.enable("getpid", abi.SYSCALL)
    session.start()
    remote.call("getpid")
    assert remote.pid in {event.fields.get("ret") for event in session.finish().events}

    # A long run leaves thousands of descriptors, and closing them outlasts the fixture's patience.
    guest.run("killall -KILL remote; while pidof remote; do sleep 1; done", steps)
