# SPDX-License-Identifier: GPL-2.0-only
"""Writes synthetic traces whose samples and switches have stacks, as with --call-graph."""

import re
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from harness.traces.synthetic import IDLE, SLEEPING, Cpu, Synthetic, Thread, Value

KERNEL = 0xffffffff81000000
CUT_KERNEL, CUT_USER, CUT_UNREADABLE = 1, 2, 4
_CHOSEN = "sample|sched_switch|syscall_entry_read"
_FIELDS = re.sub(r"(\w+)\[\]", r"u32 _\1_length; u64 \1[_\1_length]",
                 "_callstack_kernel[]; _callstack_user[]; u64 _callstack_link; _callstack_regs[]; "
                 "_callstack_copy[]; u8 _callstack_cut;")


class Stack(NamedTuple):
    kernel: Sequence[int] = ()
    user: Sequence[int] = ()
    link: int = 0
    regs: Sequence[int] = ()
    copy: Sequence[int] = ()
    cut: int = 0

    def packed(self) -> bytes:
        def array(words: Sequence[int]) -> bytes:
            return struct.pack(f"<I{len(words)}Q", len(words), *words)

        return (array(self.kernel) + array(self.user) + struct.pack("<Q", self.link)
                + array(self.regs) + array(self.copy) + bytes([self.cut]))


class StackCpu(Cpu):
    """A path such as "main parse hash" names kernel functions, which need no ELF file."""

    trace: "StackTrace"
    stack = Stack()  # That of the next event that has one.

    def emit(self, name: str, *values: Value) -> None:
        super().emit(name, *values)
        if re.match(_CHOSEN, name):
            self._records += b"" if self.losing else self.stack.packed()
            self.stack = Stack()

    def at(self, path: str, cut: int = 0) -> "StackCpu":
        self.stack = Stack([self.trace.address(name) for name in reversed(path.split())], cut=cut)
        return self

    def sample(self, path: str, *counts: int, period: int = 1000, name: str = "sample",
               cut: int = 0) -> None:
        """Spends the counts, and then takes a sample."""
        self.spend(*counts)
        self.at(path, cut).emit(name, self.stack.kernel[0], 0, period, 0)

    def sleep(self, path: str, time: int) -> None:
        """The current thread blocks for this long, and then runs again at once."""
        thread = self.current
        self.at(path).switch(IDLE, SLEEPING)
        self.spend(time=time)
        self.emit("sched_waking", thread.name, thread.tid, 20, self.number)
        self.switch(thread, 0)


class StackTrace(Synthetic):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.functions: dict[str, int] = {}

    def address(self, function: str) -> int:
        return self.functions.setdefault(function, KERNEL + 0x100 * len(self.functions)) + 8

    def cpu(self, number: int = 0, current: Thread = IDLE, channel: int = 0) -> StackCpu:
        cpu = StackCpu(self, number, current, channel)
        self._cpus.append(cpu)
        return cpu

    def name_functions(self, **info: Any) -> None:
        """Writes the side files, so it comes after the last stack."""
        self.address("_etext")
        self.side_files(kernel_symbols="".join(
            f"{address:x} T {name}\n" for name, address in self.functions.items()), **info)

    def _metadata(self) -> str:
        return re.sub(rf'(name = "(?:{_CHOSEN}).*) }}; }};', rf"\1 {_FIELDS} }}; }};",
                      super()._metadata())
