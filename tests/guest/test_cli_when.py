# SPDX-License-Identifier: MIT
"""--when on elapsed time, and on spans. Time is exact here, so nothing else is ever slow."""

import re

import pytest

from harness.traces.reports import document, notes
from harness.vm.guest import Guest, Machine

pytestmark = pytest.mark.machines(Machine(smp=1, icount=True), also=[Machine(kernel="debug")])


def catch(guest, options, command):
    """What the recorder said of its only snapshot, and that snapshot explained."""
    said = guest.run(f"tallytrace record -f --flight 2M -o /share/flight {options} -- {command}")
    assert "1 snapshot," in said.stderr
    return (re.search("snapshot-1: (.*)", said.stderr)[1],
            document("explain", guest.share / "flight/snapshot-1"))


def slowness(guest):
    """Without -icount, a busy host can hold up any call."""
    return "" if guest.machine.icount else "--max 1"


def test_the_one_read_that_blocks(guest: Guest) -> None:
    said, result = catch(guest, f"{slowness(guest)} --syscall read --when 'call.elapsed > 45ms'",
                         "rare read")
    assert re.fullmatch(r"a call of read by thread \d+, elapsed = .*s", said)
    assert "This call fired the snapshot." in notes(result)
    assert not guest.machine.icount or 59e6 < result["about"]["elapsed"] < 62e6


def test_a_span_by_its_counter_and_name(guest: Guest) -> None:
    condition = 'span.faults > 99 && span.name == "query"'
    said, result = catch(guest, f"--no-defaults -e sched_switch --when '{condition}'", "rare span")
    assert re.fullmatch(r"a span query by thread \d+, perf_span_page_faults = 500", said)
    assert "This span fired the snapshot." in notes(result)
    assert result["about"]["name"] == "query"


def test_spans_that_never_end_hide_no_later_one(guest: Guest) -> None:
    """The end with no beginning has no time, so not even the second test lets it fire."""
    said, _ = catch(guest, "--when 'span.elapsed > 45 ms || span.elapsed < 1ns'", "rare deep")
    assert said.startswith("a span last by thread ")
    assert "entries=0 " in guest.run("cat /sys/kernel/debug/lttng/counters").stdout


def test_the_slow_request(guest: Guest) -> None:
    condition = 'span.name == "request" && span.elapsed > 10ms'
    said, result = catch(guest, f"--max 1 --when '{condition}'", "slow-server preempted")
    assert said.startswith("a span request by thread ")
    assert not guest.machine.icount or 20e6 < result["about"]["elapsed"] < 21e6
