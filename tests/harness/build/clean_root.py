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
from harness.build.kernels import Kernel


def build_packages(folder: Path) -> list[Path]:
    host.run("make", "-C", sources.TREE, "deb", f"O={folder}")
    return sorted(folder.glob("deb/*.deb"))


def _dependencies(packages: list[Path]) -> list[str]:
    def names(field: str) -> set[str]:
        return {name for package in packages for name in re.findall(
            r"(?:^|, )([^\s,]+)", host.run("dpkg-deb", "--field", package, field))}

    return sorted(names("Depends") - names("Package"))


def _base(wanted: list[str]) -> Path:
    mirrors = [f"deb [signed-by={debian.KEYRING}] {address} {suite} main"
               for suite, address in debian.mirrors().items()]
    return cache.entry(f"clean-root/{cache.digest(wanted)}", "making a clean Debian root",
                       lambda path: host.run(
                           "mmdebstrap", "--variant=essential", f"--include={','.join(wanted)}",
                           debian.SUITE, path / "root.tar", *mirrors)) / "root.tar"


def install(packages: list[Path], kernel: Kernel, archive: Path) -> None:
    """Write the root as a tar archive. The kernel is one of Debian's, for the host's processor."""
    assert kernel.arch == HOST
    base = _base([kernel.headers.name, *_dependencies(packages)])
    host.run("mmdebstrap", "--variant=custom", "--skip=update",
             f"--setup-hook=tar-in {shlex.quote(str(base))} /",
             *(f"--customize-hook=copy-in {shlex.quote(str(path))} /root" for path in packages),
             '--customize-hook=chroot "$1" sh -c "dpkg --install /root/*.deb"',
             debian.SUITE, archive, "")
