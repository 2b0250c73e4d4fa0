# SPDX-License-Identifier: GPL-2.0-only
"""The initramfs: the boot script, the agent, and all that is built from the source tree.

As QEMU copies it into the guest's memory, a rebuild never disturbs a running guest.
"""

import functools
import stat
from pathlib import Path, PurePath

from harness.build import kernels, programs, rootfs, tracers


def _cpio(files: dict[str, bytes]) -> bytes:
    """An archive in the "newc" format, with the folders that the files need."""
    archive = bytearray()

    def add(name: str, mode: int, content: bytes = b"") -> None:
        path = name.encode() + b"\0"
        header = (0, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(path), 0)
        for part in (b"070701" + b"%08x" * len(header) % header + path, content):
            archive.extend(part + bytes(-len(part) % 4))

    for folder in sorted({str(folder) for name in files for folder in PurePath(name).parents}):
        add(folder, stat.S_IFDIR | 0o755)
    for name, content in files.items():
        add(name, stat.S_IFREG | 0o755, content)
    add("TRAILER!!!", 0)
    return bytes(archive)


@functools.cache
def build(arch: str, kernel_name: str, tracer: str) -> bytes:
    """Built once per process, so that one run tests one state of the sources."""
    kernel = kernels.get(arch, kernel_name)
    files = {
        "init": Path(__file__).with_name("init").read_bytes(),
        "busybox": rootfs.busybox(kernel.arch).read_bytes(),
        "boot-modules": (kernel.runtime / "boot-modules").read_bytes(),
        "programs/agent": programs.agent(kernel.arch),
    }
    for name, content in programs.build(kernel.arch).items():
        files[f"programs/{name}"] = content
    with tracers.installed(tracer, kernel) as root:
        for path in (root / "lib/modules").rglob("*"):
            if path.is_file():
                files[str(path.relative_to(root))] = path.read_bytes()
    return _cpio(files)
