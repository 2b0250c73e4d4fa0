# SPDX-License-Identifier: GPL-2.0-only
"""The static checks. Each returns its complaints, and nothing when it is content."""

import functools
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from harness import cache, host, sources
from harness.arch import ARCHES
from harness.build import kernels, own_kernels, programs, tools, tracers
from harness.lint import layers

_Item = TypeVar("_Item")

_BATCH = 25
_TIDY_FOLDERS = ("examples/", "tools/")
_USER_SPACE = (*_TIDY_FOLDERS, "bench/", "tests/harness/", "tests/programs/", "tests/tools/",
               "tests/unit/")

# checkpatch's message types that do not apply, each with its reason.
_IGNORED_IN_USER_SPACE = {
    "PREFER_DEFINED_ATTRIBUTE_MACRO": "__packed and its like are the kernel's own macros",
    "STRCPY": "libc has no strscpy()",
    "STRNCPY": "libc has no strscpy()",
    "SSCANF_TO_KSTRTO": "libc has no kstrto*()",
    "VOLATILE": "there is no READ_ONCE(), and signal handlers need it",
}
_IGNORED_EVERYWHERE = {"ENOSYS": "it is how LTTng's interface says that a feature is missing"}
# One file may waive a type with a comment, which must give the reason.
_WAIVER = re.compile(r"\* checkpatch: ignore ([A-Z_0-9]+): \w")

# A loop macro starts a statement and, unlike a call, has no semicolon after its arguments.
_ARGUMENTS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_LOOP_MACRO = re.compile(rf"^\t+(\w*for_each\w*) ?{_ARGUMENTS}(?!;)", re.MULTILINE)


def _files(*suffixes: str, interpreter: str = "") -> list[str]:
    """Files with one of the suffixes, and scripts whose first lines match `interpreter`."""
    def wanted(path: Path) -> bool:
        if path.suffix or not interpreter:
            return path.suffix in suffixes
        return bool(re.search(interpreter, path.read_text(errors="replace")[:200], re.MULTILINE))

    return [name for name in sources.names() if wanted(sources.TREE / name)]


def _tool(*command: str | Path) -> str:
    result = host.attempt(*command, cwd=sources.TREE)
    if not result.returncode:
        return ""
    return result.stdout + result.stderr or f"{command[0]}: status {result.returncode}\n"


def _each(check: Callable[[_Item], str], items: list[_Item]) -> str:
    with ThreadPoolExecutor(host.JOBS) as pool:
        return "".join(pool.map(check, items))


def _wanted_style() -> str:
    macros = {macro for name in _files(".c", ".h")
              for macro in _LOOP_MACRO.findall((sources.TREE / name).read_text())}
    settings = (sources.TREE / ".clang-format").read_text().partition("\nForEachMacros:")[0]
    listed = "".join(f"\n  - {macro}" for macro in sorted(macros))
    return f"{settings}\nForEachMacros:{listed or ' []'}\n"


def reformat() -> None:
    (sources.TREE / ".clang-format").write_text(_wanted_style())
    host.run("clang-format", "-i", *_files(".c", ".h"), cwd=sources.TREE)


def clang_format() -> str:
    if (sources.TREE / ".clang-format").read_text() != _wanted_style():
        return ".clang-format: ForEachMacros is out of date; run tests/lint --format\n"
    complaints = _tool("clang-format", "--dry-run", "--Werror", *_files(".c", ".h"))
    return complaints and f"{complaints}run tests/lint --format\n"


def checkpatch() -> str:
    script = own_kernels.source() / "scripts/checkpatch.pl"

    # Starting it takes as long as checking a file, so files with the same options go together.
    alike = defaultdict(list)
    for name in _files(".c", ".h"):
        ignored = [*_IGNORED_EVERYWHERE, *_WAIVER.findall((sources.TREE / name).read_text())]
        if name.startswith(_USER_SPACE):
            ignored += _IGNORED_IN_USER_SPACE
        alike[",".join(ignored)].append(name)

    def check(batch: list[str]) -> str:
        return _tool("perl", script, "--no-tree", "--terse", "--no-summary", "--show-types",
                     "--quiet", f"--typedefsfile={Path(__file__).with_name('typedefs.txt')}",
                     "--file", *batch)

    return _each(check, [[f"--ignore={kinds}", *names[start:start + _BATCH]]
                         for kinds, names in alike.items()
                         for start in range(0, len(names), _BATCH)])


def includes() -> str:
    return layers.check({name: (sources.TREE / name).read_text() for name in _files(".c", ".h")})


def shellcheck() -> str:
    return _tool("shellcheck", "--format=gcc",
                 *_files(".sh", interpreter=r"\A#!.*sh$|^# shellcheck shell="))


def _python_files() -> list[str]:
    return _files(".py", interpreter=r"\A#!.*python")


def flake8() -> str:
    return _tool(sys.executable, "-m", "flake8", *_python_files())


def mypy() -> str:
    with cache.locked(f"{sources.BUILDS}/mypy") as state:
        return _tool(sys.executable, "-m", "mypy", f"--cache-dir={state}",
                     *(name for name in _python_files() if not Path(name).match("test_*.py")))


def clang_tidy() -> str:
    def check(name: str) -> str:
        flags: tuple[str, ...] = programs.FLAGS
        if name.startswith("tools/"):
            flags = (*tools.compiler_flags(), f"-working-directory={sources.TREE}/tools")
        return _tool("clang-tidy", "--quiet", sources.TREE / name, "--", *flags)

    return _each(check, [name for name in _files(".c") if name.startswith(_TIDY_FOLDERS)])


def kernel_build(arch: str, kernel_name: str) -> str:
    """W=1 on all modules, then sparse on the tracer's own."""
    kernel = kernels.get(arch, kernel_name)
    with tracers.built(kernel) as path:
        warnings = (path / "warnings").read_text()
        warnings += tracers.make(kernel, path / "source", "modules", *kernel.warnings, "C=2")
        return warnings.replace(f"{path}/source/", "")


SOURCE_CHECKS: dict[str, Callable[[], str]] = {
    "clang-format": clang_format,
    "checkpatch": checkpatch,
    "includes": includes,
    "shellcheck": shellcheck,
    "flake8": flake8,
    "mypy": mypy,
    "clang-tidy": clang_tidy,
}
# These lock the builds that the guests boot with.
BUILD_CHECKS: dict[str, Callable[[], str]] = {
    f"build-{arch}-{name}": functools.partial(kernel_build, arch, name)
    for arch in ARCHES for name in kernels.LINTED}
CHECKS = SOURCE_CHECKS | BUILD_CHECKS


def run(names: list[str]) -> tuple[int, int]:
    """Run checks, print their complaints, and return how many passed and how many failed."""
    failed = 0
    for name in names:
        try:
            with host.step(f"lint: {name}"):
                complaints = CHECKS[name]()
        except host.HarnessError as error:
            complaints = str(error)
        if complaints:
            failed += 1
            print(f"{complaints.rstrip()}\nFAILED lint: {name}", flush=True)
    return len(names) - failed, failed
