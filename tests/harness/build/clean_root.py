# SPDX-License-Identifier: GPL-2.0-only
"""Our Debian packages, and a root file system that has only them and what they depend on.

The packages are installed on the host, in a chroot, since DKMS would take half an hour under
emulation. It builds for the guest's kernel, and loads nothing.
"""

import re
import shlex
from pathlib import Path

from harness import cache, debian, host, sources
from harness.arch import HOST
from harness.build import current_lttng
from harness.build.kernels import Kernel


def build_packages(folder: Path) -> list[Path]:
    host.run("make", "-C", sources.TREE, "deb", f"O={folder}")
    return sorted(folder.glob("deb/*.deb"))


def _dependencies(packages: list[Path]) -> list[str]:
    def names(field: str) -> set[str]:
        return {name for package in packages for name in re.findall(
            r"(?:^|, )([^\s,]+)", host.run("dpkg-deb", "--field", package, field))}

    return sorted(names("Depends") - names("Package"))


def _base(wanted: list[str], release: str = debian.SUITE) -> Path:
    mirrors = debian.mirrors()
    if release != debian.SUITE:
        mirrors = {release: mirrors[debian.SUITE]}
    lines = [f"deb [signed-by={debian.KEYRING}] {address} {suite} main"
             for suite, address in mirrors.items()]
    # mmdebstrap ignores the host's settings, which say whether its mirror may be out of date.
    options = [f"--aptopt={line}" for line in host.run(
        "apt-config", "dump", "Acquire::Check-Valid-Until").splitlines()]
    return cache.entry(f"clean-root/{cache.digest(wanted)}", f"making a clean root of {release}",
                       lambda path: host.run(
                           "mmdebstrap", "--variant=essential", f"--include={','.join(wanted)}",
                           *options, release, path / "root.tar", *lines)) / "root.tar"


def install(packages: list[Path], kernel: Kernel, archive: Path) -> None:
    """Write the root as a tar archive. The kernel is one of Debian's, for the host's processor."""
    assert kernel.arch == HOST
    base = _base([kernel.headers.name, *_dependencies(packages)])
    host.run("mmdebstrap", "--variant=custom", "--skip=update",
             f"--setup-hook=tar-in {shlex.quote(str(base))} /",
             *(f"--customize-hook=copy-in {shlex.quote(str(path))} /root" for path in packages),
             '--customize-hook=chroot "$1" sh -c "dpkg --install /root/*.deb"',
             debian.SUITE, archive, "")


def run_in_next_release(kernel: Kernel, wanted: list[str], folder: Path, archive: Path) -> str:
    """Run `folder`/script in a root of the current LTTng's Debian, and write that as a tar archive.

    The root has our build dependencies, the kernel's headers and `wanted`, and no module built.
    The folder is /root there, and gets our source. Returns what the script printed.
    """
    control = (sources.TREE / "debian/control").read_text()
    needs, = re.findall(r"^Build-Depends:(.*\n(?: .*\n)*)", control, re.MULTILINE)
    base = _base(["apt", "build-essential", "dkms", kernel.headers.name, *wanted,
                  *(item.split()[0] for item in needs.split(","))], current_lttng.SUITE)
    debian.download(HOST.of(current_lttng.SUITE), ["lttng-modules-dkms"], folder)
    sources.sync({name: (sources.TREE / name).read_bytes() for name in sources.names()},
                 folder / "source")
    result = host.attempt(
        "mmdebstrap", "--variant=custom", "--skip=update",
        f"--setup-hook=tar-in {shlex.quote(str(base))} /",
        f"--customize-hook=sync-in {shlex.quote(str(folder))} /root",
        '--customize-hook=chroot "$1" sh -ex /root/script', current_lttng.SUITE, archive, "")
    if result.returncode:
        raise host.HarnessError(host.tail(result.stdout + result.stderr, 100))
    return result.stdout + result.stderr
