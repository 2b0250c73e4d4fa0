# SPDX-License-Identifier: GPL-2.0-only
"""Builds the programs in tests/languages for the host, and reads ELF files with binutils."""

import re
from pathlib import Path

from harness import cache, host, packages, sources

FOLDER = sources.TREE / "tests/languages"


def cpp(*flags: str) -> Path:
    return _built("shop.cpp", "g++", "-O2", *flags)


def rust(*flags: str) -> Path:
    packages.install(packages.LANGUAGES)
    return _built("shop.rs", "rustc", *flags)


def go(*flags: str) -> Path:
    packages.install(packages.LANGUAGES)
    return _built("shop.go", "go", "build", *flags)


def _built(name: str, *command: str) -> Path:
    def fill(path: Path) -> None:
        host.run(*command, "-o", path / "shop", FOLDER / name, cwd=path,
                 env={"GOCACHE": str(path / "go"), "GOPROXY": "off", "GOTOOLCHAIN": "local"})

    key = cache.digest(command, (FOLDER / name).read_bytes())
    return cache.entry(f"languages/{key}", f"building {name}", fill) / "shop"


def symbols(path: Path, *options: str) -> dict[str, int]:
    """The address of each function, by nm."""
    return {name: int(address, 16) for address, name
            in re.findall(r"^(\w+) [tTwWi] (.+)", host.run("nm", *options, path), re.MULTILINE)}


def offset_of(path: Path, address: int) -> int:
    """Where in the file the code at an address is, by readelf."""
    for segment in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", host.run("readelf", "-lW", path)):
        offset, start, size = (int(number, 16) for number in segment)
        if start <= address < start + size:
            return address - start + offset
    raise host.HarnessError(f"{path} has nothing at {address:#x}")


def build_id(path: Path) -> str:
    found = re.search(r"Build ID: (\w+)", host.run("readelf", "-n", path))
    return found[1] if found else "-"
