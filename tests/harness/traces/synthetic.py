# SPDX-License-Identifier: GPL-2.0-only
"""Writes kernel traces of known content, laid out as the tracer's are, with no kernel."""

import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

START = 5_000_000_000  # The clock's first value.
SLEEPING, DEAD, PREEMPTED = 1, 16, 256

Value = int | str | bytes
# The tracer numbers them otherwise, so a reader must go by the labels.
GAP_REASONS = ("unread", "offline", "other_pmu", "bad_read", "some_later_reason")
# "name:type", where the type is one of `struct`'s letters, "c" for text[16], "s" for a string or
# "e" for a gap's reason.
_FIELDS = {
    "sched_switch": "prev_comm:c prev_tid:i prev_prio:i prev_state:q next_comm:c next_tid:i "
                    "next_prio:i",
    "sched_waking": "comm:c tid:i prio:i target_cpu:i",
    "sched_migrate_task": "comm:c tid:i prio:i orig_cpu:i dest_cpu:i",
    "timer_hrtimer_expire_": "hrtimer:Q",
    "block_rq_complete": "error:i",
    "sched_process_fork": "parent_comm:c parent_tid:i parent_pid:i child_comm:c child_tid:i "
                          "child_pid:i",
    "sched_process_exec": "filename:s tid:i old_tid:i",
    "sched_process_exit": "comm:c tid:i prio:i",
    "lttng_statedump_process_state": "tid:i pid:i ppid:i name:c type:i",
    "lttng_counter_gap": "counter:s number:I reason:e error:i begin:Q end:Q",
    "irq_handler_entry": "irq:i name:s",
    "irq_handler_exit": "irq:i ret:i",
    "irq_softirq_entry": "vec:I",
    "irq_softirq_exit": "vec:I",
    "syscall_entry_unknown": "id:i",
    "syscall_exit_unknown": "id:i ret:q",
    "syscall_entry_": "fd:I",
    "syscall_exit_": "ret:q",
    "compat_syscall_entry_": "fd:I",
    "compat_syscall_exit_": "ret:q",
    "x86_irq_vectors_": "vector:i",
    "x86_exceptions_page_fault_": "address:Q",
    "tallytrace_": "name:s value:Q",
    "cgroup_": "root:i level:i id:Q path:s",
    "kprobe_": "ip:Q parent_ip:Q",
    "uprobe_": "ip:Q sp:Q",
    "sample": "ip:Q mode:B period:Q throttled:B",
    # These are the names that older releases of LTTng used.
    "softirq_": "vec:I",
    "exit_syscall": "ret:q",
    "sys_unknown": "id:I",
    "sys_": "fd:I",
    "compat_sys_": "fd:I",
}
_CONTEXTS = "tid:i pid:i procname:c"
_PACKET = struct.Struct("<I16sIQQQQQQQIQ")
_OLD_PACKET = struct.Struct("<I16sIQQQQII")
_HEADER = struct.Struct("<IQ")
_UUID = bytes(range(16))


def _declare(fields: str) -> str:
    declarations = []
    for name, kind in (field.split(":") for field in fields.split()):
        if kind == "s":
            declarations.append(f"string _{name};")
        elif kind == "e":
            declarations.append(f"enum : u8 {{ {', '.join(GAP_REASONS)} }} _{name};")
        elif kind == "c":
            declarations.append(f"integer {{ size = 8; align = 8; encoding = UTF8; }} _{name}[16];")
        else:
            declarations.append(f"integer {{ size = {8 * struct.calcsize(kind)}; align = 8; "
                                f"signed = {int(kind.islower())}; }} _{name};")
    return " ".join(declarations)


def _pack(kinds: Sequence[str], values: Sequence[Value]) -> bytes:
    packed = b""
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(value, int):
            packed += struct.pack(f"<{kind.replace('e', 'B')}", value)
        else:
            text = value.encode() if isinstance(value, str) else value
            packed += text + b"\0" if kind == "s" else text[:15].ljust(16, b"\0")
    return packed


@dataclass(eq=False)
class Thread:
    tid: int
    name: str | bytes
    pid: int = 0  # Its tid, unless it is given.
    cgroup: int = 1

    def __post_init__(self) -> None:
        self.pid = self.pid or self.tid


IDLE = Thread(0, "swapper")


