# SPDX-License-Identifier: GPL-2.0-only
"""A process in the guest that makes any system call for a test on the host."""

import os
import struct
from pathlib import Path

from harness import cache, host
from harness.vm.guest import Guest, GuestError

_TARGETS = {("arm64", 64): "aarch64-linux-gnu", ("arm64", 32): "armv7-linux-gnueabi",
            ("x86_64", 64): "x86_64-linux-gnu", ("x86_64", 32): "i386-linux-gnu"}
# In the order of _TARGETS.
_NUMBERS = {
    "read": (63, 3, 0, 3), "write": (64, 4, 1, 4), "close": (57, 6, 3, 6),
    "openat": (56, 322, 257, 295), "ioctl": (29, 54, 16, 54), "getpid": (172, 20, 39, 20),
    "getppid": (173, 64, 110, 64), "mmap": (222, 192, 9, 192), "munmap": (215, 91, 11, 91),
    "mprotect": (226, 125, 10, 125), "pread64": (67, 180, 17, 180), "ppoll": (73, 336, 271, 309),
    "sched_setaffinity": (122, 241, 203, 241), "pipe2": (59, 359, 293, 331),
    "socket": (198, 281, 41, 359), "bind": (200, 282, 49, 361),
    "connect": (203, 283, 42, 362), "listen": (201, 284, 50, 363), "accept": (202, 285, 43, -1),
    "setuid": (146, 213, 105, 213),
    "dup3": (24, 358, 292, 330), "finit_module": (273, 379, 313, 350),
    "sendto": (206, 290, 44, 369),
    "prctl": (167, 172, 157, 172), "prlimit64": (261, 369, 302, 340),
}
STORE, _LOAD, _TOUCH, _SABOTAGE, _FORK = range(-1, -6, -1)
_ARENA_BYTES = 8 << 20
_SECONDS = 60
_AT_FDCWD = -100
PAGE = 4096


def program(arch: str, bits: int) -> bytes:
    source = Path(__file__).with_name("remote.c")
    target = _TARGETS[arch, bits]

    def fill(path: Path) -> None:
        host.run("clang", f"--target={target}", "-O1", "-Wall", "-Werror", "-ffreestanding",
                 "-nostdlib", "-static", "-fno-pic", "-fuse-ld=lld", "-o", path / "remote", source)

    folder = cache.entry(f"remote/{target}-{cache.digest(source.read_bytes())}",
                         f"building the remote caller for {target}", fill)
    return (folder / "remote").read_bytes()


def request(operation: int, *args: int, first_from: int = 0, result_to: int = 0) -> bytes:
    words = [arg % 2**64 for arg in args] + [0] * (6 - len(args))
    return struct.pack("<iHH6Q", operation, first_from, result_to, *words)


