# SPDX-License-Identifier: GPL-2.0-only
"""The cache of downloads and builds, which any number of processes may use at once."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import host

ROOT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tallytrace"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


@contextmanager
def locked(name: str) -> Iterator[Path]:
    """Hold the lock of a cache folder. The kernel drops it if we die."""
    path = ROOT / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            with host.step(f"waiting for another process to finish with {name}"):
                fcntl.flock(lock, fcntl.LOCK_EX)
        yield path


def entry(name: str, title: str, fill: Callable[[Path], object]) -> Path:
    """Return a folder that `fill` has completed once, and that never changes afterwards.

    It is filled in place, not renamed, because kernel build trees remember their own path. A
    stamp written last tells a complete folder from an interrupted one.
    """
    stamp = ROOT / name / ".complete"
    if not stamp.exists():
        with locked(name) as path:
            if not stamp.exists():
                with host.step(title):
                    fill(emptied(path))
                stamp.touch()
    return stamp.parent


def emptied(path: Path) -> Path:
    if path.exists():
        shutil.rmtree(path)
    path.mkdir(parents=True)
    return path


def write(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that no reader sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_bytes(content)
    partial.replace(path)


@contextmanager
def current(name: str, key: str, update: Callable[[Path], object]) -> Iterator[Path]:
    """Hold a folder that changes with its inputs, after running `update` if `key` is new.

    `update` finds whatever the last one left, complete or not, so that builds are incremental.
    """
    with locked(name) as path:
        stamp = path / ".key"
        if not stamp.exists() or stamp.read_text() != key:
            path.mkdir(exist_ok=True)
            stamp.unlink(missing_ok=True)
            update(path)
            write(stamp, key.encode())
        yield path
