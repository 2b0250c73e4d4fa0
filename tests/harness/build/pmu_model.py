# SPDX-License-Identifier: GPL-2.0-only
"""Builds Debian's QEMU with the model of x86 PMUs in tests/qemu, and names its variants."""

import shutil
from pathlib import Path

from harness import cache, debian, host

_FILES = host.CHECKOUT / "tests/qemu"
_PROGRAM = "qemu-system-x86_64"
_CORE = "vendor=GenuineIntel,family=6,model=2"

# What -cpu must add for the kernel to bind the driver that each model in pmu.c is made for.
CPU_OPTIONS = {
    "intel": _CORE,
    "intel-fw": _CORE,
    "hybrid": "vendor=GenuineIntel,family=6,model=151,level=0x1a",
    "amd": "vendor=AuthenticAMD",
    "amd-core": "vendor=AuthenticAMD,family=23,model=49",
    "amd-v2": "vendor=AuthenticAMD,family=25,model=17,xlevel=0x80000022",
}

_CONFIGURE = ("--target-list=x86_64-softmmu", "--without-default-features",
              "--without-default-devices", "--with-devices-x86_64=tallytrace", "--enable-virtfs",
              "--enable-attr", "--enable-cap-ng", "--disable-debug-info", "--disable-werror",
              "--disable-install-blobs", "--enable-fdt=system", "--with-git-submodules=ignore",
              "--disable-qom-cast-debug", "--extra-cflags=-O1",
              "--firmwarepath=/usr/share/qemu:/usr/share/seabios")


def _build(path: Path) -> None:
    source, build = path / "source", path / "build"
    debian.unpack_source("qemu", source)
    host.run("patch", "--strip=1", f"--input={_FILES / 'hooks.patch'}", cwd=source)
    for name in ("pmu.c", "pmu.h"):
        shutil.copy(_FILES / name, source / "target/i386")
    shutil.copy(_FILES / "devices.mak", source / "configs/devices/x86_64-softmmu/tallytrace.mak")
    build.mkdir()
    host.run(source / "configure", *_CONFIGURE, cwd=build)
    host.run("nice", "ninja", f"-j{host.JOBS}", _PROGRAM, cwd=build)
    shutil.move(build / _PROGRAM, path)
    shutil.rmtree(source)
    shutil.rmtree(build)


def emulator() -> Path:
    key = cache.digest(_CONFIGURE, [path.read_bytes() for path in sorted(_FILES.iterdir())])
    return cache.entry(f"qemu/{key}", "building QEMU with the model of x86 PMUs (once)",
                       _build) / _PROGRAM
