# SPDX-License-Identifier: GPL-2.0-only
"""The description of a guest."""

from dataclasses import dataclass

TRACERS = ("tallytrace", "lttng-modules", "lttng-modules-2.16", "none")
LTTNG_RELEASES = ("2.13", "2.16")


@dataclass(frozen=True)
class Machine:
    arch: str = "arm64"
    kernel: str = "6.1"
    smp: int = 2
    icount: bool = False  # One instruction per nanosecond; an idle guest skips to its next timer.
    append: str = ""  # More kernel arguments.
    numa: bool = False  # Two nodes, with the CPUs and the memory split between them.
    memory_mb: int = 1024
    tracer: str = "tallytrace"  # Whose modules are installed: the tracers share module names.
    pmu: str = ""  # On x86-64, one of the models in pmu_model.py. arm64 always has a PMU.
    pmu_interrupt: bool = True  # On arm64, whether the device tree gives the PMU its interrupt.
    lttng: str = "2.13"  # The release of lttng-tools. 2.16 comes with babeltrace2 2.1, and no perf.

    @property
    def debug(self) -> bool:
        return self.kernel == "debug"

    @property
    def needs_own_build(self) -> bool:
        """Whether we must first build its kernel or its QEMU, which takes minutes."""
        return self.debug or bool(self.pmu)

    @property
    def slowness(self) -> int:
        """The factor by which timeouts are stretched."""
        return 4 if self.debug else 1

    @property
    def id(self) -> str:
        """Architecture and kernel, then whatever differs from the defaults."""
        parts = [self.arch, self.kernel, self.pmu,
                 f"smp{self.smp}" if self.smp != Machine.smp else "",
                 "icount" if self.icount else "",
                 "numa" if self.numa else "",
                 "" if self.pmu_interrupt else "no-pmu-interrupt",
                 f"{self.memory_mb}M" if self.memory_mb != Machine.memory_mb else "",
                 f"lttng{self.lttng}" if self.lttng != Machine.lttng else "",
                 self.tracer if self.tracer != Machine.tracer else "",
                 *self.append.split()]
        return "-".join(filter(None, parts))


MATRIX = (Machine("arm64", "debug"), Machine("arm64", "6.1"), Machine("x86_64", "6.12"))
FULL_MATRIX = (*MATRIX, Machine("x86_64", "6.1"), Machine("arm64", "6.12"),
               Machine("arm64", "6.12-rt"), Machine("x86_64", "6.12-rt"),
               Machine("arm64", "newest"), Machine("x86_64", "newest"))
DEBIAN_MATRIX = tuple(machine for machine in FULL_MATRIX if not machine.debug)

CURRENT_LTTNG = Machine(lttng="2.16")

INTEL, AMD, HYBRID = (Machine("x86_64", "6.12", pmu=pmu) for pmu in ("intel", "amd-v2", "hybrid"))
OTHER_PMUS = (*(Machine("x86_64", "6.12", pmu=pmu) for pmu in ("intel-fw", "amd", "amd-core")),
              *(Machine("x86_64", "6.1", pmu=pmu) for pmu in ("intel", "amd-v2", "hybrid")))
