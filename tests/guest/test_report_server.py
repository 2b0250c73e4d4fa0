# SPDX-License-Identifier: GPL-2.0-only
"""Why a request of slow-server.c was slow, by its own clock, by babeltrace2 and by perf."""

import re
from pathlib import Path

import pytest

from harness import host
from harness.build import tools
from harness.client import lttng, recipes
from harness.traces import trace
from harness.traces.reports import Document, document, notes, report, row
from harness.vm.guest import Guest, Machine

COUNTED = Machine(smp=1, icount=True)
DISK = "modprobe ext4; mke2fs /dev/vda >/dev/null; mount -t ext4 /dev/vda /mnt"


def explain(path: Path) -> Document:
    story = document("explain", "--sort", "elapsed", path, "request")
    assert sum(each["time"] for each in story["path"]) == story["about"]["elapsed"]
    return story


def check_preempted(path: Path) -> Document:
    """The path must give hog exactly its time on the CPU while the request slept."""
    story, events = explain(path), trace.read(path).events
    begin = events[0].time + story["about"]["start"]
    during = [event for event in events if 0 <= event.time - begin <= story["about"]["elapsed"]]
    slept = next(event.time for event in during if event.fields.get("prev_comm") == "server")
    hog, since = 0, slept
    for event in during:
        if event.fields.get("next_comm") == "hog":
            since = max(event.time, slept)
        elif event.fields.get("prev_comm") == "hog" and event.time > slept:
            hog += event.time - since
    top = story["path"][0]
    assert (top["name"], top["state"], top["by"], top["time"]) == ("flusher", "preempted", "hog",
                                                                   hog)
    assert story["about"]["answer"].endswith("ms: waiting for flusher, which was preempted by hog")
    return story


def run_recipe(guest: Guest, page: str, start: str) -> str:
    return host.run("bash", "-ec", recipes.recipe(page, start), cwd=guest.share,
                    env={"PATH": f"{tools.for_host()}:{host.environment()['PATH']}"})


@pytest.mark.machines(COUNTED)
def test_two_commands_name_flusher_and_hog(guest: Guest) -> None:
    record = recipes.recipe("README.md", "sudo tallytrace record -o server", sudo="")
    printed = guest.run(f"cd /share; {record}").stdout
    story = check_preempted(guest.share / "server")
    own = max(int(line.split()[1]) for line in printed.splitlines())
    assert story["about"]["elapsed"] == pytest.approx(own, abs=50_000)
    for key in ("time", "instructions"):
        assert story["path"][0][key] == pytest.approx(20_000_000, rel=0.01)
    assert "needs" not in notes(story)
    answer = story["about"]["answer"]
    assert run_recipe(guest, "README.md", "tallytrace explain").startswith(answer)
    assert run_recipe(guest, "docs/waits.md",
                      "tallytrace explain --sort elapsed server").startswith(answer)
    assert re.search(r"request .* waited 20.0 ms of 20.3 ms(.|\n)* 16.8 ms +33.6 ms +2  #\n",
                     run_recipe(guest, "docs/waits.md", "tallytrace report --sort elapsed"))
    assert re.search(r"flusher .* hog +40.\d ms",
                     run_recipe(guest, "docs/waits.md", "tallytrace report --table waits"))
    waits = report(guest.share / "server")["waits"]
    assert row(waits, "request")["blocked.thread"] == pytest.approx(40_000_000, rel=0.01)
    pauses = row(waits, "clock_nanosleep")
    assert pauses["blocked.timer"] == pauses["blocked"] > 400 * 90_000


@pytest.mark.machines(COUNTED, also=[Machine(smp=1), Machine("x86_64", "6.12", smp=1)])
def test_an_fsync_ends_at_the_disk(guest: Guest) -> None:
    """The disk is made slow, since an emulated one takes less time than the file system's code."""
    guest.run(DISK)
    guest.monitor("block_set_io_throttle scratch 0 0 0 0 0 4")
    try:
        guest.run("cd /share; " + recipes.recipe("docs/waits.md", "sudo tallytrace record -o disk",
                                                 sudo=""))
    finally:
        guest.monitor("block_set_io_throttle scratch 0 0 0 0 0 0")
        guest.run("umount /mnt")
    story = explain(guest.share / "disk")
    assert "waiting for flusher, which was waiting for the disk" in story["about"]["answer"]
    assert {each["cause"] for each in story["path"] if each["state"] == "blocked"} == {"disk"}
    assert run_recipe(guest, "docs/waits.md", "tallytrace explain --sort elapsed disk").startswith(
        story["about"]["answer"])
    # The completions are recorded although they hit the idle task, which is not followed.
    completions = trace.read(guest.share / "disk").named("block_rq_complete")
    assert 0 in {event.context["tid"] for event in completions}


