# SPDX-License-Identifier: GPL-2.0-only
"""The probes of system calls turn away what no session follows, and must turn away no more."""

from collections import Counter

import pytest

from harness.client import abi
from harness.client.abi import Session, Tracer
from harness.vm.guest import Guest


def start(tracer: Tracer, followed: int | None) -> Session:
    session = Session(tracer)
    session.context(abi.PROCNAME)
    session.enable("getppid", abi.SYSCALL)
    if followed:
        session.follow(followed)
    session.start()
    return session


def calls_of(session: Session) -> dict[str, int]:
    recorded = session.finish()
    entries, exits = (Counter(event.context["procname"]
                              for event in recorded.named(f"syscall_{side}_getppid"))
                      for side in ("entry", "exit"))
    assert entries == exits
    return {name: count for name, count in entries.items() if name in ("one", "two", "other")}


@pytest.mark.debug
def test_each_session_gets_its_own_processes_as_others_come_and_go(guest: Guest) -> None:
    pids = [int(guest.run(f"""
        mkfifo /tmp/{name} /tmp/{name}-done
        while read -r count </tmp/{name}; do
            known name={name} mark=$count; echo >/tmp/{name}-done
        done >&- 2>&- &
        echo $!
    """).stdout) for name in ("one", "two")]

    def work(count: int) -> None:
        guest.run(f"""
            for name in one two; do echo {count} >/tmp/$name; read -r _ </tmp/$name-done; done
            known name=other mark={count}
        """)

    tracer = Tracer(guest)
    first = start(tracer, pids[0])
    work(1)
    second, everything = start(tracer, pids[1]), start(tracer, None)
    work(10)
    assert calls_of(everything) == {"one": 10, "two": 10, "other": 10}
    work(100)
    assert calls_of(first) == {"one": 111}
    work(1000)
    assert calls_of(second) == {"two": 1110}
    again = start(tracer, pids[0])
    work(5)
    assert calls_of(again) == {"one": 5}


def test_a_filter_that_rejects_leaves_the_call_to_the_other_sessions(guest: Guest) -> None:
    """The newest session is served first."""
    tracer = Tracer(guest)
    sessions = [Session(tracer) for _ in range(4)]
    for session, wanted in zip(sessions, (None, 0xffffffff, 12345, None)):
        enabler = session.enable("lseek", abi.SYSCALL)
        if wanted:
            tracer.ioctl(enabler, abi.FILTER, abi.equals("fd", wanted))
        session.start()
    guest.run("known stamp=7")
    offsets = [[event.fields["offset"] for event in session.finish().named("syscall_entry_lseek")
                if event.fields["fd"] == 0xffffffff] for session in sessions]
    assert len(offsets[0]) == 7 and offsets == [offsets[0], offsets[0], [], offsets[0]]
