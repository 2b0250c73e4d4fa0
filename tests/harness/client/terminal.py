# SPDX-License-Identifier: GPL-2.0-only
"""A program on a pseudo-terminal of the guest, seen through the terminal emulator pyte."""

import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pyte  # type: ignore[import]

from harness.vm.guest import Guest

UP, DOWN, RIGHT, LEFT, END, ENTER, BACKSPACE = (
    "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[4~", "\r", "\x7f")
_SECONDS = 60


class Terminal:
    """A context manager. The guest can run nothing else until the program has ended."""

    def __init__(self, guest: Guest, script: str, rows: int = 24, columns: int = 80) -> None:
        self._guest = guest
        self._screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self._screen)
        self._changed = threading.Condition()
        self._script = f"""
            export TERM=linux LC_ALL=C.UTF-8
            stty rows {rows} cols {columns}; terminal=$(tty)
            while read -r size; do stty -F $terminal $size; done </dev/remote &
            {script}
        """

    def __enter__(self) -> "Terminal":
        self._keys, self._keyboard = os.pipe()
        self._threads = ThreadPoolExecutor(1)
        self._status = self._threads.submit(self._guest.stream, self._script, 4 * _SECONDS,
                                            self._show, self._show, self._keys, True)
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._status.done():
            self.press("\x03")
        self._threads.shutdown()
        os.close(self._keys)
        os.close(self._keyboard)

    def _show(self, data: bytes) -> None:
        with self._changed:
            self._stream.feed(data)
            self._changed.notify_all()

    def press(self, keys: str) -> None:
        os.write(self._keyboard, keys.encode())

    def resize(self, rows: int, columns: int) -> None:
        with self._changed:
            self._screen.resize(rows, columns)
        self._guest.port.sendall(f"rows {rows} cols {columns}\n".encode())

    def lines(self) -> list[str]:
        with self._changed:
            return [line.rstrip() for line in self._screen.display]

    def highlighted(self) -> list[str]:
        """The lines in reverse video."""
        with self._changed:
            return [line for number, line in enumerate(self.lines())
                    if self._screen.buffer[number][0].reverse]

    def wait(self, condition: Callable[[], object]) -> None:
        """The condition may be tried on a screen that is half drawn."""
        with self._changed:
            if not self._changed.wait_for(condition, _SECONDS):
                raise TimeoutError("the screen stays like this:\n" + "\n".join(self.lines()))

    def wait_for(self, pattern: str) -> None:
        self.wait(lambda: re.search(pattern, "\n".join(self.lines()), re.MULTILINE))

    def status(self) -> int:
        """Waits for the script to end."""
        return self._status.result()
