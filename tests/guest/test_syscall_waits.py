# SPDX-License-Identifier: GPL-2.0-only
"""The descriptors that select, poll, epoll and socketpair are given, and those that they return."""

import errno
import itertools
import re
import struct
from collections.abc import Iterator
from select import EPOLLET, EPOLLHUP, EPOLLIN, EPOLLOUT, POLLHUP, POLLIN, POLLNVAL, POLLOUT

import pytest

from harness import host
from harness.client import abi, lttng
from harness.client.abi import Session, Tracer
from harness.client.remote import PAGE, Remote
from harness.traces.trace import Event, Fields
from harness.vm.guest import Guest, Machine

CALLERS = [("arm64", 64), ("arm64", 32), ("x86_64", 64), ("x86_64", 32)]
NUMBERS = {
    "select": (0, 0, 23, 0), "_newselect": (0, 142, 0, 142), "pselect6": (72, 335, 270, 308),
    "pselect6_time64": (0, 413, 0, 413), "poll": (0, 168, 7, 168), "ppoll": (73, 336, 271, 309),
    "ppoll_time64": (0, 414, 0, 414), "epoll_create1": (20, 357, 291, 329),
    "epoll_ctl": (21, 251, 233, 255), "epoll_wait": (0, 252, 232, 256),
    "epoll_pwait": (22, 346, 281, 319), "socketpair": (199, 288, 53, 360)}
DECODED = [name for name in NUMBERS if name != "epoll_create1"]
# Only HUNG_UP has something to read, and only WRITABLE takes a write.
IDLE, WRITABLE, HUNG_UP, CLOSED, EPOLL, MANY = 40, 49, 58, 60, 61, 100
BAD, DATA = 8, 0x1122334480000005
Case = tuple[str, Fields, Fields]


def bits(prefix: str, names: str, events: int) -> Fields:
    flags = {prefix + name: events >> bit & 1 for bit, name in enumerate(names.split())}
    return flags | {"padding": (events & 0xff) >> len(flags)}


def polled(fd: int, events: int) -> Fields:
    return {"fd": fd, "raw_events": events, "events": bits("POLL", "IN PRI OUT ERR HUP", events)}


def epolled(data: int, events: int) -> Fields:
    return {"data_union": {"u64": data, "fd": (data + 2**31) % 2**32 - 2**31},
            "raw_events": events, "events": bits("EPOLL", "IN PRI OUT ERR", events)}


def listed(fds: list[Fields], overflow: int = 0) -> Fields:
    return {"fds_length": len(fds), "overflow": overflow, "fds": fds}


def fd_set(size: int, *fds: int) -> bytes:
    return sum(1 << fd for fd in fds).to_bytes(size, "little")


def sets(*three: bytes) -> Fields:
    fields: Fields = {"overflow": 0}
    for name, data in itertools.zip_longest(("readfds", "writefds", "exceptfds"), three,
                                            fillvalue=b""):
        fields |= {f"_{name!s}_length": len(data), str(name): list(data)}
    return fields


