# SPDX-License-Identifier: GPL-2.0-only
"""Timestamps are CLOCK_MONOTONIC, whether they come from the timer register or from the kernel."""

import re

import pytest

from harness.client import abi
from harness.client.abi import Session, Tracer
from harness.vm.guest import Guest, Machine

CLOCKSOURCE = "/sys/devices/system/clocksource/clocksource0"
COUNTED = Machine(smp=1, icount=True)
X86 = Machine("x86_64", "6.12")


def start(guest: Guest) -> Session:
    session = Session(Tracer(guest))
    session.context(abi.TID)
    session.enable("lseek", abi.SYSCALL)
    session.start()
    return session


def way_of_reading(session: Session) -> str:
    # A change takes effect at the next tick.
    session.tracer.guest.run("known busy=30")
    return re.findall(r"^clock: (\w+)$", session.tracer.state(), re.MULTILINE)[0]


def assert_between_the_stamps(session: Session, count: int) -> None:
    """The program reads the clock before each call, so each record lies between two readings."""
    calls = [event for event in session.finish().named("syscall_entry_lseek")
             if event.fields["fd"] == 0xffffffff]
    assert len(calls) == count
    for call, following in zip(calls, calls[1:]):
        assert call.fields["offset"] <= call.time <= following.fields["offset"]


@pytest.mark.machines(COUNTED, X86, also=[Machine(kernel="newest", smp=1, icount=True),
                                          Machine("x86_64", "newest"), Machine("x86_64", "6.1")])
def test_the_register_keeps_step_through_slews_and_long_sleeps(guest: Guest) -> None:
    """A tenth is the greatest slew. Stale factors would be 100 µs off after a millisecond."""
    session = start(guest)
    assert way_of_reading(session) == "register"
    stamps = "stamp=100 busy=1 " * 10
    guest.run(f"""
        known {stamps} tick=11000 {stamps} tick=9000 {stamps} sleep=300 {stamps} tick=10000 {stamps}
        date -s @$(($(date +%s) + 1))
        known {stamps}
    """)
    assert way_of_reading(session) == "register"
    assert_between_the_stamps(session, 6000)


@pytest.mark.machines(COUNTED)
def test_the_parameter_turns_the_register_off_and_on(guest: Guest) -> None:
    session = start(guest)
    for value, way in ((0, "kernel"), (1, "register")):
        guest.run(f"echo {value} >/sys/module/lttng_tracer/parameters/direct_clock")
        assert way_of_reading(session) == way
        guest.run("known stamp=100")
    assert_between_the_stamps(session, 200)


@pytest.mark.machines(X86)
def test_another_clocksource_is_left_to_the_kernel(guest: Guest) -> None:
    """The program goes on while the clocksource changes. arm64 has only the one."""
    session = start(guest)
    for name, way in (("hpet", "kernel"), ("tsc", "register"), ("acpi_pm", "kernel"),
                      ("tsc", "register")):
        guest.run(f"""
            known {"stamp=20 sleep=1 " * 50} &
            echo {name} >{CLOCKSOURCE}/current_clocksource
            wait $!
        """)
        assert way_of_reading(session) == way
    assert_between_the_stamps(session, 4000)
