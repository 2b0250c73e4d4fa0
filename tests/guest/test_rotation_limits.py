# SPDX-License-Identifier: GPL-2.0-only
"""The waits that docs/lttng.md puts down to lttng-tools are the same under lttng-modules."""

import pytest

from harness.client import lttng
from harness.client.stalls import STUCK, THAW, create, start_on_a_disk
from harness.traces import trace
from harness.vm.guest import Guest, Machine

pytestmark = [pytest.mark.only_with_all,
              pytest.mark.machines(Machine(), Machine(tracer="lttng-modules"))]


def waits_for(command: str, release: str) -> str:
    return f"""
        {{ {command}; : >/tmp/ended; }} & waiting=$!
        sleep 3; [ ! -e /tmp/ended ]
        {release}; wait $waiting
    """


@pytest.mark.lttng
def test_destroy_waits_for_the_metadata_thread(guest: Guest) -> None:
    """Other commands work meanwhile."""
    start_on_a_disk(guest)
    guest.run(f"""
        {create("well", "/tmp")}
        fsfreeze --freeze /mnt; lttng enable-event -k -s stalled sched_process_fork {STUCK}
        lttng enable-event -k -s well sched_process_exec; /bin/true
        {waits_for("lttng destroy well", f"lttng list; {THAW}")}
        lttng destroy stalled; umount /mnt
    """)
    assert "/bin/true" in [event.fields["filename"]
                           for event in lttng.fetch(guest, "/tmp/well").events]


@pytest.mark.lttng
def test_a_rotation_waits_for_the_data_thread(guest: Guest) -> None:
    start_on_a_disk(guest)
    guest.run(f"""
        lttng create well --output /tmp/well
        lttng enable-event -k lttng_logger --filter 'msg == "first"'; lttng start
        fsfreeze --freeze /mnt; dd if=/dev/zero of=/proc/lttng-logger bs=1k count=2500 {STUCK}
        printf first >/proc/lttng-logger
        {waits_for("lttng rotate well", THAW)}
        lttng destroy --all; umount /mnt; cp -r /tmp/well /share
    """)
    first, _ = lttng.chunks(guest.share / "well")
    assert [event.fields["msg"] for event in trace.read(first).events] == ["first"]


def test_the_relay_takes_the_next_sessions_chunk_for_this_one(guest: Guest) -> None:
    """The relay of 2.16 does not."""
    guest.run(f"""
        {lttng.DAEMON}; lttng-relayd --daemonize --output /tmp/relay
        for name in first second; do
            lttng create $name --set-url net://127.0.0.1
            lttng enable-event -k lttng_logger; lttng start
        done
        printf both >/proc/lttng-logger
        {waits_for("lttng rotate first", "lttng rotate second")}
        lttng destroy second; lttng destroy first
    """)
    relayed = lttng.fetch(guest, "/tmp/relay")
    assert [event.fields["msg"] for event in relayed.events] == ["both"] * 2
