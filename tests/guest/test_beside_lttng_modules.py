# SPDX-License-Identifier: GPL-2.0-only
"""With lttng-modules installed or loaded, the user is told what to do, and gets no mixture."""

import re
import shutil

import pytest

from harness import sources
from harness.build import kernels, tracers
from harness.client import lttng
from harness.vm.guest import Guest, Machine

THEIRS = "/lib/modules/$(uname -r)/extra"
OURS = "/lib/modules/$(uname -r)/updates"


def loaded(guest: Guest) -> set[str]:
    return set(re.findall(r"^lttng\w+", guest.run("cat /proc/modules").stdout, re.MULTILINE))


def failure(guest: Guest, command: str) -> str:
    result = guest.run(command, check=False)
    assert result.status, command
    return result.stdout + result.stderr


def follow(guest: Guest, advice: str, pattern: str) -> None:
    """Runs the command that the advice gives. The guest's find is busybox's, with no -delete."""
    command = re.findall(pattern, advice)[0]
    guest.run(command.replace("sudo ", "").replace("-delete", "-exec rm {} +"))


# Building lttng-modules takes minutes.
@pytest.mark.only_with_all
@pytest.mark.parametrize("theirs, release", [("lttng-modules", "2.13"),
                                             ("lttng-modules-2.16", "2.16")])
@pytest.mark.machines(Machine())
def test_from_lttng_modules_to_tallytrace(machine: Machine, theirs: str, release: str) -> None:
    with Guest(Machine(machine.arch, machine.kernel, tracer=theirs, lttng=release)) as guest:
        with tracers.built(kernels.get(machine.arch, machine.kernel)) as built:
            for module in built.glob("root/**/lttng-*.ko"):
                shutil.copy(module, guest.share)
        ours = {path.stem.replace("-", "_") for path in guest.share.glob("*.ko")}
        shutil.copy(sources.TREE / "module/check-install", guest.share)
        install = f"mkdir -p {OURS}; cp /share/*.ko {OURS}; depmod"

        # Installed: nothing is loaded on the way to the refusal.
        for command in ("tallytrace record true", "tallytrace doctor",
                        "sh /share/check-install before"):
            assert "lttng-modules is installed" in failure(guest, command)
        assert not loaded(guest)

        # Loaded, whole or in part, with our files in place.
        for modules in ("lttng-tracer", "lttng-lib-ring-buffer"):
            guest.run(f"rm -rf {OURS}; depmod; modprobe {modules}; {install}")
            before = loaded(guest)
            failure(guest, "insmod /share/lttng-tracer.ko")
            failure(guest, "insmod /share/lttng-ring-buffer-client-discard.ko")
            if "lttng_wrapper" in before:
                assert "still loaded" in guest.run("sh /share/check-install after").stdout
            advice = failure(guest, "tallytrace record true")
            assert "lttng-modules is loaded" in advice and loaded(guest) == before
            follow(guest, advice, r"sudo rmmod .*")
            assert not loaded(guest)

        # Both are installed, and ours is loaded. The daemon asks for their modules by name.
        guest.run("modprobe lttng-tracer")
        recorded = lttng.record(guest, "lttng enable-event -k --syscall getppid", "known mark=5")
        assert len(recorded.named("syscall_entry_getppid")) >= 5
        guest.run(f"for file in $(find {THEIRS} -name 'lttng*.ko'); do insmod $file || :; done")
        assert "lttng_tracer" in loaded(guest) <= ours
        assert "is part of lttng-modules" in guest.kernel_log()
        advice = failure(guest, "tallytrace doctor")
        follow(guest, advice, r"sudo find .*; sudo depmod")
        guest.run(f"sh /share/check-install before; {install}; tallytrace doctor cycles")


@pytest.mark.machines(Machine())
def test_doctor_says_why_dkms_left_the_kernel_out(guest: Guest) -> None:
    said = guest.run("""
        setarch --uname-2.6 tallytrace doctor page-faults | grep module:
        unshare --mount sh -ec '
            cd /lib/modules/$(uname -r); mount -t tmpfs none $PWD; mount -t tmpfs none /var
            ask() { tallytrace doctor page-faults | grep module:; }
            ask
            build=/var/lib/dkms/tallytrace/$(tallytrace version | cut -d" " -f2)/build
            mkdir -p $build; ask
            mkdir $PWD/build; touch $PWD/build/Makefile; ask
            echo "DKMS make.log for tallytrace for kernel $(uname -r) (aarch64)" >$build/make.log
            ask'
    """).stdout.splitlines()
    causes = ("needs Linux 6.1 or later", "install tallytrace-dkms", "has no headers",
              "run sudo dkms autoinstall", "failed to build it; see /var/lib/dkms")
    assert len(said) == len(causes)
    for line, cause in zip(said, causes):
        assert line.startswith("PROBLEM") and cause in line
