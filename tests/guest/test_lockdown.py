# SPDX-License-Identifier: GPL-2.0-only
"""Field case 30. Lockdown cannot be undone, so the test has a boot of its own."""

import errno
from collections.abc import Callable

import pytest

from harness.client import abi
from harness.client.abi import Session, Tracer, refused
from harness.vm.guest import Guest, Machine

LOCKDOWN = "/sys/kernel/security/lockdown"


@pytest.mark.machines(Machine(), also=[Machine("x86_64", "6.12")])
def test_lockdown_is_respected_and_named(machine: Machine) -> None:
    with Guest(machine) as guest:
        tracer = Tracer(guest)
        guest.run(f"[ -e {LOCKDOWN} ] || mount -t securityfs none /sys/kernel/security; "
                  f"echo integrity >{LOCKDOWN}")
        session = Session(tracer)
        session.enable("probe", abi.KPROBE, abi.kprobe("do_exit"))
        session.sample("sample", abi.FAULTS, 1)
        session.enable("task_newtask")
        session.start()
        guest.run("/bin/true; /bin/true")

        guest.run(f"echo confidentiality >{LOCKDOWN}")
        attempts: list[Callable[[], object]] = [
            lambda: Session(tracer),
            lambda: tracer.ioctl(tracer.root, abi.NOTIFIER_GROUP),
            lambda: session.enable("other", abi.KPROBE, abi.kprobe("do_exit")),
            lambda: session.enable("function", abi.FUNCTION, b"do_exit"),
            lambda: session.sample("other", abi.FAULTS, 1),
        ]
        for attempt in attempts:
            with refused(errno.EPERM):
                attempt()
            assert "kernel lockdown (confidentiality) forbids" in tracer.refusal()
        assert {event.name
                for event in session.finish().events} == {"probe", "sample", "task_newtask"}
        guest.check_kernel()
