# SPDX-License-Identifier: MIT
"""tallytrace record: what it records, and what a report then says."""

import json
import re

import pytest

from harness.traces import known_cost, trace
from harness.traces.reports import attempt, document, report, row
from harness.vm.guest import Guest, Machine

EXACT = Machine(smp=1, icount=True)

pytestmark = pytest.mark.machines(Machine())


def record(guest: Guest, arguments: str) -> trace.Trace:
    guest.run(f"tallytrace record -f -o /share/trace {arguments}")
    return trace.read(guest.share / "trace")


def counters(recorded: trace.Trace) -> list[str]:
    return [name for name in recorded.events[0].context if name.startswith("perf_")]


@pytest.mark.quick
@pytest.mark.machines(Machine(), Machine("x86_64", "6.12"), also=[Machine(kernel="debug")])
def test_each_threads_faults_are_exact(guest: Guest) -> None:
    said = guest.run("tallytrace record -o /share/trace -- known-cost").stderr.splitlines()
    assert re.fullmatch(r"tallytrace: recorded [\d.]+ s, [\d.]+ .iB in /share/trace; "
                        "no events lost; no counter gaps", said.pop())
    result = report(guest.share / "trace")
    known_cost.check_faults(guest.share / "trace", result)
    assert row(result["spans"], "touch")["page-faults"] == 4007
    assert row(result["summary"], "irq")["events"] > 0

    # It says which counters it lacks, and has the others.
    said = [line for line in said if "--at-switch" not in line]  # An emulator may read slowly.
    assert len(said) <= 1
    for name in ("cycles", "instructions", "page-faults"):
        assert (name in result["summary"][0]) != (name in "".join(said))


@pytest.mark.machines(EXACT)
def test_each_threads_instructions_are_within_a_percent(guest: Guest) -> None:
    guest.run("tallytrace record -o /share/trace known-cost")
    result = report(guest.share / "trace")
    known_cost.check_faults(guest.share / "trace", result)
    known_cost.check_instructions(guest.share / "trace", result)


@pytest.mark.machines(EXACT)
def test_the_calibration_is_what_tracing_adds(guest: Guest) -> None:
    """Under -icount a nanosecond is an instruction, so the loop's own clock is the truth."""
    untraced = float(guest.run("cost-loop getppid 1000 3").stdout)
    traced = float(guest.run("tallytrace record -o /tmp/trace cost-loop getppid 1000 3").stdout)
    costs = json.loads(guest.run("cat /tmp/trace/tallytrace/info.json").stdout)["calibration"]
    assert costs.pop("perf_cpu_page_faults") == 0
    assert costs == pytest.approx(dict.fromkeys(
        ("time", "perf_cpu_cycles", "perf_cpu_instructions"), (traced - untraced) / 2), rel=0.05)


@pytest.mark.only_with_all
def test_a_real_job_loses_nothing(guest: Guest) -> None:
    size, said = guest.run("""
        tallytrace record -o /share/trace -- sh -c 'tar -C / -c usr | gzip -1 | wc -c'
    """, timeout=400)[1:]
    result = report(guest.share / "trace")
    assert int(size) > 10 << 20 and "no events lost" in said
    assert result["about"]["lost-events"] == result["about"]["lost-packets"] == 0
    assert result["about"]["events"] > 50_000
    assert result["processes"][0]["name"] == "gzip"


def test_losses_are_told_and_counted(guest: Guest) -> None:
    said = guest.run("""
        tallytrace record -q -m 64K -o /share/trace -- sh -c '
            kill -STOP $PPID; dd if=/dev/zero of=/dev/null bs=1 count=5000; kill -CONT $PPID'
    """).stderr
    lost = trace.read(guest.share / "trace").discarded
    assert lost > 10_000 and f"tallytrace: {lost} events were lost" in said


def test_gaps_are_told(guest: Guest) -> None:
    assert "counters have gaps in" in guest.run("""
        tallytrace record -o /share/trace -- sh -c '
            cpu=/sys/devices/system/cpu/cpu1/online; echo 0 >$cpu; echo 1 >$cpu; taskset 2 true'
    """).stderr
    assert trace.read(guest.share / "trace").named("lttng_counter_gap")


