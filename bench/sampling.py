# SPDX-License-Identifier: GPL-2.0-only
"""What one sample costs with each kind of stack, with the timer's interrupt, beside perf's."""

import json
import re
from typing import NamedTuple

import drivers
import table
from harness import host
from harness.vm.guest import Guest, Machine

PERIOD = 100_000  # In nanoseconds, which are instructions here.
WORK = "stack-loop 20000000"
COUNTERS = "cycles,instructions,page-faults"


class Case(NamedTuple):
    name: str
    stack: str  # Both recorders spell it alike.
    function: str  # Each sample's stack must reach it.


CASES = (Case("none", "", "spin"), Case("`fp`", "--call-graph fp", "main"),
         Case("`dwarf`, 8 KiB", "--call-graph dwarf", "spin"),
         Case("`dwarf,32768`", "--call-graph dwarf,32768", "main"))


def ours(guest: Guest, case: Case) -> tuple[int, int]:
    """The loop's instructions, and the samples that are in the trace."""
    spent, report = guest.run(f"""
        tallytrace record -qf -o /tmp/trace --no-defaults --counter {COUNTERS} \\
            --sample cpu-clock -c {PERIOD} {case.stack} -- {WORK}
        tallytrace report --json -t profile -S {case.function} /tmp/trace
    """, 300).stdout.split("\n", 1)
    return int(spent), sum(row["samples"] for row in json.loads(report)["profile"])


def perf(guest: Guest, case: Case, events: str) -> tuple[int, int]:
    spent, report = guest.run(f"""
        perf record -q -a --no-buildid --no-bpf-event -m 32M -o /tmp/perf.data -e '{events}' \\
            -c {PERIOD} {case.stack} -- {WORK}
        perf report --stats --input /tmp/perf.data
    """, 300).stdout.split("\n", 1)
    return int(spent), int(re.findall(r"SAMPLE events: +(\d+)", report)[0])


def run() -> int:
    rows = []
    with Guest(Machine(smp=1, icount=True)) as guest:
        untraced = int(guest.run(WORK).stdout)
        for case in CASES:
            with host.step(f"measuring samples with the stack {case.name}"):
                runs = (ours(guest, case), perf(guest, case, f"{{cpu-clock,{COUNTERS}}}:S"),
                        perf(guest, case, "cpu-clock"))
            for spent, samples in runs:
                drivers.require(samples >= 0.99 * spent / PERIOD,
                                f"{samples} samples in {spent} instructions")
            rows.append([case.name, *((spent - untraced) / (spent / PERIOD) for spent, _ in runs)])
        guest.check_kernel()
    table.show("Instructions added per sample, arm64:",
               ["Stack", "Tallytrace", "perf, with the counters", "perf, without"], rows)
    return 0
