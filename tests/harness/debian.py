# SPDX-License-Identifier: GPL-2.0-only
"""Debian packages of any architecture, fetched and unpacked without touching the host's apt state.

The package lists are fetched once, so versions stay put until `tests/setup --refresh`.
"""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness import cache, host
from harness.arch import HOST, Arch

SUITE = "bookworm"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_SUITE_BY_LABEL = {"Debian": SUITE, "Debian-Security": f"{SUITE}-security"}


def mirrors() -> dict[str, str]:
    """The address of each suite, from the host's own lists. Empty before `apt-get update`."""
    found: dict[str, str] = {}
    for line in host.run("apt-get", "indextargets", "--format", "$(REPO_URI) $(LABEL)").split("\n"):
        address, _, label = line.partition(" ")
        if label in _SUITE_BY_LABEL:
            found.setdefault(_SUITE_BY_LABEL[label], address)
    return found


def knows_mirror() -> bool:
    return any(cache.ROOT.glob("apt/*/.complete")) or SUITE in mirrors()


def _apt(state: Path, tool: str, *arguments: str, cwd: Path | None = None) -> str:
    return host.run(tool, "-c", state / "apt.conf", *arguments, cwd=cwd)


def _update(state: Path, arch: Arch, kind: str = "deb") -> None:
    sources = mirrors()
    if SUITE not in sources:
        raise host.HarnessError("apt knows no Debian mirror: run tests/setup")
    if arch.suite != SUITE:
        sources = dict.fromkeys((arch.suite.removesuffix("-backports"), arch.suite), sources[SUITE])
    cache.emptied(state)
    for folder in ("lists/partial", "archives/partial", "empty", "shown"):
        (state / folder).mkdir(parents=True)
    (state / "status").touch()
    (state / "sources.list").write_text("".join(
        f"{kind} [signed-by={KEYRING}] {address} {suite} main\n"
        for suite, address in sources.items()))
    (state / "apt.conf").write_text(f"""
        #clear APT::Architectures;
        #clear APT::Update::Post-Invoke;
        #clear APT::Update::Post-Invoke-Success;
        APT::Architecture "{arch.debian}";
        APT::Architectures {{ "{arch.debian}"; }};
        APT::Default-Release "{arch.suite if arch.suite != SUITE else ""}";
        APT::Install-Recommends "false";
        Acquire::Languages "none";
        Acquire::Retries "3";
        Dir::State "{state}";
        Dir::State::Lists "{state}/lists";
        Dir::State::status "{state}/status";
        Dir::Cache "{state}";
        Dir::Cache::pkgcache "pkgcache.bin";
        Dir::Etc::SourceList "{state}/sources.list";
        Dir::Etc::SourceParts "{state}/empty";
        Dir::Etc::Preferences "{state}/empty/none";
        Dir::Etc::PreferencesParts "{state}/empty";
    """)
    with host.step(f"fetching Debian's package lists for {_name(arch)}"):
        _apt(state, "apt-get", "update", "--error-on=any")
    (state / ".complete").touch()


def _name(arch: Arch) -> str:
    return arch.debian if arch.suite == SUITE else f"{arch.suite}-{arch.debian}"


@contextmanager
def _state(arch: Arch) -> Iterator[Path]:
    with cache.locked(f"apt/{_name(arch)}") as state:
        if not (state / ".complete").exists():
            _update(state, arch)
        yield state


def refresh(arch: Arch) -> None:
    """Other suites are fetched anew when they are next needed."""
    for other in cache.ROOT.glob(f"apt/*-{arch.debian}"):
        with cache.locked(f"apt/{other.name}") as state:
            cache.emptied(state)
    with cache.locked(f"apt/{arch.debian}") as state:
        _update(state, arch)


def field(arch: Arch, package: str, name: str) -> str:
    """One field of a package's control record. Records are kept, as each boot asks for several."""
    record = cache.ROOT / "apt" / _name(arch) / "shown" / package
    if not record.exists():
        with _state(arch) as state:
            shown = _apt(state, "apt-cache", "show", "--no-all-versions", package)
            cache.write(record, shown.encode())
    match = re.search(rf"^{name}: (.*)", record.read_text(), re.MULTILINE)
    return match[1] if match else ""


def version(arch: Arch, package: str) -> str:
    """A package's version, made safe for a path that make will see."""
    return re.sub(r"[^\w.+-]", "_", field(arch, package, "Version"))


def dependency(arch: Arch, package: str, prefix: str) -> str:
    """The name of the direct dependency that starts with `prefix`."""
    for item in field(arch, package, "Depends").split(", "):
        if item.startswith(prefix):
            return item.split()[0]
    raise host.HarnessError(f"{package} for {arch.debian} depends on no {prefix}*")


def closure(arch: Arch, packages: Sequence[str]) -> list[str]:
    """The packages and all that they depend on."""
    with _state(arch) as state:
        plan = _apt(state, "apt-get", "install", "--simulate", *packages)
    return re.findall(r"^Inst (\S+)", plan, re.MULTILINE)


def download(arch: Arch, packages: Sequence[str], into: Path) -> None:
    with _state(arch) as state:
        try:
            _apt(state, "apt-get", "download", *packages, cwd=into)
        except host.HarnessError as error:
            raise host.HarnessError(
                f"{error}\nIf Debian has replaced a package, run tests/setup --refresh.") from None


def unpack(arch: Arch, packages: Sequence[str], into: Path) -> None:
    """Download packages and extract their files. No maintainer script runs."""
    into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=into) as downloads:
        download(arch, packages, Path(downloads))
        for archive in sorted(Path(downloads).glob("*.deb")):
            host.run("dpkg-deb", "--extract", archive, into)


def unpack_source(package: str, into: Path) -> None:
    """Download a source package, and extract it with Debian's patches to a new folder."""
    with tempfile.TemporaryDirectory(dir=into.parent) as downloads:
        state = Path(downloads, "apt")
        _update(state, HOST, "deb-src")
        _apt(state, "apt-get", "source", "--download-only", package, cwd=Path(downloads))
        host.run("dpkg-source", "--no-copy", "--extract", *Path(downloads).glob("*.dsc"), into)
