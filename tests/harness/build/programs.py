# SPDX-License-Identifier: GPL-2.0-only
"""Cross-builds the programs that run in guests, each from one C file.

One that includes <tallytrace.h> is linked with the library.
"""

from pathlib import Path

from harness import cache, host, sources
from harness.arch import Arch
from harness.build import tools

FOLDERS = ("tests/programs", "examples", "bench")
FLAGS = ("-O2", "-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror", "-pthread", "-D_GNU_SOURCE",
         "-fno-omit-frame-pointer", "-Iinclude/uapi", "-Itools/lib/include")


def _built(arch: Arch, source: Path, headers: str = "", library: Path | None = None) -> bytes:
    linked = [library] if library and b"<tallytrace.h>" in source.read_bytes() else []

    def update(path: Path) -> None:
        host.run(f"{arch.cross_compile}gcc", *FLAGS, "-o", path / "program", source, *linked,
                 cwd=sources.TREE)

    key = cache.digest(FLAGS, source.read_bytes(), headers, *(path.read_bytes() for path in linked))
    name = f"{sources.BUILDS}/{arch.name}/{source.parent.name}-{source.stem}"
    with cache.current(name, key, update) as path:
        return (path / "program").read_bytes()


def agent(arch: Arch) -> bytes:
    return _built(arch, Path(__file__).with_name("agent.c"))


def build(arch: Arch) -> dict[str, bytes]:
    """The executable of each program, by name."""
    headers = cache.digest([path.read_bytes() for folder in ("include", "tools/lib", *FOLDERS)
                            for path in sorted((sources.TREE / folder).rglob("*.h"))])
    with tools.for_guest(arch) as built:
        programs = {path.name: path.read_bytes() for path in built.glob("tallytrace*")}
        for folder in FOLDERS:
            for source in sorted((sources.TREE / folder).glob("*.c")):
                if source.stem in programs:
                    raise host.HarnessError(f"two guest programs are called {source.stem}")
                programs[source.stem] = _built(arch, source, headers, built / "libtallytrace.a")
    return programs
