# SPDX-License-Identifier: GPL-2.0-only
"""Field case 28: a kernel update changes what the probes were written or generated for."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from harness import cache, host, sources
from harness.build import kernels, tracers
from harness.client import abi, lttng
from harness.vm.guest import Guest, Machine


def rewrite(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    assert old in text
    # The copy is made of hard links.
    path.unlink()
    path.write_text(text.replace(old, new))


@pytest.mark.only_with_all
@pytest.mark.machines(Machine())
def test_an_event_whose_prototype_has_changed_is_still_recorded(guest: Guest) -> None:
    kernel = kernels.get(guest.machine.arch, guest.machine.kernel)
    original = kernel.headers.parents[2]
    with tempfile.TemporaryDirectory(dir=cache.ROOT) as folder:
        copy, tree = Path(folder) / "headers", Path(folder) / "source"
        host.run("cp", "-al", original, copy)
        changed = replace(kernel, headers=copy / kernel.headers.relative_to(original))
        rewrite(changed.headers / "Makefile", str(original), str(copy))
        include, = copy.glob("usr/src/*-common/include")
        rewrite(include / "trace/events/sched.h",
                "sched_wakeup,\n\t     TP_PROTO(struct task_struct *p),\n\t     TP_ARGS(p)",
                "sched_wakeup, TP_PROTO(int cause, struct task_struct *p), TP_ARGS(cause, p)")
        rewrite(include / "linux/blk-mq.h", "blk_rq_sectors", "blk_rq_renamed")
        # One event needs a symbol that modules cannot have, and one differs from the kernel's.
        task = include / "trace/events/task.h"
        rewrite(task, "__entry->clone_flags = clone_flags;", "__entry->clone_flags = nr_threads;")
        rewrite(task, "#include <linux/tracepoint.h>",
                "#include <linux/tracepoint.h>\n#include <linux/sched/stat.h>")
        rewrite(task, "oldcomm", "before")
        rewrite(include / "trace/events/signal.h", "#include <linux/signal.h>", "#error It is gone")
        rewrite(changed.headers / "Module.symvers", "pvclock_gtod_register_notifier", "withdrawn")
        sources.sync(sources.read(), tree)
        warnings = tracers.make(changed, tree, "modules")
        assert "probes/typed/block.c does not fit this kernel" in warnings
        for module in tree.glob("*.ko"):
            shutil.copy(module, guest.share)
    guest.run("insmod /share/lttng-tracer.ko generated_probes=2")
    twins = guest.run("tallytrace list events | grep -o 'by_perf_.*'").stdout.split()
    assert "by_perf_kmem_kmalloc" in twins
    assert not [name for name in twins if name.startswith(("by_perf_task_", "by_perf_signal_"))]
    guest.run(f"grep 'clock: kernel' {abi.DEBUGFS}/sessions")
    guest.run("rmmod lttng-tracer; insmod /share/lttng-tracer.ko")
    recorded = lttng.record(
        guest, "lttng enable-event -k sched_wakeup,sched_waking,block_rq_issue,task_rename",
        "known name=sleeper sleep=5; dd if=/dev/zero of=/dev/vda seek=40 count=1 conv=fsync")
    general, typed = (next(event.fields for event in recorded.named(name)
                           if event.fields["comm"] == "sleeper")
                      for name in ("sched_wakeup", "sched_waking"))
    assert (general["pid"], general["prio"]) == (typed["tid"], typed["prio"] + 100)
    assert "sleeper" in {event.fields["newcomm"] for event in recorded.named("task_rename")}
    assert (40, 4096, "W") in {
        (event.fields["sector"], event.fields["bytes"], event.fields["rwbs"][0])
        for event in recorded.named("block_rq_issue")}
