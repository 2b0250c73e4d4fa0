# SPDX-License-Identifier: GPL-2.0-only
"""A running guest, which serves any number of commands."""

import re
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from harness import host
from harness.vm import kvm
from harness.vm.channel import Sink
from harness.vm.machine import Machine
from harness.vm.qemu import Qemu

__all__ = ["CommandError", "Guest", "GuestError", "Machine", "Result"]

BOOT_SECONDS = 90
_LOG_SECONDS = 30

# panic_on_warn stops the guest for most of these, but not for lockdep, stalls or hung tasks.
_KERNEL_WARNING = re.compile(
    r"\bWARNING:|\bBUG\b|\bKASAN:|\bUBSAN:|\bOops\b|Kernel panic|\bODEBUG:|cut here"
    r"|INFO: (task .* blocked|rcu_\w+ .*stall|trying to register non-static key)"
    r"|Kernel memory leak detector disabled")

# kmemleak reports an object once it is five seconds old and two scans have found it unchanged.
_LEAK_SCAN = """
    control=/sys/kernel/debug/kmemleak
    echo scan >$control
    sleep 5
    echo scan >$control
    cat $control
    echo clear >$control
"""


class GuestError(host.HarnessError):
    """The guest died, hung or logged a kernel warning."""


class CommandError(host.HarnessError):
    """A command that had to succeed did not."""


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str


class Guest:
    """A context manager: entering it builds what the machine needs, and boots it."""

    _qemu: Qemu

    def __init__(self, machine: Machine = Machine(), share: Path | None = None) -> None:
        self.machine = machine
        self._given_share = share
        self._log = ""

    def __enter__(self) -> "Guest":
        self._qemu = Qemu(self.machine, self._given_share, kvm.usable(self.machine))
        try:
            with self._watch("the boot"):
                self._qemu.channel.wait_ready(BOOT_SECONDS * self.machine.slowness)
            self.check_kernel()
        except BaseException:
            self._qemu.close()
            raise
        self._log = ""
        return self

    def __exit__(self, *exception: object) -> None:
        self._qemu.close()

    @property
    def share(self) -> Path:
        """The folder that is /share in the guest."""
        return self._qemu.share

    @property
    def port(self) -> socket.socket:
        """The other end of the guest's /dev/remote."""
        return self._qemu.port

    @property
    def alive(self) -> bool:
        return self._qemu.running

    def console(self) -> str:
        return self._qemu.console()

    @contextmanager
    def _watch(self, what: str) -> Iterator[None]:
        """Report a hang or a death. A guest that has hung is of no further use, so it is killed."""
        try:
            yield
        except (TimeoutError, ConnectionError) as error:
            self._qemu.kill()
            verdict = "timed out" if isinstance(error, TimeoutError) else "died"
            raise GuestError(f"{self.machine.id} {verdict} during {what}\n"
                             f"--- console ---\n{host.tail(self.console(), 120)}") from None

    def stream(self, script: str, timeout: float | None, stdout: Sink, stderr: Sink,
               stdin: int | None = None, terminal: bool = False) -> int:
        """Run a script, passing on its output as it comes. The timeout is taken as it is."""
        with self._watch(f"this command:\n{script}"):
            return self._qemu.channel.execute(script, timeout, stdout, stderr, stdin, terminal)

    def run(self, script: str, timeout: float = 60, check: bool = True) -> Result:
        """Run a script with `sh -e` in /root. What it starts in the background keeps running."""
        stdout, stderr = bytearray(), bytearray()

        def output() -> str:
            return "".join(f"\n--- {name} ---\n{host.tail(data.decode(errors='replace'))}"
                           for name, data in (("stdout", stdout), ("stderr", stderr)) if data)

        try:
            status = self.stream(script, timeout * self.machine.slowness, stdout.extend,
                                 stderr.extend)
        except GuestError as error:
            raise GuestError(f"{error}{output()}") from None
        if check and status:
            raise CommandError(f"status {status} from this command:\n{script}{output()}")
        return Result(status, stdout.decode(errors="replace"), stderr.decode(errors="replace"))

    def monitor(self, command: str) -> str:
        """Give a command to QEMU's monitor, and return what it prints."""
        with self._watch(f"the monitor command {command}"):
            return self._qemu.monitor(command)

    def kernel_log(self) -> str:
        """The kernel's messages of all levels since the boot ended, or since `reset`."""
        if self.alive:
            with self._watch("a read of the kernel's log"):
                self._log += self._qemu.channel.read_log(_LOG_SECONDS * self.machine.slowness)
        return self._log

    def check_kernel(self) -> None:
        """Fail if the kernel has died or has logged a warning."""
        log = self.kernel_log()
        if not self.alive:
            raise GuestError(f"{self.machine.id} died\n{host.tail(self.console(), 120)}")
        if warning := _KERNEL_WARNING.search(log):
            report = log[log.rfind("\n", 0, warning.start()) + 1:].splitlines()
            raise GuestError(f"kernel warning on {self.machine.id}:\n" + "\n".join(report[:200]))

    def leaks(self) -> str:
        """kmemleak's report of new leaks. Empty if there are none, or if the kernel lacks it."""
        return self.run(_LEAK_SCAN).stdout if self.machine.debug else ""

    def reset(self) -> None:
        """Undo what a test has done, and fail if that is impossible or the kernel has warned."""
        try:
            self.run(Path(__file__).with_name("reset").read_text())
        except CommandError as error:
            self.check_kernel()
            reason = str(error).rpartition("--- stderr ---")[2]
            raise GuestError(f"cannot clean up {self.machine.id}:{reason}") from None
        self.check_kernel()
        self._log = ""
        for path in self.share.iterdir():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        self.port.setblocking(False)
        with suppress(BlockingIOError):
            while self.port.recv(1 << 16):
                pass
        self.port.setblocking(True)
