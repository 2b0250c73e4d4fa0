# SPDX-License-Identifier: GPL-2.0-only
"""Running programs on the host, with progress lines for the slow ones."""

import os
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
JOBS = len(os.sched_getaffinity(0))
PROGRESS_SECONDS = 30

# A make that calls us must not pass its variables or its job server to the builds that we start.
_MAKE_VARIABLES = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "ARCH", "CROSS_COMPILE"}


class HarnessError(Exception):
    """A failure whose message says all that the user needs."""


def say(message: str) -> None:
    print(f"[tallytrace] {message}", file=sys.stderr, flush=True)


def tail(text: str, lines: int = 60) -> str:
    return "\n".join(text.splitlines()[-lines:])


@contextmanager
def step(title: str) -> Iterator[None]:
    """Announce a slow step, and keep saying that it is alive."""
    start = time.monotonic()
    finished = threading.Event()

    def tick() -> None:
        while not finished.wait(PROGRESS_SECONDS):
            say(f"{title}: {time.monotonic() - start:.0f} s so far")

    say(title)
    threading.Thread(target=tick, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
    if time.monotonic() - start > PROGRESS_SECONDS:
        say(f"{title}: done in {time.monotonic() - start:.0f} s")


def environment() -> dict[str, str]:
    """The caller's environment, with Debian's tools first: depmod is not on a user's PATH.

    No test may ask the caller's debuginfod servers.
    """
    kept = {name: value for name, value in os.environ.items()
            if name not in _MAKE_VARIABLES and not name.startswith("DEBUGINFOD_")}
    return kept | {"LC_ALL": "C.UTF-8", "PATH": f"/usr/bin:/usr/sbin:/sbin:{kept.get('PATH', '')}"}


def attempt(*command: str | Path, cwd: Path | None = None,
            env: Mapping[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    """Run a command to its end and capture its output, whatever its status."""
    try:
        return subprocess.run(command, cwd=cwd, env=environment() | dict(env or {}),
                              stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    except FileNotFoundError as error:
        raise HarnessError(f"{error.filename} is missing: run tests/setup") from None


def run(*command: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Return the standard output of a command that must succeed."""
    result = attempt(*command, cwd=cwd, env=env)
    if result.returncode:
        raise HarnessError(f"{shlex.join(map(str, command))} failed with status "
                           f"{result.returncode}:\n{tail(result.stderr or result.stdout)}")
    return result.stdout
