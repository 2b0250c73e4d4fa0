# SPDX-License-Identifier: MIT
"""tallytrace doctor and tallytrace list."""

import re

import pytest

from harness.vm.guest import Guest, Machine

pytestmark = pytest.mark.machines(Machine())

SECURITYFS = "mount -t securityfs securityfs /sys/kernel/security"


def findings(guest: Guest, script: str) -> dict[str, str]:
    """Each subject's verdict, text and remedy. The status must agree with them."""
    result = guest.run(script, check=False)
    assert result.status == ("PROBLEM" in result.stdout), result.stderr
    lines = re.findall(r"^(\w+) +(\S+): (.*(?:\n .*)*)", result.stdout, re.MULTILINE)
    found: dict[str, str] = {}
    for verdict, subject, text in lines:
        found[subject] = found.get(subject, "") + f"{verdict} {text}\n"
    return found


@pytest.mark.machines(Machine(smp=1, icount=True))
def test_a_healthy_machine(guest: Guest) -> None:
    found = findings(guest, f"unshare --mount sh -ec '{SECURITYFS}; tallytrace doctor'")
    assert [subject for subject, text in found.items() if text.startswith("ok ")] == [
        "permissions", "lockdown", "module", "slots", "cycles", "instructions", "page-faults"]
    assert "ok 7 free" in found["slots"]
    assert int(found["instructions"].split()[1]) == pytest.approx(2_000_000, rel=0.01)
    assert found["page-faults"].startswith("ok 256 for")
    assert re.search(r"\nok a read takes \d\d? ns", found["cycles"])


def test_verify_agrees_with_perf(guest: Guest) -> None:
    found = findings(guest, "tallytrace doctor --verify")
    assert {"CPU", "kernel", "hypervisor"} <= set(found) and "PROBLEM" not in str(found)
    assert [found[name].count("ok ") for name in ("cycles", "page-faults")] == [9, 7]
    assert found["instructions"].startswith("note not checked")


def test_verify_samples_within_a_lowered_limit(guest: Guest) -> None:
    guest.run("echo 250 >/proc/sys/kernel/perf_event_max_sample_rate")
    found = findings(guest, "tallytrace doctor --verify cycles")
    assert "PROBLEM" not in str(found) and found["cycles"].count("ok ") == 9


def test_verify_says_what_it_cannot_check(guest: Guest) -> None:
    for counter in ("perf:cpu:raw:r0:instructions", "cycles:u", "r11"):
        result = guest.run(f"tallytrace doctor --verify {counter}", check=False)
        assert result.status == 2 and "generic and cache counters" in result.stderr
    assert findings(guest, "tallytrace doctor --verify instructions")["instructions"].startswith(
        "PROBLEM not checked")


def test_a_counter_that_opens_but_does_not_count(guest: Guest) -> None:
    """The event SW_INCR stands still unless a program writes to a register."""
    counter = "perf:cpu:raw:r0:instructions"
    assert findings(guest, f"tallytrace doctor {counter}")[counter].startswith(
        "PROBLEM implausible: 0 on CPU 0")


def test_cpus_outside_the_affinity_are_examined(guest: Guest) -> None:
    counter = "perf:cpu:raw:r0:instructions"
    assert "on CPU 0" in findings(guest, f"taskset 2 tallytrace doctor {counter}")[counter]


def test_slots_that_others_hold(guest: Guest) -> None:
    def beside(count: int) -> dict[str, str]:
        pinned = ",".join(["cycles:D"] * count)
        return findings(guest, f"""
            perf stat -a -e {pinned} -o log sh -c 'tallytrace doctor cycles; echo $? >status'
            exit $(cat status)
        """)

    assert "ok 3 free" in beside(4)["slots"]
    found = beside(7)
    assert found["slots"].startswith("PROBLEM 0 free") and "Stop other users" in found["slots"]
    assert found["cycles"].startswith("PROBLEM CPU 0 has no free slot")


def test_without_root(guest: Guest) -> None:
    nobody = "setpriv --reuid 65534 tallytrace"
    for _ in ("before the module is loaded", "and after"):
        assert "sudo" in findings(guest, f"{nobody} doctor")["permissions"]
        assert "with sudo" in guest.run(f"{nobody} record -o /tmp/trace true", check=False).stderr
        guest.run("modprobe lttng-tracer")
    assert "counters that this machine lacks" in guest.run(f"{nobody} list counters").stderr


@pytest.mark.machines(Machine("x86_64", "6.12", tracer="none"))
def test_without_the_module(guest: Guest) -> None:
    assert "install tallytrace-dkms" in findings(guest, "tallytrace doctor")["module"]
    result = guest.run("tallytrace record true", check=False)
    assert result.status == 125 and "is not installed for Linux 6.12" in result.stderr


@pytest.mark.machines(Machine(append="lockdown=integrity"))
def test_an_unsigned_module_under_lockdown(guest: Guest) -> None:
    found = findings(guest, f"{SECURITYFS}; tallytrace doctor")
    assert found["lockdown"].startswith("note integrity")
    assert found["module"].startswith("PROBLEM") and "sign it" in found["module"]
    guest.run("echo confidentiality >/sys/kernel/security/lockdown")
    assert findings(guest, "tallytrace doctor")["lockdown"].startswith("PROBLEM confidentiality")


def test_lists(guest: Guest) -> None:
    def listed(arguments: str) -> list[str]:
        return guest.run(f"tallytrace list {arguments}").stdout.splitlines()

    assert listed("syscalls GETPPID") == ["getppid"]
    assert listed("events 'sched_w*up_new'") == ["sched_wakeup_new"]
    assert listed("procname") == ["Contexts, for --context:", "  procname"]
    assert len(listed("events")) > 500
    counters = listed("counters")
    assert {"cycles", "page-faults", "CPU_CYCLES"} <= set(counters)
    assert "instructions" not in counters, "without -icount, QEMU does not count them"
    result = guest.run("tallytrace list evnts", check=False)
    assert result.status == 1 and 'did you mean "events"?' in result.stderr
