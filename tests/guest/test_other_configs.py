# SPDX-License-Identifier: GPL-2.0-only
"""Kernels with features configured out, and one from clang that checks calls and signatures."""

import errno
import struct
import tempfile
from collections.abc import Callable
from pathlib import Path

import pytest

from harness import cache, host, sources
from harness.build import kernels, own_kernels, tracers
from harness.client import abi, lttng
from harness.client.abi import Session, Tracer, channel_request, refused
from harness.traces import trace
from harness.vm.guest import Guest, Machine

pytestmark = pytest.mark.only_with_all


@pytest.mark.parametrize("feature", own_kernels.FEATURES)
def test_it_builds_without(feature: str) -> None:
    kernel = kernels.get("arm64", f"no-{feature}")
    assert f"CONFIG_{own_kernels.FEATURES[feature].partition('|')[0]}" not in "".join(
        line for line in (kernel.headers / ".config").read_text().splitlines()
        if line.endswith("=y"))
    with tempfile.TemporaryDirectory(dir=cache.ROOT) as tree:
        sources.sync(sources.read(), Path(tree))
        # There is no kernel to link against; the bare one shows that the symbols resolve.
        assert tracers.make(kernel, Path(tree), "W=1", "-C", str(kernel.headers), f"M={tree}",
                            "lttng-tracer.o") == ""


@pytest.mark.machines(Machine(kernel="bare"))
def test_each_missing_feature_gives_enosys(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    program = struct.pack("<i", tracer.remote.open("/tmp/remote", 0))
    attempts: list[Callable[[], object]] = [
        lambda: session.enable("probe", abi.KPROBE, abi.kprobe("do_exit")),
        lambda: session.enable("return", abi.KRETPROBE, abi.kprobe("do_exit")),
        lambda: session.enable("user", abi.UPROBE, program),
        lambda: session.enable("do_exit", abi.FUNCTION),
        lambda: session.enable("read", abi.SYSCALL),
        lambda: session.count("faults", abi.FAULTS),
        lambda: session.sample("sample", abi.FAULTS, 10),
        lambda: session.follow(1),
    ]
    for attempt in attempts:
        with refused(errno.ENOSYS):
            attempt()
        assert "this kernel" in tracer.refusal()
    session.enable("lttng_*")
    session.start()
    tracer.remote.put("/proc/lttng-logger", "still here")
    recorded = session.finish()
    assert recorded.named(
        "lttng_statedump_end") and recorded.events[-1].fields["msg"] == "still here"


@pytest.mark.machines(Machine(kernel="cfi"))
def test_no_call_violates_control_flow_integrity(guest: Guest) -> None:
    """Field case 29. A violation is an oops."""
    tracer = Tracer(guest, modules="tallytrace-plain lttng-test")
    session = Session(tracer, channel_request(1 << 20, 4, overwrite=True))
    session.context(*(kind for kind in range(38) if kind != abi.PERF_COUNTER))
    session.count("cycles", abi.CYCLES, abi.CALL_VIEW)
    session.follow(1)
    tracer.ioctl(session.enable("*", abi.SYSCALL), abi.FILTER, abi.equals("$ctx.perf_thread_cs", 3))
    session.enable("*")
    session.enable("probe", abi.KPROBE, abi.kprobe("do_exit"))
    session.enable("return", abi.KRETPROBE, abi.kprobe("kernel_clone"))
    session.enable("do_exit", abi.FUNCTION)
    session.sample("sample", abi.CYCLES, 100, abi.FREQUENCY)
    session.start()
    guest.run(f"""
        {lttng.cycle(1)}; ping -c 1 127.0.0.1; dd if=/dev/vda of=/dev/null count=1 iflag=direct
        known busy=50 forks=2; echo 1 >{abi.EMIT}
    """)
    assert {"probe", "return_exit", "do_exit", "sample", "plain_kinds", "sched_switch"} <= {
        event.name for event in session.finish().events}


@pytest.mark.machines(Machine(kernel="cfi", append="lockdown=integrity"))
def test_a_locked_down_kernel_takes_the_module_once_it_is_signed(guest: Guest) -> None:
    """Field case 30."""
    guest.run("cp $(modinfo -n lttng-tracer) /share")
    assert guest.run("insmod /share/lttng-tracer.ko", check=False).status
    assert "unsigned module loading is restricted" in guest.kernel_log()
    build = kernels.get("arm64", "cfi").headers
    host.run(build / "scripts/sign-file", "sha256", build / "certs/signing_key.pem",
             build / "certs/signing_key.x509", guest.share / "lttng-tracer.ko")
    guest.run("insmod /share/lttng-tracer.ko; tallytrace record -o /share/trace known forks=3")
    assert len(trace.read(guest.share / "trace").named("sched_process_fork")) >= 3
