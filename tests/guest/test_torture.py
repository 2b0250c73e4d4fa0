# SPDX-License-Identifier: GPL-2.0-only
"""Everything at once, while one session after another checks that its numbers stay true."""

import shutil
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import pytest

from harness.client import abi, agreement, lttng, sums
from harness.client.abi import EVENTS, Session, Tracer, channel_request
from harness.vm.guest import Guest, Machine
from harness.vm.machine import AMD, HYBRID, INTEL

SOAK_SECONDS = 30 * 60
ROUND_SECONDS = 10
STRESSES = {"bursts", "hotplug", "forks", "cgroups", "readers", "modules", "sessions"}


def start_sums(guest: Guest) -> None:
    options = f"-b {sums.CGROUP | sums.CPU} -d -i 1000 -e page-faults -e context-switches"
    command = sums.command(options + " -e instructions:u" * bool(guest.machine.pmu), f"""
        known cgroup={sums.CGROUPS}/known touch=200 cgroup={sums.CGROUPS}
        until [ -e /tmp/quiet ]; do sleep 0.5; done
    """)
    guest.run(f"rm -f /tmp/summed; ({command} >/tmp/sums; touch /tmp/summed) >/dev/null 2>&1 &",
              120)


def check_sums(guest: Guest) -> None:
    """Parsing checks that the rows add up, on each CPU and in each interval."""
    counted = sums.parse(
        guest.run("until [ -e /tmp/summed ]; do sleep 0.2; done; cat /tmp/sums", 120).stdout)
    rows = counted.where(cgroup="/known")
    faults = sum(row["page-faults"] for row in rows)
    assert faults == 200 or faults < 200 and any(row["page-faults-gaps"] for row in rows)


def witness(tracer: Tracer) -> Counter[str]:
    """One round. Numbered events flow only while it records, so that they can be counted."""
    guest = tracer.guest
    numbered, sampled = (Session(tracer, channel_request(1 << 14, 4, overwrite))
                         for overwrite in (False, True))
    for session in (numbered, sampled):
        session.count("clock", abi.CPU_CLOCK)
        session.count("faults", abi.FAULTS)
        session.count("own", abi.CPU_CLOCK, abi.THREAD_VIEW)
        session.context(abi.TID)
        if guest.machine.arch == "arm64":
            session.count("cycles", abi.CYCLES)
    if guest.machine.pmu:
        agreement.count(numbered)
    numbered.enable("test_numbered")
    sampled.enable("sched_switch")
    sampled.add_stacks(sampled.sample("tick", abi.CPU_CLOCK, 20, abi.FREQUENCY), 256)
    sampled.add_stacks(sampled.sample("fault", abi.FAULTS, 200))
    numbered.start()
    sampled.start()
    before = int(guest.run(f"""
        cat {EVENTS}/emitted; echo {5000 * guest.machine.slowness} >{EVENTS}/storm; rm /tmp/quiet
    """, 120).stdout)
    start_sums(guest)
    end = time.monotonic() + ROUND_SECONDS
    while time.monotonic() < end:
        for session in (numbered, sampled):
            session.claim()
            for stream in session.streams:
                tracer.ioctl(stream, abi.FLUSH)
                session.data[stream] += tracer.packets(stream, 4)
        time.sleep(0.3)
    after = int(
        guest.run(
            f"""
        touch /tmp/quiet; flock /tmp/numbering true
        echo 0 >{EVENTS}/storm; sleep 0.1; cat {EVENTS}/emitted
    """, 120).stdout)

    check_sums(guest)
    # babeltrace2 refuses a stream whose time goes backwards.
    recorded, samples = numbered.finish(), sampled.finish()
    events = recorded.named("test_numbered")
    assert len(events) + recorded.discarded == after - before
    last: dict[tuple[int, int], int] = defaultdict(lambda: -1)
    for event in events:
        assert event.fields["number"] > last[event.cpu, event.fields["level"]]
        last[event.cpu, event.fields["level"]] = event.fields["number"]
    for trace in (recorded, samples):
        assert min(lttng.gap_steps(trace, "clock", "faults", "cycles"), default=0) >= 0
        lttng.assert_never_falls(trace.events, *({"clock", "faults", "cycles"}
                                                 & trace.events[0].context.keys()))
        for cpu, group in lttng.by_cpu(trace.events).items():
            idle = [event for event in group if not event.context["tid"]]
            for earlier, later in zip(idle, idle[1:]):
                assert earlier.context["own"] <= later.context[
                    "own"], f"on CPU {cpu}: {earlier}, {later}"
    checked = agreement.check(recorded) if guest.machine.pmu else Counter()
    return Counter([*checked.elements(), *(f"level {event.fields['level']}" for event in events),
                    *(event.name for event in samples.events), *["discarded"] * recorded.discarded])


@pytest.mark.machines(replace(INTEL, smp=4), also=[
    replace(AMD, smp=4), replace(HYBRID, smp=4),
    *(Machine(kernel=kernel, smp=4) for kernel in ("debug", "6.12-rt", "newest"))])
def test_torture(guest: Guest, soak: bool) -> None:
    tracer = Tracer(guest, modules="tallytrace-events")
    sums.mount_cgroups(guest, "known")
    shutil.copy(Path(__file__).with_name("torture.sh"), guest.share)
    guest.run(
        "touch /tmp/quiet /tmp/rounds; cp /share/torture.sh /tmp; sh /tmp/torture.sh >&- 2>&- &")
    end = time.monotonic() + soak * SOAK_SECONDS
    seen: Counter[str] = Counter()
    rounds: Counter[str] = Counter()
    levels = 3 if guest.machine.arch == "arm64" else 4
    least = Counter([*(f"level {level}" for level in range(levels)), "tick", "discarded",
                     *["cpu", "thread"] * 21 * bool(guest.machine.pmu)])
    for _ in range(8 + soak * SOAK_SECONDS):
        seen += witness(tracer)
        guest.check_kernel()
        rounds = Counter(guest.run("cat /tmp/rounds", 120).stdout.split())
        if time.monotonic() > end and STRESSES <= set(rounds) and least <= seen:
            break
    guest.run("touch /tmp/stop; until [ -e /tmp/stopped ]; do sleep 0.5; done", 120)
    sums.unmount_cgroups(guest)
    print(f"events: {dict(seen)}\nrounds: {dict(rounds)}")
    assert STRESSES | ({"kills", "suspend"} if soak else set()) <= set(rounds)
    assert not least - seen, "too few of these were recorded and checked"
