# SPDX-License-Identifier: GPL-2.0-only
"""The guest kernels by name, each with its image, its build tree and a few of its modules."""

import lzma
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import cache, debian, host
from harness.arch import ARCHES, ARM64, HOST, X86_64, Arch
from harness.build import current_lttng, own_kernels

# What follows "linux-image-" and "linux-headers-" in the names of Debian's metapackages.
DEBIAN_KERNELS = {
    "6.1": "{arch}",
    "6.12": "6.12-{arch}",
    "6.12-rt": "6.12-rt-{arch}",
    "newest": "{arch}",
    # Only its own release's compiler builds modules for it, so it is for the test of the packages.
    current_lttng.SUITE: "{arch}",
}
# The newest kernel is a backport, and runs under the tools of the release that it is for.
NEWEST_RELEASE = "trixie"
NAMES = (*DEBIAN_KERNELS, *own_kernels.VARIANTS)
# Our modules must build for these with no warning, so the compiler's are errors there.
LINTED = ("6.1", "6.12")

# Loaded by the initramfs, in this order. erofs asks for crc32c by algorithm, not by symbol.
_BOOT_MODULES = ("virtio_blk", "virtio_console", "crc32c_generic", "erofs", "9pnet_virtio", "9p")
_TRANSPORT = {ARM64.name: "virtio_mmio", X86_64.name: "virtio_pci"}
# Left for tests to load, where the kernel has them.
_SPARE_MODULES = ("loop", "dummy", "veth", "ext4", "msr", "lkdtm", "kmemleak_test")

_XZ_MAGIC = b"\xfd7zXZ\0"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass(frozen=True)
class Kernel:
    arch: Arch
    headers: Path  # KERNELDIR
    runtime: Path  # Holds image, boot-modules and lib/modules/RELEASE.
    toolchain: Path | None = None  # The root to build in, if the host's compiler is too old.
    more_variables: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()  # The variables that ask for more of them.

    @property
    def key(self) -> str:
        return self.runtime.name

    @property
    def image(self) -> Path:
        return self.runtime / "image"

    def make(self, tree: Path) -> list[str | Path]:
        """The command that builds modules in a tree."""
        if not self.toolchain:
            return ["make"]
        return [
            "bwrap", "--tmpfs", "/", "--ro-bind", self.toolchain / "usr", "/usr",
            *(part for name in ("bin", "sbin", "lib", "lib64")
              for part in ("--symlink", f"usr/{name}", f"/{name}")), "--dev", "/dev", "--proc",
            "/proc", "--tmpfs", "/tmp", "--bind", cache.ROOT, cache.ROOT, "--bind", tree, tree,
            "make"]

    @property
    def make_variables(self) -> list[str]:
        return [f"KERNELDIR={self.headers}", *self.arch.make_variables, *self.more_variables]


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

    for name in (_TRANSPORT[arch.name], *_BOOT_MODULES):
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


def _parts(arch: Arch, package: str) -> list[str]:
    """Its dependencies that belong to the same kernel release."""
    return re.findall(r"(linux-\S+) \(= ", debian.field(arch, package, "Depends"))


def _runtime(name: str, arch: Arch, package: str | None) -> Path:
    """From a Debian package, or if there is none, from our own build of that name."""
    def fill(path: Path) -> None:
        if package:
            tree = path / "package"
            debian.unpack(arch, [package, *_parts(arch, package)], tree)
            image = next(path for path in tree.rglob("vmlinuz*") if not path.is_symlink())
        else:
            tree = cache.ROOT / "kernel" / name
            image = tree / "build/arch/arm64/boot/Image"
        shutil.copy(image, path / "image")
        if arch.name == X86_64.name:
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
        debian.unpack(arch, [package, *_parts(arch, package)], path)
        debian.unpack(HOST.of(arch.suite), [debian.dependency(arch, package, "linux-kbuild-")],
                      path)
        top = path / "usr/src" / package
        makefile = top / "Makefile"
        makefile.write_text(makefile.read_text().replace("/usr/src/", f"{path}/usr/src/"))
        # With it, every link of a module would run pahole for BTF that no test reads.
        (top / "vmlinux").unlink(missing_ok=True)

    tree = cache.entry(f"headers/{release}-{debian.version(arch, package)}",
                       f"fetching {package}", fill)
    return tree / "usr/src" / package


def _toolchain(arch: Arch, release: str) -> Path:
    builder = HOST.of(NEWEST_RELEASE)
    compiler = debian.dependency(arch, f"linux-headers-{release}", "gcc-").removesuffix("-for-host")
    wanted = ("make", "bash", "dash", "coreutils", "findutils", "diffutils", "grep", "sed", "gawk",
              "kmod", "libelf1t64", "libdw1t64", "libssl3t64", "libxxhash0", "pahole",
              "binutils", f"{compiler}-{arch.gnu.replace('_', '-')}-linux-gnu")

    def fill(path: Path) -> None:
        debian.unpack(builder, debian.closure(builder, wanted), path)
        (path / "usr/bin/awk").symlink_to("gawk")

    return cache.entry(f"toolchain/{arch.name}-{cache.digest(wanted)}", f"fetching {compiler}",
                       fill)


def user_space(arch_name: str, name: str) -> Arch:
    """Where the programs of a kernel's guests come from."""
    return ARCHES[arch_name].of(NEWEST_RELEASE) if name == "newest" else ARCHES[arch_name]


def get(arch_name: str, name: str) -> Kernel:
    """Return a kernel, which the first call fetches or builds."""
    if arch_name not in ARCHES or name not in NAMES:
        raise host.HarnessError(f"no kernel {name} for {arch_name}: the kernels are "
                                f"{', '.join(NAMES)}, for {', '.join(ARCHES)}")
    arch = ARCHES[arch_name]
    if variant := own_kernels.VARIANTS.get(name):
        if arch != ARM64:
            raise host.HarnessError(f"the {name} kernel is for arm64 only")
        tree = own_kernels.tree(name)
        return Kernel(arch, tree / "build",
                      _runtime(tree.name, arch, None) if variant.boots else tree,
                      more_variables=(*variant.make_variables, *variant.module_variables))
    if name == "newest":
        arch = arch.of(f"{NEWEST_RELEASE}-backports")
    elif name == current_lttng.SUITE:
        arch = arch.of(name)
    metapackage = "linux-image-" + DEBIAN_KERNELS[name].format(arch=arch.debian)
    package = debian.dependency(arch, metapackage, "linux-image-")
    release = package.removeprefix("linux-image-")
    return Kernel(ARCHES[arch_name], _headers(arch, release),
                  _runtime(f"{release}-{debian.version(arch, package)}", arch, package),
                  _toolchain(arch, release) if name == "newest" else None,
                  warnings=("W=1e",) if name in LINTED else ())
