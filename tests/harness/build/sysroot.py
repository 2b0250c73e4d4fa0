# SPDX-License-Identifier: GPL-2.0-only
"""Debian's headers and libraries for a guest's architecture, to build the command against."""

import os
from pathlib import Path

from harness import cache, debian, packages
from harness.arch import Arch


def _fill(arch: Arch, root: Path) -> None:
    debian.unpack(arch, debian.closure(arch, packages.TOOL_LIBRARIES), root)
    # The linker would follow an absolute link to the host's own library.
    for link in root.rglob("*"):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))


def tree(arch: Arch) -> Path:
    key = cache.digest([(name, debian.version(arch, name)) for name in packages.TOOL_LIBRARIES])
    return cache.entry(f"sysroot/{arch.name}-{key}", f"fetching libraries for {arch.name}",
                       lambda path: _fill(arch, path))


def pkg_config_environment(arch: Arch) -> dict[str, str]:
    root = tree(arch)
    folders = (f"usr/lib/{arch.gnu}-linux-gnu/pkgconfig", "usr/share/pkgconfig")
    return {"PKG_CONFIG_SYSROOT_DIR": str(root), "PKG_CONFIG_PATH": "",
            "PKG_CONFIG_LIBDIR": ":".join(str(root / folder) for folder in folders)}
