# SPDX-License-Identifier: GPL-2.0-only
"""Stacks of programs whose calls are known, recorded in a guest and read on this machine."""

import errno
import re
from pathlib import Path

import pytest

from harness import host
from harness.build import tools
from harness.client import abi, lttng, recipes
from harness.client.abi import Session, Tracer, channel_request
from harness.traces import trace
from harness.traces.profiles import FLAMEGRAPH, PPROF, folded, pprof, weight
from harness.traces.reports import document, notes, output, row
from harness.vm.guest import Guest, Machine
from harness.vm.machine import INTEL

BOTH = pytest.mark.machines(Machine("arm64", "6.1"), Machine("x86_64", "6.12"))
NAP, PAGES = 300_000_000, 200


def record(guest: Guest, **traces: str) -> list[Path]:
    guest.run("\n".join(f"tallytrace record -q -o /tmp/{name} {line}; cp -r /tmp/{name} /share"
                        for name, line in traces.items()), 180)
    return [guest.share / name for name in traces]


def own_frames(stack: str) -> str:
    """libc's and the kernel's functions differ between machines."""
    return " ".join(re.findall(
        r"(?<=;)(main|in_thread|recurse|large|interrupted|handler|ask|\[truncated\])(?=;)", stack))


def check_two_to_one(path: Path) -> None:
    stacks = folded(path, "--counter", "samples")
    parse, insert = (weight(stacks, f";main;{name};hash") for name in ("parse", "insert"))
    # With this many samples, the bounds are more than five standard deviations out.
    assert parse + insert > 500 and 1.25 < parse / insert < 3.4, stacks
    assert weight(stacks, ";hash") == parse + insert
    assert weight(stacks, ";_start;") >= parse + insert


@BOTH
def test_a_program_with_no_frame_pointers(guest: Guest) -> None:
    sampled, large, small = record(
        guest, sampled="--call-graph dwarf --sample cpu-clock -F 2000 call-tree 6000",
        large="--call-graph dwarf,32k --syscall getppid --sample page-faults -c 1 call-tree",
        small="--call-graph dwarf --syscall getppid call-tree")
    check_two_to_one(sampled)
    asleep = folded(sampled, "--off-cpu")
    assert NAP * 0.9 < weight(asleep, ";main;nap;", ";do_nanosleep;") < NAP + 10**10
    result = document("report", sampled)
    assert row(result["profile"], "main")["blocked"] >= weight(asleep, ";nap;")
    assert {"parse", "insert"} == {
        each["caller"] for each in result["callers"] if each["name"] == "hash"}

    assert weight(folded(large), ";main;touch") == PAGES
    assert row(document("report", large)["profile"], "touch")["page-faults"] in range(
        PAGES, PAGES + 3)
    calls = folded(large, "--event", "syscall_entry_getppid")
    assert sorted(map(own_frames, calls)) == [
        "in_thread large ask", "in_thread recurse recurse recurse ask",
        "main interrupted handler ask"]
    assert all(";ask;getppid;" in stack.replace("_", "") for stack in calls)

    # arm64 keeps a return address at the near end of a frame, and so gets one caller further.
    assert {"[truncated] large ask", "[truncated] in_thread large ask"} & set(
        map(own_frames, folded(small)))
    assert re.search(r"\d of \d+ stacks were cut short.*--call-graph dwarf,32768",
                     notes(document("report", small)))
    # babeltrace2 must read the fields too, and only the chosen events have them.
    events = trace.read(small).events
    assert {event.name for event in events if "callstack_copy" in event.fields} == {
        "sched_switch", "syscall_entry_getppid"}
    assert {event.fields["prev_comm"] for event in events
            if event.name == "sched_switch" and event.fields["callstack_copy"]} <= {
        "call-tree", "tallytrace"}


@pytest.mark.portable
def test_frame_pointers(guest: Guest) -> None:
    chosen, everywhere = record(guest, chosen="--call-graph fp -F 2000 stack-loop 30000000",
                                everywhere="-g --sample cpu-clock stack-loop 30000000")
    for path in (chosen, everywhere):
        stacks = folded(path, "--counter", "samples")
        assert weight(stacks, ";main" + ";spin" * 16) > 0
        assert weight(stacks, ";spin" * 17) == 0


