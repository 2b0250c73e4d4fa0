# SPDX-License-Identifier: GPL-2.0-only
"""Maps under lttng-tools 2.16, read from the SQL that it exports."""

import re
import sqlite3
from dataclasses import replace

import pytest

from harness.client import lttng, recipes
from harness.vm.guest import Guest
from harness.vm.machine import CURRENT_LTTNG, Machine

pytestmark = pytest.mark.machines(CURRENT_LTTNG)

GETPPID = "--type=kernel:syscall:entry --name=getppid"
Counts = dict[tuple[str, str, int], int]


def trigger(name: str, channel: str, key: str, rule: str = GETPPID) -> str:
    return (f"lttng add-trigger --name={name} --condition=event-rule-matches {rule} "
            f"--action=incr-map-value --type=kernel --session=s --channel={channel} --key='{key}'")


def exported(guest: Guest, first: str = "") -> Counts:
    """The counts that are not 0, by channel, key and CPU."""
    database = sqlite3.connect(":memory:")
    database.executescript(guest.run(f"{{ :; {first}\n}} >&2; lttng export-maps").stdout)
    return {(channel, key, cpu): value for channel, key, cpu, value in database.execute(
        "SELECT channel_name, key, part_id, value FROM vmap WHERE value OR has_overflow")}


def on_cpus(counts: dict[str, tuple[int, int]]) -> Counts:
    return {(name.split("/")[0], name.split("/")[1], cpu): count
            for name, pair in counts.items() for cpu, count in enumerate(pair)}


def count_calls(guest: Guest) -> None:
    known = "--filter='$ctx.procname == \"known\"'"
    assert exported(guest, f"""
        {lttng.DAEMON}; lttng create s --output /tmp/trace
        lttng add-map-channel --type=kernel once
        lttng add-map-channel --type=kernel --update-policy=per-rule-match \\
            --value-type=signed-int-32 each
        {trigger("a", "once", "x_{event_name}", f"{GETPPID} {known}")}
        {trigger("b", "once", "x_syscall_entry_getppid", f"{GETPPID} {known}")}
        {trigger("c", "each", "k", f"{GETPPID} {known}")}
        {trigger("d", "each", "k", f"--type=kernel:syscall --name='getpp*' {known}")}
        known mark=3; lttng start; known cpu=0 mark=1000 cpu=1 mark=234
    """) == on_cpus({"once/x_syscall_entry_getppid": (1000, 234), "each/k": (3000, 702)})


def test_triggers_count_a_known_number_of_calls(guest: Guest) -> None:
    count_calls(guest)
    assert exported(guest, """
        lttng remove-trigger d; known cpu=1 mark=6; lttng stop; known mark=3
    """) == on_cpus({"once/x_syscall_entry_getppid": (1000, 240), "each/k": (3000, 708)})
    # The daemon first offers 64 bytes for a key.
    key = "k" * 255
    shown = guest.run(f"""
        lttng clear; {trigger("e", "once", key)}
        lttng start; known mark=7; lttng show-maps --channel=once
        lttng destroy; cat /sys/kernel/debug/lttng/sessions
    """).stdout
    assert re.search(r" x_syscall_entry_getppid +\| +7 \|", shown) and key in shown
    assert not re.search(r"^session \d", shown, re.MULTILINE)


# Building lttng-modules takes minutes.
@pytest.mark.only_with_all
def test_lttng_modules_counts_the_same(machine: Machine) -> None:
    with Guest(replace(machine, tracer="lttng-modules-2.16")) as guest:
        count_calls(guest)


def test_the_recipe(guest: Guest) -> None:
    shown = guest.run(f"{lttng.DAEMON}\n{recipes.recipe('docs/maps.md', 'lttng create')}").stdout
    counts = [int(count) for count in re.findall(r" syscall_entry_\w+ +\| +(\d+)", shown)]
    assert "syscall_entry_getdents64" in shown and counts == sorted(counts, reverse=True)
    assert len(counts) > 10 and counts[-1] > 0


@pytest.mark.only_with_all
@pytest.mark.machines(Machine(), CURRENT_LTTNG)
def test_the_daemon_reads_the_error_counter(guest: Guest) -> None:
    """2.13 does that by the old commands, and 2.16 by those of maps. The queue holds 1,600."""
    listed = guest.run(f"""
        {lttng.DAEMON}; modprobe lttng-test
        lttng add-trigger --condition=event-rule-matches --type=kernel \\
            --name=lttng_test_filter_event --action=notify
        daemon=$(cat /run/lttng/lttng-sessiond.pid); kill -STOP $daemon
        while grep -h ^State /proc/$daemon/task/*/status | grep -qv stopped; do :; done
        echo 2000 >/proc/lttng-test-filter-event; kill -CONT $daemon
        lttng list-triggers
    """).stdout
    assert re.search(r"discarded tracer messages: 400\b", listed)
