# SPDX-License-Identifier: GPL-2.0-only
"""The harness gives tests what it promises, and no failure gets past it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import host, planted, sources
from harness.traces import trace
from harness.vm.guest import CommandError, Guest, GuestError, Machine

PLAIN = Machine(tracer="none")
DEBUG = Machine(kernel="debug", tracer="none")


def vm(*arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([str(host.CHECKOUT / "tests/vm"), "--tracer=none", *arguments],
                          input=stdin, capture_output=True, timeout=600)


@pytest.mark.quick
def test_status_and_output(guest: Guest) -> None:
    assert guest.run("echo out; echo err >&2; exit 3", check=False) == (3, "out\n", "err\n")
    assert guest.run("kill -KILL $$", check=False).status == 137
    assert guest.run("seq 50000").stdout.split() == [str(n + 1) for n in range(50000)]
    with pytest.raises(CommandError, match="status 1 "):
        guest.run("false; true")


def test_reset_removes_what_a_test_left(guest: Guest) -> None:
    guest.run("""
        sleep 1000 &
        echo 0 >/sys/devices/system/cpu/cpu1/online
        touch /share/left /tmp/left
        echo '<7>a debug message' >/dev/kmsg
    """)
    assert "a debug message" in guest.kernel_log()
    guest.reset()
    assert guest.kernel_log() == ""
    assert guest.run("pidof sleep", check=False).stdout == ""
    assert guest.run("cat /sys/devices/system/cpu/online").stdout == "0-1\n"
    assert guest.run("find /share /tmp -mindepth 1").stdout == ""


def test_devices(guest: Guest) -> None:
    for text in ("first", "second"):
        (guest.share / "in").write_text(text)
        guest.run("cat /share/in >/share/out")
        assert (guest.share / "out").read_text() == text
    guest.run("head -n 1 <>/dev/remote >&0 &")
    guest.port.settimeout(30)
    guest.port.sendall(b"x\n")
    assert guest.port.recv(2) == b"x\n"
    assert "running" in guest.monitor("info status")
    guest.run("echo scratch >/dev/vda; unshare --user true; ping -c 1 127.0.0.1")


@pytest.mark.machines(Machine(numa=True), Machine("x86_64", "6.12", numa=True))
def test_numa(guest: Guest) -> None:
    assert guest.run("cat /sys/devices/system/node/node?/cpulist").stdout == "0\n1\n"


def test_vm_passes_on_arguments_input_output_and_status() -> None:
    data = bytes(range(256)) * 400
    result = vm("--", "sh", "-c", 'cat; printf "[%s]" "$@" >&2; exit 7', "sh", "a  'b", "", "$x*",
                stdin=data)
    assert (result.returncode, result.stdout) == (7, data)
    assert result.stderr.endswith(b"[a  'b][][$x*]")


def test_vm_reports_a_timeout() -> None:
    result = vm("--timeout", "1", "--", "sleep", "100")
    assert result.returncode == 125 and b"timed out" in result.stderr


def test_vm_reports_a_panic() -> None:
    result = vm("--", "sh", "-c", "echo c >/proc/sysrq-trigger")
    assert result.returncode == 125 and b"Kernel panic" in result.stderr


def test_vm_reports_a_warning_that_does_not_panic() -> None:
    result = vm("--", "sh", "-c", "echo 'WARNING: possible recursive locking' >/dev/kmsg")
    assert result.returncode == 125 and b"possible recursive locking" in result.stderr


@pytest.mark.own_build
@pytest.mark.parametrize("fault, report", [
    pytest.param("WARNING", "WARNING: CPU", marks=pytest.mark.only_with_all),
    ("READ_AFTER_FREE", "KASAN: slab-use-after-free")])
def test_a_kernel_fault_is_reported(fault: str, report: str) -> None:
    with Guest(DEBUG) as guest:
        with pytest.raises(GuestError, match="died"):
            guest.run(f"modprobe lkdtm; echo {fault} >/sys/kernel/debug/provoke-crash/DIRECT")
        assert report in guest.console()


@pytest.mark.own_build
@pytest.mark.only_with_all
def test_the_fixture_fails_what_it_should(tmp_path: Path) -> None:
    shutil.copy(host.CHECKOUT / "tests/conftest.py", tmp_path)
    shutil.copy(host.CHECKOUT / "pytest.ini", tmp_path)
    (tmp_path / "test_inner.py").write_text(f"""
import pytest
from harness.vm.guest import Machine

@pytest.mark.machines({PLAIN!r})
def test_warns(guest):
    guest.run("echo 'BUG: sleeping function called from invalid context' >/dev/kmsg")

@pytest.mark.machines({PLAIN!r})
def test_gets_a_new_guest(guest):
    assert "BUG:" not in guest.run("dmesg").stdout

@pytest.mark.machines({DEBUG!r})
def test_leaks(guest):
    guest.run("modprobe kmemleak_test; rmmod kmemleak_test")

def test_skips():
    pytest.skip()
""")
    output = host.attempt(sys.executable, "-B", "-m", "pytest", "-n0", "-rA", "test_inner.py",
                          cwd=tmp_path, env={"PYTHONPATH": str(host.CHECKOUT / "tests")}).stdout
    for expected in ("ERROR test_inner.py::test_warns", "PASSED test_inner.py::test_gets_a_new",
                     "ERROR test_inner.py::test_leaks", "unreferenced object",
                     "FAILED test_inner.py::test_skips"):
        assert expected in output


@pytest.mark.quick
def test_event_parser() -> None:
    event = trace.parse_event(
        r'timestamp = 00000000000000000120, trace:hostname = guest, name = an_event, '
        r'stream.packet.context = { cpu_id = 1 }, stream.event.context = { tid = 0 }, '
        r'event.fields = { name = "a\"}, b = \\\n\x01", low = -5, address = 0xFF, mode = 0644, '
        r'list = [ [0] = 1, [1] = { x = [ ] } ], state = ( "A)" : container = 2 ), '
        r'odd = ( <unknown> : container = 9 ), variant = { { y = 3 } }, empty = { } }')
    assert (event.name, event.time, event.cpu, event.context) == ("an_event", 120, 1, {"tid": 0})
    assert event.fields == {"name": 'a"}, b = \\\n\x01', "low": -5, "address": 255, "mode": 0o644,
                            "list": [1, {"x": []}], "state": 2, "odd": 9, "variant": {"y": 3},
                            "empty": {}}
    assert (event.fields["state"].label, event.fields["odd"].label) == ("A)", None)


@pytest.mark.quick
def test_an_unreadable_trace_is_reported(tmp_path: Path) -> None:
    (tmp_path / "metadata").write_text("/* CTF 1.8 */ trace {")
    with pytest.raises(trace.TraceError):
        trace.read(tmp_path)


def test_each_bug_of_the_soak_can_still_be_planted() -> None:
    files = sources.read()
    for bug in planted.BUGS.values():
        assert bug.planted_in(files) != files
