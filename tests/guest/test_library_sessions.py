# SPDX-License-Identifier: MIT
"""libtallytrace's sessions, notifiers and marks, and the examples that use them."""

import errno
from pathlib import Path

import pytest

from harness.traces import trace
from harness.vm.guest import Guest, Machine
from harness.vm.machine import INTEL, MATRIX

pytestmark = pytest.mark.machines(Machine(), also=MATRIX)


def scenario(guest: Guest, name: str) -> list[str]:
    return guest.run(f"modprobe lttng-tracer; session-calls {name} /share").stdout.splitlines()


def marks(folder: Path) -> list[int]:
    return [event.fields["value"] for event in trace.read(folder).named("tallytrace_mark")]


@pytest.mark.quick
@pytest.mark.machines(*MATRIX)
def test_every_event_is_written_or_counted(guest: Guest) -> None:
    lost, written, buffered = map(int, scenario(guest, "overflow"))
    recorded = trace.read(guest.share / "trace")
    assert 0 < lost == recorded.discarded == 10000 - len(recorded.events)
    assert written == sum(path.stat().st_size for path in (guest.share / "trace").iterdir())
    assert buffered == 0


def test_a_restart_and_a_late_event(guest: Guest) -> None:
    scenario(guest, "restart")
    assert marks(guest.share / "trace") == list(range(6))
    assert len(trace.read(guest.share / "trace").named("syscall_exit_getppid")) == 1


def test_snapshots(guest: Guest) -> None:
    assert scenario(guest, "snapshots") == ["EEXIST: last already holds a trace"]
    assert marks(guest.share / "first") == marks(guest.share / "again") == list(range(100))
    last = marks(guest.share / "last")
    assert last == list(range(last[0], 10000)) and 300 < len(last) < 2000


def test_a_channel_for_one_cpu(guest: Guest) -> None:
    assert scenario(guest, "one-cpu") == ["1"]
    assert marks(guest.share / "trace") == [1]
    assert {path.name for path in (guest.share / "trace").iterdir()} == {"metadata", "marks_1"}


def test_notifications_are_read_or_counted(guest: Guest) -> None:
    read, dropped = map(int, scenario(guest, "notifications")[0].split())
    assert read > 0 and dropped > 0 and read + dropped == 5000


@pytest.mark.machines(*MATRIX)
def test_mistakes_have_reasons_and_leave_nothing(guest: Guest) -> None:
    expected = [
        ("EINVAL", "unknown flags"), ("EINVAL", "no channel"), ("EINVAL", "letters, digits"),
        ("EINVAL", "power of two"), ("EFBIG", "1 GiB"), ("EEXIST", "already has a channel"),
        ("ENOENT", "no context is called 'tdi'"), ("EOPNOTSUPP", "cannot count 'node-prefetches'"),
        ("ENOENT", "no event matches 'sched_swich'"), ("EINVAL", "prev_pid"),
        ("ENOENT", "cannot open /absent"), ("ESRCH", "cannot follow"), ("EINVAL", "no output"),
        ("ENOENT", "cannot create absent/trace"), ("EINVAL", "only an overwrite session"),
        ("EALREADY", "not running")]
    for line, (error, reason) in zip(scenario(guest, "mistakes"), expected, strict=True):
        assert line.startswith(error) and reason in line
    assert not any(guest.share.iterdir())


def test_the_limits_of_a_name(guest: Guest) -> None:
    assert scenario(guest, "names") == [f"-{errno.ENAMETOOLONG} -{errno.EINVAL} -{errno.EINVAL} 1"]
    event, = trace.read(guest.share / "trace").events
    assert (event.fields["name"], event.fields["value"]) == ("x" * 255, 2**64 - 1)


def test_marks_find_a_module_that_is_loaded_later(guest: Guest) -> None:
    guest.run("session-calls late-module /share")
    assert marks(guest.share / "trace") == [0]


def test_unheard_marks_make_no_system_calls(guest: Guest) -> None:
    """read-loop makes 60,000 of them."""
    def calls() -> list[str]:
        log = guest.run("strace -ttt read-loop mark").stderr.splitlines()
        return log[min(i for i, line in enumerate(log) if "tallytrace-mark" in line):]

    without = calls()
    seconds = float(without[-1].split()[0]) - float(without[0].split()[0])
    assert sum("tallytrace-mark" in line for line in without) <= seconds + 2
    guest.run("modprobe lttng-tracer")
    assert len(calls()) < 12
    assert guest.run("mark-spans").stdout == "not traced\n"


def test_no_module_and_no_right(guest: Guest) -> None:
    assert "lttng-tracer is not loaded" in guest.run("catch-read /tmp/t", check=False).stderr
    assert "needs root" in guest.run("""
        modprobe lttng-tracer
        setpriv --reuid 65534 catch-read /tmp/t
    """, check=False).stderr


@pytest.mark.machines(Machine(), also=[Machine(kernel="debug"), INTEL])
def test_the_counting_example(guest: Guest) -> None:
    count, name = guest.run("count-own cycles").stdout.split()
    assert name == "cycles" and int(count) > 100_000


@pytest.mark.machines(Machine(append="maxcpus=1"))
def test_a_cpu_that_comes_later_gets_a_stream(guest: Guest) -> None:
    output = guest.run("""
        modprobe lttng-tracer
        {
            until [ -s /tmp/out ]; do sleep 0.1; done
            echo 1 >/sys/devices/system/cpu/cpu1/online
            taskset 2 sh -c 'until [ -e /share/trace/kernel_1 ]; do usleep 1; done'
        } | trace-switches /share/trace >/tmp/out
        cat /tmp/out
    """).stdout
    assert output.endswith(" 0 events lost\n")
    switches = trace.read(guest.share / "trace").named("sched_switch")
    assert {event.cpu for event in switches} == {0, 1}
    assert any(event.context["perf_thread_page_faults"] for event in switches if event.cpu == 1)


def test_the_flight_recorder_example(guest: Guest) -> None:
    *_, tid, _, faults, _ = guest.run("""
        modprobe lttng-tracer
        catch-read /share/trace >/tmp/out &
        until [ -s /tmp/out ]; do sleep 0.1; done
        own-counters in-kernel
        wait $!
        cat /tmp/out
    """).stdout.split()
    assert faults == "1000"
    assert any(event.context == {"tid": int(tid), "perf_call_page_faults": 1000}
               for event in trace.read(guest.share / "trace").named("syscall_exit_read"))
