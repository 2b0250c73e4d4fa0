# SPDX-License-Identifier: GPL-2.0-only
"""Decides whether a guest runs under KVM."""

import os
import platform
from contextlib import closing
from pathlib import Path

from harness import cache, host
from harness.arch import X86_64
from harness.vm.machine import Machine
from harness.vm.qemu import Qemu

_PROBE_SECONDS = 15


def _probe(machine: Machine, path: Path) -> None:
    with closing(Qemu(Machine(machine.arch, machine.kernel, tracer="none"), None, True)) as qemu:
        try:
            qemu.channel.wait_ready(_PROBE_SECONDS)
        except (TimeoutError, ConnectionError):
            host.say("no guest boots under KVM here, so guests will be emulated")
        else:
            (path / "works").touch()


def usable(machine: Machine) -> bool:
    """Only a boot tells: inside another virtual machine, /dev/kvm may open and then not work."""
    if (machine.arch != X86_64.name or not X86_64.native or machine.icount or machine.pmu
            or os.environ.get("TALLYTRACE_ACCEL") == "tcg"
            or not os.access("/dev/kvm", os.R_OK | os.W_OK)):
        return False
    verdict = cache.entry(f"kvm/{cache.digest(platform.uname()[:], machine.kernel)}",
                          "trying a boot under KVM", lambda path: _probe(machine, path))
    return (verdict / "works").exists()
