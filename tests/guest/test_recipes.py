# SPDX-License-Identifier: GPL-2.0-only
"""The recipes in the docs, run from their own text."""

import csv
import json
import re

import pytest

from harness import host
from harness.build import tools
from harness.client import lttng, recipes
from harness.traces import trace
from harness.traces.reports import document, output, report, row
from harness.vm.guest import Guest, Machine

ON_A_PMU = pytest.mark.machines(Machine())

RECIPES = {
    "first": ("README.md", "lttng create"),
    "counters": ("docs/counters.md", "lttng add-context"),
    "trigger": ("docs/counters.md", "lttng add-trigger"),
    "filters": ("docs/filters.md", "lttng enable-event"),
    "report": ("docs/reports.md", "lttng create"),
    "relay": ("docs/lttng.md", "lttng-relayd"),
    "stream": ("docs/lttng.md", "lttng create web"),
    "live": ("docs/lttng.md", "lttng create watch"),
    "view": ("docs/lttng.md", "babeltrace2"),
    "map": ("docs/maps.md", "lttng create"),  # test_maps_lttng.py runs this one.
    "mend": ("docs/lttng.md", "cp LATER"),  # test_rotation.py runs this one.
    "link": ("docs/library.md", "cc "),  # tests/tools/test_install.py runs this one.
    "tar": ("README.md", "sudo tallytrace record -o before"),
    "tar's threads": ("README.md", "tallytrace report"),
    "server": ("docs/recording.md", "sudo tallytrace record -o before"),
    "expensive call": ("docs/recording.md", "sudo tallytrace record -o slow"),
    "failed call": ("docs/recording.md", "sudo tallytrace record --flight"),
    # test_cli_stat.py and test_cli_serve.py run these.
    **{start: ("docs/live.md", f"sudo tallytrace {start}")
       for start in ("stat tar", "stat --by", "stat -a", "stat -r", "top")},
    "serve": ("docs/metrics.md", "sudo tallytrace serve"),
    # test_profiles.py runs these three.
    "sampling": ("docs/profiles.md", "sudo tallytrace record"),
    "profile": ("docs/profiles.md", "tallytrace report"),
    "flame graph": ("docs/profiles.md", "tallytrace export"),
    "doctor": ("docs/recording.md", "sudo tallytrace doctor"),
    **{table: ("docs/reports.md", f"tallytrace report --table {table}")
       for table in ("threads", "syscalls", "spans", "worst")},
    "json": ("docs/reports.md", "tallytrace report --json"),
    # test_report_server.py runs these.
    **{start: ("README.md", start)
       for start in ("sudo tallytrace record -o server", "tallytrace explain")},
    **{f"waits: {start}": ("docs/waits.md", start)
       for start in ("tallytrace report --sort", "tallytrace report --table", "lttng create",
                     "tallytrace explain --sort elapsed server", "sudo tallytrace record",
                     "tallytrace explain --sort elapsed disk")},
    "diff": ("docs/diff.md", "tallytrace diff"),
    "baseline": ("docs/diff.md", "for run in"),
    "html": ("docs/timeline.md", "tallytrace report --html"),
    "export": ("docs/timeline.md", "tallytrace export"),
}
# These change the machine that they run on, or start the tests and benchmarks themselves.
FOR_THE_HOST = re.compile(r"(sudo )?(make|apt-get|mokutil) |bench/|tests/|/usr/bin/python3 ")
MESSAGES = {("docs/filters.md", "a filter will never match")}
SERVER = "printf '#!/bin/sh\\nexec known touch=300' >server; chmod +x server"


def recipe(name: str, **places: str) -> str:
    """The guest is its own collector, can write only under /tmp, and has only root."""
    text = recipes.recipe(*RECIPES[name], collector="127.0.0.1", MACHINE="guest", srv="tmp",
                          sudo="", **places)
    # The shell would go on after a failure on the left of "&&".
    return re.sub(r" && (?=lttng )", "\n", text)


def test_no_recipe_is_left_out() -> None:
    shown = {block for page in recipes.pages() for block in recipes.blocks(page)
             if not FOR_THE_HOST.match(block)}
    assert shown == {recipes.recipe(*place) for place in (*RECIPES.values(), *MESSAGES)}


@ON_A_PMU
@pytest.mark.lttng
def test_streaming_to_a_collector(guest: Guest) -> None:
    schedules = guest.run(f"""
        {lttng.DAEMON}
        {recipe("relay")}
        {recipe("stream")}
        lttng --mi xml list web; lttng rotate; lttng destroy
        until [ $(ls /tmp/traces/guest/web*/archives | wc -l) = 2 ]; do sleep 0.1; done
        cp -r /tmp/traces/guest/web* /share/web
    """).stdout
    assert "<time_us>600000000</time_us>" in schedules
    first, _ = lttng.chunks(guest.share / "web")
    events = trace.read(first).events
    assert {"sched_switch", "irq_handler_entry"} <= {event.name for event in events}
    assert set(events[0].context) == {"perf_cpu_cycles", "tid"}
    assert report(first)["about"]["events"] == len(events)


