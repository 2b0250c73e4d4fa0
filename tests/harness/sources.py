# SPDX-License-Identifier: GPL-2.0-only
"""The source tree under test, and copies of it to build in, so that it stays clean."""

import os
import shutil
from pathlib import Path

from harness import cache, host

TREE = Path(os.environ.get("TALLYTRACE_SOURCE") or host.CHECKOUT).resolve()
# The cache folder for everything that is built from this tree.
BUILDS = f"build/{TREE.name.replace(' ', '_')}-{cache.digest(TREE)}"

_NEVER_BUILT = {".py", ".pyc", ".md"}


def names(tree: Path = TREE) -> list[str]:
    """All files that .gitignore does not exclude, committed or not.

    Asking an empty repository makes this work in an unpacked archive too.
    """
    empty = cache.entry("empty.git", "making an empty git repository",
                        lambda path: host.run("git", "init", "--bare", path))
    listing = host.run("git", f"--git-dir={empty}", f"--work-tree={tree}", "ls-files", "-z",
                       "--others", "--exclude-standard", cwd=tree)
    return sorted(name for name in listing.split("\0") if (tree / name).is_file())


def read() -> dict[str, bytes]:
    """The content of each file that a build may depend on."""
    return {name: (TREE / name).read_bytes() for name in names()
            if Path(name).suffix not in _NEVER_BUILT}


def sync(files: dict[str, bytes], copy: Path) -> None:
    """Bring a copy up to date. Only what changed is written, so make rebuilds only that."""
    manifest = copy / ".synced"
    if manifest.exists():
        for name in set(manifest.read_text().splitlines()) - set(files):
            (copy / name).unlink(missing_ok=True)
    cache.write(manifest, "\n".join(files).encode())
    for name, content in files.items():
        if not (copy / name).exists() or (copy / name).read_bytes() != content:
            cache.write(copy / name, content)
        shutil.copymode(TREE / name, copy / name)
