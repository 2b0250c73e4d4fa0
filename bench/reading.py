# SPDX-License-Identifier: GPL-2.0-only
"""Measure the time and memory of the commands that read traces, and check the targets."""

import argparse
import json
import resource
import tempfile
from pathlib import Path
from typing import NamedTuple

import growing
import unwinding
from harness import cli, host, packages
from harness.build import tools

TIME_TARGET = 2.0  # Of babeltrace2's.
MEMORY_GROWTH_TARGET = 1.1  # For ten times the events.
STACK_MEMORY_GROWTH_TARGET = 1.5  # For ten times the samples, which find more distinct stacks.
TIME_GROWTH_TARGET = 12.0  # For ten times anything.
MEGABYTES_TARGET = 150.0
EXPLAIN_MEGABYTES_TARGET = 200.0
LIMITS = {"threads": 2_000_000, "names": 1_000_000}
PARTS = [*growing.KINDS, "limits", "stacks"]

# T is the trace.
REPORTS = ("report T", "report -n0 T", "report --json T", "report --csv T", "report --html T",
           "report --html -n0 T")
OTHERS = ("diff --json T T", "explain --json T long", "export --perfetto T")
EXPLAIN = "explain --sort elapsed T long"


class Usage(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:6.3f} s {self.megabytes:4.0f} MB"


def seconds_of_children() -> float:
    """time(1) cuts its figures to hundredths, which would take a fifth off the shortest runs."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return children.ru_utime + children.ru_stime


def usage(runs: int, *command: str | Path, status: int = 0) -> Usage:
    """The fastest run's CPU time and peak memory."""
    def once() -> Usage:
        # A child of ours would inherit our own peak of memory.
        with tempfile.NamedTemporaryFile("r") as figures:
            before = seconds_of_children()
            result = host.attempt("time", "--quiet", "--format=%M",
                                  f"--output={figures.name}", *command)
            if result.returncode != status:
                raise host.HarnessError(f"{command}: status {result.returncode}\n{result.stderr}")
            return Usage(seconds_of_children() - before, int(figures.read()) * 1024 / 1e6)

    return min(once() for _ in range(runs))


def tallytrace() -> Path:
    return tools.for_host(sanitized=False) / "tallytrace"


def reading(line: str, trace: Path, runs: int, status: int = 0) -> Usage:
    words = [str(trace) if word == "T" else word for word in line.split()]
    return usage(runs, tallytrace(), *words, "-o", "/dev/null", status=status)


def judge(what: str, value: float, target: float) -> bool:
    print(f"  {what}: {value:.2f} (target {target}: {'met' if value <= target else 'MISSED'})",
          flush=True)
    return value <= target


def against_babeltrace(trace: Path, report: Usage, runs: int) -> bool:
    events = json.loads(host.run(tallytrace(), "report", "--json", "-t", "summary", trace)
                        )["about"]["events"]
    floor = usage(runs, "babeltrace2", "-o", "dummy", trace)
    if floor.seconds < 0.1:
        raise host.HarnessError(f"{trace} has only {events} events, which is too few to time")
    print(f"  {events:,} events: babeltrace2 -o dummy {floor}, tallytrace report {report}")
    return judge("CPU time, of babeltrace2's", report.seconds / floor.seconds, TIME_TARGET)


def growth(kind: str, scratch: Path, runs: int) -> bool:
    write, size = growing.KINDS[kind]
    small, large = scratch / "small", scratch / "large"
    with host.step(f"writing traces of {size:,} and {10 * size:,} {kind}"):
        write(small, size)
        write(large, 10 * size)
    print(f"\n{kind:26}{size:16,}  {10 * size:16,}")
    pairs = {}
    for line in REPORTS[:1] if kind == "events" else REPORTS + OTHERS:
        pairs[line] = few, many = reading(line, small, runs), reading(line, large, runs)
        print(f"  {line:24}{few}  {many}  {many.seconds / few.seconds:5.1f} times", flush=True)
    met = judge("CPU time, the larger trace's of the smaller's, at worst",
                max(many.seconds / few.seconds for few, many in pairs.values()), TIME_GROWTH_TARGET)
    if kind != "events":
        return met & judge("megabytes of a report, at worst",
                           max(pairs[line][1].megabytes for line in REPORTS), MEGABYTES_TARGET)
    met &= judge("memory, the same", many.megabytes / few.megabytes, MEMORY_GROWTH_TARGET)
    explain = reading(EXPLAIN, large, 1)
    print(f"  {EXPLAIN}, on the larger trace: {explain}")
    met &= judge("megabytes of explain", explain.megabytes, EXPLAIN_MEGABYTES_TARGET)
    return met & against_babeltrace(small, few, runs) & against_babeltrace(large, many, runs)


def limits(scratch: Path) -> bool:
    print("\nrefusals")
    met = True
    for what, limit in LIMITS.items():
        with host.step(f"writing a trace of more than {limit:,} {what}"):
            growing.past_limit(scratch / what, limit, what == "threads")
        named = f"more than {limit} {what}" in host.attempt(tallytrace(), "report",
                                                            scratch / what).stderr
        print(f"  {limit:,} {what}: {reading('report T', scratch / what, 1, status=2)}"
              f"{'' if named else ', and the limit is NOT NAMED'}", flush=True)
        met &= named
    return met


def stacks(scratch: Path, runs: int) -> bool:
    """The recordings do not have quite the same number of samples, so times are per sample."""
    with host.step("recording with tallytrace and with perf"):
        unwinding.record(scratch)
    met = True
    for method in unwinding.METHODS:
        print(f"\n--call-graph {method}")
        short, long = (f"{method}{seconds}" for seconds in unwinding.SECONDS)
        readings = {"export --folded, a tenth": unwinding.ours(tallytrace(), scratch, short),
                    "export --folded": unwinding.ours(tallytrace(), scratch, long),
                    "perf script": unwinding.perf(scratch, long),
                    "export, default events": unwinding.ours(tallytrace(), scratch,
                                                             f"{method}-defaults")}
        few, many, perf, _ = usages = [usage(runs, *each.command) for each in readings.values()]
        for (name, each), used in zip(readings.items(), usages, strict=True):
            print(f"  {name:26}{each.samples:7,} samples {used}")
        _, our_samples, perf_samples, _ = (each.samples for each in readings.values())
        met &= judge("CPU time for a sample, of perf's",
                     many.seconds / our_samples / (perf.seconds / perf_samples), 1.0)
        met &= judge("memory for ten times the samples", many.megabytes / few.megabytes,
                     STACK_MEMORY_GROWTH_TARGET)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/report", description=__doc__)
    parser.add_argument("traces", nargs="*", type=Path, metavar="TRACE",
                        help="measure these, and not generated ones (500 MB in $TMPDIR)")
    parser.add_argument("--part", action="append", choices=PARTS, help="only this; may be repeated")
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 21), metavar="1..20",
                        help="take the fastest of this many (3)")
    options = parser.parse_args()

    packages.install(["make", "gcc", "pkgconf", "babeltrace2", "time", *packages.TOOL_LIBRARIES])
    met = True
    for trace in options.traces:
        met &= against_babeltrace(trace, reading(REPORTS[0], trace, options.runs), options.runs)
    for part in options.part or ([] if options.traces else PARTS):
        with tempfile.TemporaryDirectory() as scratch:
            met &= (limits(Path(scratch)) if part == "limits" else
                    stacks(Path(scratch), options.runs) if part == "stacks" else
                    growth(part, Path(scratch), options.runs))
    return int(not met)


if __name__ == "__main__":
    cli.run(main)
