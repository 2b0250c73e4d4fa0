# SPDX-License-Identifier: GPL-2.0-only
"""Runs the commands that read traces on the host, under the sanitizers."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness import host
from harness.build import current_lttng, tools
from harness.traces.synthetic import IDLE, Synthetic, Thread
from harness.traces.trace import is_ctf2

Row = dict[str, Any]
Document = dict[str, Any]

SANITIZER_STATUS = 99
_OPTIONS = f"exitcode={SANITIZER_STATUS}"

# What a thread may call itself, and how every output must show that.
AWKWARD_NAMES = {
    b"<script>x()": "<script>x()",
    b"'\"><b>&amp;": "'\"><b>&amp;",
    b"=1+2": "=1+2",
    b" @A1,b;c": " @A1,b;c",
    b"\x1b[2J\r\n\t\x7f": r"\x1b[2J\x0d\x0a\x09\x7f",
    b"\xff\xc0\x80\xe2\x82": r"\xff\xc0\x80\xe2\x82",
    "\u009b\u202e".encode(): r"\xc2\x9b\xe2\x80\xae",
    b"%s%n\\x41": r"%s%n\\x41",
    "\u65e5\u672c\u00e9".encode(): "\u65e5\u672c\u00e9",
}


def attempt(*arguments: str | Path, env: Mapping[str, str] | None = None,
            new_library: bool | None = None) -> subprocess.CompletedProcess[str]:
    """Whatever the status, both outputs must be valid UTF-8.

    The command runs against libbabeltrace2 2.1 if a Path among the arguments holds CTF 2. It asks
    the library for its version as it runs, so one build serves for both.
    """
    settings = {"ASAN_OPTIONS": _OPTIONS, "UBSAN_OPTIONS": _OPTIONS, **(env or {})}
    program = tools.for_host() / "tallytrace"
    if new_library is None:
        new_library = any(isinstance(word, Path) and word.is_dir() and is_ctf2(word)
                          for word in arguments)
    start = current_lttng.with_its_libraries(program) if new_library else [program]
    return subprocess.run([*start, *arguments], capture_output=True,
                          env=host.environment() | settings, stdin=subprocess.DEVNULL,
                          encoding="utf-8", timeout=60)


def output(*arguments: str | Path) -> str:
    result = attempt(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def refusal(*arguments: str | Path) -> str:
    """The message of a command that must fail cleanly."""
    # libbabeltrace2 leaks when it gives up on a trace.
    result = attempt(*arguments, env={"LSAN_OPTIONS": "detect_leaks=0"})
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    return result.stderr


def document(*arguments: str | Path) -> Document:
    return dict(json.loads(output(*arguments, "--json")))


def row(rows: list[Row], name: str) -> Row:
    found = [candidate for candidate in rows if candidate["name"] == name]
    assert len(found) == 1, f"{len(found)} of {[each['name'] for each in rows]} are {name}"
    return found[0]


def column(rows: list[Row], key: str) -> dict[str, Any]:
    """The values that are not zero, by name."""
    return {each["name"]: each[key] for each in rows if each.get(key)}


def check_sums(result: Document) -> None:
    """Each count is charged once, so every way of adding them up gives the CPUs' totals."""
    def total(table: str, key: str) -> int:
        return sum(each.get(key, 0) for each in result[table])

    counters = [key.removesuffix(".gap-time") for key in result["about"] if ".gap-time" in key]
    for key in ("time", "events", *counters):
        parts = {each["name"]: each.get(key, 0) for each in result["summary"]}
        for table in ("summary", "threads", "processes"):
            assert total(table, key) == total("cpus", key), (table, key)
        assert not result["cgroups"] or total("cgroups", key) == total("cpus", key), key
        assert total("syscalls", key) == parts["syscall"], key
        assert total("interrupts", key) == parts["irq"] + parts["softirq"], key
        for part in ("user", "syscall", "unsplit", "kernel-worker") if key != "events" else ():
            assert total("threads", f"{key}.{part}") == parts[part], (part, key)


def report(trace: Path, *options: str | Path) -> Document:
    result = document("report", trace, *options)
    check_sums(result)
    return result


def notes(result: Document) -> str:
    return "\n".join(result["notes"])


def awkward_trace(path: Path) -> Path:
    """A thread, a span, a mark and an interrupt of each awkward name, the costliest first."""
    with Synthetic(path) as trace:
        cpu = trace.cpu()
        for index, name in enumerate(AWKWARD_NAMES):
            cpu.switch(Thread(100 + index, name))
            cpu.begin(name)
            cpu.emit("tallytrace_mark", name, 0)
            cpu.call("read", 1000 - index)
            cpu.irq(index, name, 1)
            cpu.end(name)
        cpu.switch(IDLE)
    return path