@pytest.mark.only_with_all
@pytest.mark.machines(INTEL)
def test_stacks_are_copied_in_nmis(guest: Guest) -> None:
    path, = record(guest, nmi="--call-graph dwarf --sample cycles -c 4000000 call-tree 10000")
    check_two_to_one(path)


@pytest.mark.only_with_all
@pytest.mark.machines(Machine(), also=[Machine(tracer="lttng-modules")])
def test_stacks_from_lttng(guest: Guest) -> None:
    guest.run(f"""
        {lttng.DAEMON}; lttng create --output /share/trace
        lttng add-context -k -t tid -t callstack-kernel
        lttng enable-event -k sched_switch,sched_waking
        lttng start; call-tree; lttng destroy
    """)
    switch = next(event for event in trace.read(guest.share / "trace").named("sched_switch")
                  if event.fields["prev_comm"] == "call-tree" and event.fields["prev_state"] == 1)
    assert weight(folded(guest.share / "trace", "--off-cpu"), "call-tree;",
                  hex(switch.context["callstack_kernel"][0])) > NAP * 0.9
    assert "call-tree" in output("report", "-t", "off_cpu", "-n0", guest.share / "trace")


@pytest.mark.only_with_all
@pytest.mark.machines(Machine())
def test_the_recipes(guest: Guest) -> None:
    def run(start: str) -> str:
        path = ":".join(map(str, (tools.for_host(), PPROF.parent, host.environment()["PATH"])))
        script = recipes.recipe("docs/profiles.md", start).replace(FLAMEGRAPH.name,
                                                                   f"perl {FLAMEGRAPH}")
        return host.run("bash", "-eo", "pipefail", "-c", script, cwd=guest.share,
                        env={"PATH": path})

    guest.run(f"""
        cd /share; printf '#!/bin/sh\\nexec call-tree 3000' >program; chmod +x program
        {recipes.recipe("docs/profiles.md", "sudo tallytrace record", sudo="")}
    """)
    assert re.search(r"hash +call-tree +parse", run("tallytrace report"))
    assert "flat%" in run("tallytrace export")
    assert "<title>hash (" in (guest.share / "cpu.svg").read_text()
    assert "<title>nap (" in (guest.share / "blocked.svg").read_text()
    assert re.search(r"cgroup: .*\n.*: /\n", pprof(guest.share / "hot.pb.gz", "-tags"))


@pytest.mark.debug
@pytest.mark.parametrize("bits", [64, 32])
def test_the_request_for_stacks(guest: Guest, bits: int) -> None:
    tracer = Tracer(guest, bits)
    session = Session(tracer, channel_request(1 << 14, 4))
    event = session.enable("getpid", abi.SYSCALL)
    session.enable("getppid", abi.SYSCALL)
    session.follow(tracer.remote.pid)

    def ask(flags: int, size: int) -> int:
        return tracer.remote.attempt("ioctl", event, abi.STACKS, abi.stacks_request(flags, size))

    for flags, size in ((0, 0), (4, 0), (19, 0), (1, 8), (3, 12), (3, 8200), (3, 65544)):
        assert ask(flags, size) == -errno.EINVAL, (flags, size)
    assert ask(3, 16) == 0
    session.start()
    assert ask(3, 16) == -errno.EPERM
    tracer.remote.call("getpid")
    tracer.remote.call("getppid")
    recorded = session.finish()
    prefix = "compat_" if bits == 32 else ""
    fields = recorded.named(f"{prefix}syscall_entry_getpid")[0].fields
    assert fields["callstack_kernel"]
    # A 32-bit program's frame pointers are followed in place of a copy.
    assert (len(fields["callstack_copy"]), bool(fields["callstack_user"])) == (
        (2, False) if bits == 64 else (0, True))
    assert not recorded.named(f"{prefix}syscall_entry_getppid")[0].fields
