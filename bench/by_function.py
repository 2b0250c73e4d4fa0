# SPDX-License-Identifier: GPL-2.0-only
"""The instructions of one operation, by function, from QEMU's log of each one that it runs."""

import bisect
import dataclasses
import re
import threading
from collections import Counter
from pathlib import Path

import drivers
import per_event
import table
from cases import Case
from harness import host
from harness.vm.guest import Guest

# Only the loop runs an instruction of user space just this often.
COUNT = 214
_EXECUTED = re.compile(rb"^Trace \d+: \S+ \[\w+/(\w+)/|^(cpu_io_recompile|Stopped execution)",
                       re.MULTILINE)
_KERNEL = 1 << 63


def _prelude(case: Case) -> str:
    """Runs a short loop between two signals to the host, and waits for its answer to each."""
    def signal(name: str) -> str:
        return f": >/share/{name}; until [ -e /share/{name}-seen ]; do :; done"

    return (f"{signal('begin')}; cost-loop {case.operation} {COUNT} 1 >/dev/null; {signal('end')}; "
            f"cp /proc/kallsyms /tmp; cp /tmp/kallsyms /share; {signal('copied')}")


def _log(guest: Guest, log: Path, symbols: list[str], over: threading.Event) -> None:
    def await_file(name: str) -> None:
        while not (guest.share / name).exists() and not over.wait(0.01):
            pass

    for name, commands in (("begin", (f"logfile {log}", "singlestep on", "log exec,nochain")),
                           ("end", ("log none", "singlestep off"))):
        await_file(name)
        for command in commands:
            guest.monitor(command)
        (guest.share / f"{name}-seen").touch()
    await_file("copied")
    if not over.is_set():
        symbols += (guest.share / "kallsyms").read_text().splitlines()
    (guest.share / "copied-seen").touch()


def _one_turn(log: Path, case: Case) -> list[int]:
    """The addresses that a usual turn of the loop runs, in order."""
    addresses: list[int] = []
    for match in _EXECUTED.finditer(log.read_bytes()):
        if match[1]:
            addresses.append(int(match[1], 16))
        elif addresses:
            # The instruction that was logged last did not run, and will be logged again.
            addresses.pop()
    turns = COUNT // 2 if case.operation == "switch" else COUNT
    counts = Counter(address for address in addresses if address < _KERNEL)
    marker = next((address for address, count in reversed(counts.items()) if count == turns), None)
    drivers.require(marker is not None, "QEMU's log does not show the loop")
    starts = [index for index, address in enumerate(addresses) if address == marker]
    spans = sorted(zip(starts, starts[1:]), key=lambda span: span[1] - span[0])
    return addresses[slice(*spans[len(spans) // 2])]


def _places(guest: Guest, tracer: str, case: Case, log: Path) -> list[tuple[str, int]]:
    lines: list[str] = []
    over = threading.Event()
    logger = threading.Thread(target=_log, args=(guest, log, lines, over))
    logger.start()
    try:
        drivers.DRIVERS[tracer][1](guest, dataclasses.replace(case, prelude=_prelude(case)))
    finally:
        over.set()
        logger.join()
    symbols = sorted((int(address, 16), " ".join(name)) for address, kind, *name
                     in map(str.split, lines) if kind in "tTwW" and not name[0].startswith("$"))

    def place(address: int) -> tuple[str, int]:
        if address < _KERNEL:
            return "(user space)", address
        start, name = symbols[bisect.bisect(symbols, address, key=lambda symbol: symbol[0]) - 1]
        return name, address - start

    return [place(address) for address in _one_turn(log, case)]


def run(arch: str, tracer: str, cases: list[Case], folder: Path) -> int:
    """Also writes each instruction, as a function and an offset, to a file for each case."""
    folder.mkdir(parents=True, exist_ok=True)
    log = folder.resolve() / "qemu.log"
    with Guest(per_event.machine(arch, True, tracer)) as guest:
        drivers.favour_softirqs(guest)
        for case in (case for case in cases if tracer in case.tracers):
            with host.step(f"profiling {tracer} on {arch}: {case.name}"):
                places = _places(guest, tracer, case, log)
            guest.reset()
            log.unlink()
            (folder / f"{arch}-{tracer}-{case.name}").write_text(
                "".join(f"{name}+{offset:#x}\n" for name, offset in places))
            operations = 2 if case.operation == "switch" else 1
            table.show(f"One `{case.name}` under {tracer} on {arch}, with the kernel's own work:",
                       ["Function", "Instructions"],
                       [[f"`{name}`", count / operations] for name, count
                        in Counter(name for name, _ in places).most_common()])
    return 0
