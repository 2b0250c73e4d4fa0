# SPDX-License-Identifier: GPL-2.0-only
"""One workload under Tallytrace and under lttng-modules, which is a black box to us."""

import re
import socket
import struct
import time
from typing import Any

import pytest

from harness import host
from harness.client import lttng
from harness.client.remote import Remote
from harness.traces.trace import Event
from harness.vm.guest import Guest, Machine

# Building lttng-modules takes minutes.
pytestmark = [pytest.mark.only_with_all, pytest.mark.machines(Machine(), Machine("x86_64", "6.1"))]

CALLS = "read write open openat close dup2 execve clone mmap connect accept unknown".split()
DEAD, ZOMBIE = 16, 32
ANALYSED = re.compile(
    r"sched_(switch|wak|migrate|process_(fork|exec|exit|free|wait)|wait_task|pi_|stat_run)"
    r"|irq_(handler|softirq)|block_(rq_(ins|iss|merge|comp|req)|bio_(q|back|front|rem)|getrq)"
    r"|net_dev_(xmit|queue)$|net_if_(rx|receive_skb)$|power_cpu_(idle|frequency)$"
    rf"|lttng_statedump_(?!vm_map)|syscall_(entry|exit)_({'|'.join(CALLS)})$")
# Times, addresses, what is drawn at random, and where the scheduler happened to put a thread.
VOLATILE = re.compile(
    r"runtime|vruntime|skbaddr|file_table_address|buf|argv|envp|newsp|child_tid|uservaddr"
    r"|upeer_sockaddr|id|check|checksum|seq|ack_seq|target_cpu|orig_cpu|cpu")
CALLER, CHILD = 4000, 5000


def loopback(family: int, port: int) -> tuple[bytes, int]:
    address = struct.pack("<H", family) + (
        struct.pack(">H4B8x", port, 127, 0, 0, 1) if family == socket.AF_INET
        else struct.pack(">H19xB4x", port, 1))
    return address, len(address)


def work(guest: Guest) -> None:
    guest.run(f"echo {CALLER - 2} >/proc/sys/kernel/ns_last_pid; exec true")
    caller = Remote(guest)
    assert CALLER <= caller.pid < CALLER + 10
    caller.pin(0)
    file = caller.open("/tmp/file", 0o2000102)
    caller.call("dup3", file, 50, 0)
    guest.run(f"""
        {lttng.DAEMON}
        lttng list -k >/share/list
        lttng create --output /tmp/trace
        lttng enable-channel -k big --subbuf-size 1M --num-subbuf 16
        lttng add-context -k -t tid
        lttng enable-event -k -c big 'sched_*,irq_*,block_*,net_*,power_cpu_*,lttng_statedump_*'
        lttng enable-event -k -c big --syscall {",".join(CALLS)} \\
            --filter '$ctx.tid >= {CALLER}'
        lttng start
    """)
    caller.write(50, b"12345")
    caller.read(file, 77)
    caller.attempt("openat", -100, b"/no/such\0", 0o101, 0o644)
    caller.call("mmap", 0x20000000, 8192, 1, 0x11, 50, 4096)
    caller.close(50)
    for family in (socket.AF_INET, socket.AF_INET6):
        server, client, datagrams = (caller.call("socket", family, kind, 0) for kind in (1, 1, 2))
        for fd, port in ((server, 4444), (client, 5555), (datagrams, 6666)):
            caller.call("bind", fd, *loopback(family, port))
        caller.call("listen", server, 1)
        caller.call("connect", client, *loopback(family, 4444))
        caller.call("accept", server, bytes(64), struct.pack("<i", 64))
        caller.call("sendto", datagrams, b"hello", 5, 0, *loopback(family, 6666))
    time.sleep(0.1)
    guest.run(f"""
        dd if=/dev/zero of=/dev/vda bs=8k seek=100 count=1 oflag=direct conv=fsync
        dd if=/dev/vda of=/dev/null bs=4k skip=300 count=1 iflag=direct
        echo {CHILD - 1} >/proc/sys/kernel/ns_last_pid
        known nice=3 cpu=0 name=compared sleep=20 cpu=1 child sleep=9 exec name=compared end join
        sleep 0.3; lttng destroy
    """)
    (guest.share / "caller").write_text(str(caller.pid))


def is_ours(event: Event, caller: int) -> bool:
    """Did the workload cause it, the same way in every run?"""
    fields, tid = event.fields, event.context["tid"]
    if event.name.startswith("syscall"):
        if tid == caller:
            return fields.get("fd", 9) > 1 and not event.name.endswith(("exit_read", "exit_write"))
        return tid in (CHILD, CHILD + 1) and event.name.endswith(("clone", "execve"))
    if event.name == "sched_switch":
        return fields["prev_comm"] == "compared" and fields["prev_state"] in (1, DEAD, ZOMBIE)
    if event.name == "sched_migrate_task":
        return bool(fields["comm"] == "compared" and fields["tid"] == CHILD)
    if event.name.startswith("sched_process"):
        return CHILD + 1 in (fields.get("tid"), fields.get("child_tid")) or (
            event.name.endswith("wait") and tid == CHILD)
    if event.name.startswith("sched"):
        return fields.get("comm") == "compared" and fields.get("tid") in (CHILD, CHILD + 1)
    if event.name.startswith("block"):
        return fields.get("sector") in (1600, 2400)
    if event.name.startswith("irq"):
        # On PCI each queue has its own interrupt; only the scratch disk's are the workload's.
        return bool(fields.get("vec") == 3 or "ret" in fields
                    or re.fullmatch(r"virtio\d+|virtio0-req.*", fields.get("name", "")))
    if event.name.startswith("lttng_statedump_process"):
        return fields["tid"] in (2, caller)
    if event.name.endswith("file_descriptor"):
        return bool(fields["filename"] == "/tmp/file")
    return True


