# SPDX-License-Identifier: GPL-2.0-only
"""Profiles of traces whose stacks and counts are known, and their exports."""

import gzip
import random
import re
from pathlib import Path

import pytest

from harness import host
from harness.traces.profiles import flame_graph, folded, pprof, weight
from harness.traces.reports import (AWKWARD_NAMES, attempt, column, document, notes, output,
                                    refusal, report, row)
from harness.traces.stacks import CUT_KERNEL, CUT_UNREADABLE, Stack, StackTrace
from harness.traces.synthetic import IDLE, PREEMPTED, Synthetic, Thread

COUNTERS = ("perf_cpu_instructions", "perf_cpu_cycles", "perf_cpu_page_fault")
SERVER, OTHER = Thread(100, "server"), Thread(201, "other one", 200)
BASE, STACK, BUILD_ID = 0x7f0000000000, 0x7ffc00000000, "ab" * 20


@pytest.fixture(scope="module")
def known(tmp_path_factory: pytest.TempPathFactory) -> Path:
    with StackTrace(tmp_path_factory.mktemp("profiles") / "t", COUNTERS) as trace:
        cpu = trace.cpu()
        cpu.switch(SERVER)
        cpu.begin("request")
        for _ in range(2):
            cpu.irq(1, "eth0", 9000, 9000, 9)
            cpu.sample("main parse hash", 400, 100, 0)
        cpu.sleep("main nap schedule", 70_000)
        cpu.end("request")
        # These counts belong to the thread's next sample, and not to the other thread's.
        cpu.spend(50, 100, 3)
        cpu.at("main preempted").switch(OTHER, PREEMPTED)
        cpu.sample("main walk walk walk", 7, 7, 0)
        cpu.at("main idle schedule").switch(SERVER)
        cpu.sample("main insert hash", 50, 100, 4)
        cpu.sleep("main lock schedule", 5_000)
        cpu.at("main load").call("read")
        trace.name_functions(samplers={"sample": "cpu-clock"})
    return trace.path


def test_costs_by_function(known: Path) -> None:
    result = report(known)
    rows = result["profile"]
    assert column(rows, "samples") == {"hash": 3, "walk": 1}
    assert column(rows, "samples.total") == {"main": 4, "hash": 3, "parse": 2, "insert": 1,
                                             "walk": 1}
    assert column(rows, "instructions") == {"hash": 900, "walk": 7}
    assert column(rows, "page-faults.total") == {"main": 7, "hash": 7, "insert": 7}
    assert [row(rows, "hash")[key] for key in ("IPC", "self", "total")] == [2.25, 75, 75]
    assert column(result["symbols"], "samples") == {"hash": 3, "walk": 1}
    assert "estimated from samples" in output("report", known)
    assert [each["name"] for each in report(known, "--children")["profile"]][:2] == ["main", "hash"]
    assert row(report(known, "--sort", "page-faults")["profile"], "hash")["self"] == 100


def test_callers_and_callees(known: Path) -> None:
    def pairs(table: str, *options: str) -> list[tuple[str, str, int]]:
        return [(each["name"], each[table[:-1]], each["samples"])
                for each in report(known, *options)[table]]

    assert pairs("callers")[:2] == [("hash", "parse", 2), ("hash", "insert", 1)]
    assert pairs("callers", "--function", "walk") == [("walk", "walk", 1), ("walk", "main", 1)]
    assert pairs("callees", "-S", "main")[0] == ("main", "parse", 2)
    assert "No stack has a function called absent" in notes(report(known, "--function", "absent"))


def test_blocked_time_by_stack(known: Path) -> None:
    """The other thread is still blocked at the end. A preemption is no wait."""
    truth = {"server;main;nap;schedule": 70_000, "other_one;main;idle;schedule": 7_000,
             "server;main;lock;schedule": 5_000}
    assert folded(known, "--off-cpu") == truth
    result = report(known)
    assert [(each["blocked"], each["where"]) for each in result["off_cpu"]] == [
        (70_000, "nap < main"), (7_000, "idle < main"), (5_000, "lock < main")]
    assert row(result["profile"], "main")["blocked"] == sum(truth.values())
    wait, = document("explain", known, "request")["wait_stacks"]
    assert (wait["blocked"], wait["stack"]) == (70_000, "main;nap;schedule")


