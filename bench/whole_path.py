# SPDX-License-Identifier: GPL-2.0-only
"""Tracing to disk in discard mode, with the reader's work: a flood of events, and a real job."""

import re
from dataclasses import dataclass

import drivers
import table
from harness import host
from harness.client import lttng
from harness.vm.guest import Guest, Machine

CALLS = 300_000
JOB_TARGET = 0.03  # The most that `record` may add to the job.
JOB = "tar -C /usr -c share | gzip >/dev/null"
TRACEPOINTS = "sched_switch,sched_waking,irq_handler_*,irq_softirq_entry,irq_softirq_exit"
DISK = "mke2fs -q /dev/vda 2>&- || mke2fs /dev/vda; modprobe ext4; mount -t ext4 /dev/vda /mnt"


@dataclass(frozen=True)
class Recorder:
    """Each records cycles, instructions and page faults, with its default buffers."""

    name: str
    modules: str

    def command(self, guest: Guest, work: str, flood: bool) -> str:
        if self.name == "untraced":
            return work
        if self.name == "perf record":
            # A group of counters for each event would not fit the PMU, so only switches have one.
            # If it traced its own writes, it would never come to an end.
            return f"""perf record -a --no-buildid --no-bpf-event -o /mnt/trace \\
                -e '{{sched:sched_switch,cycles,instructions,page-faults}}:S' \\
                -e 'sched:sched_waking,irq:irq_handler_*,irq:softirq_e*' \\
                -e 'raw_syscalls:*' --exclude-perf -- {work}"""
        if self.name == "tallytrace record":
            rules = "--syscall getppid" if flood else f"-e '{TRACEPOINTS}' --syscall '*'"
            return f"tallytrace record -q -a -o /mnt/trace --no-defaults {rules} -- {work}"
        rules = "getppid" if flood else f"--all; lttng enable-event -k '{TRACEPOINTS}'"
        return f"""
            {lttng.DAEMON}; lttng create --output /mnt/trace
            lttng add-context -k {drivers.context_options(guest)}
            lttng enable-event -k --syscall {rules}
            lttng start; {work}; lttng destroy
        """


UNTRACED, PERF = Recorder("untraced", "none"), Recorder("perf record", "none")
REFERENCE = Recorder("lttng-modules, lttng-consumerd", "lttng-modules")
RECORD = Recorder("tallytrace record", "tallytrace")
OURS = (Recorder("tallytrace, lttng-consumerd", "tallytrace"), RECORD)


@dataclass
class Outcome:
    instructions: float  # Of the whole guest, while the work ran.
    events: int = 0
    lost: int = 0
    size: int = 0


def record(guest: Guest, recorder: Recorder, work: str, flood: bool) -> Outcome:
    # The count ends when the file system has written what the reader gave it. The guest's clock
    # will not do here: it jumps whenever the CPU waits for the disk.
    guest.run(f"echo '{work}; sync' >/tmp/work; sync")
    counted = "perf stat -a -x, -e instructions -o /tmp/count -- sh /tmp/work"
    output = guest.run(recorder.command(guest, counted, flood), 900)
    outcome = Outcome(int(guest.run("grep instructions /tmp/count").stdout.split(",")[0]))
    if recorder == PERF:
        summary = guest.run("perf report --stats --input /mnt/trace", 300).stdout
        outcome.events = int(re.findall(r"SAMPLE events: +(\d+)", summary)[0])
        drivers.require("lost" not in output.stderr, f"perf: {output.stderr}")
    elif recorder != UNTRACED:
        guest.run("rm -rf /share/trace; cp -r /mnt/trace /share")
        summary = host.run("babeltrace2", guest.share / "trace", "--component=sink.utils.counter",
                           "--params=step=+0")
        outcome.events, outcome.lost = (int(re.findall(rf"(\d+) {kind} message", summary)[0])
                                        for kind in ("Event", "Discarded event"))
        outcome.size = sum(path.stat().st_size for path in (guest.share / "trace").rglob("*_0"))
    guest.run("rm -rf /mnt/trace")
    return outcome


def with_start_and_stop(guest: Guest) -> float:
    """The instructions of the whole guest, from before `record` is executed until it has exited."""
    record(guest, UNTRACED, "tallytrace record -q -o /mnt/trace -- true", False)
    return record(guest, UNTRACED, f'tallytrace record -q -o /mnt/trace -- sh -c "{JOB}"',
                  False).instructions


def flood(guest: Guest, recorder: Recorder) -> tuple[float, float, float]:
    """Instructions per event, events per billion instructions, and bytes per event."""
    for pause in (0, *(100 << power for power in range(8))):
        work = f"cost-loop paced {CALLS} {pause}"
        outcome = record(guest, recorder, work, True)
        if not outcome.lost:
            drivers.require(outcome.events >= 2 * CALLS, f"{outcome.events} events of {2 * CALLS}")
            guest.run(
                "killall lttng-sessiond && while pidof lttng-sessiond; do sleep 0.1; done; true")
            added = outcome.instructions - record(guest, UNTRACED, work, True).instructions
            return (added / outcome.events, outcome.events / outcome.instructions * 1e9,
                    outcome.size / outcome.events)
    raise host.HarnessError(f"{recorder.name} loses events at every rate")


def run() -> int:
    floods, jobs, added = {}, [], {}
    for recorder in (PERF, *OURS, REFERENCE):
        with host.step(f"measuring {recorder.name} to disk"):
            with Guest(Machine(smp=1, icount=True, tracer=recorder.modules)) as guest:
                guest.run(f"{DISK}; {JOB}", 300)
                alone = record(guest, UNTRACED, JOB, False).instructions
                job = record(guest, recorder, JOB, False)
                drivers.require(not job.lost, f"{recorder.name} lost events of the job")
                jobs.append([recorder.name, alone / 1e6, job.instructions / 1e6,
                             f"{job.instructions / alone - 1:.1%}", job.events])
                if recorder == RECORD:
                    whole = with_start_and_stop(guest)
                    added = {"while it runs": job.instructions / alone - 1,
                             "with the start and the stop": whole / alone - 1}
                    jobs.append(["tallytrace record, with its start and stop", alone / 1e6,
                                 whole / 1e6, f"{whole / alone - 1:.1%}", None])
                if recorder != PERF:
                    floods[recorder] = flood(guest, recorder)
                guest.check_kernel()
    table.show("A flood of system calls with three counters, to disk:",
               ["", "Instructions per event", "Events per billion, no loss", "Bytes per event"],
               [[recorder.name, *figures] for recorder, figures in floods.items()])
    table.show("A tar and a compression, in millions of instructions:",
               ["", "Untraced", "Traced", "Added", "Events"], jobs)
    print()
    status = max(
        table.verdict(f"record adds {share:.1%} to the job {when}, target {JOB_TARGET:.0%}",
                      share <= JOB_TARGET) for when, share in added.items())
    return status | table.verdict(
        "cheaper and faster to disk than lttng-modules",
        all(floods[ours][0] < floods[REFERENCE][0] and floods[ours][1] > floods[REFERENCE][1]
            for ours in OURS))
