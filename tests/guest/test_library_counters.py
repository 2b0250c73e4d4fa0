# SPDX-License-Identifier: MIT
"""libtallytrace reads the calling thread's counters, with no module loaded."""

from collections.abc import Iterator

import pytest

from harness.vm.guest import Guest, Machine

ARM = Machine(tracer="none")
X86 = Machine("x86_64", "6.12", tracer="none")
DEBUG = Machine(kernel="debug")
EXACT = Machine(smp=1, icount=True, tracer="none")

pytestmark = pytest.mark.machines(ARM, X86, also=[DEBUG])


def scenario(guest: Guest, arguments: str) -> list[str]:
    return guest.run(f"own-counters {arguments}", timeout=180).stdout.split()


@pytest.fixture
def registers(guest: Guest) -> Iterator[None]:
    guest.run("echo 1 >/proc/sys/kernel/perf_user_access")
    yield
    if guest.alive:
        guest.run("echo 0 >/proc/sys/kernel/perf_user_access")


@pytest.mark.quick
def test_each_thread_has_its_own_count(guest: Guest) -> None:
    assert scenario(guest, "threads") == ["1000", "2000", "3000"]


def test_root_is_not_needed(guest: Guest) -> None:
    def as_nobody(paranoid: int, counter: str) -> str:
        return guest.run(f"""
            setting=/proc/sys/kernel/perf_event_paranoid
            old=$(cat $setting)
            echo {paranoid} >$setting
            own-counters unprivileged {counter} 2>&1 || true
            echo $old >$setting
        """).stdout

    assert as_nobody(2, "page-faults") == "1000\n"
    assert "perf_event_paranoid at 1 or less" in as_nobody(2, "page-faults:uk")
    assert "perf_event_paranoid at 2 or less" in as_nobody(3, "page-faults")


def test_kernel_time_is_left_out_by_default(guest: Guest) -> None:
    assert scenario(guest, "in-kernel page-faults") == ["0"]
    assert scenario(guest, "in-kernel page-faults:uk") == ["1000"]
    assert scenario(guest, "in-kernel page-faults:k") == ["1000"]


def test_failure_is_never_a_zero(guest: Guest) -> None:
    for counter, reason in (("nonsense", "ENOENT: no counter is called 'nonsense'"),
                            ("node-prefetches", "this machine cannot count 'node-prefetches'"),
                            ("cs:u", "EINVAL: counter 'cs:u' would stay at 0")):
        result = guest.run(f"own-counters threads {counter}", check=False)
        assert (result.status, result.stdout) == (1, "")
        assert reason in result.stderr
    assert guest.run("ulimit -n 32; own-counters limits").stdout.splitlines() == [
        "64 a process can have 64 counters open", "EMFILE", "ok"]


def test_a_child_counts_for_itself(guest: Guest) -> None:
    """_Fork() runs no handlers, so there the parent's descriptor stays until an exec."""
    assert scenario(guest, "fork") == ["0", "1", "1000", "1", "1", "1000"]


def test_a_first_read_does_not_wait_for_a_fork(guest: Guest) -> None:
    assert scenario(guest, "in-fork") == ["ok", "0"]


def test_reads_in_signal_handlers(guest: Guest) -> None:
    assert scenario(guest, "signals task-clock") == ["0"]


def test_threads_exit_while_handles_close(guest: Guest) -> None:
    assert scenario(guest, "churn") == ["0", "0"]


def test_reads_in_destructors(guest: Guest) -> None:
    early, late, *first_reads, before_close, after_close = scenario(guest, "destructors")
    assert (early, late, first_reads) == ("ok", "ESRCH", ["ok"] * 100)
    assert int(before_close) <= 17 and after_close == "0"


@pytest.mark.machines(EXACT)
@pytest.mark.usefixtures("registers")
def test_a_known_loop(guest: Guest) -> None:
    for counter in ("instructions", "r08", "inst_retired"):
        assert 2_000_000 <= int(*scenario(guest, f"loop {counter}")) <= 2_001_000


@pytest.mark.machines(ARM)
@pytest.mark.usefixtures("registers")
def test_registers_agree_with_read_under_migration(guest: Guest) -> None:
    count, probes, by_register, moves = map(int, scenario(guest, "bracket cycles"))
    assert count == 7
    assert by_register == probes >= 100
    assert moves >= 10


@pytest.mark.machines(ARM, DEBUG)
@pytest.mark.usefixtures("registers")
def test_the_register_comes_and_goes(guest: Guest) -> None:
    assert scenario(guest, "withdrawn cycles") == ["0", "1", "0", "1"]
    # A count with a hole stays an error. A thread that has had no value yet can try again.
    assert scenario(guest, "evicted cycles") == ["ok", "EBUSY", "EBUSY", "EBUSY", "ok"]


@pytest.mark.machines(ARM)
@pytest.mark.usefixtures("registers")
def test_registers_with_forks_signals_and_exits(guest: Guest) -> None:
    forked = scenario(guest, "fork cycles")
    assert forked[0:2] + forked[3:5] == ["0", "1", "1", "1"]
    assert int(forked[2]) > 0 and int(forked[5]) > 0
    assert scenario(guest, "signals cycles") == ["0"]
    assert scenario(guest, "churn cycles") == ["0", "0"]


@pytest.mark.machines(DEBUG)
def test_two_kinds_of_core_are_summed(guest: Guest) -> None:
    """sysfs is made to show the one PMU twice. A kernel before 6.6 could not select it."""
    assert guest.run("""
        devices=/sys/bus/event_source/devices
        mkdir /tmp/devices
        for kind in big little; do
            ln -s "$(readlink -f $devices/armv8*)" /tmp/devices/$kind
        done
        unshare --mount sh -ec "mount --bind /tmp/devices $devices; own-counters two-kinds cycles"
    """).stdout == "2\n"