class Remote:
    """A guest has one at a time. Bytes that are passed to a call become a pointer to a copy."""

    def __init__(self, guest: Guest, bits: int = 64) -> None:
        self.guest = guest
        self.bits = bits
        self._column = list(_TARGETS).index((guest.machine.arch, bits))
        (guest.share / "remote").write_bytes(program(guest.machine.arch, bits))
        guest.run("cp /share/remote /tmp; chmod +x /tmp/remote; /tmp/remote <>/dev/remote >&0 &")
        guest.port.settimeout(_SECONDS * guest.machine.slowness)
        self._arena = self._answer()
        self._used = 0
        self.pid = self.call("getpid")

    def _receive(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            try:
                chunk = self.guest.port.recv(size - len(data))
            except TimeoutError:
                chunk = b""
            if not chunk:
                raise GuestError(f"the remote caller is silent\n{host.tail(self.guest.console())}")
            data += chunk
        return bytes(data)

    def _answer(self) -> int:
        return int.from_bytes(self._receive(8), "little", signed=True)

    def _send(self, operation: int, *args: int, data: bytes = b"") -> None:
        self.guest.port.sendall(request(operation, *args) + data)

    def number(self, call: str) -> int:
        return _NUMBERS[call][self._column]

    def play(self, script: bytes) -> int:
        """Send one request as it is."""
        self.guest.port.sendall(script)
        return self._answer()

    def fork(self, requests: int, answers: int) -> None:
        """Start a process that shares our descriptors, and serves a file of requests."""
        self.play(request(_FORK, requests, answers))

    def sabotaged(self, nth: int, call: str, *args: int | bytes) -> tuple[int, bool]:
        """A call whose nth allocation fails. Returns its result, and whether it got that far."""
        words = [self.store(arg) if isinstance(arg, bytes) else arg for arg in args]
        control = self.open("/proc/thread-self/fail-nth")
        text = self.store(b"%08d" % nth)
        self.play(request(_SABOTAGE, control, text, 8))
        result = self.attempt(call, *words)
        self.close(control)
        return result, self.load(text, 2) == b"0\n"

    def room(self, size: int) -> int:
        """Memory that stays the caller's until a few megabytes more have been handed out."""
        if self._used + size > _ARENA_BYTES:
            self._used = 0
        address = self._arena + self._used
        self._used += (size + 15) // 16 * 16
        return address

    def store(self, data: bytes, address: int | None = None) -> int:
        address = address or self.room(len(data))
        self._send(STORE, address, len(data), data=data)
        self._answer()
        return address

    def load(self, address: int, size: int) -> bytes:
        self._send(_LOAD, address, size)
        return self._receive(size + 8)[:size]

    def attempt(self, call: str | int, *args: int | bytes) -> int:
        """The kernel's own return value."""
        words = [self.store(arg) if isinstance(arg, bytes) else arg for arg in args]
        self._send(call if isinstance(call, int) else self.number(call), *words)
        return self._answer()

    def repeat(self, count: int, call: str, *args: int) -> list[int]:
        """The results of as many attempts, which do not wait for one another's answers."""
        results: list[int] = []
        for first in range(0, count, 100):
            batch = min(100, count - first)
            self.guest.port.sendall(request(self.number(call), *args) * batch)
            results += struct.unpack(f"<{batch}q", self._receive(8 * batch))
        return results

    def call(self, call: str, *args: int | bytes) -> int:
        result = self.attempt(call, *args)
        if -4096 < result < 0:
            raise OSError(-result, f"{call}: {os.strerror(-result)}")
        return result % (1 << self.bits)

    def open(self, path: str, flags: int = os.O_RDWR) -> int:
        return self.call("openat", _AT_FDCWD, path.encode() + b"\0", flags, 0o600)

    def close(self, *fds: int) -> None:
        for fd in fds:
            self.call("close", fd)

    def read(self, fd: int, size: int = 1 << 20) -> bytes:
        address = self.room(size)
        return self.load(address, self.call("read", fd, address, size))

    def write(self, fd: int, data: bytes) -> int:
        return self.call("write", fd, data, len(data))

    def put(self, path: str, value: object) -> None:
        fd = self.open(path, os.O_WRONLY)
        try:
            self.write(fd, str(value).encode())
        finally:
            self.close(fd)

    def poll(self, fd: int, seconds: float = 0) -> int:
        """The events that it is ready for."""
        address = self.store(struct.pack("<ihh", fd, 0x7, 0))
        timeout = struct.pack("<qq" if self.bits == 64 else "<ii", int(seconds),
                              int(seconds % 1 * 1e9))
        self.call("ppoll", address, 1, timeout, 0, 8)
        return int.from_bytes(self.load(address + 6, 2), "little")

    def allow_files(self, count: int) -> None:
        self.call("prlimit64", 0, 7, struct.pack("<QQ", count, count), 0)  # RLIMIT_NOFILE

    def pin(self, cpu: int) -> None:
        self.call("sched_setaffinity", 0, 8, struct.pack("<Q", 1 << cpu))

    def fresh_pages(self, count: int) -> int:
        self.call("prctl", 41, 1, 0, 0, 0)  # PR_SET_THP_DISABLE
        return self.call("mmap", 0, count * PAGE, 3, 0x22, -1, 0)

    def touch(self, address: int, count: int) -> None:
        self._send(_TOUCH, address, count)
        self._answer()