class Cpu:
    """One stream. Time is the trace's; counters move only by `spend`."""

    def __init__(self, trace: "Synthetic", number: int, current: Thread, channel: int) -> None:
        self.trace, self.number, self.current, self.channel = trace, number, current, channel
        self.counts = [1_000_000] * len(trace.counters)
        self._at_last_switch = self.counts.copy()
        self.gap_bits = 0
        self.losing = False  # While this is set, events are counted as discarded.
        self.sequence = self.discarded = 0
        self.path = trace.path / f"channel{channel}_{number}"
        self.packet_ends: list[int] = []
        self._begin = trace.now
        self._records = bytearray()

    def spend(self, *counts: int, time: int = 1000) -> None:
        self.trace.now += time
        for index, count in enumerate(counts):
            self.counts[index] += count

    def emit(self, name: str, *values: Value) -> None:
        trace = self.trace
        number, kinds = trace.declare(self.channel, name)
        counts = self.counts
        if trace.at_switch:
            if name == "sched_switch":
                self._at_last_switch = counts.copy()
            counts = [old if field in trace.at_switch else new for field, old, new
                      in zip(trace.counters, self._at_last_switch, counts, strict=True)]
        if self.losing:
            self.discarded += 1
            return
        if len(self._records) > trace.packet_size:
            self.end_packet()
        trace.events += 1
        self._records += _HEADER.pack(number, trace.now) + trace.readings.pack(*counts)
        if trace.contexts:
            self._records += _pack("iic", (self.current.tid, self.current.pid, self.current.name))
        if trace.cgroups:
            self._records += _pack("I", (self.current.cgroup,))
        self._records += _pack(kinds, values)

    def end_packet(self, overwritten: bool = False) -> None:
        if self.trace.lttng < (2, 8):
            bits = 8 * (_OLD_PACKET.size + len(self._records))
            header = _OLD_PACKET.pack(0xC1FC1FC1, _UUID, self.channel, self._begin, self.trace.now,
                                      bits, bits, self.discarded, self.number)
        else:
            bits = 8 * (_PACKET.size + len(self._records))
            header = _PACKET.pack(0xC1FC1FC1, _UUID, self.channel, self.number, self._begin,
                                  self.trace.now, bits, bits, self.sequence, self.discarded,
                                  self.number, self.gap_bits)
        if not overwritten:
            with self.path.open("ab") as file:
                file.write(header + self._records)
                self.packet_ends.append(file.tell())
        self.sequence += 1
        self._begin = self.trace.now
        self._records = bytearray()

    def switch(self, thread: Thread, state: int = SLEEPING) -> None:
        self.emit("sched_switch", self.current.name, self.current.tid, 20, state, thread.name,
                  thread.tid, 20)
        self.current = thread

    def fork(self, child: Thread) -> None:
        parent = self.current
        self.emit("sched_process_fork", parent.name, parent.tid, parent.pid, parent.name, child.tid,
                  child.pid)

    def enter(self, call: str) -> None:
        self.emit(f"syscall_entry_{call}", 3)

    def leave(self, call: str, result: int = 0) -> None:
        self.emit(f"syscall_exit_{call}", result)

    def call(self, call: str, *counts: int) -> None:
        self.enter(call)
        self.spend(*counts)
        self.leave(call)

    def irq(self, number: int, name: str | bytes, *counts: int) -> None:
        self.emit("irq_handler_entry", number, name)
        self.spend(*counts)
        self.emit("irq_handler_exit", number, 1)

    def softirq(self, vector: int, *counts: int) -> None:
        self.emit("irq_softirq_entry", vector)
        self.spend(*counts)
        self.emit("irq_softirq_exit", vector)

    def gap(self, field: str, reason: str, is_open: bool, number: int = 1) -> None:
        self.gap_bits |= 1 << self.trace.counters.index(field)
        self.emit("lttng_counter_gap", field, number, GAP_REASONS.index(reason), 0, self.trace.now,
                  0 if is_open else self.trace.now)

    def begin(self, span: str | bytes, value: int = 0) -> None:
        self.emit("tallytrace_span_begin", span, value)

    def end(self, span: str | bytes) -> None:
        self.emit("tallytrace_span_end", span, 0)


