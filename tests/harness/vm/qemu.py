# SPDX-License-Identifier: GPL-2.0-only
"""One QEMU process: its command line, its sockets, its console and its monitor."""

import json
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness import host
from harness.arch import ARCHES, ARM64, X86_64
from harness.build import current_lttng, initramfs, kernels, pmu_model, rootfs
from harness.vm.channel import Channel
from harness.vm.machine import Machine

SCRATCH_DISK_MB = 64
_MONITOR_SECONDS = 30

# DAMON ages pages, and our arm64 CPU then takes a fault that no test has asked for.
_KERNEL_ARGUMENTS = ("oops=panic panic_on_warn=1 panic=-1 loglevel=5 log_buf_len=2M "
                     "printk.devkmsg=on mitigations=off nokaslr audit=0 cryptomgr.notests "
                     "damon_stat.enabled=0")
_ARCH_ARGUMENTS = {
    ARM64: "console=ttyAMA0",
    # A busy host can fail the timer test at boot, and can make the TSC look unstable.
    X86_64: "console=ttyS0 no_timer_check tsc=reliable",
}
# An idle guest's clock races ahead under -icount, so every wait for the host looks like a hang.
_ICOUNT_ARGUMENTS = "nosoftlockup sysctl.kernel.hung_task_timeout_secs=0"


def _quoted(path: Path) -> str:
    return str(path).replace(",", ",,")


def _board(machine: Machine, kvm: bool) -> list[str]:
    if machine.pmu and machine.arch != X86_64.name:
        raise host.HarnessError(f"the {machine.pmu} PMU is for x86_64 only")
    if machine.arch == ARM64.name:
        options = ["-M", "virt,gic-version=3", "-cpu", "cortex-a57"]
    else:
        # No AVX or fast string instructions, which the guest would prefer and TCG runs slowly.
        cpu = "host" if kvm else "qemu64,+rdrand"
        if machine.pmu:
            cpu += f",{pmu_model.CPU_OPTIONS[machine.pmu]}"
        options = ["-M", "pc", "-cpu", cpu]
    # With a thread for each CPU, QEMU can go on running code that the guest has patched. x86 then
    # oopses; arm64 leaves a tracepoint off, which only the tests that need many CPUs risk.
    parallel = machine.arch == ARM64.name and machine.smp > 2
    emulator = "tcg" if parallel else "tcg,thread=single"
    options += ["-accel", "kvm" if kvm else emulator, "-m", f"{machine.memory_mb}M"]
    if machine.icount:
        options += ["-icount", "shift=0,sleep=off"]
    if not machine.numa:
        return [*options, "-smp", str(machine.smp)]
    if machine.smp < 2:
        raise host.HarnessError("two NUMA nodes need at least two CPUs")
    options += ["-smp", f"{machine.smp},sockets={machine.smp}"]
    half = machine.smp // 2
    for node, cpus in enumerate((f"0-{half - 1}", f"{half}-{machine.smp - 1}")):
        options += ["-object", f"memory-backend-ram,id=ram{node},size={machine.memory_mb * 512}K",
                    "-numa", f"node,nodeid={node},memdev=ram{node},cpus={cpus}"]
    return options


def _devices(machine: Machine, scratch: Path, share: Path) -> list[str]:
    arch = ARCHES[machine.arch]
    root = rootfs.image(arch.of(current_lttng.SUITE) if machine.lttng == current_lttng.RELEASE
                        else kernels.user_space(machine.arch, machine.kernel))
    bus = "device" if arch == ARM64 else "pci"
    # The virt board's guest finds its devices last to first. The scratch disk must be vda.
    disks = ("root", "scratch") if arch == ARM64 else ("scratch", "root")
    return [
        "-drive", f"if=none,id=scratch,format=raw,cache=unsafe,file={_quoted(scratch)}",
        "-drive", f"if=none,id=root,format=raw,readonly=on,file={_quoted(root)}",
        *(word for disk in disks for word in ("-device", f"virtio-blk-{bus},drive={disk}")),
        "-fsdev", f"local,id=share,security_model=none,multidevs=remap,path={_quoted(share)}",
        "-device", f"virtio-9p-{bus},fsdev=share,mount_tag=share",
        "-device", f"virtio-serial-{bus},max_ports=3",
        "-device", "virtserialport,nr=1,chardev=agent",
        "-device", "virtserialport,nr=2,chardev=remote",
    ]


