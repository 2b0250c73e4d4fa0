# SPDX-License-Identifier: GPL-2.0-only
"""Builds libtallytrace and the tallytrace command, for guests and for the host."""

import functools
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import cache, host, sources
from harness.arch import Arch
from harness.build import sysroot

_INPUTS = ("tools/", "include/", "base/version.h")
_SANITIZE = "-fsanitize=address,undefined -fno-sanitize-recover=all"


@contextmanager
def _built(name: str, variables: list[str], env: dict[str, str]) -> Iterator[Path]:
    files = {path: content for path, content in sources.read().items() if path.startswith(_INPUTS)}

    def update(path: Path) -> None:
        with host.step(f"building the library and the command for {name}"):
            sources.sync(files, path / "source")
            host.run("make", "-s", f"-j{host.JOBS}", f"O={path}/out", *variables,
                     cwd=path / "source/tools", env=env)

    # make does not notice other flags, so they choose the folder.
    with cache.current(f"{sources.BUILDS}/tools-{name}-{cache.digest(variables)}",
                       cache.digest(files), update) as path:
        yield path / "out"


@contextmanager
def for_guest(arch: Arch) -> Iterator[Path]:
    """Hold a folder with tallytrace and libtallytrace.a."""
    root = sysroot.tree(arch)
    libraries = ":".join(f"{root}{top}/lib/{arch.gnu}-linux-gnu" for top in ("", "/usr"))
    variables = [f"CC={arch.cross_compile}gcc", f"AR={arch.cross_compile}ar",
                 f"CFLAGS=-O2 -Werror --sysroot={root}", f"LDFLAGS=-Wl,-rpath-link={libraries}"]
    with _built(arch.name, variables, sysroot.pkg_config_environment(arch)) as out:
        yield out


@functools.cache
def for_host(sanitized: bool = True) -> Path:
    """The same for this machine, where the command reads traces but must never record."""
    name, flags = ("sanitizers", f"-O1 -g {_SANITIZE}") if sanitized else ("this machine", "-O2")
    with _built(name.replace(" ", "-"), [f"CFLAGS={flags} -Werror"], {}) as out:
        return out


@functools.cache
def compiler_flags() -> list[str]:
    """What tools/Makefile gives the compiler, for use in that folder."""
    printed = host.run("make", "-s", "--no-print-directory", "print-flags",
                       cwd=sources.TREE / "tools")
    return shlex.split(printed)
