# SPDX-License-Identifier: GPL-2.0-only
"""CTF 2 against CTF 1.8, and what lttng-tools 2.14 and later ask of a tracer."""

import errno
import re
import struct
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from harness import host
from harness.build import current_lttng
from harness.client import abi, lttng
from harness.client.abi import EVENTS, Session, Tracer, channel_request, refused
from harness.traces import trace
from harness.traces.reports import report, row
from harness.vm.guest import Guest
from harness.vm.machine import CURRENT_LTTNG, DEBIAN_MATRIX, FULL_MATRIX, Machine

pytestmark = pytest.mark.machines(Machine(), also=FULL_MATRIX)

MARKER = "lttng_test_filter_event"
# begin, end, content bits, packet bits, sequence, discarded
PACKET = struct.Struct("<32xQQQQQQ")


def declared(folder: Path) -> dict[str, str]:
    """How babeltrace2 2.1 understands each event, and the contexts, whatever the format."""
    text = host.run(*current_lttng.babeltrace2(), folder, "--component=sink.text.details",
                    "--params=with-data=no,color=never")
    # The labels that have an underscore in CTF 1.8 have none in CTF 2.
    text = re.sub(r"^( +)_(\w+: \[)", r"\1\2", text, flags=re.MULTILINE)
    return {name: body for name, body in re.findall(
        r"^    Event (class `.*`|common context).*\n((?:      .*\n)*)", text, re.MULTILINE)}


def occurrences(events: list[trace.Event]) -> Counter[str]:
    """An interrupt between the two sessions' records can change need_reschedule."""
    return Counter(re.sub(r"(\d \()_", r"\1", repr(
        (event.name, event.cpu, event.fields, event.context | {"need_reschedule": None})))
        for event in events)


@pytest.mark.machines(Machine(), also=DEBIAN_MATRIX)
def test_both_formats_have_the_same_names_and_values(guest: Guest) -> None:
    """Two sessions record one shell at once, with all that `tallytrace list` shows.

    Under lockdep that has an event with two stacks for each lock, which takes a quarter of an hour.
    """
    listed = {kind: guest.run(f"modprobe -a lttng-test tallytrace-plain; tallytrace list {kind}"
                              ).stdout.split() for kind in ("events", "syscalls", "contexts")}
    for name in ("preemptible", "migratable"):
        if "not in this kernel" in guest.run(f"tallytrace record -fo /tmp/t --context {name} true",
                                             check=False).stderr:
            listed["contexts"].remove(name)
    # Walking a user stack can fault. That event is the tracer's own, and would count as lost.
    if any(name.endswith("page_fault_kernel") for name in listed["events"]):
        listed["contexts"].remove("callstack_user")
    own = """--filter '$ctx.procname == "compared"'"""
    options = f"""-q --no-defaults --counter faults:u --context {",".join(listed["contexts"])} \\
        -e '*' {own} --syscall '*' {own} --probe ksys_write {own} \\
        --probe ksys_write%return {own} --probe /usr/local/bin/known:main {own} \\
        --probe /usr/local/bin/known:main%return {own}"""
    (guest.share / "work").write_text(f"""
        echo 1 >/proc/lttng-test-filter-event
        echo 3 >{abi.EMIT}; echo text >/proc/lttng-logger
        echo x >/dev/udp/127.0.0.1/9; echo x >/dev/udp/::1/9; true 2>/dev/null </dev/tcp/127.0.0.1/9
        read -t 0.01 </dev/ptmx
        echo 2 >/proc/lttng-test-filter-event
    """)
    guest.run(f"""
        cp /bin/bash /tmp/compared; cp /share/work /tmp; cd /tmp
        tallytrace record -o old {options} -- \\
            tallytrace record -o new --trace-format ctf-2 {options} -- ./compared work
        cp -r old new /share
    """, 240)
    folders = [guest.share / name for name in ("old", "new")]
    assert list(map(trace.is_ctf2, folders)) == [False, True]

    old, new = map(declared, folders)
    assert old == new
    assert {f"class `{name}`" for name in listed["events"]} <= set(new)
    assert all({f"class `{prefix}syscall_exit_{name}`" for prefix in ("", "compat_")} & set(new)
               for name in listed["syscalls"])
    assert len(listed["events"]) > 200 < len(listed["syscalls"])

    # babeltrace2 2.0 would print an earlier text in place of an empty string.
    traces = [trace.read(folder, new_reader=True) for folder in folders]
    for one, other in (traces, traces[::-1]):
        first, *_, last = one.named(MARKER)
        work = [event for event in one.events if first.time <= event.time <= last.time]
        missing = list(occurrences(work) - occurrences(other.events))
        assert not missing, f"{len(missing)} are in one trace alone, such as {missing[0]}"
        assert not one.warnings
        assert {"plain_kinds", "net_dev_queue", "syscall_exit_connect", "lttng_logger"} <= {
            event.name for event in work}
        assert set(listed["contexts"]) - {"cpu_id"} <= set(first.context)


