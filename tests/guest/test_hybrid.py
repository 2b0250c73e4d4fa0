# SPDX-License-Identifier: GPL-2.0-only
"""A CPU with two kinds of core: CPU 0 is a performance core, and CPU 1 an Atom."""

from dataclasses import replace

import pytest

from harness.client import lttng
from harness.traces import trace
from harness.traces.reports import notes, report, row
from harness.vm.guest import Guest
from harness.vm.machine import HYBRID

pytestmark = pytest.mark.machines(HYBRID, also=[replace(HYBRID, kernel="6.1")])

MARK = "syscall_entry_getppid"
LOOP = 10_000_000
WORK = f"known cpu=0 mark spin={LOOP} mark cpu=1 mark spin={LOOP} mark"


def multiples(recorded: trace.Trace) -> dict[str, list[int]]:
    """What each counter field gained for an instruction of the loop, on each CPU."""
    marks = recorded.named(MARK)[-4:]
    return {field: [round(lttng.steps(pair, field)[0] / LOOP) for pair in (marks[:2], marks[2:])]
            for field in marks[0].context if field.startswith("perf_cpu_")}


def gaps(recorded: trace.Trace) -> set[tuple[str, int, str]]:
    return {(event.fields["counter"], event.cpu, event.fields["reason"].label)
            for event in recorded.named("lttng_counter_gap")}


@pytest.mark.parametrize("counters", [
    {"r00c0:u": [1, 1], "cpu/event=0xc4/u": [5, 5], "L1-dcache-load-misses:u": [17, 0],
     "cpu_atom/branch-misses/u": [0, 7]},
    {"cpu_core/L1-dcache-load-misses/u": [17, 0], "cpu_core/r00c0/u": [1, 0],
     "cpu_atom/event=0xc4/u": [0, 5], "L1-dcache-loads:u": [19, 19]}], ids=["plain", "named"])
def test_a_counter_counts_where_it_exists(guest: Guest, counters: dict[str, list[int]]) -> None:
    guest.run(f"tallytrace record -o /share/trace --counter {','.join(counters)} -- {WORK}")
    recorded = trace.read(guest.share / "trace")
    found = multiples(recorded)
    assert list(found.values()) == list(counters.values())
    assert gaps(recorded) == {(field, gains.index(0), "other_pmu")
                              for field, gains in found.items() if 0 in gains}


def test_a_report_says_where_a_counter_is_lacking(guest: Guest) -> None:
    record = "tallytrace record -f -o /share/trace --counter L1-dcache-load-misses:u"
    guest.run(f"{record} -- {WORK}")
    result = report(guest.share / "trace")
    name = "L1-dcache-load-misses:u"
    assert row(result["threads"], "known")[name] == pytest.approx(17 * LOOP, rel=0.05)
    assert "CPU 1" in notes(result) and "kind of core" in notes(result)
    assert "no counter gaps" in guest.run(f"{record} -C 0 -- known cpu=0 mark").stderr


@pytest.mark.lttng
def test_under_lttng_tools(guest: Guest) -> None:
    recorded = lttng.record(guest, """
        lttng add-context -k -t perf:cpu:raw:r00c0:x -t perf:cpu:L1-dcache-load-misses
        lttng add-context -k -t perf:cpu:cycles
        lttng enable-event -k --syscall getppid
    """, WORK.replace("known", "chrt -f 50 known"))
    found = multiples(recorded)
    # These count the kernel's ticks too.
    assert found.pop("perf_cpu_L1_dcache_load_misses") in ([17, 0], [18, 0])
    assert list(found.values()) == [[1, 1], [2, 2]]
    assert gaps(recorded) == {("perf_cpu_L1_dcache_load_misses", 1, "other_pmu")}


def test_doctor_finds_one_kinds_counter_healthy(guest: Guest) -> None:
    said = guest.run("tallytrace doctor cpu_core/instructions/ r00c0").stdout
    assert said.count("not counted on CPU 1") == 1


def test_a_top_down_metric_is_refused_with_the_reason(guest: Guest) -> None:
    for command in ("tallytrace record --counter cpu_core/topdown-retiring/ true",
                    "own-counters loop cpu_core/topdown-retiring/"):
        assert "a group that slots leads" in guest.run(command, check=False).stderr


def test_the_library_counts_on_both_kinds_or_says_what_it_missed(guest: Guest) -> None:
    def on_each_cpu(counter: str, between: str = "true") -> list[list[str]]:
        lines = guest.run(f"each-cpu {counter} '{between}'").stdout.splitlines()
        return [line.split() for line in lines]

    assert on_each_cpu("r00c0") == [["1", "whole"], ["1", "whole"]]
    assert on_each_cpu("L1-dcache-load-misses") == [["17", "whole"], ["0", "missed"]]
    assert on_each_cpu("cpu_atom/branches/") == [["0", "missed"], ["5", "missed"]]
    guest.run(lttng.set_online(1, False))
    assert on_each_cpu("instructions", lttng.set_online(1, True)) == [["1", "whole"], ["ENODEV"]]