class Qemu:
    def __init__(self, machine: Machine, share: Path | None, kvm: bool) -> None:
        with ExitStack() as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="guest-")))
            self.share = share.resolve() if share else self._folder / "share"
            self.share.mkdir(exist_ok=True)
            command = self._command(machine, kvm)

            ours, theirs = {}, []
            for name in ("agent", "remote", "monitor"):
                one, other = socket.socketpair()
                ours[name] = stack.enter_context(one)
                theirs.append(stack.enter_context(other))
                command += ["-chardev", f"socket,id={name},fd={other.fileno()}"]
            # setpriv ties QEMU's life to ours, however we end.
            with open(self._folder / "console", "ab") as console:
                self._process = subprocess.Popen(
                    ["setpriv", "--pdeathsig", "KILL", *command],
                    env=host.environment() | {"X86_PMU_MODEL": machine.pmu},
                    stdin=subprocess.DEVNULL, stdout=console, stderr=console,
                    pass_fds=[other.fileno() for other in theirs], start_new_session=True)
            for other in theirs:
                other.close()
            stack.callback(self.kill)

            self.channel = Channel(ours["agent"])
            self.port = ours["remote"]
            ours["monitor"].settimeout(_MONITOR_SECONDS)
            self._monitor = ours["monitor"]
            self._replies = stack.enter_context(self._monitor.makefile())
            self._greeted = False
            self._resources = stack.pop_all()

    def _command(self, machine: Machine, kvm: bool) -> list[str]:
        kernel = kernels.get(machine.arch, machine.kernel)
        initrd, scratch = self._folder / "initrd", self._folder / "scratch"
        initrd.write_bytes(initramfs.build(machine.arch, machine.kernel, machine.tracer))
        with open(scratch, "wb") as disk:
            disk.truncate(SCRATCH_DISK_MB << 20)
        arguments = (_KERNEL_ARGUMENTS, _ARCH_ARGUMENTS[kernel.arch],
                     _ICOUNT_ARGUMENTS if machine.icount else "", machine.append)
        program = str(pmu_model.emulator()) if machine.pmu else f"qemu-system-{kernel.arch.gnu}"
        command = [
            program, "-nodefaults", "-no-user-config", "-no-reboot",
            "-display", "none", "-nic", "none", *_board(machine, kvm),
            "-kernel", str(kernel.image), "-initrd", str(initrd), "-append", " ".join(arguments),
            "-chardev", f"file,id=console,append=on,path={_quoted(self._folder / 'console')}",
            "-serial", "chardev:console", "-mon", "chardev=monitor,mode=control",
            *_devices(machine, scratch, self.share),
        ]
        if not machine.pmu_interrupt:
            tree = self._folder / "dtb"
            host.run(program, "-nodefaults", "-display", "none", *_board(machine, kvm),
                     "-M", f"dumpdtb={_quoted(tree)}")
            host.run("fdtput", "--delete", tree, "/pmu", "interrupts")
            command += ["-dtb", str(tree)]
        return command

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def console(self) -> str:
        """The guest's console, with QEMU's own messages."""
        return (self._folder / "console").read_text(errors="replace")

    def _request(self, name: str, arguments: dict[str, str]) -> Any:
        self._monitor.sendall(json.dumps({"execute": name, "arguments": arguments}).encode())
        for line in self._replies:
            message = json.loads(line)
            if "error" in message:
                raise host.HarnessError(f"QEMU's monitor: {message['error']['desc']}")
            if "return" in message:
                return message["return"]
        raise ConnectionResetError

    def monitor(self, command: str) -> str:
        if not self._greeted:
            self._request("qmp_capabilities", {})
            self._greeted = True
        reply = self._request("human-monitor-command", {"command-line": command})
        return str(reply).replace("\r\n", "\n")

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self._resources.close()
