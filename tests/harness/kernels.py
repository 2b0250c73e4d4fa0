# SPDX-License-Identifier: GPL-2.0-only
"""The guest kernels by name, each with its image, its build tree and a few of its modules."""

import lzma
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import cache, debian, debug_kernel, host
from .arch import ARCHES, ARM64, HOST, X86_64, Arch

# What follows "linux-image-" and "linux-headers-" in the names of Debian's metapackages.
DEBIAN_KERNELS = {
    "6.1": "{arch}",
    "6.12": "6.12-{arch}",
    "6.12-rt": "6.12-rt-{arch}",
}
NAMES = (*DEBIAN_KERNELS, "debug")

# Loaded by the initramfs, in this order. erofs asks for crc32c by algorithm, not by symbol.
_BOOT_MODULES = ("virtio_blk", "virtio_console", "crc32c_generic", "erofs", "9pnet_virtio", "9p")
_TRANSPORT = {ARM64: "virtio_mmio", X86_64: "virtio_pci"}
# Left for tests to load, where the kernel has them.
_SPARE_MODULES = ("loop", "dummy", "veth", "ext4", "msr", "lkdtm", "kmemleak_test")

_XZ_MAGIC = b"\xfd7zXZ\0"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass(frozen=True)
class Kernel:
    arch: Arch
    headers: Path  # KERNELDIR
    runtime: Path  # Holds image, boot-modules and lib/modules/RELEASE.

    @property
    def key(self) -> str:
        return self.runtime.name

    @property
    def image(self) -> Path:
        return self.runtime / "image"

    @property
    def make_variables(self) -> list[str]:
        return [f"KERNELDIR={self.headers}", *self.arch.make_variables]


def _copy_modules(arch: Arch, installed: Path, runtime: Path) -> None:
    """Keep the wanted modules and their dependencies, uncompressed: emulated xz is slow."""
    target = runtime / "lib/modules" / installed.name
    (target / "kernel").mkdir(parents=True)
    available = {path.name.split(".")[0].replace("-", "_"): path
                 for path in (installed / "kernel").rglob("*.ko*")}
    order: list[str] = []

    def add(name: str) -> None:
        if name in order or name not in available:
            return
        content = available[name].read_bytes()
        copy = target / f"kernel/{name}.ko"
        copy.write_bytes(lzma.decompress(content) if content.startswith(_XZ_MAGIC) else content)
        for needed in host.run("modinfo", "--field=depends", copy).strip().split(","):
            add(needed.replace("-", "_"))
        order.append(name)

    for name in (_TRANSPORT[arch], *_BOOT_MODULES):
        add(name)
    (runtime / "boot-modules").write_text("".join(f"{name}\n" for name in order))
    for name in _SPARE_MODULES:
        add(name)
    (target / "modules.order").write_text("".join(f"kernel/{name}.ko\n" for name in order))
    for index in ("modules.builtin", "modules.builtin.modinfo"):
        shutil.copy(installed / index, target)
    host.run("depmod", "--basedir", runtime, installed.name)


def _unwrap_bzimage(image: Path) -> None:
    """Replace a bzImage by the ELF file in it, which QEMU enters by PVH with nothing to unpack."""
    content = image.read_bytes()

    def word(offset: int) -> int:
        return int.from_bytes(content[offset:offset + 4], "little")

    # setup_sects, payload_offset and payload_length of the x86 boot protocol. The payload ends
    # with its unpacked size.
    start = (content[0x1f1] + 1) * 512 + word(0x248)
    payload = content[start:start + word(0x24c) - 4]
    if payload.startswith(_XZ_MAGIC):
        image.write_bytes(lzma.decompress(payload))
    elif payload.startswith(_ZSTD_MAGIC):
        packed = image.with_suffix(".zst")
        packed.write_bytes(payload)
        host.run("zstd", "--decompress", "--force", "--rm", "--quiet", packed)


def _runtime(name: str, arch: Arch, package: str | None) -> Path:
    """From a Debian package, or from the debug kernel's build if there is none."""
    def fill(path: Path) -> None:
        if package:
            tree = path / "package"
            debian.unpack(arch, [package], tree)
            image = next(tree.glob("boot/vmlinuz-*"))
        else:
            tree = debug_kernel.tree()
            image = tree / "build/arch/arm64/boot/Image"
        shutil.copy(image, path / "image")
        if arch == X86_64:
            _unwrap_bzimage(path / "image")
        installed, = [*tree.glob("lib/modules/*"), *tree.glob("usr/lib/modules/*")]
        _copy_modules(arch, installed, path)
        if package:
            shutil.rmtree(tree)

    return cache.entry(f"runtime/{name}-{cache.digest(_BOOT_MODULES, _SPARE_MODULES)}",
                       f"preparing the kernel image {name}", fill)


def _headers(arch: Arch, release: str) -> Path:
    package = f"linux-headers-{release}"

    def fill(path: Path) -> None:
        debian.unpack(arch, [package, debian.dependency(arch, package, "linux-headers-")], path)
        debian.unpack(HOST, [debian.dependency(arch, package, "linux-kbuild-")], path)
        top = path / "usr/src" / package
        makefile = top / "Makefile"
        makefile.write_text(makefile.read_text().replace("/usr/src/", f"{path}/usr/src/"))
        # With it, every link of a module would run pahole for BTF that no test reads.
        (top / "vmlinux").unlink(missing_ok=True)

    tree = cache.entry(f"headers/{release}-{debian.version(arch, package)}",
                       f"fetching {package}", fill)
    return tree / "usr/src" / package


def get(arch_name: str, name: str) -> Kernel:
    """Return a kernel, which the first call fetches or builds."""
    if arch_name not in ARCHES or name not in NAMES:
        raise host.HarnessError(f"no kernel {name} for {arch_name}: the kernels are "
                                f"{', '.join(NAMES)}, for {', '.join(ARCHES)}")
    arch = ARCHES[arch_name]
    if name == "debug":
        if arch != ARM64:
            raise host.HarnessError("the debug kernel is for arm64 only")
        tree = debug_kernel.tree()
        return Kernel(arch, tree / "build", _runtime(tree.name, arch, None))
    metapackage = "linux-image-" + DEBIAN_KERNELS[name].format(arch=arch.debian)
    package = debian.dependency(arch, metapackage, "linux-image-")
    release = package.removeprefix("linux-image-")
    return Kernel(arch, _headers(arch, release),
                  _runtime(f"{release}-{debian.version(arch, package)}", arch, package))
