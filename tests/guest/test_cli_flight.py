# SPDX-License-Identifier: MIT
"""tallytrace record --flight: what fires a snapshot, and what a long run must outlive."""

import json
import re
from pathlib import Path
from typing import Any

import pytest

from harness import host
from harness.traces import trace
from harness.traces.reports import document
from harness.vm.guest import Guest, Machine

pytestmark = pytest.mark.machines(Machine())

FLIGHT = "tallytrace record --flight 256K"
# For the command, whose parent is the recorder: asks for a snapshot, and waits for word of it.
SNAP = """snap() {
    kill -USR2 $PPID; until [ $(grep -c "at SIGUSR2" /tmp/said) -ge $1 ]; do sleep 0.1; done
}"""


def manifest(folder: Path, number: int) -> dict[str, Any]:
    return dict(json.loads((folder / f"tallytrace/manifest-snapshot-{number}.json").read_text()))


def marks(snapshot: Path) -> int:
    return len(trace.read(snapshot).named("tallytrace_mark"))


def test_a_snapshot_names_the_call_that_fired_it(guest: Guest) -> None:
    said = guest.run(f"""{FLIGHT} -o /share/flight --max 1 --when 'ret == -21' -- \\
        sh -c 'dd if=/dev/zero of=/dev/null bs=1M count=1; true >/ || true'""").stderr
    snapshot, listed = guest.share / "flight/snapshot-1", manifest(guest.share / "flight", 1)
    assert listed["complete"]
    assert listed["files"] == {path.name: path.stat().st_size for path in snapshot.iterdir()}
    call, = (event for event in trace.read(snapshot).events if event.fields.get("ret") == -21)
    fired = listed["fired_by"]
    assert (f"syscall_exit_{fired['call']}", fired["tid"], fired["cpu"]) == (
        call.name, call.context["tid"], call.cpu)
    assert f"snapshot-1: a call of openat by thread {fired['tid']}\n" in said
    exits = re.findall(rf"^\[(\d+)\].* syscall_exit_.* tid = {fired['tid']},.* ret = (-?\d+)",
                       host.run("babeltrace2", "--clock-cycles", snapshot), re.MULTILINE)
    assert [ret for time, ret in exits if int(time) <= fired["time"]][-1] == "-21"


@pytest.mark.machines(Machine(), also=[Machine("x86_64", "6.12"), Machine(kernel="debug")])
@pytest.mark.parametrize("test", ['flags == 0 && filename == "/etc/*"', "ret == -20"])
def test_a_filter_limits_the_calls_that_fire(guest: Guest, test: str) -> None:
    """Opening /absent fails first, and on a CPU of its own."""
    guest.run(f"""{FLIGHT} -o /share/flight --syscall openat --filter '{test}' --after 1h \\
        --when 'ret < 0 && $ctx.procname == "cat"' -- \\
        sh -c 'taskset 1 cat /absent; taskset 2 cat /etc/passwd/x; true'""")
    assert manifest(guest.share / "flight", 1)["fired_by"]["cpu"] == 1
    exits = trace.read(guest.share / "flight/snapshot-1").named("syscall_exit_openat")
    assert exits[-1].fields["ret"] == -20


def test_a_condition_reads_arguments_that_follow_strings(guest: Guest) -> None:
    said = guest.run(f"""touch /tmp/a; {FLIGHT} -o /share/flight --syscall 'rename*' \\
        --when 'oldname == "/tmp/b" && newname == "/tmp/c" && newdfd == -100' -- \\
        sh -c 'taskset 1 mv /tmp/a /tmp/b; taskset 2 mv /tmp/b /tmp/c'""").stderr
    assert "1 snapshot," in said and manifest(guest.share / "flight", 1)["fired_by"]["cpu"] == 1


def test_a_renamed_folder_is_followed_and_is_the_users_at_once(guest: Guest) -> None:
    result = guest.run(f"""
        SUDO_UID=65534 SUDO_GID=100 {FLIGHT} --max 2 -o /tmp/old -- sh -c '{SNAP}
            mv /tmp/old /tmp/new; mark-spans >/dev/null; snap 1
            find /tmp/new | xargs stat -c %u:%g | sort -u
            ln -s /root /tmp/new/snapshot-2; snap 2; ls /root' 2>/tmp/said
        cat /tmp/said >&2; rm /tmp/new/snapshot-2; cp -r /tmp/new /share
    """)
    assert result.stdout == "65534:100\n"
    assert "/tmp/new/snapshot-1: at SIGUSR2" in result.stderr
    assert "stopped after 2 snapshots, the limit that --max sets" in result.stderr
    assert [marks(path) for path in guest.share.glob("new/snapshot-[13]")] == [1, 1]
    assert "fired_by" not in manifest(guest.share / "new", 3)


@pytest.mark.parametrize("limit, wanted", [(0, [2, 2]), (1, [1])])
def test_a_failed_snapshot_keeps_the_buffer(guest: Guest, limit: int, wanted: list[int]) -> None:
    """The last one that --max allows stops the recording, and is tried until it is saved."""
    said = guest.run(f"""
        mkdir /tmp/small
        unshare --mount sh -e <<'END'
            mount -t tmpfs -o size=3m small /tmp/small
            {FLIGHT} --max {limit} --syscall fsync -o /tmp/small/flight -- sh -c '{SNAP}
                mark-spans; cat /dev/zero >/tmp/small/filler; snap 1
                mark-spans; rm /tmp/small/filler; snap 2' 2>/tmp/said
            cp -r /tmp/small/flight /share; cat /tmp/said
END
    """).stdout
    assert re.search("snapshot-1 .at SIGUSR2. failed: .*No space left.*the buffer is kept", said)
    assert [marks(path) for path in sorted(guest.share.glob("flight/snapshot-*"))] == wanted
    assert not list(guest.share.glob("flight/tallytrace/unfinished*"))


def test_other_processes_mappings_take_no_disk(guest: Guest) -> None:
    """The program that is sampled has ended before the snapshot."""
    size = guest.run(f"""
        sh -c 'until [ -e /tmp/go ]; do sleep 0.1; done; remap 1000; touch /tmp/done' &
        {FLIGHT} --no-defaults --sample cpu-clock -F 200 -o /share/flight -- sh -c '
            known busy=300; touch /tmp/go; until [ -e /tmp/done ]; do sleep 0.2; done
            stat -c %s /share/flight/tallytrace/mappings'
    """).stdout
    assert size == "0\n"
    assert "//anon" not in (guest.share / "flight/tallytrace/mappings").read_text()
    symbols = document("report", guest.share / "flight")["symbols"]
    assert sum(each["samples"] for each in symbols if each["object"] == "known") > 10
