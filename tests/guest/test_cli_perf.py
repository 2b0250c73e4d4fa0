# SPDX-License-Identifier: MIT
"""perf's spellings, in real recordings."""

import re

import pytest

from harness.traces import trace
from harness.traces.reports import report, row
from harness.vm.guest import Guest, Machine

RECORD = "tallytrace record -f -o /share/trace"

pytestmark = pytest.mark.machines(Machine())


def test_named_counters_are_sampled_as_by_perf(guest: Guest) -> None:
    """perf's samples are the truth for the faults that the program's start-up adds."""
    events = "-e '{page-faults,cycles/period=200000/}:u' -c 1"
    by_perf = guest.run(f"""
        {RECORD} --no-defaults {events} known touch=300 spin=3000000
        perf record -q -N -B --no-bpf-event -o /tmp/perf.data {events} known touch=300 spin=3000000
        perf script -i /tmp/perf.data -F event,period
    """).stdout
    recorded = trace.read(guest.share / "trace")
    faults, cycles = recorded.named("sample_page_faults_u"), recorded.named("sample_cycles_u")
    assert len(faults) > 300 and cycles and len(faults) + len(cycles) == len(recorded.events)
    assert len(faults) == pytest.approx(len(re.findall(r" 1 +page-faults", by_perf)), abs=15)
    assert re.search(r" 200000 +cycles", by_perf)
    assert {event.fields["period"] for event in cycles} == {200000}
    assert {event.fields["mode"] for event in faults} == {1}


def test_stacks_come_with_samples_and_max_is_the_kernels_limit(guest: Guest) -> None:
    guest.run("""
        tallytrace record -o /share/stacks --no-defaults -e sched_switch,cycles -g known busy=20
        echo 500 >/proc/sys/kernel/perf_event_max_sample_rate
        tallytrace record -o /share/max --no-defaults -e cpu-clock -F max known busy=50
    """)
    assert {each["sampler"] for each in report(guest.share / "stacks")["symbols"]} == {"cycles"}
    samples = trace.read(guest.share / "max").named("sample_cpu_clock")
    assert {event.fields["period"] for event in samples} == {2_000_000}


def test_only_the_default_rate_gives_way_to_the_kernels_limit(guest: Guest) -> None:
    guest.run("echo 250 >/proc/sys/kernel/perf_event_max_sample_rate")
    lowered = guest.run(f"{RECORD} --no-defaults --sample cpu-clock known busy=50")
    assert "the default rate is lowered to 250 samples a second" in lowered.stderr
    samples = trace.read(guest.share / "trace").named("sample_cpu_clock")
    assert {event.fields["period"] for event in samples} == {4_000_000}
    refused = guest.run(f"{RECORD} -e cpu-clock -F 1000 true", check=False)
    assert refused.status and "perf_event_max_sample_rate (250)" in refused.stderr


def test_tracepoints_go_by_perfs_names(guest: Guest) -> None:
    listed = guest.run(f"""
        {RECORD} -e raw_syscalls:sys_enter --filter 'id == 173' -c 1 \\
            -e 'irq:*' --filter 'vec == 99' -e syscalls:sys_exit_openat --filter 'ret == -ENOENT' \\
            -- sh -c 'known mark=3 busy=30; cat /absent /etc/passwd >/dev/null || true'
        tallytrace list events 'irq:soft*'
    """).stdout
    assert listed.split() == [f"irq:softirq_{end}" for end in ("entry", "exit", "raise")]
    recorded = trace.read(guest.share / "trace")
    assert len(recorded.named("sys_enter")) >= 3
    assert {event.fields["id"] for event in recorded.named("sys_enter")} == {173}
    assert {event.fields["ret"] for event in recorded.named("syscall_exit_openat")} == {-2}
    assert not [event for event in recorded.events if re.match("sample|irq_softirq", event.name)]


def test_several_processes_are_followed_until_the_last_ends(guest: Guest) -> None:
    """The third makes no call, so only the side file can tell that its time is user code."""
    guest.run(f"""
        mkfifo /tmp/first /tmp/last
        (read -r line </tmp/first; exec known name=first mark) & first=$!
        (read -r line </tmp/last; exec known name=last mark=2) & last=$!
        known name=spinner spin=900000000000 & spinner=$!
        until grep -q spinner /proc/$spinner/comm; do sleep 0.1; done
        kill -STOP $spinner
        (until [ -s /share/trace/metadata ]; do sleep 0.1; done
         known name=outsider mark; echo >/tmp/last
         while [ -e /proc/$last/exe ]; do sleep 0.1; done
         kill -CONT $spinner; sleep 0.2; kill $spinner; echo >/tmp/first) &
        {RECORD} --context procname -p "$first,$last $spinner"
    """)
    calls = trace.read(guest.share / "trace").named("syscall_entry_getppid")
    assert [event.context["procname"] for event in calls] == ["last", "last", "first"]
    assert row(report(guest.share / "trace")["threads"], "spinner")["time.user"] > 0


def test_a_condition_is_tested_on_each_process(guest: Guest) -> None:
    said = guest.run("""
        sleep 100 & first=$!
        sh -c 'while :; do known mark sleep=100; done' &
        tallytrace record -o /share/flight --flight 64K --max 1 --syscall getppid \\
            --when 'ret > 0' -p $first,$! -d 20
    """).stderr
    assert trace.read(guest.share / "flight/snapshot-1").named("syscall_exit_getppid"), said


def test_a_users_processes_are_followed(guest: Guest) -> None:
    guest.run(f"""
        loop='while :; do known name=$0 mark sleep=50; done'
        setpriv --reuid=65534 sh -c "$loop" one & setpriv --reuid=65534 sh -c "$loop" two &
        sh -c "$loop" roots &
        sleep 0.5
        {RECORD} --context procname --syscall getppid -u nobody -d 1.5
    """)
    calls = trace.read(guest.share / "trace").named("syscall_entry_getppid")
    assert {event.context["procname"] for event in calls} - {"sh"} == {"one", "two"}
    assert "PID namespace" in guest.run(f"unshare -pf {RECORD} -u root true", check=False).stderr


def test_mistakes_that_the_module_finds(guest: Guest) -> None:
    for arguments, reason in {
            "-e sched:sched_swich": 'did you mean "sched:sched_switch"?',
            "-e probe:vfs_read": "--probe SYMBOL",
            "-e 'sched:*' --filter 'prev_pid == 1'": "as in prev_tid",
            "-e sched_switch --filter 'cpu.node-prefetches > 1'": "does not have it"}.items():
        result = guest.run(f"{RECORD} -q {arguments} true", check=False)
        assert result.status == 125 and reason in result.stderr, arguments
        assert result.stderr.count("\n") == 1 and result.stderr.count("does not fit") <= 1
        assert ("did you mean" in result.stderr) == ("did you mean" in reason)
