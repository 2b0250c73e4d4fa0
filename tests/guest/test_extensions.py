# SPDX-License-Identifier: GPL-2.0-only
"""A new sink or hook is one new file, and one line that registers it."""

import shutil
import tempfile
from pathlib import Path

import pytest

from harness import cache, sources
from harness.build import kernels, tracers
from harness.client import abi, lttng
from harness.client.abi import Session, Tracer
from harness.vm.guest import Guest, Machine

PARAMETERS = "/sys/module/lttng_tracer/parameters"


@pytest.mark.only_with_all
@pytest.mark.machines(Machine(tracer="none"))
def test_a_new_sink_and_a_new_hook(guest: Guest) -> None:
    with tempfile.TemporaryDirectory(dir=cache.ROOT) as folder:
        tree = Path(folder)
        sources.sync(sources.read(), tree)
        shutil.copy(tree / "tests/extensions/call-sink.c", tree / "sink")
        shutil.copy(tree / "tests/extensions/call-hook.c", tree / "counter")
        main = tree / "module/main.c"
        main.write_text(main.read_text().replace(
            "\tPART(abi", "\tPART(call_sink, true) \\\n\tPART(call_hook, true) \\\n\tPART(abi"))
        kernel = kernels.get(guest.machine.arch, guest.machine.kernel)
        assert not tracers.make(kernel, tree, "modules", *kernel.warnings)
        shutil.copy(tree / "lttng-tracer.ko", guest.share)
    guest.run("cp /share/lttng-tracer.ko /lib/modules/$(uname -r); depmod; modprobe lttng-tracer")

    def counted(marks: int) -> list[int]:
        """By how much the sink's count grew, the hook's count, and the sink's payload."""
        before, *after = map(int, guest.run(f"""
            cd {PARAMETERS}; cat sink_calls
            known cpu=0 name=counted mark={marks} cpu=1
            cat sink_calls hook_calls sink_payload_bytes
        """).stdout.split())
        return [after[0] - before, *after[1:]]

    few, many = counted(1), counted(1001)
    assert (few[0], many[0], many[1] - few[1], many[2]) == (1, 1001, 1000, 0)

    # They run beside a channel and the thread view, and neither disturbs the other.
    session = Session(Tracer(guest))
    session.count("faults", abi.FAULTS, abi.THREAD_VIEW)
    session.enable("getppid", abi.SYSCALL)
    session.start()
    assert counted(1001) == many
    guest.run("known mark touch-hopping=200 mark")
    assert lttng.steps(session.finish().named("syscall_entry_getppid"), "faults")[-1] == 200
    guest.run("rm /lib/modules/$(uname -r)/lttng-tracer.ko; depmod")
