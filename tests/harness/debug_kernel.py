# SPDX-License-Identifier: GPL-2.0-only
"""Builds the debug kernel from Debian's linux-source and tests/kernel/debug.config."""

import shutil
from pathlib import Path

from . import cache, debian, host
from .arch import ARM64, HOST

PACKAGE = "linux-source-6.12"
FRAGMENT = host.CHECKOUT / "tests/kernel/debug.config"

# A third of the tree, and no part of any build of ours.
_UNUSED = ("*/drivers/gpu/drm/amd/include", "*/arch/*/boot/dts/*/*", "*/Documentation/devicetree",
           "*/tools/testing", "*/tools/perf")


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


def _options() -> list[str]:
    return sorted(line for line in FRAGMENT.read_text().splitlines() if line.startswith("CONFIG_"))


def _build(path: Path) -> None:
    build = path / "build"
    make = ["make", "-s", f"-C{source()}", f"O={build}", *ARM64.make_variables]
    host.run(*make, f"KCONFIG_ALLCONFIG={FRAGMENT}", "allnoconfig")
    missing = set(_options()) - set((build / ".config").read_text().splitlines())
    if missing:
        raise host.HarnessError(f"{FRAGMENT} asks for options that Kconfig did not grant: "
                                + " ".join(sorted(missing)))
    host.run("nice", *make, f"-j{host.JOBS}", "Image", "modules")
    host.run(*make, f"INSTALL_MOD_PATH={path}", "modules_install")


def tree() -> Path:
    """A folder with the build tree in build/ and the modules in lib/modules/."""
    name = f"kernel/debug-{debian.version(HOST, PACKAGE)}-{cache.digest(_options())}"
    return cache.entry(name, "building the debug kernel (once; 17 minutes of CPU time)", _build)
