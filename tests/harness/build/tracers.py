# SPDX-License-Identifier: GPL-2.0-only
"""Builds a tracer's modules for a kernel, and installs them beside the kernel's own."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import cache, debian, host, sources
from harness.arch import HOST, Arch
from harness.build import current_lttng
from harness.build.kernels import Kernel

TEST_MODULES = ("LTTNG_TEST=m", "TALLYTRACE_TEST=m")
REFERENCE_PACKAGE = "lttng-modules-dkms"

# Debug information and compression only make an emulated guest slower to load a module.
_INSTALL_PLAIN = ("INSTALL_MOD_STRIP=1", "CONFIG_MODULE_COMPRESS_XZ=", "CONFIG_MODULE_SIG_ALL=")


def make(kernel: Kernel, tree: Path, *arguments: str) -> str:
    """Run make for a kernel, and return its warnings. Debug information only slows it down."""
    result = host.attempt(*kernel.make(tree), "-s", f"-j{host.JOBS}", "KCFLAGS=-g0",
                          *kernel.make_variables, *arguments, cwd=tree)
    if result.returncode:
        raise host.HarnessError(f"make {' '.join(arguments)} failed in {tree}:\n"
                                + host.tail(result.stdout + result.stderr, 200))
    return "".join(line for line in result.stderr.splitlines(keepends=True)
                   if not line.startswith("Skipping BTF generation"))


def _install(kernel: Kernel, tree: Path, root: Path, *variables: str) -> None:
    shutil.copytree(kernel.runtime / "lib", cache.emptied(root) / "lib")
    make(kernel, tree, "modules_install", f"INSTALL_MOD_PATH={root}", *_INSTALL_PLAIN, *variables)


def unpack_reference(path: Path, origin: Arch = HOST) -> Path:
    debian.unpack(origin, [REFERENCE_PACKAGE], path / "package")
    tree, = path.glob("package/usr/src/*")
    # This probe does not compile against current stable kernels.
    host.run("sed", "-i", "/lttng-probe-timer/d", tree / "src/probes/Kbuild")
    return tree


def _reference(kernel: Kernel, origin: Arch) -> Path:
    """Debian's lttng-modules, to compare with."""
    def fill(path: Path) -> None:
        tree = unpack_reference(path, origin)
        make(kernel, tree, "modules")
        _install(kernel, tree, path / "root")
        installed, = path.glob("root/lib/modules/*")
        host.run("depmod", "--basedir", path / "root", installed.name)
        shutil.rmtree(path / "package")

    version = debian.version(origin, REFERENCE_PACKAGE)
    return cache.entry(f"lttng-modules/{version}-{kernel.key}",
                       f"building lttng-modules {version} (once; a few minutes)", fill) / "root"


@contextmanager
def built(kernel: Kernel) -> Iterator[Path]:
    """Hold a folder with our modules built in source/ and installed in root/.

    The guests and the linters share this build, whose warnings are in the file `warnings`.
    """
    files = sources.read()

    def update(path: Path) -> None:
        source, warnings = path / "source", path / "warnings"
        # An object that is up to date would not repeat its warnings.
        if not warnings.exists() or warnings.read_text():
            cache.emptied(source)
        warnings.write_text("")
        with host.step(f"building the modules for {kernel.key.rpartition('-')[0]}"):
            sources.sync(files, source)
            warnings.write_text(make(kernel, source, "modules", *kernel.warnings, *TEST_MODULES))
            _install(kernel, source, path / "root", *TEST_MODULES)

    with cache.current(f"{sources.BUILDS}/{kernel.key}", cache.digest(files), update) as path:
        yield path


@contextmanager
def installed(tracer: str, kernel: Kernel) -> Iterator[Path]:
    """Hold a folder whose lib/modules has the kernel's modules and the tracer's."""
    if tracer == "none":
        yield kernel.runtime
    elif tracer == "lttng-modules":
        yield _reference(kernel, HOST)
    elif tracer == f"lttng-modules-{current_lttng.RELEASE}":
        yield _reference(kernel, HOST.of(current_lttng.SUITE))
    elif tracer == "tallytrace":
        with built(kernel) as path:
            yield path / "root"
    else:
        raise host.HarnessError(f"no tracer is called {tracer}")
