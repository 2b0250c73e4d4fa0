# SPDX-License-Identifier: GPL-2.0-only
"""Builds kernels from Debian's linux-source: tests/kernel/debug.config, and variations on it."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import cache, debian, host
from harness.arch import ARM64, HOST

PACKAGE = "linux-source-6.12"
FRAGMENT = host.CHECKOUT / "tests/kernel/debug.config"
LLVM = "-16"  # The first release with kCFI.

# A third of the tree, and no part of any build of ours.
_UNUSED = ("*/drivers/gpu/drm/amd/include", "*/arch/*/boot/dts/*/*", "*/Documentation/devicetree",
           "*/tools/testing", "*/tools/perf")

# These shorten the debug kernel's build, and do not apply to our modules. The kernel needs the
# constant folding of -O2, but none of the late passes. The folders that go without the sanitizers
# never touch our memory.
_LATE_PASSES = ("schedule-insns schedule-insns2 gcse cse-follow-jumps rerun-cse-after-loop dse "
                "expensive-optimizations peephole2 crossjumping forward-propagate cprop-registers "
                "if-conversion if-conversion2 lra-remat shrink-wrap ipa-icf tree-vectorize")
_UNCHECKED = "net% block% crypto% drivers% fs/% ipc security%"
_CHECKED = "drivers/misc% drivers/perf fs/debugfs fs/tracefs fs/proc"
_SANITIZE = f"$(if $(filter-out {_CHECKED},$(filter {_UNCHECKED},$(obj))),n)"
_QUICK_BUILD = {"KASAN_SANITIZE": _SANITIZE, "UBSAN_SANITIZE": _SANITIZE,
                "KCFLAGS": "-fira-region=one -fno-" + _LATE_PASSES.replace(" ", " -fno-")}

_SLOW = "KASAN|UBSAN|PROVE_|DEBUG_(?!FS|KERNEL|INFO|BUG)|SAMPLE|LKDTM"
# What only the full suite needs.
_EXTRAS = f"{_SLOW}|FAULT_|FAIL|EXT4|IPV6|SWAP|HIBERNATION|NUMA|NETDEVICES|NET_CORE|DUMMY|VETH"
_LOCKDOWN = ("CONFIG_SECURITY=y", "CONFIG_SECURITYFS=y", "CONFIG_SECURITY_LOCKDOWN_LSM=y",
             "CONFIG_MODULE_SIG=y", "CONFIG_MODULE_SIG_SHA256=y")
# Some tests need these, and otherwise run only on Debian's kernels.
_AS_IN_DEBIAN = ("CONFIG_MEMCG=y", "CONFIG_CGROUP_SCHED=y", "CONFIG_FAIR_GROUP_SCHED=y",
                 "CONFIG_CFS_BANDWIDTH=y", "CONFIG_IO_URING=y")
# Each feature, with the options that need it.
FEATURES = {
    "kprobes": "KPROBE|KRETPROBE",
    "uprobes": "UPROBE",
    "ftrace": "FTRACE|FUNCTION_TRACER|DYNAMIC_FTRACE|KPROBE_EVENTS|UPROBE",
    "hotplug": "HOTPLUG|CPU_HOTPLUG|SUSPEND|HIBERNATION|PM_",
    "debugfs": "DEBUG_FS",
    "perf": "PERF_|HW_PERF|CGROUP_PERF|ARM_PMU|UPROBE",
}


@dataclass(frozen=True)
class Variant:
    without: str = "$"  # Matches the start of the names of the options to leave out.
    more: tuple[str, ...] = ()
    make_variables: tuple[str, ...] = ()
    module_variables: tuple[str, ...] = ()  # For our modules only.
    quick_build: bool = False
    boots: bool = True  # Otherwise there is only enough of it to compile modules.

    @property
    def options(self) -> list[str]:
        return sorted([*self.more, *(line for line in FRAGMENT.read_text().splitlines()
                                     if re.match(f"CONFIG_(?!{self.without})", line))])


VARIANTS = {
    "debug": Variant(quick_build=True),
    "cfi": Variant(_EXTRAS, ("CONFIG_CFI_CLANG=y", *_LOCKDOWN), (f"LLVM={LLVM}", )),
    # gcov derives most counts from others, so one lost increment could show a line as run.
    "gcov": Variant(_SLOW, ("CONFIG_GCOV_KERNEL=y", *_AS_IN_DEBIAN), module_variables=(
        "GCOV_PROFILE=y", "CFLAGS_MODULE=-fprofile-update=atomic -mno-outline-atomics")),
    "bare": Variant("|".join([_EXTRAS, *FEATURES.values()])),
    **{
        f"no-{name}": Variant(f"{_EXTRAS}|{options}", boots=False)
        for name, options in FEATURES.items()}, }


def source() -> Path:
    """The unpacked kernel source, which also holds checkpatch."""
    def fill(path: Path) -> None:
        debian.unpack(HOST, [PACKAGE], path / "package")
        host.run("tar", "-xf", path / f"package/usr/src/{PACKAGE}.tar.xz", "-C", path,
                 "--strip-components=1", "--no-same-owner",
                 *(f"--exclude={pattern}" for pattern in _UNUSED))
        shutil.rmtree(path / "package")

    return cache.entry(f"source/linux-{debian.version(HOST, PACKAGE)}",
                       f"fetching and unpacking {PACKAGE}", fill)


def _build(variant: Variant, path: Path) -> None:
    build, wanted = path / "build", path / "wanted.config"
    wanted.write_text("\n".join(variant.options) + "\n")
    make = [
        "make", "-s", f"-C{source()}", f"O={build}", *ARM64.make_variables, *variant.make_variables]
    host.run(*make, f"KCONFIG_ALLCONFIG={wanted}", "allnoconfig")
    if missing := set(variant.options) - set((build / ".config").read_text().splitlines()):
        raise host.HarnessError(f"{FRAGMENT} asks for options that Kconfig did not grant: "
                                + " ".join(sorted(missing)))
    if not variant.boots:
        host.run(*make, f"-j{host.JOBS}", "modules_prepare")
        return
    host.run("nice", *make, f"-j{host.JOBS}", "Image", "modules",
             env=_QUICK_BUILD if variant.quick_build else None)
    host.run(*make, f"INSTALL_MOD_PATH={path}", "modules_install")


def tree(name: str = "debug") -> Path:
    """A folder with the build tree in build/ and the modules in lib/modules/."""
    variant = VARIANTS[name]
    key = cache.digest(variant.options, variant.quick_build and _QUICK_BUILD)
    return cache.entry(
        f"kernel/{name}-{debian.version(HOST, PACKAGE)}-{key}",
        f"building the {name} kernel (once; about 10 minutes of CPU time)",
        lambda path: _build(variant, path))
