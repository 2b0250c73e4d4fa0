# SPDX-License-Identifier: GPL-2.0-only
"""Records the same work with tallytrace and with perf in a guest, for this machine to read."""

import json
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from harness import host, packages
from harness.arch import HOST
from harness.vm.guest import Guest, Machine

# Debian's bash has no frame pointers on x86-64, and its stacks are some 20 frames deep.
WORK = "bash -c 'f() { for i in 1 2 3; do x=${i/2/y}$((i * 3)); done; }; while :; do f; done'"
FREQUENCY = 2000
SECONDS = (1, 10)
METHODS = ("fp", "dwarf")


class Reading(NamedTuple):
    command: list[str | Path]
    samples: int


def record(folder: Path) -> None:
    packages.install([*packages.for_guests([HOST]), "linux-perf"])
    with Guest(Machine(HOST.name, "6.12", memory_mb=2048)) as guest:
        guest.run("cat /proc/kallsyms >/share/kallsyms")
        for method in METHODS:
            for seconds in SECONDS:
                options = f"-q -F {FREQUENCY} --call-graph {method}"
                work = f"sh /tmp/work {seconds}"
                (guest.share / "work").write_text(f"timeout $1 {WORK}; true")
                guest.run(f"""
                    cd /tmp; cp /share/work .
                    tallytrace record {options} --sample cpu-clock --no-defaults \\
                        -o {method}{seconds} -- {work}
                    perf --buildid-dir /tmp/files record {options} -e cpu-clock -m 32M \\
                        -o {method}{seconds}.data -- {work}
                    mv {method}{seconds} {method}{seconds}.data /share
                """, 600)
            guest.run(f"""
                tallytrace record {options} --sample cpu-clock -o /tmp/all -- {work}
                mv /tmp/all /share/{method}-defaults
            """, 600)
        guest.run("tar -C /tmp -cf /share/files.tar files", 300)
        guest.check_kernel()
        shutil.copytree(guest.share, folder, dirs_exist_ok=True)
    host.run("tar", "-C", folder, "-xf", folder / "files.tar")


def ours(tallytrace: Path, folder: Path, name: str) -> Reading:
    rows = json.loads(host.run(tallytrace, "report", "--json", "-t", "profile", folder / name))
    if "execute_command" not in {row["name"] for row in rows["profile"]}:
        raise host.HarnessError(f"the profile of {name} lacks bash's functions")
    return Reading([tallytrace, "export", "--folded", "-o", "/dev/null", folder / name],
                   sum(row["samples"] for row in rows["profile"]))


def perf(folder: Path, name: str) -> Reading:
    """Inlined frames are left out, because perf would run addr2line for them."""
    source = ["--force", "--input", f"{folder}/{name}.data"]
    script = " ".join(["perf", f"--buildid-dir {folder}/files", "script", "--no-inline",
                       f"--kallsyms={folder}/kallsyms", *source])
    if "execute_command" not in host.run("sh", "-c", script):
        raise host.HarnessError(f"perf script does not name bash's functions in {name}")
    counts = re.findall(r"SAMPLE events: +(\d+)", host.run("perf", "report", "--stats", *source))
    return Reading(["sh", "-c", f"exec {script} >/dev/null"], int(counts[0]))
