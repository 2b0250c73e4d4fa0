# SPDX-License-Identifier: GPL-2.0-only
"""The Debian packages that the host needs, and their installation."""

import os
import subprocess
from collections.abc import Iterable

from harness import debian, host
from harness.arch import ARCHES, Arch

_GUESTS = ("make", "gcc", "libc6-dev", "git", "kmod", "xz-utils", "zstd", "erofs-utils", "libelf1",
           "debian-archive-keyring", "babeltrace2", "pkgconf")
_QEMU = {"arm64": "qemu-system-arm", "x86_64": "qemu-system-x86"}

# What the command is built against. The guests' roots need the matching run-time packages.
TOOL_LIBRARIES = ("libbabeltrace2-dev", "libdebuginfod-dev", "libdw-dev", "libelf-dev",
                  "libglib2.0-dev", "libiberty-dev", "libjson-c-dev", "libkmod-dev", "liblzma-dev",
                  "libmicrohttpd-dev", "libncurses-dev", "libpfm4-dev", "libprotobuf-c-dev",
                  "zlib1g-dev")
DEBUG_KERNEL = ("bc", "bison", "flex", "perl")
PMU_MODEL = ("dpkg-dev", "patch", "meson", "ninja-build", "libglib2.0-dev", "libpixman-1-dev",
             "libcap-ng-dev", "libattr1-dev", "libfdt-dev", "zlib1g-dev")
OWN_BUILDS = (*DEBUG_KERNEL, *PMU_MODEL)
REMOTE = ("clang", "lld")  # They build the remote caller for four targets.
PROFILE_READERS = ("golang-1.19-go", "libdevel-nytprof-perl")  # They have pprof and flamegraph.pl.
TESTS = (*REMOTE, "python3-pytest", "python3-pytest-xdist", "python3-selenium", "libcmocka-dev",
         "python3-prometheus-client", "python3-pyte",
         "device-tree-compiler", "g++", "jq", *PROFILE_READERS, *TOOL_LIBRARIES)
LANGUAGES = ("golang-go", "rustc")  # Only make check-all needs them, and installs them.
BROWSER = ("chromium", "chromium-driver", "fonts-dejavu-core")
PACKAGING = ("build-essential", "debhelper", "dh-dkms", "lintian", "mmdebstrap", "uidmap")
OTHER_KERNELS = ("bubblewrap", "clang-16", "lld-16", "llvm-16", "libssl-dev", "openssl")
FUZZ_AND_MODEL = ("libclang-rt-dev", "spin")
LINT = ("clang-format", "clang-tidy", "sparse", "shellcheck", "flake8", "mypy", "perl")


def for_guests(arches: Iterable[Arch] = ARCHES.values()) -> list[str]:
    """What it takes to build for, and to boot, guests of these architectures."""
    packages = list(_GUESTS)
    for arch in arches:
        # Debian's kernel headers insist on the compiler that built the kernel.
        suffix = f"-{arch.gnu.replace('_', '-')}-linux-gnu"
        packages += ["gcc-12"] if arch.native else [
            f"gcc{suffix}", f"gcc-12{suffix}", f"libc6-dev-{arch.debian}-cross"]
        packages.append(_QEMU[arch.name])
    return packages


def for_check(quick: bool) -> list[str]:
    slow = (*FUZZ_AND_MODEL, *LINT, *BROWSER)
    return [*for_guests(), *TESTS, *(() if quick else slow)]


def _apt_get(*arguments: str) -> None:
    sudo = ["sudo"] if os.geteuid() else []
    command = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", *arguments]
    host.say(" ".join([*sudo, "apt-get", *arguments]))
    try:
        # Our standard output may belong to a guest's command.
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=2, check=True)
    except (OSError, subprocess.CalledProcessError):
        raise host.HarnessError(f"run this as root: apt-get {' '.join(arguments)}") from None


def install(packages: Iterable[str]) -> None:
    """Install those that are missing. Nothing else in the harness needs root."""
    wanted = sorted(set(packages))
    known = host.attempt("dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n",
                         *wanted).stdout.splitlines()
    missing = [package for package in wanted if f"{package} installed" not in known]
    if missing:
        host.say(f"installing missing packages: {' '.join(missing)}")
    if missing or not debian.knows_mirror():
        _apt_get("update")
    if missing:
        _apt_get("install", "--yes", "--no-install-recommends", *missing)
