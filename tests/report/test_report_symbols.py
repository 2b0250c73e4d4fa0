# SPDX-License-Identifier: GPL-2.0-only
"""Samples, resolved from the side files on a machine that did not record them."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import host
from harness.traces.reports import column, document, notes, report
from harness.traces.synthetic import Synthetic, Thread

pytestmark = pytest.mark.quick

BASE, KERNEL = 0x7f0000000000, 0xffffffff81000000
SOURCE = "static int cold(int x) { return x + 1; } int hot(int x) { return cold(x) * 3; }"
BUILD_ID = "ab" * 20


@dataclass
class Library:
    path: Path
    hot: int
    cold: int


def compiled(path: Path, build_id: str = BUILD_ID) -> Library:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".c").write_text(SOURCE)
    host.run("gcc", "-shared", "-fPIC", f"-Wl,--build-id=0x{build_id}", "-o", path,
             path.with_suffix(".c"))
    symbols = {name: int(address, 16) for address, name
               in re.findall(r"(\w+) [tT] (\w+)", host.run("nm", path))}
    return Library(path, symbols["hot"], symbols["cold"])


def sampled(path: Path, library: Library, hot_samples: int = 3) -> Path:
    """A child inherits the library's mapping, and loses it in an exec."""
    with Synthetic(path) as trace:
        cpu = trace.cpu()
        cpu.switch(Thread(100, "parent"))
        for address in [BASE + library.hot + 1] * hot_samples + [0x1234]:
            cpu.emit("sample", address, 1, 1000, 0)
        for address in (KERNEL + 0x10, KERNEL + 0x120):
            cpu.emit("sample", address, 0, 50, 0)
        forked = trace.now = trace.now + 10
        cpu.switch(Thread(200, "child"))
        cpu.emit("sample", BASE + library.cold, 1, 7, 0)
        trace.now += 10
        cpu.emit("sample", BASE + library.cold, 1, 1, 0)
        trace.side_files(
            f"exec {trace.now} 200\nfork {forked} 200 100\nnewer 1 2 3\n"
            f"map 0 100 {BASE:x} 10000 0 {BUILD_ID} {library.path}\nmap 0 100 1000 1000 0 - /cut",
            f"{KERNEL:x} T vfs_read\n{KERNEL + 0x100:x} t loop_work\t[loop]\n",
            samplers={"sample": "cycles"})
    return path


def test_samples_are_added_up_by_function(tmp_path: Path) -> None:
    library = compiled(tmp_path / "lib work.so")
    trace = sampled(tmp_path / "t", library)
    assert [(each["name"], each["object"], each["sampler"], each["samples"], each["period"])
            for each in report(trace)["symbols"]] == [
        ("hot", "lib work.so", "cycles", 3, 3000), ("[unknown]", "[unknown]", "cycles", 2, 1001),
        ("loop_work", "[loop]", "cycles", 1, 50), ("vfs_read", "[kernel]", "cycles", 1, 50),
        ("cold", "lib work.so", "cycles", 1, 7)]
    result = document("diff", trace, sampled(tmp_path / "after", library, 5))
    assert column(result["symbols"], "period.change") == {"hot": 2000}


def test_only_a_file_with_the_build_id_is_believed(tmp_path: Path) -> None:
    def names(*options: str | Path) -> set[str]:
        return {"hot", "cold"} & set(column(report(trace, *options)["symbols"], "samples"))

    library = compiled(tmp_path / "lib.so")
    trace = sampled(tmp_path / "t", library)
    library.path.unlink()
    assert "the file is not here" in notes(report(trace))
    compiled(library.path, "cd" * 20)
    assert not names() and "another build id" in notes(report(trace))

    copy = compiled(tmp_path / "symfs/lib.so").path
    assert names("--symfs", copy.parent) == {"hot", "cold"}
    debug = copy.parent / f"usr/lib/debug/.build-id/ab/{BUILD_ID[2:]}.debug"
    debug.parent.mkdir(parents=True)
    host.run("objcopy", "--only-keep-debug", copy, tmp_path / "debug")
    host.run("strip", copy)
    assert names("--symfs", copy.parent) == {"hot"}
    (tmp_path / "debug").rename(debug)
    assert names("--symfs", copy.parent) == {"hot", "cold"}