class Work:
    """Each method makes calls, and yields their names and the fields due at the entry and exit."""

    def __init__(self, caller: Remote) -> None:
        self.caller = caller
        self.arch = caller.guest.machine.arch
        column = CALLERS.index((self.arch, caller.bits))
        self.numbers = {name: row[column] for name, row in NUMBERS.items() if row[column]}
        self.no_time = caller.store(bytes(16))
        # The first page can be read, and the second cannot.
        self.edge = caller.store(bytes(PAGE), caller.fresh_pages(2)) + PAGE
        caller.call("munmap", self.edge, PAGE)
        for reader, writer in ((IDLE, WRITABLE), (HUNG_UP, CLOSED)):
            ends = caller.room(8)
            caller.call("pipe2", ends, 0)
            for fd, wanted in zip(struct.unpack("<ii", caller.load(ends, 8)), (reader, writer)):
                caller.call("dup3", fd, wanted, 0)
                caller.close(fd)
        caller.close(CLOSED)
        caller.call("dup3", self.call("epoll_create1", 0), EPOLL, 0)

    def call(self, name: str, *args: int | bytes) -> int:
        return self.caller.attempt(self.numbers[name], *args)

    def among(self, part: str) -> list[str]:
        return [name for name in self.numbers if re.search(part, name)]

    def select(self, name: str) -> Iterator[Case]:
        def case(n: int, given: tuple[int | bytes, ...], ret: int, entry: Fields,
                 result: Fields) -> Case:
            pointers = [item if isinstance(item, int) else self.caller.store(item.ljust(136, b"\0"))
                        for item in given]
            assert self.call(name, n, *pointers, self.no_time, 0) == ret
            time = {"tvp": self.no_time}
            return name, {"n": n} | time | entry, {"ret": ret} | time | result

        asked = fd_set(8, IDLE, HUNG_UP), fd_set(8, WRITABLE), fd_set(8, IDLE)
        yield case(59, asked, 2, sets(*asked),
                   sets(fd_set(8, HUNG_UP), fd_set(8, WRITABLE), bytes(8)))
        for n, size in ((50, 7), (1024, 128)):
            writable = sets(b"", fd_set(size, WRITABLE))
            yield case(n, (0, asked[1], 0), 1, writable, writable)
        yield case(41, (asked[2], 0, 0), 0, sets(fd_set(6, IDLE)), sets())
        yield case(1025, (0, asked[1], 0), 1, sets(), sets())
        yield case(0, asked, 0, sets(), sets())
        yield case(-1, asked, -errno.EINVAL, sets(), sets())
        for bad in (BAD, self.edge - 4):
            yield case(59, (asked[0], 0, bad), -errno.EFAULT, sets(), sets())

    def poll(self, name: str) -> Iterator[Case]:
        def case(given: list[tuple[int, int]] | int, nfds: int, ret: int, entry: Fields,
                 result: Fields) -> Case:
            array: int | bytes = given if isinstance(given, int) else b"".join(
                struct.pack("<iHH", *item, 0x7fff) for item in given)
            rest = (0,) if name == "poll" else (self.no_time, 0, 8)
            assert self.call(name, array, nfds, *rest) == ret
            if name == "poll":
                del result["overflow"]
            names = ["timeout_msecs"] if name == "poll" else ["tsp", "sigmask", "sigsetsize"]
            return (name, {"nfds": nfds} | dict(zip(names, rest)) | entry,
                    {"ret": ret, "nfds": nfds} | result)

        def entry(given: list[tuple[int, int]]) -> Fields:
            return listed([polled(*item) for item in given[:512]], len(given) > 512)

        idle, ready, nothing = (IDLE, POLLIN), (WRITABLE, POLLOUT), polled(0, 0)
        mixed = [idle, (WRITABLE, 0x20ff), (-1, POLLIN), (HUNG_UP, POLLIN), (CLOSED, POLLIN)]
        yield case(mixed, 5, 3, entry(mixed), listed(
            [polled(*ready), polled(HUNG_UP, POLLHUP), polled(CLOSED, POLLNVAL)]))
        yield case([idle], 1, 0, entry([idle]), listed([]))
        yield case(0, 0, 0, listed([]), listed([]))
        most = [idle] * 511 + [ready]
        yield case(most, 512, 1, entry(most), listed([polled(*ready)]))
        yield case(most + [ready] * 88, 600, 89, entry(most + [ready]),
                   listed([polled(*ready)] + [nothing] * 511, 1))
        yield case([idle] * 513, 513, 0, entry([idle] * 513), listed([]))
        yield case(BAD, 3, -errno.EFAULT, listed([]), listed([]))
        yield case(self.edge - 8 * 99, 100, -errno.EFAULT, listed([]), listed([]))
        yield case(BAD, 2**32 - 1, -errno.EINVAL, listed([], 1), listed([]))

    def control(self, op: int, fd: int, event: tuple[int, int] | int, ret: int = 0) -> Case:
        layout = "<IQ" if self.arch == "x86_64" else "<I4xQ"
        address = event if isinstance(event, int) else self.caller.store(
            struct.pack(layout, *event[::-1]))
        assert self.call("epoll_ctl", EPOLL, op, fd, address) == ret
        decoded = epolled(0, 0) if isinstance(event, int) else epolled(*event)
        return ("epoll_ctl", {"epfd": EPOLL, "op": op, "op_enum": op, "fd": fd, "event": address,
                              "epoll_event": decoded}, {"ret": ret})

    def waits(self, room: int, ret: int, result: Fields, address: int = 0) -> Iterator[Case]:
        for name in self.among("^epoll_p?wait"):
            events = address or self.caller.room(16 * max(room, 1))
            assert self.call(name, EPOLL, events, room, 0, 0, 8) == ret
            mask = {"sigmask": 0, "sigsetsize": 8} if name == "epoll_pwait" else {}
            yield (name, {"epfd": EPOLL, "maxevents": room, "timeout": 0} | mask,
                   {"ret": ret} | result)

    def epoll(self) -> Iterator[Case]:
        yield self.control(1, IDLE, (1, EPOLLIN | EPOLLET))
        yield from self.waits(4, 0, listed([]))
        yield self.control(1, HUNG_UP, (DATA, EPOLLIN))
        yield from self.waits(4, 1, listed([epolled(DATA, EPOLLHUP)]))
        yield from self.waits(4, -errno.EFAULT, listed([]), BAD)
        yield from self.waits(-1, -errno.EINVAL, listed([]))
        yield self.control(3, HUNG_UP, (2, 0xff))
        yield self.control(3, HUNG_UP, self.edge - 4, -errno.EFAULT)
        yield self.control(2, HUNG_UP, 0)
        yield self.control(9, IDLE, (3, EPOLLIN), -errno.EINVAL)
        most = 341 if self.arch == "x86_64" else 256
        for count in range(1, most + 2):
            self.caller.call("dup3", WRITABLE, MANY + count, 0)
            yield self.control(1, MANY + count, (7, EPOLLOUT))
            if count >= most:
                yield from self.waits(400, count,
                                      listed([epolled(7, EPOLLOUT)] * most, count > most))

    def socketpair(self) -> Iterator[Case]:
        for pair, ret in ((self.caller.room(8), 0), (BAD, -errno.EFAULT)):
            assert self.call("socketpair", 1, 2, 0, pair) == ret
            fds = [0, 0] if ret else list(struct.unpack("<ii", self.caller.load(pair, 8)))
            yield "socketpair", {"family": 1, "type": 2, "protocol": 0}, {"ret": ret, "socket": fds}

    def everything(self) -> list[Case]:
        return list(itertools.chain(*map(self.select, self.among("select")),
                                    *map(self.poll, self.among("^p?poll")), self.socketpair(),
                                    self.epoll()))


