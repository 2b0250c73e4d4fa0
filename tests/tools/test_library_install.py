# SPDX-License-Identifier: MIT
"""The installed library, as a program that uses it finds it."""

import re
import shlex
from pathlib import Path

import pytest

from harness import host, sources

HEADER = sources.TREE / "tools/lib/include/tallytrace.h"
CALLS = set(re.findall(r"\b(tallytrace_\w+)\((?!3\))", HEADER.read_text()))

pytestmark = pytest.mark.xdist_group("installed-library")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("library")
    host.run("make", "-C", sources.TREE / "tools", "install-lib", f"O={folder}/build",
             f"PREFIX={folder}/prefix", "CFLAGS=-O0")
    return folder / "prefix"


def test_it_exports_the_headers_calls_with_versions(prefix: Path) -> None:
    symbols = host.run("nm", "--dynamic", "--defined-only", "--just-symbols",
                       prefix / "lib/libtallytrace.so.0").split()
    assert set(symbols) == {"TALLYTRACE_0.1", *(f"{call}@@TALLYTRACE_0.1" for call in CALLS)}


def test_each_call_has_a_manual_page(prefix: Path) -> None:
    for call in CALLS:
        assert f"{call}(" in (prefix / f"share/man/man3/{call}.3").read_text()


def test_an_example_builds_with_pkg_config_and_runs(prefix: Path, tmp_path: Path) -> None:
    flags = host.run("pkg-config", "--cflags", "--libs", "tallytrace",
                     env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"})
    host.run("gcc", "-o", tmp_path / "example", sources.TREE / "examples/mark-spans.c",
             *shlex.split(flags))
    assert "libtallytrace.so.0" in host.run("readelf", "--dynamic", tmp_path / "example")
    assert host.run(tmp_path / "example",
                    env={"LD_LIBRARY_PATH": f"{prefix}/lib"}) == "not traced\n"