class Synthetic:
    """A context manager: the trace is complete when it ends."""

    def __init__(self, path: Path,
                 counters: Sequence[str] = ("perf_cpu_instructions", "perf_cpu_page_fault"),
                 contexts: bool = True, tracer: str = "lttng-modules",
                 packet_size: int = 1 << 18, at_switch: Sequence[str] = (),
                 lttng: tuple[int, int] = (2, 13), kernel: str = "6.1",
                 cgroups: bool = False) -> None:
        self.path, self.counters, self.contexts, self.tracer = path, counters, contexts, tracer
        self.packet_size, self.at_switch = packet_size, at_switch
        self.lttng, self.kernel, self.cgroups = lttng, kernel, cgroups
        self.readings = struct.Struct(f"<{len(counters)}Q")
        self.now = START
        self.events = 0
        self._cpus: list[Cpu] = []
        self._types: dict[tuple[int, str], tuple[int, list[str]]] = {}
        path.mkdir(parents=True)

    def __enter__(self) -> "Synthetic":
        return self

    def __exit__(self, *exception: object) -> None:
        for cpu in self._cpus:
            cpu.end_packet()
        (self.path / "metadata").write_text(self._metadata())

    def cpu(self, number: int = 0, current: Thread = IDLE, channel: int = 0) -> Cpu:
        self._cpus.append(Cpu(self, number, current, channel))
        return self._cpus[-1]

    def side_files(self, mappings: str = "", kernel_symbols: str = "", **info: Any) -> None:
        folder = self.path / "tallytrace"
        folder.mkdir()
        (folder / "info.json").write_text(json.dumps({"format": 1} | info))
        for name, text in (("mappings", mappings), ("kernel-symbols", kernel_symbols)):
            if text:
                (folder / name).write_text(text)

    def manifest(self, snapshot: bool = False, **keys: Any) -> Path:
        """Lists the files as they are, so it comes after the end. A snapshot's is a level up."""
        folder = (self.path.parent if snapshot else self.path) / "tallytrace"
        folder.mkdir(exist_ok=True)
        if not (folder / "info.json").exists():
            (folder / "info.json").write_text('{"format": 1}')
        path = folder / (f"manifest-{self.path.name}.json" if snapshot else "manifest.json")
        files = {file.name: file.stat().st_size for file in self.path.iterdir() if file.is_file()}
        side_files = {name: (folder / name).stat().st_size
                      for name in ("mappings", "kernel-symbols") if (folder / name).exists()}
        path.write_text(json.dumps({"format": 1, "complete": True, "options": ["record"],
                                    "files": files, "side_files": side_files} | keys))
        return path

    @staticmethod
    def _fields(name: str) -> str:
        return next(fields for start, fields in _FIELDS.items() if name.startswith(start))

    def declare(self, channel: int, name: str) -> tuple[int, list[str]]:
        """An event's id and the types of its fields."""
        if (channel, name) not in self._types:
            self._types[channel, name] = (len(self._types),
                                          [field[-1] for field in self._fields(name).split()])
        return self._types[channel, name]

    def _metadata(self) -> str:
        contexts = " ".join([*(f"{name}:Q" for name in self.counters),
                             _CONTEXTS if self.contexts else "",
                             "cgroup_id:I" if self.cgroups else ""]).strip()
        # The packets of older releases are those of a 32-bit kernel.
        instance, rest = "", "u32 events_discarded; u32 cpu_id;"
        if self.lttng >= (2, 8):
            instance = "u64 stream_instance_id;"
            rest = "u64 packet_seq_num; u64 events_discarded; u32 cpu_id; u64 counter_gaps;"
        text = f"""/* CTF 1.8 */
typealias integer {{ size = 8; align = 8; }} := u8;
typealias integer {{ size = 32; align = 8; }} := u32;
typealias integer {{ size = 64; align = 8; }} := u64;
trace {{
    major = 1; minor = 8; byte_order = le; uuid = "00010203-0405-0607-0809-0a0b0c0d0e0f";
    packet.header := struct {{ u32 magic; u8 uuid[16]; u32 stream_id; {instance} }};
}};
env {{
    hostname = "synthetic"; domain = "kernel"; kernel_release = "{self.kernel}";
    tracer_name = "{self.tracer}"; tracer_major = {self.lttng[0]};
    tracer_minor = {self.lttng[1]}; tracer_patchlevel = 9;
    {f'read_at_switch = "{" ".join(self.at_switch)}";' if self.at_switch else ""}
}};
clock {{ name = "monotonic"; freq = 1000000000; offset = 1700000000000000000; }};
typealias integer {{ size = 64; align = 8; map = clock.monotonic.value; }} := instant;
"""
        for channel in sorted({cpu.channel for cpu in self._cpus}):
            text += f"""stream {{
    id = {channel};
    event.header := struct {{ u32 id; instant timestamp; }};
    packet.context := struct {{
        instant timestamp_begin; instant timestamp_end; u64 content_size; u64 packet_size;
        {rest}
    }};
    {f"event.context := struct {{ {_declare(contexts)} }};" if contexts else ""}
}};
"""
        for (channel, name), (number, _) in self._types.items():
            text += (f'event {{ name = "{name}"; id = {number}; stream_id = {channel}; '
                     f"fields := struct {{ {_declare(self._fields(name))} }}; }};\n")
        return text