def test_whose_calls_are_recorded(guest: Guest) -> None:
    def callers(arguments: str) -> set[str]:
        recorded = record(guest, f"--context procname --syscall clock_nanosleep {arguments}")
        return {event.context["procname"] for event in recorded.events
                if event.name.startswith("syscall_")}

    pid = guest.run("""
        (while :; do usleep 20000; done) >/dev/null 2>&1 &
        echo $!
    """).stdout.strip()
    assert callers("sh -c 'sleep 0.5; true'") == {"sleep"}
    assert callers("-a sleep 0.5") == {"sleep", "usleep"}
    assert callers(f"-p {pid} sleep 0.5") == {"usleep"}
    assert callers("--duration 500ms") == {"usleep"}


def test_chosen_cpus(guest: Guest) -> None:
    recorded = record(guest, "-C 1 taskset 2 mark-spans")
    assert {event.cpu for event in recorded.events} == {1}
    assert row(report(guest.share / "trace")["threads"], "mark-spans")["page-faults"] >= 600


@pytest.mark.machines(EXACT, also=[Machine(kernel="newest", smp=1, icount=True)])
def test_counters_in_every_spelling(guest: Guest) -> None:
    pmu = guest.run("cd /sys/bus/event_source/devices; echo armv8*").stdout.strip()
    recorded = record(guest, f"""--counter instructions:u,{pmu}/event=8,name=terms/u,r08:u \\
        -e arm_ac57::INST_RETIRED:u,perf:cpu:page-fault --counter faults known-cost 10""")
    assert counters(recorded) == [f"perf_cpu_{name}" for name in (
        "instructions_u", "terms_u", "r08_u", "arm_ac57__INST_RETIRED_u", "page_faults")]
    thread = row(report(guest.share / "trace")["threads"], "spin-long")
    for name in ("instructions:u", "terms:u", "r08:u", "arm-ac57--INST-RETIRED:u"):
        assert thread[name] == pytest.approx(12_000_000, rel=0.01)


def test_events_and_filters(guest: Guest) -> None:
    recorded = record(guest, """--no-defaults -e irq:softirq_entry,sched:sched_process_exec \\
        -e syscall_entry_munmap --filter 'len == 819200' \\
        -e 'tallytrace_span_*' --filter 'value > 2' sh -c 'mark-spans; sleep 0.1'""")
    assert {event.name for event in recorded.events} == {
        "irq_softirq_entry", "sched_process_exec", "syscall_entry_munmap",
        "tallytrace_span_begin", "tallytrace_span_end"}
    assert len(recorded.named("syscall_entry_munmap")) == 1
    assert [event.fields["value"] for event in recorded.named("tallytrace_span_end")] == [3]

    recorded = record(guest, "-e tallytrace_span_end --filter 'value == 2' mark-spans")
    assert len(recorded.named("tallytrace_span_begin")) == 3
    assert len(recorded.named("tallytrace_span_end")) == 1


@pytest.mark.machines(Machine("x86_64", "6.12"))
def test_a_filter_on_one_vector_leaves_the_others(guest: Guest) -> None:
    names = {event.name for event in record(guest, """-e x86_irq_vectors_reschedule_entry \\
        --filter 'vector == 0' known busy=100""").events}
    assert "x86_irq_vectors_local_timer_entry" in names
    assert "x86_irq_vectors_reschedule_entry" not in names


def test_probes(guest: Guest) -> None:
    recorded = record(guest, """--no-defaults -g \\
        --probe /usr/local/bin/mark-spans:tallytrace_span_end \\
        --probe ask=__arm64_sys_getppid --probe __arm64_sys_getppid%return \\
        sh -c 'exec mark-spans'""")
    assert [event.name for event in recorded.events if "getppid" not in event.name] == [
        "ask", *["tallytrace_span_end"] * 3]
    assert len(recorded.named("__arm64_sys_getppid_exit")) == 1
    assert recorded.named("ask")[0].context["callstack_kernel"]


def test_samples_are_resolved_on_another_machine(guest: Guest) -> None:
    guest.run("""
        tallytrace record -o /share/trace --sample cpu-clock -F 500 known-cost 1000
        mkdir -p /share/files/usr/local/bin
        cp /usr/local/bin/known-cost /share/files/usr/local/bin
    """)
    symbols = document("report", guest.share / "trace", "--symfs", guest.share / "files")["symbols"]
    assert (symbols[0]["name"], symbols[0]["sampler"]) == ("spin", "cpu-clock")
    assert any("clear" in each["name"] and "kernel" in each["object"] for each in symbols)