@pytest.mark.only_with_all
@ON_A_PMU
@pytest.mark.lttng
def test_watching_live(guest: Guest) -> None:
    """The session ends just after its metadata has grown."""
    guest.run(f"""
        {lttng.DAEMON}
        {recipe("relay")}
        {recipe("live")}
        {{ {recipe("view")} }} >/tmp/live &
        until grep -q 'perf_cpu_cycles.*"/bin/true"' /tmp/live; do /bin/true; sleep 0.3; done
        lttng enable-event -k lttng_logger; printf last >/proc/lttng-logger
        lttng destroy --no-wait
        until grep -aqr last /tmp/traces/guest/watch*/kernel/channel*; do sleep 0.1; done
    """)
    assert lttng.fetch(guest, "/tmp/traces").named("lttng_logger")[0].fields["msg"] == "last"


@pytest.mark.only_with_all
@ON_A_PMU
@pytest.mark.lttng
def test_the_first_session(guest: Guest) -> None:
    guest.run(f"export LTTNG_HOME=/tmp; {lttng.DAEMON}\n{recipe('first')} sleep 0.1; lttng destroy")
    switch = lttng.fetch(guest, "/tmp/lttng-traces").named("sched_switch")[-1]
    assert switch.context["perf_cpu_cycles"] and switch.context["tid"] == switch.fields["prev_tid"]


@pytest.mark.only_with_all
@pytest.mark.machines(Machine(smp=1, icount=True))
@pytest.mark.lttng
def test_the_recipes_of_one_machine(guest: Guest) -> None:
    """QEMU has no branch counters, so another stands in for the one that a recipe names."""
    output = guest.run(f"""
        {lttng.DAEMON}; cd /tmp
        {SERVER}
        {recipe("report")}
        mv trace /share/reported
        lttng create flight --snapshot --output /share/flight
        {recipe("filters")}
        {recipe("counters").replace("branch-misses", "instructions")}
        {recipe("trigger")}
        lttng start
        known read=3 name=nginx read=1 read=2
        until [ -d /share/flight ]; do dd if=/dev/zero of=/dev/null bs=16M count=1; done
        lttng remove-trigger trigger0; lttng destroy flight
    """, 120).stdout
    assert "known" in output
    assert row(report(guest.share / "reported")["threads"], "known")["page-faults"] >= 300
    flight = trace.read(min((guest.share / "flight").iterdir()))
    assert set(flight.events[0].context) == {"perf_cpu_cycles", "perf_cpu_page_fault"}
    switches, reads = flight.named("sched_switch"), flight.named("syscall_entry_read")
    assert switches and all(event.fields["prev_tid"] == 1
                            or event.fields["next_comm"].startswith("kworker/")
                            for event in switches)
    assert [event.fields["count"] for event in reads] == [8192]


@pytest.mark.only_with_all
@pytest.mark.machines(Machine(smp=1, icount=True))
def test_the_recipes_of_recording(guest: Guest) -> None:
    def run(script: str) -> str:
        return guest.run(f"cd /share; {SERVER}\n{script}", 120).stdout

    assert "ok       instructions:" in run(recipe("doctor"))
    assert "known" in run(recipe("server"))
    assert row(report(guest.share / "before")["threads"], "known")["page-faults"] >= 300
    assert "syscall read in dd" in run(f"""
        dd if=/dev/zero of=/dev/null bs=16M & expensive=$!
        {recipe("expensive call", **{"1234": "$expensive"})}
        kill $expensive
    """)
    assert len(list(guest.share.glob("slow/snapshot-*"))) == 3
    run(f"""
        mkdir failed; cd failed
        while :; do cat /tmp/absent /etc/absent || true; sleep 0.1; done 2>/dev/null & failing=$!
        {recipe("failed call")}
        kill $failing
    """)
    fired = [event.fields["filename"] for snapshot in guest.share.glob("failed/*/snapshot-1")
             for event in trace.read(snapshot).named("syscall_entry_openat")]
    assert "/etc/absent" in fired and "/tmp/absent" not in fired


@pytest.mark.only_with_all
@pytest.mark.machines(Machine(smp=1, icount=True))
def test_the_recipes_of_reading(guest: Guest) -> None:
    def run(name: str, status: int = 0, **places: str) -> str:
        path = f"{tools.for_host()}:{host.environment()['PATH']}"
        result = host.attempt("bash", "-eo", "pipefail", "-c", recipe(name, **places),
                              cwd=guest.share, env={"PATH": path})
        assert result.returncode == status, result.stderr
        return result.stdout

    guest.run(f"""
        cd /share
        {recipe("tar")}
        for run in 1 2 3; do
            {recipe("tar", before="before-$run")}
            {recipe("tar", before="after-$run", tar="tar -b 1 $(which known)")}
        done
        cp -r before backup
        tallytrace record -o known -- known-cost
    """, 240)
    assert " gzip " in run("tar's threads") and " gzip " in run("threads")
    assert " execve " in run("syscalls")
    assert re.search(r"touch +3 .* 4,007 ", run("spans"))
    worst = document("report", guest.share / "known")["worst"][0]["instance"]
    assert re.search(rf"read +{worst} +reader", run("worst"))
    assert "syscall read in reader" in output("explain", guest.share / "known", str(worst))
    assert re.search(r"instructions=5% .* over", run("diff", 1))
    assert re.search(r"syscalls/read/instructions=10% .* over", run("baseline", 1))
    assert '"gzip"' in run("json")
    calls = csv.DictReader((guest.share / "calls.csv").read_text().splitlines())
    assert "execve" in {call["name"] for call in calls}
    run("html")
    assert "gzip" in (guest.share / "backup.html").read_text()
    run("export")
    exported = json.loads((guest.share / "known.json").read_text())["traceEvents"]
    assert "touch" in {event["name"] for event in exported}