@pytest.mark.only_with_all
@pytest.mark.machines(Machine(), Machine("x86_64", "6.12"))
def test_the_path_crosses_cpus(guest: Guest) -> None:
    guest.run("tallytrace record -o /share/t -- slow-server preempted")
    story = check_preempted(guest.share / "t")
    assert {(each["name"], each["cpu"]) for each in story["pieces"] if "cpu" in each} == {
        ("server", 0), ("flusher", 1)}


@pytest.mark.only_with_all
@pytest.mark.lttng
@pytest.mark.machines(COUNTED, Machine(smp=1, icount=True, tracer="lttng-modules"))
def test_a_trace_by_lttng(guest: Guest) -> None:
    """lttng-modules has no spans, so this asks for the slowest futex() of the server's thread."""
    guest.run(f"""
        {lttng.DAEMON}
        cd /share
        {recipes.recipe("docs/waits.md", "lttng create")}
    """)
    result = report(guest.share / "trace", "--sort", "elapsed", "--comm", "server")
    slowest = row(result["syscalls"], "futex")["slowest"]
    story = document("explain", guest.share / "trace", str(slowest))
    assert story["about"]["answer"] == ("20.0 of 20.0 ms: waiting for flusher, which was preempted "
                                        "by hog")
    pauses = row(result["waits"], "clock_nanosleep")
    assert pauses["blocked.timer"] == pauses["blocked"] > 0
    assert "needs" not in notes(document("report", "--table", "waits", guest.share / "trace"))


@pytest.mark.only_with_all
@pytest.mark.machines(COUNTED)
def test_the_waits_are_those_of_perf_sched_timehist(guest: Guest) -> None:
    """Both record the same run. perf has a line for each time that a thread leaves its CPU."""
    text = guest.run("""
        cd /tmp
        tallytrace record -o /share/t -- perf sched record -k mono -o data -- slow-server preempted
        perf sched timehist --state -i data
    """, timeout=180).stdout
    for name in ("server", "flusher", "hog"):
        lines = re.findall(rf"(?m)^ *([\d.]+) \[\d+\] +{name}\[(\d+)\S*"
                           r" +([\d.]+) +([\d.]+) +([\d.]+) +(\w)", text)
        # A thread's last line is its exit.
        lines = [line for line in lines if line[5] not in "XZ"]
        assert len(lines) > 2
        perf = {"running": 0.0, "runnable": 0.0, "blocked": 0.0}
        for before, (_, _, wait, delay, run, _) in zip(lines, lines[1:]):
            # perf 6.1 prints W for a thread that was preempted in the kernel.
            runnable = float(wait if before[5] in "RW" else delay)
            perf["running"] += float(run) * 1e6
            perf["runnable"] += runnable * 1e6
            perf["blocked"] += (float(wait) - runnable) * 1e6
        ours = row(document("report", "--table", "waits", "--tid", lines[0][1], "--time",
                            f"{lines[0][0]},{lines[-1][0]}", guest.share / "t")["waits"], name)
        print(name, len(lines), perf, {key: ours[key] for key in perf})
        # perf cuts each figure to whole microseconds, and its probe runs beside ours.
        assert {key: ours[key] for key in perf} == pytest.approx(perf, abs=3000 * len(lines))


@pytest.mark.machines(Machine())
def test_explain_prints_the_fields_of_an_added_event(guest: Guest) -> None:
    guest.run("ip link set lo up; "
              "tallytrace record -o /share/t -e net_dev_queue -- ping -c 1 127.0.0.1")
    details = next(each["details"] for each in document("explain", guest.share / "t",
                                                        "sendto")["events"]
                   if each["event"] == "net_dev_queue")
    assert re.search(r'name="lo" network_header_type=1 \(_?ipv4\) network_header={version=4 .* '
                     r"daddr=\[127, 0, 0, 1\]", details), details
