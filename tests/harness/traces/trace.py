# SPDX-License-Identifier: GPL-2.0-only
"""Reads a CTF trace by parsing what babeltrace2 prints: the host's, or 2.1 for CTF 2."""

import gc
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import host
from harness.build import current_lttng

Fields = dict[str, Any]

_HEAD = re.compile(r"(?:timestamp = (\d+), )?.*?\bname = (.*?)(?:, (?=(?:stream|event)\.)|:? ?$)")
# An optional name, then a string, an enumeration, a number or a bracket.
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_TOKEN = re.compile(rf'[ ,]*(?:([\w.]+) = |\[\d+\] = )?'
                    rf'([-\w][-+\w.]*|{_STRING}|[][{{}}]|\((?:{_STRING}|[^")])*\)|\S)')
_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|.)")
_ESCAPED = dict(zip("0abefnrtv", "\0\a\b\x1b\f\n\r\t\v"))
_NOTICE = re.compile(r"WARNING: Tracer (?:may have )?discarded (?:(\d+) )?(event|packet)s? ")


class TraceError(host.HarnessError):
    """babeltrace2 refused the trace, or complained about it."""


class Enumeration(int):
    """`label` is None for a value that has none, and joins several with a comma."""

    label: str | None

    def __repr__(self) -> str:
        return f"{int(self)} ({self.label})"

    __str__ = int.__repr__


@dataclass(slots=True)
class Event:
    name: str
    time: int  # The clock's value, without its offset.
    packet: Fields  # The packet's context, without the members that CTF itself interprets.
    context: Fields
    fields: Fields

    @property
    def cpu(self) -> int:
        return int(self.packet["cpu_id"])


@dataclass
class Trace:
    events: list[Event] = field(repr=False)
    discarded: int = 0
    lost_packets: int = 0
    warnings: list[str] = field(default_factory=list)  # The notices behind those two counts.

    def named(self, name: str) -> list[Event]:
        return [event for event in self.events if event.name == name]


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)


def _string(token: str) -> str:
    return _ESCAPE.sub(_unescape, token[1:-1]) if "\\" in token else token[1:-1]


def _number(token: str) -> int | float:
    try:
        return int(token, 0)
    except ValueError:
        return int(token, 8) if token.isdigit() else float(token)


def _enumeration(token: str) -> Enumeration:
    labels, _, container = token[:-1].rpartition(" : container = ")
    value = Enumeration(_number(container.strip()))
    value.label = ",".join(map(_string, re.findall(_STRING, labels))) or None
    return value


def _scopes(line: str, start: int) -> Fields:
    """Parse the rest of a line. The loop runs once per value in the trace, so it is kept flat."""
    parents: list[tuple[Any, str]] = []
    current: Any = {}
    value: Any
    for name, token in _TOKEN.findall(line, start):
        first = token[0]
        if first in "123456789" and token.isdigit():
            value = int(token)
        elif first == '"':
            value = _string(token)
        elif first in "{[":
            parents.append((current, name))
            current = {} if first == "{" else []
            continue
        elif first in "}]":
            # A variant is printed as braces around the nameless value of its selected option.
            value = current.get("", current) if first == "}" else current
            current, name = parents.pop()
        else:
            value = _enumeration(token) if first == "(" else _number(token)
        if type(current) is list:
            current.append(value)
        else:
            current[name] = value
    if parents:
        raise ValueError("unclosed bracket")
    scopes: Fields = current
    return scopes


def parse_event(line: str) -> Event:
    head = _HEAD.match(line)
    try:
        if not head:
            raise ValueError("no event name")
        scopes = _scopes(line, head.end())
    except (ValueError, IndexError) as error:
        raise TraceError(f"cannot parse babeltrace2's output ({error}): {line}") from None
    context = scopes.get("stream.event.context", {})
    context.update(scopes.get("event.context", ()))
    return Event(head[2], int(head[1] or 0), scopes.get("stream.packet.context", {}), context,
                 scopes.get("event.fields", {}))


def is_ctf2(path: Path | str) -> bool:
    """Whether any trace under a folder has metadata that begins as CTF 2 does."""
    return any(file.is_file() and file.read_bytes().startswith(b"\x1e")
               for file in Path(path).rglob("metadata"))


def read(path: Path | str, new_reader: bool = False) -> Trace:
    """Read all the traces under a folder, merged in order of time."""
    reader = current_lttng.babeltrace2() if new_reader or is_ctf2(path) else ["babeltrace2"]
    result = host.attempt(*reader, "--clock-cycles", "--no-delta", "--names=all", "--color=never",
                          path)
    trace = Trace([], warnings=result.stderr.splitlines())
    notices = [notice for notice in map(_NOTICE.match, trace.warnings) if notice]
    if result.returncode or len(notices) < len(trace.warnings):
        raise TraceError(f"babeltrace2 on {path}, status {result.returncode}:\n"
                         + host.tail(result.stderr))
    trace.discarded = sum(int(notice[1] or 0) for notice in notices if notice[2] == "event")
    trace.lost_packets = sum(int(notice[1] or 0) for notice in notices if notice[2] == "packet")
    # The collector would walk the growing list again and again, and there are no cycles to find.
    gc.disable()
    try:
        trace.events = [parse_event(line) for line in result.stdout.split("\n") if line]
    finally:
        gc.enable()
    return trace
