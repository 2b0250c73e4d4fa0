# SPDX-License-Identifier: GPL-2.0-only
"""Fetches the counts that the gcov kernel keeps of our modules, and turns them into lines."""

import json
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import cache, host, sources
from harness.arch import ARM64
from harness.build import kernels
from harness.vm.guest import Guest

# By file and line number: has the line run?
Lines = dict[str, dict[int, bool]]


def _build() -> Path:
    return cache.ROOT / sources.BUILDS / kernels.get("arm64", "gcov").key / "source"


def collect(guest: Guest, folder: Path) -> None:
    """Add a folder with this boot's counts, which the kernel sums over every load of a module."""
    # The files claim to be empty, which cp believes.
    guest.run(f"""
        mkdir /share/gcov
        cd /sys/kernel/debug/gcov{_build()} || exit 0
        find . -type d | (cd /share/gcov && xargs mkdir -p)
        for file in $(find . -name '*.gcda'); do cat $file >/share/gcov/$file; done
    """)
    shutil.copytree(guest.share / "gcov", tempfile.mkdtemp(dir=folder), dirs_exist_ok=True)


def lines(folder: Path) -> Lines:
    """Of the tracer's own files, over all the boots in the folder."""
    build = _build()
    found: Lines = defaultdict(dict)
    for data in folder.glob("*/**/*.gcda"):
        notes = data.with_suffix(".gcno")
        shutil.copy(build.joinpath(*notes.relative_to(folder).parts[1:]), notes)
        report = host.run(f"{ARM64.cross_compile}gcov-12", "--json-format", "--stdout", data)
        for file in json.loads(report)["files"]:
            path = Path(file["file"])
            name = str(path.relative_to(build)) if path.is_relative_to(build) else "tests/"
            if name.startswith(("tests/", "generated/")) or name.endswith(".mod.c"):
                continue
            for line in file["lines"]:
                number = line["line_number"]
                found[name][number] = found[name].get(number, False) or line["count"] > 0
    return found