def test_events_by_stack(known: Path) -> None:
    assert [(each["name"], each["count"], each["stack"])
            for each in report(known)["event_stacks"]] == [("syscall_entry_read", 1, "main;load")]
    assert folded(known, "--event", "*read") == {"server;main;load": 1}
    assert "callstack" not in output("explain", known, "read")


def test_narrowing(known: Path) -> None:
    assert folded(known, "--span", "request", "--counter", "instructions") == {
        "server;main;parse;hash": 800}
    assert folded(known, "--span", "request", "--off-cpu") == {"server;main;nap;schedule": 70_000}
    assert "in a span called absent" in notes(report(known, "--span", "absent"))
    for options in (("--tid", "201"), ("--pid", "200"), ("--comm", "other one")):
        assert folded(known, *options) == {"other_one;main;walk;walk;walk": 1000}
        assert folded(known, *options, "--off-cpu") == {"other_one;main;idle;schedule": 7_000}
    assert folded(known, "--time", "10us,30us", "--off-cpu") == {"server;main;nap;schedule": 20_000}


def test_flamegraph_pl_reads_folded_stacks(known: Path, tmp_path: Path) -> None:
    output("export", "--folded", "--counter", "Instructions", "-o", tmp_path / "folded", known)
    boxes = flame_graph(tmp_path / "folded")
    assert {("all", 907), ("parse", 800), ("hash", 800), ("hash", 100)} <= set(boxes)


def test_pprof_reads_every_counter_and_label(known: Path, tmp_path: Path) -> None:
    def top(*options: str) -> dict[str, str]:
        return {name: total for total, name in re.findall(
            r"(?m)^ *\S+ +\S+% +\S+% +(\S+) +\S+% +(\S+)$", pprof(file, "-top", *options))}

    file = tmp_path / "profile.pb.gz"
    output("export", "--pprof", "-o", file, known)
    assert gzip.decompress(file.read_bytes())
    assert ("cpu-clock/nanoseconds[dflt] syscall_entry_read/count off-cpu/nanoseconds samples/count"
            " time/nanoseconds instructions/count cycles/count page-faults/count"
            ) in pprof(file, "-raw")
    assert top("-sample_index=instructions") == {"hash": "900", "main": "907", "parse": "800",
                                                 "insert": "100", "walk": "7"}
    assert top("-sample_index=off-cpu")["nap"] == "70us"
    for label in ("thread=other one", "tid=^201$", "pid=^200$"):
        assert top("-sample_index=samples", f"-tagfocus={label}") == {"walk": "1", "main": "1"}


def test_names_stay_text(tmp_path: Path) -> None:
    with StackTrace(tmp_path / "t") as trace:
        cpu = trace.cpu()
        for index, name in enumerate(AWKWARD_NAMES):
            cpu.switch(Thread(100 + index, name))
            cpu.sample("a;b")
        trace.name_functions()
    assert set(folded(trace.path)) == {
        re.sub("[ ;]", "_", name) + ";a:b" for name in AWKWARD_NAMES.values()}
    output("export", "--pprof", "-o", tmp_path / "file", trace.path)
    assert all(name in pprof(tmp_path / "file", "-raw") for name in AWKWARD_NAMES.values())


