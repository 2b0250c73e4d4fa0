# SPDX-License-Identifier: GPL-2.0-only
"""An lttng session called "stalled", on a disk that a test can freeze."""

from harness.client import lttng
from harness.vm.guest import Guest

THAW = "fsfreeze --unfreeze /mnt"
# Waits until a thread of the consumer is in a write to the frozen disk.
STUCK = """
    until for pid in $(pidof lttng-consumerd); do cat /proc/$pid/task/*/wchan; done |
        grep -q percpu_rwsem_wait; do sleep 0.1; done
"""


def create(name: str, folder: str) -> str:
    return f"""
        lttng create {name} --output {folder}/{name}
        lttng enable-event -k lttng_logger; lttng start
    """


def start_on_a_disk(guest: Guest, modules: str = "") -> None:
    guest.run(f"""
        modprobe -a ext4 {modules}; {lttng.DAEMON}
        mke2fs /dev/vda; mount -t ext4 /dev/vda /mnt
        {create("stalled", "/mnt")}
        until [ -s /mnt/stalled/kernel/metadata ]; do sleep 0.1; done
    """)
