# SPDX-License-Identifier: GPL-2.0-only
"""Keeps one guest running from test to test."""

from contextlib import ExitStack
from pathlib import Path

from harness import host
from harness.build import initramfs
from harness.vm import gcov
from harness.vm.guest import Guest, GuestError
from harness.vm.machine import Machine


class Pool:
    def __init__(self, gcov_data: Path | None = None) -> None:
        self._gcov_data = gcov_data
        self._guest: Guest | None = None
        self._stack = ExitStack()
        self._build_errors: dict[tuple[str, str, str], str] = {}

    def _build(self, machine: Machine) -> None:
        """A build that has failed would fail again, just as slowly, for each test."""
        target = (machine.arch, machine.kernel, machine.tracer)
        if target in self._build_errors:
            raise host.HarnessError(self._build_errors[target])
        try:
            initramfs.build(*target)
        except host.HarnessError as error:
            self._build_errors[target] = f"as before: {str(error).splitlines()[0]}"
            raise

    def acquire(self, machine: Machine) -> Guest:
        if self._guest and self._guest.machine != machine:
            self.retire()
        if not self._guest:
            self._build(machine)
            self._guest = self._stack.enter_context(Guest(machine))
        return self._guest

    def release(self, keep: bool) -> None:
        """Check and clean the guest after a test that passed."""
        assert self._guest
        try:
            self._guest.reset()
        except BaseException:
            self.discard()
            raise
        # A CPU comes up for the first time only once per boot.
        if not keep or "maxcpus=" in self._guest.machine.append:
            self.retire()

    def retire(self) -> None:
        """Stop the guest, and fail if the tests that it served have leaked kernel memory."""
        try:
            if self._guest:
                if leaks := self._guest.leaks():
                    raise GuestError(f"this or an earlier test on {self._guest.machine.id} "
                                     f"leaked kernel memory:\n{leaks}")
                self._guest.check_kernel()
                if self._gcov_data:
                    gcov.collect(self._guest, self._gcov_data)
        finally:
            self.discard()

    def discard(self) -> None:
        self._guest = None
        self._stack.close()
