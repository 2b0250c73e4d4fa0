# SPDX-License-Identifier: GPL-2.0-only
"""Cgroups in the guest, with work in them whose delay has a known cause."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from harness.client import sums
from harness.vm.guest import Guest

ROOT = sums.CGROUPS

# /victim waits only behind /noisy, whose two threads also wait for one another. /limited has CPU 1
# to itself, but a quota of a tenth of it.
NEIGHBOURS = f"""
    echo +cpu >{ROOT}/cgroup.subtree_control
    mkdir {ROOT}/victim {ROOT}/noisy {ROOT}/limited
    echo 10000 100000 >{ROOT}/limited/cpu.max
    taskset -p 1 $$ >/dev/null
    known cgroup={ROOT}/victim name=patient busy=600000 &
    known cgroup={ROOT}/noisy name=loud thread busy=600000 end busy=600000 &
    known cpu=1 cgroup={ROOT}/limited name=capped busy=600000 &
    for group in victim noisy limited; do
        until grep -q . {ROOT}/$group/cgroup.procs; do sleep 0.05; done
    done
"""


@contextmanager
def mounted(guest: Guest) -> Iterator[None]:
    """Afterwards, this ends the processes of all cgroups below the root, and removes those."""
    sums.mount_cgroups(guest)
    try:
        yield
    finally:
        if guest.alive:
            sums.unmount_cgroups(guest)


def word(name: bytes) -> str:
    """Any bytes, as one word of a guest's script."""
    return shlex.quote(os.fsdecode(name))
