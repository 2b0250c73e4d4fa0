# SPDX-License-Identifier: GPL-2.0-only
"""The guests' read-only root file system: Debian's packages in an EROFS image."""

import shutil
from pathlib import Path

from harness import cache, debian, host
from harness.arch import ARCHES, HOST, Arch
from harness.build import current_lttng

PACKAGES = ("bash", "dash", "kmod", "util-linux", "tar", "gzip", "strace", "libc-bin",
            "lttng-tools", "babeltrace2", "linux-perf", "libjson-c5", "libpfm4", "libmicrohttpd12",
            "libncursesw6", "ncurses-base", "libprotobuf-c1", "libstdc++6")

_MOUNT_POINTS = ("dev", "proc", "sys", "tmp", "run", "root", "mnt", "share", "lib/modules",
                 "usr/local/bin")
_UNUSED = ("usr/share/doc", "usr/share/man", "usr/share/locale", "usr/share/perl", "var")
_FILES = {
    "etc/passwd": "root:x:0:0::/root:/bin/bash\nnobody:x:65534:65534::/tmp:/bin/sh\n",
    "etc/group": "root:x:0:\ntracing:x:100:\nnogroup:x:65534:\n",
    "etc/hosts": "127.0.0.1 localhost guest\n::1 localhost\n",
    "etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}
_LINKS = {"var/run": "/run", "var/tmp": "/tmp", "etc/modprobe.d": "/run/modprobe.d",
          "etc/mtab": "/proc/mounts"}


def busybox(arch: Arch) -> Path:
    tree = cache.entry(f"busybox/{arch.name}-{debian.version(arch, 'busybox-static')}",
                       f"fetching busybox for {arch.name}",
                       lambda path: debian.unpack(arch, ["busybox-static"], path))
    return tree / "bin/busybox"


def _packages(arch: Arch) -> list[str]:
    """perf brings most of a root's bytes, and no test of the current LTTng needs it."""
    return [name for name in PACKAGES if (name, arch.suite) != ("linux-perf", current_lttng.SUITE)]


def _populate(arch: Arch, root: Path) -> None:
    debian.unpack(arch, debian.closure(arch, _packages(arch)), root)
    for name in _UNUSED:
        shutil.rmtree(root / name, ignore_errors=True)
    # Later releases have everything in /usr.
    for name in ("bin", "sbin", "lib", "lib64"):
        if not (root / name).exists():
            (root / name).symlink_to(f"usr/{name}")
    for name in (*_MOUNT_POINTS, "var"):
        (root / name).mkdir(parents=True, exist_ok=True)
    for name, content in _FILES.items():
        (root / name).write_text(content)
    for name, target in _LINKS.items():
        shutil.rmtree(root / name, ignore_errors=True)
        (root / name).symlink_to(target)

    # busybox stands in for every command that no package brought. The host's build lists them.
    shutil.copy(busybox(ARCHES[arch.name]), root / "bin")
    present = {path.name for folder in ("bin", "sbin", "usr/bin", "usr/sbin")
               for path in (root / folder).iterdir()}
    for applet in set(host.run(busybox(HOST), "--list").split()) - present:
        (root / "bin" / applet).symlink_to("busybox")
    if not (root / "usr/bin/env").is_symlink():
        (root / "usr/bin/env").symlink_to("/bin/busybox")


def image(arch: Arch) -> Path:
    def fill(path: Path) -> None:
        _populate(arch, path / "tree")
        host.run("mkfs.erofs", "--quiet", "--all-root", "-x-1", path / "root.img", path / "tree")
        shutil.rmtree(path / "tree")

    key = cache.digest([(name, debian.version(arch, name)) for name in _packages(arch)],
                       _MOUNT_POINTS, _UNUSED, _FILES, _LINKS)
    return cache.entry(f"root/{arch.name}-{key}", f"making the root file system for {arch.name}",
                       fill) / "root.img"
