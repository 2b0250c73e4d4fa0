# SPDX-License-Identifier: GPL-2.0-only
"""The module's ioctls, through a remote caller. The numbers and layouts are frozen here."""

import errno
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.client.remote import Remote
from harness.traces import trace
from harness.vm.guest import Guest

SESSION, TRACEPOINT_LIST, SYSCALL_LIST = 0xF645, 0xF647, 0xF64A
ABI_VERSION, NOTIFIER_GROUP = 0x8008F64B, 0xF64C
METADATA, CHANNEL, START, STOP, STATEDUMP = 0x4140F654, 0x4140F655, 0xF656, 0xF657, 0xF65C
SET_NAME, SET_OUTPUT_FORMAT, TRACK_ID, UNTRACK_ID = 0x4100F65D, 0x4004F65F, 0x4008F6A1, 0x4008F6A2
STREAM, EVENT, CONTEXT = 0xF662, 0x4234F663, 0x4134F671
ENABLE, DISABLE, FILTER, ADD_CALLSITE, CAPTURE = 0xF682, 0xF683, 0xF690, 0xF691, 0xF6B8
NOTIFIER_CREATE, NOTIFICATION_FD, COUNTER = 0x425CF6B0, 0xF6B1, 0x40C0F684
COUNTER_AGGREGATE = 0xC04EF6C1
GET_NEXT, PUT_NEXT, FLUSH, FLUSH_EMPTY = 0xF605, 0xF606, 0xF60C, 0xF60F
SNAPSHOT, FLUSH_OR_POPULATE = 0xF600, 0xC01AF613
REFUSAL, CPU_CHANNEL, FOLLOW, COUNTER_CONTEXT, SAMPLER, READ_TIME, CHECK = (
    0xF700, 0xF710, 0xF711, 0xF720, 0xF721, 0xF722, 0xF730)
STACKS = 0xF738
# These give an unsigned long, so their numbers depend on the caller's width.
GET_PRODUCED, PADDED_SIZE, MMAP_LEN = 0x02, 0x08, 0x0A

TRACEPOINT, KPROBE, FUNCTION, KRETPROBE, SYSCALL, UPROBE = 0, 1, 2, 3, 5, 6
PERF_COUNTER, PROCNAME, TID, INTERRUPTIBLE, KERNEL_STACK, USER_STACK = 1, 2, 6, 12, 16, 17
CTF_1_8, CTF_2 = 1, 2
CPU_VIEW, THREAD_VIEW, CALL_VIEW = range(3)
USER_ONLY, KERNEL_ONLY, GUEST, HOST, AT_SWITCH = 1, 2, 4, 8, 16
FREQUENCY, FOLLOWED_ONLY = 1, 2
DEBUGFS = "/sys/kernel/debug/lttng"
# The parameters of the test modules.
EVENTS = "/sys/module/tallytrace_events/parameters"
PMU = "/sys/module/tallytrace_pmu/parameters"
EMIT = "/sys/module/tallytrace_plain/parameters/emit"


@dataclass(frozen=True)
class Counter:
    type: int
    config: int
    flags: int = 0
    pmu: str = ""
    config1: int = 0

    def packed(self) -> bytes:
        return struct.pack("<IIQQQ64s", self.type, self.flags, self.config, self.config1, 0,
                           self.pmu.encode())


CYCLES, INSTRUCTIONS, REF_CYCLES = Counter(0, 0), Counter(0, 1), Counter(0, 9)
CPU_CLOCK, FAULTS, SWITCHES, MINOR_FAULTS = (Counter(1, config) for config in (0, 2, 3, 5))


def stacks_request(flags: int, copy_size: int) -> bytes:
    return sized(struct.pack("<II", flags, copy_size))


def sized(body: bytes) -> bytes:
    return struct.pack("<I", len(body) + 4) + body


def channel_request(size: int = 1 << 18, count: int = 8, overwrite: bool = False,
                    mmap: bool = False, switch_us: int = 0, read_us: int = 0) -> bytes:
    return struct.pack("<QQIIII288x", size, count, switch_us, read_us, mmap, overwrite)


def event_request(name: str | bytes, kind: int = TRACEPOINT, details: bytes = b"") -> bytes:
    return struct.pack("<256sIQ8x288s", name.encode() if isinstance(name, str) else name, kind, 0,
                       details)


def counter_request(name: str | bytes, counter: Counter, view: int = CPU_VIEW) -> bytes:
    return sized(struct.pack("<I96s256s", view, counter.packed(),
                             name.encode() if isinstance(name, str) else name))


def sampler_request(name: str, counter: Counter, period: int, flags: int = 0) -> bytes:
    return sized(struct.pack("<IQ96s256s", flags, period, counter.packed(), name.encode()))


def error_counter_request(slots: int) -> bytes:
    return struct.pack("<IIIqQ164x", 0, 1, 1, 0, slots)


def kprobe(symbol: str, offset: int = 0, address: int = 0) -> bytes:
    return struct.pack("<QQ", address, offset) + symbol.encode()


def equals(name: str, value: int) -> bytes:
    """The filter `name == value`."""
    code = bytes([0x46 if name.startswith("$") else 0x3b, 0xff, 0xff, 0x41])
    code += struct.pack("<Q", value) + b"\x0c\x01"
    data = code + b"\0\0" + name.encode() + b"\0"
    return struct.pack("<IIQ", len(data), len(code), 0) + data


