# SPDX-License-Identifier: GPL-2.0-only
"""Generated probes give what perf's do. With generated_probes=2, each event has a twin by perf."""

import re
from collections import Counter

import pytest

from harness.client import abi
from harness.client.abi import Session, Tracer, channel_request
from harness.traces.trace import Event
from harness.vm.guest import Guest, Machine

TWIN = "by_perf_"
# With one CPU nothing else changes the kernel's data between the two probes of an occurrence.
MACHINES = pytest.mark.machines(
    Machine(smp=1, icount=True),
    also=[Machine(arch, kernel, smp=1) for arch in ("arm64", "x86_64")
          for kernel in ("6.12", "newest")])

WORK = """
    known mark name=renamed touch=5 forks=1 sleep=1 nice=1
    ping -c 1 127.0.0.1
    nc -l -p 7000 </dev/null >/dev/null &
    until echo hello | nc 127.0.0.1 7000; do :; done
    dd if=/dev/zero of=/dev/vda count=2 conv=fsync
    flock /tmp/lock true
    echo 1 >/proc/self/oom_score_adj
    echo "a message" >/dev/kmsg
    known mark
"""


def load(guest: Guest) -> tuple[Session, list[str]]:
    """Returns a session, and the names of the events that have generated probes."""
    guest.run("modprobe lttng-tracer generated_probes=2")
    tracer = Tracer(guest)
    listed = tracer.remote.read(tracer.ioctl(tracer.root, abi.TRACEPOINT_LIST)).decode()
    return (Session(tracer, channel_request(1 << 20, 8)),
            re.findall(rf"name = {TWIN}(\w+);", listed))


@MACHINES
def test_each_generated_event_has_the_fields_and_values_of_its_twin(guest: Guest) -> None:
    session, names = load(guest)
    assert len(names) > 150
    assert {"task_rename", "signal_generate", "kmem_kmalloc", "kmem_mm_page_alloc",
            "workqueue_execute_start", "inet_sock_set_state"} <= set(names)
    for name in (TWIN + "*", *names):
        session.enable(name)
    session.enable("getppid", abi.SYSCALL)
    session.start()
    guest.run(WORK)
    recorded = session.finish()
    assert not recorded.discarded

    metadata = b"".join(session.data[session.metadata])
    declared = dict(re.findall(rb'event \{\s+name = "(\w+)";.*?(fields := .*?\n\};)', re.sub(
        rb"\x57\x1d\xd1\x75.{33}|\0", b"", metadata, flags=re.DOTALL), re.DOTALL))
    for name in names:
        assert declared[name.encode()] == declared[(TWIN + name).encode()], name

    # The session may start or stop between two twins, but the marks lie well inside it.
    marks = recorded.named("syscall_entry_getppid")
    inside = [event for event in recorded.events if marks[0].time < event.time < marks[-1].time]

    def values(events: list[Event]) -> Counter[tuple[str, str]]:
        return Counter((event.name.removeprefix(TWIN), repr(event.fields)) for event in events)

    by_perf = values([event for event in inside if event.name.startswith(TWIN)])
    generated = values([event for event in inside if event.name in names])
    assert not by_perf - generated
    # This one fires as an interrupt returns, so perf drops it if that hit another's record.
    assert {name for name, _ in generated - by_perf} <= {"timer_hrtimer_rearm"}
    fired = {name for name, _ in generated}
    print(f"{len(names)} events have generated probes; {len(fired)} of them were compared")
    assert len(fired) > 40


@pytest.mark.portable
def test_a_bad_parameter_is_refused(guest: Guest) -> None:
    assert guest.run("modprobe lttng-tracer generated_probes=3", check=False).status
    assert "generated_probes must be 0, 1 or 2" in guest.kernel_log()
