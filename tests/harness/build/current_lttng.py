# SPDX-License-Identifier: GPL-2.0-only
"""The LTTng of Debian's next release, and its libbabeltrace2, which reads CTF 2, on this host."""

import functools
from pathlib import Path

from harness import cache, debian
from harness.arch import HOST

RELEASE = "2.16"
SUITE = "forky"


@functools.cache
def host_root() -> Path:
    """babeltrace2 with all that it needs, down to the C library."""
    arch = HOST.of(SUITE)
    return cache.entry(
        f"babeltrace2/{debian.version(arch, 'babeltrace2')}", f"fetching {SUITE}'s babeltrace2",
        lambda path: debian.unpack(arch, debian.closure(arch, ["babeltrace2"]), path))


def with_its_libraries(program: Path) -> list[str | Path]:
    """The start of a command that runs a program of the host against that libbabeltrace2."""
    libraries = host_root() / f"usr/lib/{HOST.gnu}-linux-gnu"
    loader, = libraries.glob("ld-linux*")
    return ["env", f"BABELTRACE_PLUGIN_PATH={libraries}/babeltrace2/plugins",
            loader, "--library-path", libraries, program]


def babeltrace2() -> list[str | Path]:
    return [*with_its_libraries(host_root() / "usr/bin/babeltrace2"), "--omit-system-plugin-path"]