@contextmanager
def refused(code: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        assert error.errno == code, f"{error}, where {errno.errorcode[code]} was due"
    else:
        raise AssertionError(f"accepted, where {errno.errorcode[code]} was due")


class Tracer:
    """Loads the module, and holds its root descriptor."""

    def __init__(self, guest: Guest, bits: int = 64, modules: str = "",
                 path: str = "/proc/lttng") -> None:
        guest.run(f"modprobe -a lttng-tracer {modules}")
        self.guest = guest
        self.remote = Remote(guest, bits)
        self.root = self.remote.open(path)

    def ioctl(self, fd: int, command: int, argument: int | bytes = 0) -> int:
        return self.remote.call("ioctl", fd, command, argument)

    def fetch(self, fd: int, command: int, argument: bytes) -> bytes:
        address = self.remote.store(argument)
        self.ioctl(fd, command, address)
        return self.remote.load(address, len(argument))

    def long(self, fd: int, number: int) -> int:
        size = self.remote.bits // 8
        return int.from_bytes(self.fetch(fd, 0x8000F600 | size << 16 | number, bytes(size)),
                              "little")

    def refusal(self) -> str:
        return self.fetch(self.root, REFUSAL, sized(bytes(260)))[8:].rstrip(b"\0").decode()

    def state(self, name: str = "sessions") -> str:
        return self.guest.run(f"cat {DEBUGFS}/{name}").stdout

    def notifications(self, *requests: bytes) -> list[int]:
        """Enable a notifier for each event request. Returns their queue, then the other files."""
        group = self.ioctl(self.root, NOTIFIER_GROUP)
        notifiers = [self.ioctl(group, NOTIFIER_CREATE, event + bytes(40)) for event in requests]
        for notifier in notifiers:
            self.ioctl(notifier, ENABLE)
        return [self.ioctl(group, NOTIFICATION_FD), *notifiers, group]

    def packets(self, stream: int, most: int = 1 << 16) -> list[bytes]:
        """Consume what is ready."""
        packets: list[bytes] = []
        while len(packets) < most and not self.remote.attempt("ioctl", stream, GET_NEXT):
            size = self.long(stream, PADDED_SIZE)
            address = self.remote.room(size)
            assert self.remote.call("pread64", stream, address, size, 0, 0, 0) == size
            packets.append(self.remote.load(address, size))
            self.ioctl(stream, PUT_NEXT)
        return packets


class Session:
    """A session with one channel, made from `channel_request`'s arguments."""

    def __init__(self, tracer: Tracer, request: bytes = channel_request(),
                 cpus: int | None = None) -> None:
        self.tracer = tracer
        self.fd = tracer.ioctl(tracer.root, SESSION)
        self.metadata_channel = tracer.ioctl(self.fd, METADATA, channel_request(4096, 2))
        self.metadata = tracer.ioctl(self.metadata_channel, STREAM)
        if cpus is None:
            self.channel = tracer.ioctl(self.fd, CHANNEL, request)
        else:
            mask = tracer.remote.store(struct.pack("<Q", cpus))
            self.channel = tracer.ioctl(self.fd, CPU_CHANNEL,
                                        sized(struct.pack("<IQ", 8, mask) + request))
        self.events: list[int] = []
        self.streams: list[int] = []
        self.data: dict[int, list[bytes]] = {self.metadata: []}

    def context(self, *kinds: int) -> None:
        for kind in kinds:
            self.tracer.ioctl(self.channel, CONTEXT, struct.pack("<I304x", kind))

    def count(self, name: str | bytes, counter: Counter, view: int = CPU_VIEW) -> None:
        self.tracer.ioctl(self.channel, COUNTER_CONTEXT, counter_request(name, counter, view))

    def _enable(self, command: int, request: bytes) -> int:
        self.events.append(self.tracer.ioctl(self.channel, command, request))
        self.tracer.ioctl(self.events[-1], ENABLE)
        return self.events[-1]

    def enable(self, name: str | bytes, kind: int = TRACEPOINT, details: bytes = b"") -> int:
        return self._enable(EVENT, event_request(name, kind, details))

    def sample(self, name: str, counter: Counter, period: int, flags: int = 0) -> int:
        return self._enable(SAMPLER, sampler_request(name, counter, period, flags))

    def add_stacks(self, event: int, copy_size: int = 0) -> None:
        self.tracer.ioctl(event, STACKS, stacks_request(3, copy_size))

    def follow(self, pid: int) -> None:
        self.tracer.ioctl(self.fd, FOLLOW, sized(struct.pack("<i", pid)))

    def start(self) -> None:
        self.tracer.ioctl(self.fd, START)
        self.claim()

    def stop(self) -> None:
        self.tracer.ioctl(self.fd, STOP)

    def claim(self) -> None:
        while (stream := self.tracer.remote.attempt("ioctl", self.channel, STREAM)) >= 0:
            self.streams.append(stream)
            self.data[stream] = []

    def drain(self) -> None:
        for fd in self.data:
            self.data[fd] += self.tracer.packets(fd)

    def decode(self) -> trace.Trace:
        with tempfile.TemporaryDirectory() as folder:
            for fd, packets in self.data.items():
                name = "metadata" if fd == self.metadata else f"stream{fd}"
                (Path(folder) / name).write_bytes(b"".join(packets))
            return trace.read(folder)

    def finish(self) -> trace.Trace:
        """Stop, read all that is left, and close."""
        self.stop()
        self.claim()
        self.drain()
        self.close()
        return self.decode()

    def close(self) -> None:
        self.tracer.remote.close(*self.events, *self.data, self.channel, self.metadata_channel,
                                 self.fd)
