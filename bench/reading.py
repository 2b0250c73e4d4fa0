# SPDX-License-Identifier: GPL-2.0-only
"""Measure the time and memory of `tallytrace report` on this machine, and check the targets."""

import argparse
import json
import random
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import cli, host, packages, tools
from harness.synthetic import Synthetic, Thread

SIZES = (1_000_000, 10_000_000)
COUNTERS = ("perf_cpu_instructions", "perf_cpu_cycles", "perf_cpu_page_fault")
TIME_TARGET = 2.0  # Of babeltrace2's.
GROWTH_TARGET = 1.1


class Usage(NamedTuple):
    seconds: float
    kilobytes: int


class Reading(NamedTuple):
    events: int
    floor: Usage  # babeltrace2's
    report: Usage


def generate(path: Path, events: int) -> Path:
    """Short events with no context but counters leave decoding the least time to hide ours in."""
    rng = random.Random(0)
    waiting = [Thread(1000 + index, f"worker{index}") for index in range(200)]
    calls = [f"call{index}" for index in range(60)]
    with (host.step(f"writing a trace of {events:,} events"),
          Synthetic(path, COUNTERS, contexts=False, packet_size=1 << 20) as trace):
        cpus = [trace.cpu(number, waiting.pop()) for number in range(4)]
        while trace.events < events:
            cpu, action, cost = rng.choice(cpus), rng.random(), int(2 ** rng.uniform(8, 18))
            cpu.spend(cost, cost)
            if action < 0.15:
                waiting.append(cpu.current)
                cpu.switch(waiting.pop(0))
            elif action < 0.2:
                cpu.irq(11, "timer", cost, cost)
                cpu.softirq(1, cost, cost)
            else:
                cpu.call(rng.choice(calls), cost, 2 * cost, cost % 3)
    return path


def usage(*command: str | Path) -> Usage:
    # A child of ours would inherit our own peak of memory.
    with tempfile.NamedTemporaryFile("r") as figures:
        host.run("time", "--format=%U %S %M", f"--output={figures.name}", *command)
        user, system, kilobytes = figures.read().split()
    return Usage(float(user) + float(system), int(kilobytes))


def measure(trace: Path, runs: int) -> Reading:
    command = tools.for_host(sanitized=False) / "tallytrace"
    with host.step(f"reading {trace}"):
        events = json.loads(host.run(command, "report", "--json", trace))["about"]["events"]
        pairs = [(usage("babeltrace2", "-o", "dummy", trace), usage(command, "report", trace))
                 for _ in range(runs)]
    floor, report = min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
    if floor.seconds < 0.1:
        raise host.HarnessError(f"{trace} has only {events} events, which is too few to time")
    return Reading(events, floor, report)


def judge(what: str, value: float, target: float) -> bool:
    print(f"{what}: {value:.2f} (target {target}: {'met' if value <= target else 'MISSED'})")
    return value <= target


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/report", description=__doc__)
    parser.add_argument("traces", nargs="*", type=Path, metavar="TRACE",
                        help="measure these, and not generated ones (500 MB in $TMPDIR)")
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 21), metavar="1..20",
                        help="take the fastest of this many (3)")
    options = parser.parse_args()

    packages.install(["make", "gcc", "pkgconf", "babeltrace2", "time", *packages.TOOL_LIBRARIES])
    with tempfile.TemporaryDirectory() as scratch:
        traces = options.traces or [generate(Path(scratch, str(size)), size) for size in SIZES]
        readings = [measure(trace, options.runs) for trace in traces]
    print(f"\n{'events':>12}  {'babeltrace2 -o dummy':>22}  {'tallytrace report':>22}")
    for events, *usages in readings:
        print(f"{events:12,}", *(f"{each.seconds:10.2f} s {each.kilobytes / 1024:5.1f} MiB"
                                 for each in usages), sep="  ")
    print()
    met = judge("CPU time, of babeltrace2's, at worst",
                max(each.report.seconds / each.floor.seconds for each in readings), TIME_TARGET)
    if not options.traces:
        met &= judge("memory, the larger trace's of the smaller's",
                     readings[1].report.kilobytes / readings[0].report.kilobytes, GROWTH_TARGET)
    return int(not met)


if __name__ == "__main__":
    cli.run(main)