def test_a_flight_recorder_keeps_only_what_is_asked_for(guest: Guest) -> None:
    """The reads that the shell starts take as many faults, but are not followed."""
    said = guest.run("""
        (while :; do own-counters in-kernel; done) >/dev/null 2>&1 &
        tallytrace record -o /share/flight --flight 1M --when 'call.page-faults >= 1000' \\
            --syscall read -- sh -c 'sleep 1; known-cost 1; true'
    """).stderr
    assert [path.name for path in guest.share.glob("flight/snapshot-*")] == ["snapshot-1"], said
    story = document("explain", "--sort", "page-faults", guest.share / "flight")
    assert (story["about"]["name"], story["about"]["thread"]) == ("read", "reader")
    assert [each["page-faults"] for each in story["cost"] if "perf_call" in each["name"]] == [5119]
    assert (f"snapshot-1: a call of read by thread {story['about']['tid']}, "
            "perf_call_page_faults = 5119" in said)


@pytest.mark.machines(EXACT)
def test_after_and_max(guest: Guest) -> None:
    """Each round has two such reads, and a mark a second later."""
    result = guest.run("""
        tallytrace record -o /share/flight --flight 256K --syscall read,clock_nanosleep \\
            --when 'call.instructions > 1M && ret == 4096000' --after 2s --max 2 -- sh -c '
                for round in 1 2 3; do
                    own-counters in-kernel; sleep 1; mark-spans; sleep 2
                done'
    """)
    assert result.stdout.count("traced") == 3 and result.stdout.count("not traced") == 1
    snapshots = sorted((guest.share / "flight").glob("snapshot-*"))
    assert len(snapshots) == 2 and "waiting for sh to end" in result.stderr
    for rounds, snapshot in enumerate(snapshots, 1):
        recorded = trace.read(snapshot)
        assert len(recorded.named("tallytrace_mark")) == rounds
        assert 2 * rounds == sum(event.fields["ret"] == 4096000
                                 for event in recorded.named("syscall_exit_read"))


def test_snapshots_by_signal_and_at_the_end(guest: Guest) -> None:
    guest.run("""
        tallytrace record -o /share/flight --flight 1M -- sh -c '
            mark-spans
            kill -USR2 $PPID
            until [ -e /share/flight/snapshot-1/kernel_0 ]; do sleep 0.1; done
            mark-spans'
    """)
    assert [len(trace.read(snapshot).named("tallytrace_mark"))
            for snapshot in sorted((guest.share / "flight").glob("snapshot-*"))] == [1, 2]


def test_a_condition_in_a_container_and_one_that_is_never_met(guest: Guest) -> None:
    flight = "tallytrace record --flight 64K --max 1 --when 'call.faults == 1000' -o"
    guest.run(f"unshare --pid --fork {flight} /share/met sh -c 'own-counters in-kernel; true'")
    assert "no call met the condition" in guest.run(f"{flight} /share/unmet true").stderr
    assert [path.parent.name for path in guest.share.glob("*/snapshot-*")] == ["met"]
    assert not (guest.share / "unmet").exists()


def test_a_condition_is_tested_only_on_the_recorded_cpus(guest: Guest) -> None:
    for cpu in (0, 1):
        guest.run(f"""tallytrace record --flight 64K -C {cpu} --when 'call.faults == 1000' \\
            -o /share/{cpu} taskset 2 own-counters in-kernel""")
    assert [path.name for path in guest.share.iterdir()] == ["1"]


def test_a_limit_in_a_container_is_on_the_command_or_undecided(guest: Guest) -> None:
    for name, options, status in (("all", "", 0), ("some", "--syscall fsync", 2)):
        guest.run(f"unshare --pid --fork tallytrace record -o /share/{name} {options} mark-spans")
        path = guest.share / name
        result = attempt("diff", "--fail-over", "page-faults=50%", path, path)
        assert (result.returncode, "PID namespace" in result.stderr) == (status, bool(status))
    path = guest.share / "all"
    assert (row(document("diff", path, path)["workload"], "page-faults")["before"]
            == row(report(path)["threads"], "mark-spans")["page-faults"])