def test_each_sampler_gets_all_counts(tmp_path: Path) -> None:
    """A softirq's counts go to the samples that hit it."""
    with StackTrace(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(SERVER)
        cpu.sample("a", 10)
        cpu.sample("b", 20, 5, name="sample_faults", period=4)
        cpu.emit("irq_softirq_entry", 3)
        cpu.sample("net", 1000)
        cpu.emit("irq_softirq_exit", 3)
        cpu.sample("c", 30, cut=CUT_KERNEL)
        trace.name_functions(samplers={"sample": "cycles", "sample_faults": "faults"})
    assert folded(trace.path, "--counter", "instructions") == {
        "server;a": 10, "server;net": 1000, "server;[truncated];c": 50}
    assert folded(trace.path, "--counter", "page-faults") == {"server;b": 4}
    result = report(trace.path)
    assert row(result["profile"], "b")["instructions"] == 30
    assert "1 of 4 stacks were cut short" in notes(result)


def test_refusals(known: Path, tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as bare:
        bare.cpu().switch(SERVER)
    for options, said in ((["--folded", bare.path], "--call-graph dwarf"),
                          (["--pprof", bare.path], "no samples or stacks"),
                          (["--folded", "--counter", "branches", known], "they have cpu-clock"),
                          (["--folded", "--off-cpu", "--counter", "cycles", known], "not both"),
                          (["--folded", "--pprof", known], "only one format"),
                          (["--perfetto", "--off-cpu", known], "--folded"),
                          (["--folded", "--keep-clock", known], "--perfetto")):
        assert said in refusal("export", *options, "-o", tmp_path / "out"), options
        assert not (tmp_path / "out").exists()


SOURCE = """
static inline __attribute__((always_inline)) int inner(volatile int *p)
{
    return *p;
}
int outer(volatile int *p) { return inner(p); }
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory: pytest.TempPathFactory) -> tuple[str, int, int]:
    """The line of the mappings, the address of outer(), and the size of the file."""
    path = tmp_path_factory.mktemp("library") / "lib.so"
    path.with_suffix(".c").write_text(SOURCE)
    host.run("gcc", "-O2", "-g", "-shared", "-fPIC", "-fcf-protection=none",
             f"-Wl,--build-id=0x{BUILD_ID}", "-o", path, path.with_suffix(".c"))
    address = int(re.findall(r"(\w+) T outer", host.run("nm", path))[0], 16)
    return f"map 0 100 {BASE:x} 4000 0 {BUILD_ID} {path}\n", BASE + address, 0x4000


def test_lines_and_inlined_frames(library: tuple[str, int, int], tmp_path: Path) -> None:
    mapping, outer, _ = library
    with StackTrace(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(SERVER)
        # outer() makes no frame, so the walk by frame pointers has passed over its caller.
        cpu.stack = Stack(user=[outer], link=outer + 1)
        cpu.emit("sample", outer, 1, 1, 0)
        trace.side_files(mapping)
    assert folded(trace.path) == {"server;outer;inner;outer;inner": 1}
    line, = report(trace.path)["lines"]
    assert (line["name"], line["source"], line["inlined_in"]) == ("inner", "lib.c:4", "outer")
    output("export", "--pprof", "-o", tmp_path / "file", trace.path)
    assert re.search(r"inner \S+lib.c:4 \(inline\)", pprof(tmp_path / "file", "-top", "-lines"))


def test_any_registers_and_copy_are_safe(library: tuple[str, int, int], tmp_path: Path) -> None:
    """Each sample is counted once, whatever its stack holds, and the sanitizers stay silent."""
    mapping, outer, size = library
    dice = random.Random(15)

    def word() -> int:
        return dice.choice((0, outer, outer + 1, BASE + dice.randrange(size), 2**64 - 1,
                            STACK + dice.randrange(-16, 600), STACK + 8 * dice.randrange(64)))

    with StackTrace(tmp_path / "t") as trace:
        cpu = trace.cpu()
        cpu.switch(SERVER)
        for _ in range(2000):
            # The stack pointer is register 7 on x86-64, and 31 on arm64.
            regs = [STACK if number in (7, 31) else word()
                    for number in range(dice.choice((17, 17, 34, 3, 40)))]
            cpu.stack = Stack(regs=regs, copy=[word() for _ in range(dice.randrange(80))],
                              cut=dice.choice((0, CUT_UNREADABLE)))
            cpu.emit("sample", word(), 1, 1, 0)
        cpu.switch(IDLE)
        trace.side_files(mapping)
    assert weight(folded(trace.path)) == 2000
    assert "stacks were cut short" in attempt("export", "--folded", trace.path).stderr
