# SPDX-License-Identifier: GPL-2.0-only
"""Sums: through the guest program show-sums, and the frozen numbers and layouts of their ioctls."""

import json
import shlex
import struct
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from harness.client import abi
from harness.vm.guest import Guest

THREAD, PROCESS, CGROUP, SYSCALL, IRQ, SPAN, CPU = (1 << bit for bit in range(7))
CREATE, COUNTER, FOLLOW, ADD_CGROUP, START, STOP, INTERVAL, ROWS, PATH, SPAN_NAME = range(
    0xF740, 0xF74A)
DELAY = FROM_EXEC = 1
INTERVAL_REQUEST = abi.sized(bytes(60))
CGROUPS = "/tmp/cgroup"
# "inside CGROUP COMMAND..." runs a command that has been in no other cgroup since its exec.
PRELUDE = f"""
    inside() {{ sh -c 'echo $$ >{CGROUPS}/$0/cgroup.procs; exec "$@"' "$@"; }}
"""

Row = dict[str, Any]


def create_request(by: int, flags: int = 0, rows: int = 64) -> bytes:
    return abi.sized(struct.pack("<IIIIIQ", by, flags, rows, 0, 0, 0))


def counter_request(counter: abi.Counter) -> bytes:
    return abi.sized(struct.pack("<I96s256s", 0, counter.packed(), b"counter"))


def follow_request(pid: int, flags: int = 0) -> bytes:
    return abi.sized(struct.pack("<Ii", flags, pid))


def rows_request(cpu: int, first: int, count: int, address: int) -> bytes:
    """Also a request for a path, with the row and the room in the place of `first` and `count`."""
    return abi.sized(struct.pack("<IIIQ", cpu, first, count, address))


@dataclass
class Sums:
    rows: list[Row]
    output: str = ""  # The script's.

    def where(self, **wanted: object) -> list[Row]:
        return [row for row in self.rows
                if all(row.get(key) == value for key, value in wanted.items())]

    def one(self, **wanted: object) -> Row:
        found = self.where(**wanted)
        assert len(found) == 1, f"{len(found)} rows have {wanted}: {found or self.rows}"
        return found[0]

    def total(self, figure: str, **wanted: object) -> int:
        return sum(row[figure] for row in self.where(**wanted))

    def check(self) -> None:
        """In each interval and on each CPU, the rows add up to the total, and none is negative."""
        groups: dict[tuple[int, ...], list[Row]] = defaultdict(list)
        for row in self.rows:
            if row["kind"] != "stats" and not row["by"] & SPAN:
                groups[row["interval"], row["by"], row["cpu"]].append(row)
        for key, rows in groups.items():
            total, = (row for row in rows if row["kind"] == "total")
            for figure in ("time", *(name[:-5] for name in total if name.endswith("-gaps"))):
                assert sum(row[figure] for row in rows) == 2 * total[figure], f"{figure} of {key}"
                assert total[figure] < 1 << 50, f"{figure} of {key}"


def parse(text: str, output: str = "") -> Sums:
    sums = Sums([json.loads(line) for line in text.splitlines()], output)
    sums.check()
    return sums


def command(options: str, script: str) -> str:
    return f"show-sums {options} {shlex.quote(PRELUDE + script)}"


def count(guest: Guest, options: str, script: str, timeout: int = 60) -> Sums:
    """Runs the script under sums with the options of show-sums."""
    result = guest.run(f"modprobe lttng-tracer; {command(options, script)}", timeout)
    return parse(result.stdout, result.stderr)


def mount_cgroups(guest: Guest, *names: str) -> None:
    guest.run(f"""
        mkdir -p {CGROUPS}; mount -t cgroup2 none {CGROUPS}; cd {CGROUPS}
        for name in {shlex.join(names)}; do mkdir "$name"; done
    """)


def unmount_cgroups(guest: Guest) -> None:
    """Also kills what is in them."""
    guest.run(f"""
        grep -q ' {CGROUPS} ' /proc/mounts || exit 0
        cd {CGROUPS}
        for file in */cgroup.kill; do [ ! -e "$file" ] || echo 1 >"$file"; done
        until find . -mindepth 1 -depth -type d -exec rmdir {{}} +; do sleep 0.1; done
        ! grep -qw cpu cgroup.subtree_control || echo -cpu >cgroup.subtree_control
        cd /; umount {CGROUPS}
    """, 120)