def test_samples_and_stacks_are_declared_alike(guest: Guest) -> None:
    guest.run("""
        for format in ctf-1.8 ctf-2; do
            tallytrace record -o /share/$format --trace-format $format --no-defaults \\
                --call-graph dwarf,256 --sample page-faults -c 100 known touch=300
        done
    """)
    old, new = (guest.share / name for name in ("ctf-1.8", "ctf-2"))
    assert declared(old) == declared(new)
    first, second = ([list(event.fields) for event in trace.read(folder).events
                      if "period" in event.fields] for folder in (old, new))
    assert first[0] == second[0] and len(second) >= 3 and "stack" in "".join(second[0])


@pytest.mark.machines(CURRENT_LTTNG, also=[Machine("x86_64", "6.12", lttng=CURRENT_LTTNG.lttng)])
def test_the_defaults_of_the_current_lttng(guest: Guest) -> None:
    """The daemons stay on the first CPU, so that the second counts the faults of `known` alone."""
    guest.run(f"taskset -c 0 sh -c '{lttng.DAEMON}'")
    recorded = lttng.record(guest, """
        lttng enable-event --kernel --all
        lttng add-context --kernel --type perf:cpu:page-fault
    """, "taskset -c 1 known thread name=toucher mark touch=500 mark end join", 240)
    folder = guest.share / "fetched"
    assert trace.is_ctf2(folder) and len({event.name for event in recorded.events}) > 30
    events = lttng.by_cpu(recorded.events)[1]
    marks = [event for event in events if event.name == "syscall_entry_getppid"]
    assert lttng.steps(marks, "perf_cpu_page_fault")[-1] == 500

    result = report(folder)
    toucher = row(result["threads"], "toucher")
    running, faults = None, 0
    for event, step in zip(events, lttng.steps(events, "perf_cpu_page_fault")):
        running = event.fields["next_tid"] if event.name == "sched_switch" else running
        faults += step * (running == toucher["tid"])
    assert 500 <= faults == toucher["page-faults"] < 520
    assert (result["about"]["events"], result["about"]["lost-events"]) == (len(recorded.events), 0)


@pytest.mark.only_with_all
def test_a_flight_recording_in_ctf_2(guest: Guest) -> None:
    result = guest.run("tallytrace record --trace-format=3 true", check=False)
    assert result.status and 'takes ctf-1.8 or ctf-2, not "3"' in result.stderr
    told = guest.run(
        "tallytrace record -o /share/t --trace-format=CTF-2 --flight 1M known touch=300").stderr
    assert ("needs libbabeltrace2 2.1" in told) == (guest.machine.kernel != "newest")
    snapshot = guest.share / "t/snapshot-1"
    assert trace.is_ctf2(snapshot)
    assert row(report(snapshot)["threads"], "known")["page-faults"] >= 300


