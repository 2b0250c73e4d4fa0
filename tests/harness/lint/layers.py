# SPDX-License-Identifier: GPL-2.0-only
"""Checks that includes run one way: a file includes from its own layer and from lower ones."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

# The lowest layer comes first. One with several members has spaces between them.
MODULE = ("compat generated", "base", "ctf", "ring", "counter",
          "context lttng-context-perf-counters.c", "filter", "event",
          "sink lttng-events.c lttng-events.h", "sums",
          "probes", "probes/typed", "probes/syscall",
          "probes/trace_event", "probes/dynamic", "probes/statedump", "probes/user", "abi",
          "module")
COMMAND = ("util", "table", "render", "sidecar", "symbols", "trace", "analysis", "passes", "diff",
           "machine", "syntax", "workload", "record", "live", "doctor", "cmd")

_COMMAND_FOLDER = "tools/cli/"
_NOT_MODULE = ("bench/", "examples/", "include/", "tests/", "tools/")
_INCLUDE = re.compile(r'#\s*include\s+"([^"]+)"')


def _layer(name: str, order: tuple[str, ...]) -> int | None:
    for number, members in enumerate(order):
        if {name, str(PurePosixPath(name).parent)} & set(members.split()):
            return number
    return None


def _check(files: Mapping[str, str], top: str, order: tuple[str, ...]) -> str:
    complaints = ""
    for name, text in files.items():
        own = _layer(name, order)
        if own is None:
            complaints += f"{top}{name}: its folder is in no layer of {__name__}\n"
            continue
        for number, line in enumerate(text.splitlines(), 1):
            if not (include := _INCLUDE.match(line)):
                continue
            beside = str(PurePosixPath(name).parent / include[1])
            other = _layer(beside if beside in files else include[1], order)
            if other is None or other > own:
                where = "no layer" if other is None else f"the higher layer {order[other]}"
                complaints += f'{top}{name}:{number}: "{include[1]}" is in {where}\n'
    return complaints


def check(files: Mapping[str, str]) -> str:
    """Takes the text of all C files, by their paths from the top of the tree."""
    module = {name: text for name, text in files.items() if not name.startswith(_NOT_MODULE)}
    command = {name.removeprefix(_COMMAND_FOLDER): text for name, text in files.items()
               if name.startswith(_COMMAND_FOLDER)}
    return _check(module, "", MODULE) + _check(command, _COMMAND_FOLDER, COMMAND)
