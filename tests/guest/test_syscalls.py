# SPDX-License-Identifier: GPL-2.0-only
"""System calls: their fields, 32-bit tasks, and user memory that cannot be read."""

import errno
import re
import socket
import struct

import pytest

from harness.client import abi, lttng, remote
from harness.client.abi import Session, Tracer
from harness.traces.trace import Fields
from harness.vm.guest import Guest, Machine


def calls_of(session: Session, *skipped: str) -> list[tuple[str, Fields]]:
    pid = session.tracer.remote.pid
    return [(event.name, event.fields) for event in session.finish().events
            if event.context["tid"] == pid and not event.name.endswith(skipped)]


def tracing(tracer: Tracer, *calls: str) -> Session:
    session = Session(tracer)
    session.context(abi.TID)
    for call in calls:
        session.enable(call, abi.SYSCALL)
    session.start()
    return session


@pytest.mark.quick
@pytest.mark.parametrize("bits", [64, 32])
def test_arguments_and_results(guest: Guest, bits: int) -> None:
    session = tracing(Tracer(guest, bits), "openat", "pipe2", "unknown", "getppid")
    caller = session.tracer.remote
    path = "/" + "long/" * 700 + 'na"me'
    caller.attempt("openat", -100, path.encode() + b"\0", 2, 0o640)
    ends = caller.room(8)
    caller.call("pipe2", ends, 0)
    caller.attempt(505, 1, 2, 3, 4, 5)
    fds = list(struct.unpack("<ii", caller.load(ends, 8)))
    prefix = "compat_syscall" if bits == 32 else "syscall"
    calls = calls_of(session)
    assert [fields.pop("args")[:5] for _, fields in calls[4:]] == [[1, 2, 3, 4, 5]] * 2
    assert calls == [
        (f"{prefix}_entry_openat", {"dfd": -100, "filename": path, "flags": 2, "mode": 0o640}),
        (f"{prefix}_exit_openat", {"ret": -errno.ENOENT}),
        (f"{prefix}_entry_pipe2", {"flags": 0}),
        (f"{prefix}_exit_pipe2", {"ret": 0, "fildes": fds}),
        (f"{prefix}_entry_unknown", {"id": 505}),
        (f"{prefix}_exit_unknown", {"id": 505, "ret": -errno.ENOSYS})]


def test_unreadable_memory_is_shown_as_such(guest: Guest) -> None:
    session = tracing(Tracer(guest), "openat", "connect")
    caller = session.tracer.remote
    page = caller.fresh_pages(2)
    caller.call("munmap", page + 4096, 4096)
    for path in (0, 8, -4096, caller.store(b"/cut", page + 4092)):
        assert caller.attempt("openat", -100, path, 0) == -errno.EFAULT
    caller.attempt("openat", -100, caller.store(b"/fit\0", page + 4091), 0)
    caller.attempt("openat", -100, b"a" * 9000, 0)
    caller.attempt("connect", 0, 8, 16)
    *opens, connect = [fields for name, fields in calls_of(session) if "entry" in name]
    assert [fields["filename"] for fields in opens] == [
        "", "(unreadable)", "(unreadable)", "/cut(unreadable)", "/fit", "a" * 4095]
    assert (connect["family"], connect["v4addr"], connect["v6addr"]) == (0, [], [])


def test_socket_addresses(guest: Guest) -> None:
    session = tracing(Tracer(guest), "connect", "accept")
    caller = session.tracer.remote
    addresses = {socket.AF_INET: struct.pack("<H", 2) + struct.pack(">H4B8x", 4444, 127, 0, 0, 1),
                 socket.AF_INET6: struct.pack("<H", 10) + struct.pack(">H4x15xB4x", 6666, 1)}
    ports = []
    for family, address in addresses.items():
        server, client = (caller.call("socket", family, socket.SOCK_STREAM, 0) for _ in range(2))
        caller.call("bind", server, address, len(address))
        caller.call("listen", server, 1)
        caller.call("connect", client, address, len(address))
        peer = caller.room(64)
        caller.call("accept", server, peer, struct.pack("<i", 64))
        ports.append(int.from_bytes(caller.load(peer + 2, 2), "big"))
    calls = calls_of(session, "exit_connect", "entry_accept")
    v4: list[list[int]] = [[127, 0, 0, 1], []]
    v6: list[list[int]] = [[], [0] * 7 + [1]]
    assert [(fields["family"], fields.get("dport") or fields["sport"], fields["v4addr"],
             fields["v6addr"]) for _, fields in calls] == [
        (2, 4444, *v4), (2, ports[0], *v4), (10, 6666, *v6), (10, ports[1], *v6)]
    assert [fields["upeer_addrlen"] for _, fields in calls[1::2]] == [16, 28]


@pytest.mark.lttng
def test_an_exec_that_changes_the_width_is_still_an_exec(guest: Guest) -> None:
    for bits in (32, 64):
        (guest.share / f"program{bits}").write_bytes(remote.program(guest.machine.arch, bits))
    recorded = lttng.record(guest, """
        cp /share/program32 /tmp; chmod +x /tmp/program32
        lttng list -k --syscall >/share/list
        lttng add-context -k -t procname
        lttng enable-event -k --syscall -a --filter '$ctx.procname == "program32"'
    """, "/tmp/program32 </dev/null >/dev/null || true")
    first, *rest = [event.name for event in recorded.events]
    assert first.endswith("syscall_exit_execve")
    assert rest == [f"compat_syscall_{call}" for call in (
        "entry_write", "exit_write", "entry_read", "exit_read", "entry_exit")]
    listed = {"2.13": r" read \[32/64-bit\]", "2.16": r"`read` +<32-bit> <64-bit>"}
    assert re.search(listed[guest.machine.lttng], (guest.share / "list").read_text())


@pytest.mark.machines(Machine(), also=[Machine(kernel="newest")])
def test_a_tagged_pointer_is_followed(guest: Guest) -> None:
    session = tracing(Tracer(guest), "openat")
    caller = session.tracer.remote
    caller.call("prctl", 55, 1, 0, 0, 0)  # PR_SET_TAGGED_ADDR_CTRL
    caller.call("openat", -100, caller.store(b"/dev/null\0") | 0x2a << 56, 0)
    assert calls_of(session)[0][1]["filename"] == "/dev/null"
