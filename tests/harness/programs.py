# SPDX-License-Identifier: GPL-2.0-only
"""Cross-builds the programs that run in guests, each from one C file."""

from pathlib import Path

from . import cache, host, sources
from .arch import Arch

FOLDERS = ("tests/programs", "examples", "bench")
FLAGS = ("-O2", "-Wall", "-Wextra", "-Werror", "-pthread", "-D_GNU_SOURCE", "-Iinclude/uapi")


def _built(arch: Arch, source: Path, headers: str = "") -> bytes:
    def update(path: Path) -> None:
        host.run(f"{arch.cross_compile}gcc", *FLAGS, "-o", path / "program", source,
                 cwd=sources.TREE)

    key = cache.digest(FLAGS, source.read_bytes(), headers)
    name = f"{sources.BUILDS}/{arch.name}/{source.parent.name}-{source.stem}"
    with cache.current(name, key, update) as path:
        return (path / "program").read_bytes()


def agent(arch: Arch) -> bytes:
    return _built(arch, Path(__file__).with_name("agent.c"))


def build(arch: Arch) -> dict[str, bytes]:
    """The executable of each program, by name."""
    headers = cache.digest([path.read_bytes() for folder in ("include", *FOLDERS)
                            for path in sorted((sources.TREE / folder).rglob("*.h"))])
    programs: dict[str, bytes] = {}
    for folder in FOLDERS:
        for source in sorted((sources.TREE / folder).glob("*.c")):
            if source.stem in programs:
                raise host.HarnessError(f"two guest programs are called {source.stem}")
            programs[source.stem] = _built(arch, source, headers)
    return programs
