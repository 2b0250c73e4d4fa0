# SPDX-License-Identifier: GPL-2.0-only
"""What the modules take: time to build, room on disk and in memory, and time to start."""

import re
import resource
import tempfile
from pathlib import Path

import table
from cases import LTTNG, OURS
from harness import host, sources
from harness.build import kernels, tracers
from harness.client import lttng
from harness.vm.guest import Guest, Machine

# Starting or destroying a session of all events may take this, or twice what lttng-modules takes.
SECONDS = 5


def kernel_memory(guest: Guest) -> int:
    """In KiB."""
    text = guest.run("cat /proc/meminfo").stdout
    return sum(map(int, re.findall(r"^(?:Slab|VmallocUsed|Percpu): +(\d+)", text, re.MULTILINE)))


def build(tracer: str) -> list[object]:
    kernel = kernels.get("arm64", "6.1")
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder)
        if tracer == OURS:
            sources.sync(sources.read(), tree)
        else:
            tree = tracers.unpack_reference(tree)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        tracers.make(kernel, tree, "modules")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        modules = list(tree.rglob("*.ko"))
        return [sum(after[:2]) - sum(before[:2]), len(modules),
                sum(path.stat().st_size for path in modules) / 1024]


def load(tracer: str) -> tuple[int, float, float]:
    """Kernel memory in KiB with the daemon idle, and the seconds of a start and of a destroy."""
    with Guest(Machine(tracer=tracer)) as guest:
        def memory() -> int:
            guest.run("echo 3 >/proc/sys/vm/drop_caches; sleep 1")
            return kernel_memory(guest)

        def seconds(script: str) -> float:
            return float(
                guest.run(f"bash -c 'TIMEFORMAT=%R; time ({script}) >/dev/null'").stderr.split()
                [-1])

        before = memory()
        guest.run(lttng.DAEMON)
        used = memory() - before
        guest.run("lttng create --output /tmp/trace")
        return used, seconds("lttng enable-event -k -a; lttng start"), seconds("lttng destroy")


def run() -> int:
    with host.step("building and loading both tracers"):
        rows = {tracer: (build(tracer), load(tracer)) for tracer in (OURS, LTTNG)}
    table.show("The modules, for arm64 and Linux 6.1:", [
        "", "Build (CPU seconds)", "Modules", "Size (KiB)", "Memory (KiB)", "Start all (s)",
        "Destroy (s)"], [[tracer, *built, loaded[0], f"{loaded[1]:.1f}", f"{loaded[2]:.1f}"]
                         for tracer, (built, loaded) in rows.items()])
    print()
    return table.verdict(
        "all events start and stop in time",
        all(ours <= max(SECONDS, 2 * theirs)
            for ours, theirs in zip(rows[OURS][1][1:], rows[LTTNG][1][1:])))