def test_the_format_is_chosen_before_the_start(guest: Guest) -> None:
    tracer = Tracer(guest)
    session = Session(tracer)
    for unknown in (0, 3):
        with refused(errno.EINVAL):
            tracer.ioctl(session.fd, abi.SET_OUTPUT_FORMAT, unknown)
    tracer.ioctl(session.fd, abi.SET_OUTPUT_FORMAT, abi.CTF_2)
    session.enable("*", abi.SYSCALL)
    session.start()
    session.stop()
    tracer.ioctl(session.fd, abi.SET_OUTPUT_FORMAT, abi.CTF_2)
    with refused(errno.EBUSY):
        tracer.ioctl(session.fd, abi.SET_OUTPUT_FORMAT, abi.CTF_1_8)
    assert "keeps its trace format" in tracer.refusal()

    # A rotation may cut the metadata after any packet, so each has whole fragments.
    packets = tracer.packets(session.metadata)
    assert len(packets) > 3
    for packet in packets:
        text = packet[37:struct.unpack_from("<I", packet, 24)[0] // 8]
        assert (packet[35:37], text[:2], text[-2:]) == (b"\2\0", b"\x1e{", b"}\n")


@pytest.mark.parametrize("bits, overwrite", [(64, True), (32, False)])
def test_an_idle_buffer_gives_an_empty_packet(guest: Guest, bits: int, overwrite: bool) -> None:
    tracer = Tracer(guest, bits, modules="tallytrace-events")
    remote = tracer.remote
    remote.pin(0)
    session = Session(tracer, channel_request(4096, 4, overwrite), cpus=1)
    session.count("faults", abi.FAULTS)
    session.enable("test_numbered")
    session.start()
    stream, = session.streams

    def flush(buffer: int = remote.room(4096)) -> bytes:
        _, length, padded, flushed, populated = struct.unpack("<QQQ??", tracer.fetch(
            stream, abi.FLUSH_OR_POPULATE, struct.pack("<Q18x", buffer)))
        assert length == padded and flushed != populated == bool(length)
        return remote.load(buffer, length)

    def produced() -> int:
        tracer.ioctl(stream, abi.SNAPSHOT)
        return tracer.long(stream, abi.GET_PRODUCED)

    assert flush() == b"" and flush() and produced() == 4096
    with refused(errno.EFAULT):
        flush(8)
    # What comes after the empty packet must stay out of the snapshot that it ends.
    assert flush()
    remote.put(f"{EVENTS}/burst", 2000)
    assert produced() == 4096 < produced()

    flush()
    last, end = flush(), produced()
    begin, finish, content, size, sequence, discarded = PACKET.unpack_from(last)
    assert (begin, content, size, sequence) == (finish, 8 * len(last), 8 * len(last), end // 4096)
    session.drain()
    session.data[stream].append(last)
    recorded = session.decode()
    assert recorded.events[-1].time < begin and not recorded.lost_packets
    assert overwrite or len(recorded.events) + discarded == 2000 > recorded.discarded == discarded

    # The ring has no packet left, and a snapshot needs a real one.
    session.stop()
    session.drain()
    assert flush() == b"" and produced() > end
    assert flush() == b""


@pytest.mark.only_with_all
@pytest.mark.machines(CURRENT_LTTNG, replace(CURRENT_LTTNG, tracer="lttng-modules-2.16"))
def test_the_daemon_of_2_16_aborts_at_a_new_stream_under_either_tracer(guest: Guest) -> None:
    """When this fails, the warning in docs/lttng.md can go, and tests of hotplug can use 2.16."""
    errors = guest.run(f"""
        {lttng.set_online(1, False)}
        lttng-sessiond & daemon=$!
        until lttng --no-sessiond create --output /tmp/trace; do sleep 0.3; done
        lttng enable-event -k sched_switch; lttng start
        {lttng.set_online(1, True)}
        ! wait $daemon
    """).stderr
    assert "session_trylock_list()' failed" in errors