def recording(tracer: Tracer, *calls: str) -> Session:
    session = Session(tracer)
    tracer.ioctl(session.fd, abi.TRACK_ID, struct.pack("<ii", 0, tracer.remote.pid))
    for call in calls:
        session.enable(call, abi.SYSCALL)
    return session


def assert_recorded(events: list[Event], cases: list[Case], prefix: str) -> None:
    due = [(f"{prefix}syscall_{side}_{name}", fields) for name, *sides in cases
           for side, fields in zip(("entry", "exit"), sides)]
    assert [event.name for event in events] == [name for name, _ in due]
    for number, (event, (name, fields)) in enumerate(zip(events, due)):
        assert {key: event.fields.get(key) for key in fields} == fields, (number, name)


# What our first release had, at the entry and at the exit. A 32-bit call with no 64-bit one of the
# same name had only "args".
RELEASED = {
    "select": ("n inp outp exp tvp", "inp outp exp tvp"),
    "pselect6": ("n inp outp exp tsp sig", "inp outp exp tsp"),
    "poll": ("ufds nfds timeout_msecs", "ufds"),
    "ppoll": ("ufds nfds tsp sigmask sigsetsize", "ufds nfds"),
    "epoll_ctl": ("epfd op fd event", ""),
    "epoll_wait": ("epfd maxevents timeout", "events"),
    "epoll_pwait": ("epfd maxevents timeout sigmask sigsetsize", "events"),
    "socketpair": ("family type protocol", "usockvec")}


@pytest.mark.parametrize("width", [64, 32])
def test_descriptors_are_decoded_beside_the_released_fields(guest: Guest, width: int) -> None:
    session = recording(Tracer(guest, width), *DECODED)
    work = Work(session.tracer.remote)
    session.start()
    cases = work.everything()
    events = session.finish().events
    assert_recorded(events, cases, "compat_" * (width == 32))
    for (name, *_), entry, end in zip(cases, events[::2], events[1::2]):
        has_names = NUMBERS[name][CALLERS.index((work.arch, 64))]
        inputs, outputs = (part.split() for part in (RELEASED[name] if has_names else ("args", "")))
        assert list(entry.fields)[:len(inputs)] == inputs
        assert list(end.fields)[:len(outputs) + 1] == ["ret", *outputs]
    assert {event.fields["op_enum"].label for event in events if "op" in event.fields} == {
        "EPOLL_CTL_ADD", "EPOLL_CTL_DEL", "EPOLL_CTL_MOD", None}


