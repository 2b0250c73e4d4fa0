# SPDX-License-Identifier: GPL-2.0-only
"""Checks every record of a trace from the model of x86 PMUs.

Each event of the model is a fixed multiple of the instruction count. A record is written in the
kernel, where user-only counters stand still, so they must agree to the last count.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

from harness.client import abi, lttng
from harness.traces.trace import Event, Trace

_VIEWS = {"cpu": abi.CPU_VIEW, "thread": abi.THREAD_VIEW, "call": abi.CALL_VIEW}
_GAP = "lttng_counter_gap"


def fast_event(pmu: str) -> tuple[int, int]:
    """The config and the multiple of a raw event that overflows every 8 million instructions."""
    shift = 8 if pmu == "intel" else 24
    return shift << 8 | 0x11, 1 << shift


def count(session: abi.Session) -> None:
    """Add three counters in all views. The smallest PMU then has one slot left for others."""
    config, multiple = fast_event(session.tracer.guest.machine.pmu)
    for times, kind in ((1, (0, 1)), (5, (0, 4)), (multiple, (4, config))):
        for name, view in _VIEWS.items():
            session.count(f"{name}_times_{times}", abi.Counter(*kind, abi.USER_ONLY), view)


@dataclass
class _Loss:
    """A stretch of time in which a CPU's counts may have been lost."""

    begin: int
    end: float = math.inf


def _unmarked(events: list[Event], losses: list[_Loss]) -> list[Event]:
    """The records of one CPU that lie in no gap. Gaps that lose counts are added to `losses`."""
    kept: list[Event] = []
    numbers: Counter[str] = Counter()
    open_gaps: set[str] = set()
    open_losses: dict[str, _Loss] = {}
    previous = 0
    for event in events:
        if event.name != _GAP:
            previous = event.time
            kept += [event] * (not open_gaps)
            continue
        gap, name = event.fields, event.fields["counter"]
        # A number that skips stands for gaps whose reasons were never told.
        if gap["reason"].label != "unread" or gap["number"] > numbers[name] + 1:
            if name not in open_losses:
                losses.append(open_losses.setdefault(name, _Loss(min(previous, gap["begin"]))))
        numbers[name] = gap["number"]
        open_gaps.add(name)
        if gap["end"]:
            open_gaps.remove(name)
            open_losses.pop(name, _Loss(0)).end = gap["end"]
    # A CPU tells of a gap before its next record, and there is none.
    losses.append(_Loss(previous + 1))
    return kept


def _compare(view: str, series: list[Event], losses: list[_Loss]) -> int:
    """Returns how many steps from one record to the next had instructions in them."""
    fields = {name: int(name.rpartition("_")[2])
              for name in series[0].context if name.startswith(f"{view}_times_")}
    checked = 0
    for before, after in zip(series, series[1:]):
        if any(loss.begin <= after.time and before.time <= loss.end for loss in losses):
            continue
        steps = {name: after.context[name] - before.context[name] for name in fields}
        instructions = steps[f"{view}_times_1"]
        assert instructions >= 0 and all(steps[name] == instructions * multiple
                                         for name, multiple in fields.items()), (
            f"the counters disagree: {steps} from {before} to {after}")
        checked += instructions > 0
    return checked


def check(recorded: Trace) -> Counter[str]:
    """For a session with `count` and the context tid. Returns the steps checked in each view."""
    checked: Counter[str] = Counter()
    all_losses: list[_Loss] = []
    threads: dict[int, list[Event]] = defaultdict(list)
    for events in lttng.by_cpu(recorded.events).values():
        losses: list[_Loss] = []
        records = _unmarked(events, losses)
        all_losses += losses
        checked["cpu"] += _compare("cpu", records, losses) if records else 0
        for event in records:
            threads[event.context["tid"]].append(event)
            # No user code runs within a call.
            grown = any(value for name, value in event.context.items()
                        if name.startswith("call_times_"))
            assert not grown, f"the counters disagree: {event}"
    for tid, records in threads.items():
        if tid:
            checked["thread"] += _compare("thread", sorted(records, key=lambda event: event.time),
                                          all_losses)
    return checked
