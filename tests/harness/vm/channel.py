# SPDX-License-Identifier: GPL-2.0-only
"""The host's end of the agent's protocol, which agent.c describes."""

import enum
import os
import select
import socket
import struct
import time
from collections.abc import Callable

_HEADER = struct.Struct("<II")

Sink = Callable[[bytes], object]


class Frame(enum.IntEnum):
    RUN = ord("r")
    TERMINAL = ord("t")
    INPUT = ord("i")
    READ_LOG = ord("l")
    READY = ord("R")
    STDOUT = ord("O")
    STDERR = ord("E")
    INPUT_TAKEN = ord("I")
    EXIT = ord("X")
    LOG = ord("L")


class Channel:
    """Methods raise TimeoutError when their time is up, and ConnectionError if QEMU has gone."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._deadline: float | None = None

    def _limit(self, timeout: float | None) -> None:
        self._deadline = None if timeout is None else time.monotonic() + timeout

    def _left(self) -> float | None:
        if self._deadline is None:
            return None
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        return left

    def _send(self, kind: Frame, payload: bytes = b"") -> None:
        self._socket.settimeout(self._left())
        self._socket.sendall(_HEADER.pack(kind, len(payload)) + payload)

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            self._socket.settimeout(self._left())
            more = self._socket.recv(size - len(data))
            if not more:
                raise ConnectionResetError
            data += more
        return data

    def _receive(self) -> tuple[Frame, bytes]:
        kind, size = _HEADER.unpack(self._read(_HEADER.size))
        return Frame(kind), self._read(size)

    def wait_ready(self, timeout: float) -> None:
        self._limit(timeout)
        self._receive()

    def execute(self, script: str, timeout: float | None, stdout: Sink, stderr: Sink,
                stdin: int | None = None, terminal: bool = False) -> int:
        """Run a script, pass on its output as it comes, and return its status."""
        self._limit(timeout)
        self._send(Frame.TERMINAL if terminal else Frame.RUN, os.fsencode(script))
        if stdin is None:
            self._send(Frame.INPUT)
        may_send = True
        while True:
            if stdin is not None and may_send:
                if stdin in select.select([stdin, self._socket.fileno()], [], [], self._left())[0]:
                    self._send(Frame.INPUT, os.read(stdin, select.PIPE_BUF))
                    may_send = False
            kind, payload = self._receive()
            if kind == Frame.EXIT:
                return payload[0]
            if kind == Frame.INPUT_TAKEN:
                may_send = True
            else:
                (stdout if kind == Frame.STDOUT else stderr)(payload)

    def read_log(self, timeout: float) -> str:
        """The kernel's messages since the last call, as dmesg prints them."""
        self._limit(timeout)
        self._send(Frame.READ_LOG)
        lines = []
        while record := self._receive()[1].decode():
            prefix, _, text = record.partition("\n")[0].partition(";")
            # /dev/kmsg writes each unprintable byte, and the backslash, as \xNN.
            text = text.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
            lines.append(f"[{int(prefix.split(',')[2]) / 1e6:12.6f}] {text}\n")
        return "".join(lines)