def steady(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: steady(part) for name, part in value.items()
                if not VOLATILE.fullmatch(name) and not name.startswith(("next_", "flow_lbl"))}
    return value


def observe(guest: Guest) -> tuple[set[str], dict[str, list[str]], dict[str, list[dict[str, Any]]]]:
    """The names on offer, the fields that are declared, and the workload's values."""
    work(guest)
    recorded = lttng.fetch(guest)
    assert not recorded.discarded
    metadata = host.run("babeltrace2", "--output-format=ctf-metadata",
                        guest.share / "fetched/kernel")
    declared = {
        name: re.findall(r"^\t\t\S.* _(\w+)(?:\[.*\])?;$", body, re.MULTILINE)
        for name, body in re.findall(r'^event \{\s*name = "(\w+)";(.*?)^\};', metadata, re.MULTILINE
                                     | re.DOTALL) if ANALYSED.match(name)}
    caller = int((guest.share / "caller").read_text())
    listed = re.findall(r"^ *(\d+):", guest.run("cat /proc/interrupts").stdout, re.MULTILINE)
    values: dict[str, list[dict[str, Any]]] = {}
    for event in recorded.events:
        # A chained interrupt's action has no name, and babeltrace2 2.0.4 may show an earlier one.
        if event.name == "lttng_statedump_interrupt" and str(event.fields["irq"]) not in listed:
            continue
        if event.name in declared and is_ours(event, caller):
            fields = steady(event.fields)
            if event.name.startswith("block"):
                fields.pop("tid", None)
                if fields.get("comm", "").startswith("kworker/"):
                    fields["comm"] = "kworker"
            # The parent may reap a process before its last switch.
            if event.name == "sched_switch" and fields["prev_state"] == DEAD:
                fields["prev_state"] = ZOMBIE
            if event.name == "irq_handler_entry" and "-req" in fields["name"]:
                fields = {"irq": "that of the CPU's queue", "name": fields["name"].split(".")[0]}
            if event.name == "irq_handler_exit":
                del fields["irq"]
            if fields not in values.setdefault(event.name, []):
                values[event.name].append(fields)
    offered = set(re.findall(r"^ +(\w+) \(", (guest.share / "list").read_text(), re.MULTILINE))
    return offered, declared, values


def test_both_tracers_record_the_same(machine: Machine) -> None:
    with Guest(machine) as guest:
        offered, declared, values = observe(guest)
        guest.check_kernel()
    with Guest(Machine(machine.arch, machine.kernel, tracer="lttng-modules")) as guest:
        their_offer, their_declared, their_values = observe(guest)
        in_kernel = set(
            re.findall(r":(\w+)",
                       guest.run("cat /sys/kernel/tracing/available_events").stdout))

    # It also offers the events of modules that are not loaded, and some that this kernel lacks.
    assert {name for name in their_offer - offered - {"lttng_statedump_vm_map"}
            if any(f"_{name}".endswith(f"_{kernel}") for kernel in in_kernel)} == set()
    extras = {"syscall_entry_clone": {"clone_flags"}}
    if machine.arch == "arm64":
        # It decodes no socket address there, and takes accept's length for an address.
        address = {"family", "_v4addr_length", "v4addr", "_v6addr_length", "v6addr"}
        extras |= {
            "syscall_entry_connect": address | {"dport"},
            "syscall_exit_accept": address | {"sport"},
            "syscall_entry_accept": {"upeer_sockaddr"}}
        for fields in (*their_values["syscall_entry_accept"], *their_values["syscall_exit_accept"]):
            del fields["upeer_addrlen"]
    for name, theirs in their_declared.items():
        ours = [field for field in declared[name] if field not in extras.get(name, ())]
        assert ours == theirs or (name in extras and sorted(ours) == sorted(theirs)), name

    assert len(their_values) >= 50
    # It dumps neither of these on this kernel.
    assert set(values) ^ set(their_values) <= {"lttng_statedump_block_device",
                                               "lttng_statedump_process_mnt_ns"}
    assert {"dev": 254 << 20, "diskname": "vda"} in values["lttng_statedump_block_device"]
    differences = []
    for name, records in their_values.items():
        mine = {repr({field: record[field] for field in records[0]}) for record in values[name]}
        differences += [f"{'only ours' if text in mine else 'only theirs'}: {name} {text}"
                        for text in sorted(mine ^ set(map(repr, records)))]
    assert not differences, "\n".join(differences)
