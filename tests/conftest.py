# SPDX-License-Identifier: GPL-2.0-only
"""The `guest` fixture, and the ordering that lets one boot serve all the tests of a machine."""

import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from harness import host
from harness.build import kernels
from harness.vm.guest import Guest
from harness.vm.machine import CURRENT_LTTNG, FULL_MATRIX, MATRIX, Machine
from harness.vm.pool import Pool

_FAILED = pytest.StashKey[bool]()
_GUEST = pytest.StashKey[Guest]()
_NEXT_MACHINE = pytest.StashKey[Machine | None]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--machine", default="", metavar="SUBSTRING",
                     help="run only on the machines whose id contains this")
    parser.addoption("--quick", action="store_true",
                     help="run only the tests marked quick, and not on the debug kernel")
    parser.addoption("--no-own-builds", action="store_true",
                     help="leave out the tests that need a kernel or a QEMU that we build")
    parser.addoption("--all", action="store_true", help="run on every supported kernel")
    parser.addoption("--kernel", choices=kernels.NAMES, help="run only the tests of our module "
                     "on arm64 with 6.1 or the debug kernel, and on this kernel instead")
    parser.addoption("--gcov-data", type=Path, metavar="FOLDER",
                     help="where guests of the gcov kernel leave their counts")
    parser.addoption("--soak", action="store_true", help="make the seeded runs long")


def _is_movable(machine: Machine) -> bool:
    return (machine.arch == "arm64" and machine.kernel in ("6.1", "debug")
            and machine.tracer == "tallytrace")


def _under_current_lttng(machines: Sequence[Machine]) -> list[Machine]:
    """Those of arm64 with 6.1, or else the first. lttng-modules moves to that release too."""
    chosen = [machine for machine in machines if (machine.arch, machine.kernel) == ("arm64", "6.1")]
    release = CURRENT_LTTNG.lttng
    return [replace(machine, lttng=release,
                    tracer=machine.tracer.replace("lttng-modules", f"lttng-modules-{release}"))
            for machine in chosen or machines[:1]]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "machine" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("machines")
        machines = marker.args if marker else MATRIX
        if metafunc.config.getoption("all"):
            machines = (*machines, *(marker.kwargs.get("also", ()) if marker else FULL_MATRIX))
        elif not marker and not metafunc.definition.get_closest_marker("debug"):
            # It is ten times as slow as the others.
            machines = tuple(machine for machine in machines if not machine.debug)
        if metafunc.definition.get_closest_marker("portable") and not (
                marker or metafunc.config.getoption("all")):
            machines = tuple(machine for machine in machines if machine.arch == "arm64")
        if uses_lttng := metafunc.definition.get_closest_marker("lttng"):
            if metafunc.config.getoption("all"):
                machines = (*machines, *_under_current_lttng(machines))
            elif uses_lttng.kwargs.get("ci"):
                machines = (*machines, CURRENT_LTTNG)
        if kernel := metafunc.config.getoption("kernel"):
            machines = tuple(replace(machine, kernel=kernel) if _is_movable(machine) else machine
                             for machine in machines)
        metafunc.parametrize("machine", [
            pytest.param(machine, id=machine.id, marks=pytest.mark.xdist_group(machine.id))
            for machine in dict.fromkeys(machines)])


def _machine_of(item: pytest.Item | None) -> Machine | None:
    machine = item.callspec.params.get("machine") if item and hasattr(item, "callspec") else None
    return machine if isinstance(machine, Machine) else None


def _wanted(config: pytest.Config, item: pytest.Item) -> bool:
    machine = _machine_of(item)
    if item.get_closest_marker("only_with_all") and not config.getoption("all"):
        return False
    quick = config.getoption("quick") or config.getoption("markexpr") == "quick"
    if quick and not item.get_closest_marker("quick"):
        return False
    if quick or config.getoption("no_own_builds"):
        if item.get_closest_marker("own_build") or (machine and machine.needs_own_build):
            return False
    kernel = config.getoption("kernel")
    if kernel and not (machine and (machine.arch, machine.kernel) == ("arm64", kernel)):
        return False
    # "6.1" must not choose "6.12" too.
    wanted = re.escape(config.getoption("machine")) + r"(?!\d)"
    return bool(re.search(wanted, machine.id if machine else ""))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Group by machine, longest group first, so that the workers end at about the same time."""
    config.hook.pytest_deselected(items=[item for item in items if not _wanted(config, item)])
    items[:] = [item for item in items if _wanted(config, item)]
    counts = Counter(map(_machine_of, items))

    def order(item: pytest.Item) -> tuple[int, str]:
        machine = _machine_of(item)
        return (-counts[machine] * machine.slowness, machine.id) if machine else (0, "")

    items.sort(key=order)


def _forbid_skip(report: pytest.TestReport | pytest.CollectReport) -> None:
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure: {report.longrepr}"
        vars(report).pop("wasxfail", None)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report() -> Generator[None, Any, None]:
    _forbid_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    _forbid_skip(report)
    if report.failed and report.when != "teardown":
        item.stash[_FAILED] = True
        if _GUEST in item.stash:
            try:
                log = item.stash[_GUEST].kernel_log()
            except host.HarnessError as error:
                log = str(error)
            if not item.stash[_GUEST].alive:
                log = item.stash[_GUEST].console()
            report.sections.append(("kernel log", host.tail(log, 120)))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    item.stash[_NEXT_MACHINE] = _machine_of(nextitem)


@pytest.fixture
def soak(request: pytest.FixtureRequest) -> bool:
    return bool(request.config.getoption("soak"))


@pytest.fixture(scope="session")
def guest_pool(request: pytest.FixtureRequest) -> Iterator[Pool]:
    pool = Pool(request.config.getoption("gcov_data"))
    yield pool
    pool.retire()


@pytest.fixture
def guest(request: pytest.FixtureRequest, machine: Machine, guest_pool: Pool) -> Iterator[Guest]:
    """A clean guest of each of the test's machines, checked and cleaned again afterwards."""
    stash = request.node.stash
    stash[_GUEST] = guest_pool.acquire(machine)
    yield stash[_GUEST]
    if stash.get(_FAILED, False):
        guest_pool.discard()
    else:
        guest_pool.release(keep=stash.get(_NEXT_MACHINE, None) == machine)
