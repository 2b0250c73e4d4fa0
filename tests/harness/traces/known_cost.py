# SPDX-License-Identifier: GPL-2.0-only
"""What a report must say of tests/programs/known-cost.c, whoever recorded it."""

from pathlib import Path

import pytest

from harness.traces.reports import Document, document, row

_READ_PAGES = 5120
FAULTS = {"touch-1000": 1000, "touch-3000": 3000, "reader": _READ_PAGES, "spin-short": 0,
          "spin-long": 0, "sleeper": 0, r'="<b>\x1b[1m\xff\x0a': 7}
INSTRUCTIONS = {"spin-short": 40_000_000, "spin-long": 120_000_000}


def check_faults(trace: Path, result: Document) -> None:
    faults = {name: row(result["threads"], name)["page-faults"] for name in FAULTS}
    assert faults == FAULTS, (faults, result["about"], result["summary"])
    assert row(result["threads"], "reader")["page-faults.syscall"] == _READ_PAGES
    assert row(result["threads"], "touch-3000")["page-faults.user"] == 3000
    assert row(result["processes"], "known-cost")["threads"] == 1 + len(FAULTS)
    story = document("explain", "--sort", "page-faults", trace)
    assert (story["about"]["name"], story["about"]["thread"]) == ("read", "reader")
    assert row(story["cost"], "its own")["page-faults"] == _READ_PAGES - 1


def check_spans(result: Document) -> None:
    span = row(result["spans"], "touch")
    assert (span["count"], span["page-faults"], span["page-faults.max"]) == (3, 4007, 3000)


def check_instructions(trace: Path, result: Document) -> None:
    for name, count in INSTRUCTIONS.items():
        assert row(result["threads"], name)["instructions"] == pytest.approx(count, rel=0.01)
    first = result["worst"][0]
    assert (first["name"], first["thread"], first["value"]) == ("read", "reader", 20 << 20)
    # The end of the ioctl that starts a session costs more than that read, under this one tracer.
    costlier = ["ioctl"] * (result["about"]["tracer"] == "lttng-modules 2.16")
    assert [call["name"] for call in result["syscalls"]][:len(costlier) + 1] == [*costlier, "read"]

    # The other threads do all their work during this call.
    sleep = document("explain", trace, "clock_nanosleep")
    assert sleep["about"]["thread"] == "sleeper"
    assert row(sleep["states"], "asleep")["time"] == pytest.approx(500_000_000, rel=0.01)
    assert row(sleep["cost"], "its own")["instructions"] < 20_000
    names = [each["name"] for each in result["syscalls"]]
    assert names.index("clock_nanosleep") > len(names) / 2