@pytest.mark.machines(Machine())
def test_filters_read_the_released_fields_and_the_new(guest: Guest) -> None:
    session = recording(tracer := Tracer(guest))
    work = Work(tracer.remote)
    # The last is an argument, which is read at the exit after a list of 512 has been written.
    for call, side, name, value in (
            ("epoll_ctl", 1, "event", 0), ("pselect6", 1, "n", 41),
            ("pselect6", 2, "_writefds_length", 128), ("ppoll", 1, "fds_length", 5),
            ("ppoll", 2, "sigsetsize", 8)):
        enabler = tracer.ioctl(session.channel, abi.EVENT,
                               abi.event_request(call, abi.SYSCALL, bytes([side])))
        tracer.ioctl(enabler, 0xF731)  # TALLYTRACE_IOC_ARGUMENTS
        tracer.ioctl(enabler, abi.FILTER, abi.equals(name, value))
        tracer.ioctl(enabler, abi.ENABLE)
    session.start()
    work.control(2, IDLE, 0, -errno.ENOENT)
    work.control(1, IDLE, (1, EPOLLIN))
    _, polls = list(work.select("pselect6")), list(work.poll("ppoll"))
    recorded = session.finish()
    for name, field, value in (("entry_epoll_ctl", "op", 2), ("entry_pselect6", "n", 41),
                               ("exit_pselect6", "ret", 1), ("entry_ppoll", "nfds", 5)):
        assert [event.fields[field] for event in recorded.named(f"syscall_{name}")] == [value]
    assert [event.fields["fds"] for event in recorded.named("syscall_exit_ppoll")] == [
        result["fds"] for _, _, result in polls]


def record_by_lttng(guest: Guest) -> tuple[list[Case], list[Event], dict[str, dict[str, str]]]:
    """The cases, the events, and how the metadata declares each field of each event."""
    work = Work(Remote(guest))
    guest.run(f"""
        {lttng.DAEMON}; lttng create --output /tmp/trace; lttng track -k --pid {work.caller.pid}
        lttng enable-event -k --syscall {",".join(DECODED)}; lttng start
    """)
    cases = work.everything()
    guest.run("lttng destroy")
    events = lttng.fetch(guest).events
    details = host.run("babeltrace2", guest.share / "fetched", "--component=sink.text.details",
                       "--params=with-data=no,color=never")
    declared = {
        name: {field: re.sub(r", Base \d+| *Length field path.*\n", "", kind) for field, kind in
               re.findall(r"^ {8}(\w+): (.*\n(?: {9}.*\n)*)", body, re.MULTILINE)}
        for name, body in re.findall(r"Event class `(\w+)`.*\n((?: {5}.*\n)*)", details)}
    return cases, events, declared


# Building lttng-modules takes minutes.
@pytest.mark.only_with_all
@pytest.mark.machines(Machine(), Machine("x86_64", "6.1"))
def test_lttng_modules_records_the_same(machine: Machine) -> None:
    with Guest(machine) as guest:
        guest.run("modprobe lttng-tracer lttng_epoll_ctl=1")
        cases, events, declared = record_by_lttng(guest)
        guest.check_kernel()
    with Guest(Machine(machine.arch, machine.kernel, tracer="lttng-modules")) as guest:
        _, their_events, their_declared = record_by_lttng(guest)
    assert [event.name for event in events] == [event.name for event in their_events]
    assert len(events) == 2 * len(cases)
    addresses = {"tvp", "tsp"}
    differences = [
        f"{number} {ours.name} {name}: {ours.fields.get(name)!s:.200} and {value!s:.200}"
        for number, (ours, theirs) in enumerate(zip(events, their_events))
        for name, value in theirs.fields.items()
        if name not in addresses and ours.fields.get(name) != value]
    differences += [
        f"{name} {field}: {declared[name].get(field)} and {kind}"
        for name in {event.name for event in events}
        for field, kind in their_declared[name].items() if declared[name].get(field) != kind]
    assert not differences, "\n".join(differences)
    assert len(their_declared["syscall_entry_ppoll"]) == 7
