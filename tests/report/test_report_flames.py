# SPDX-License-Identifier: GPL-2.0-only
"""Flame graphs in Chromium, and the difference between profiles."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.traces import browser as browsers
from harness.traces.browser import Browser
from harness.traces.reports import AWKWARD_NAMES, attempt, column, document, output, row
from harness.traces.stacks import StackTrace
from harness.traces.synthetic import Thread

pytestmark = pytest.mark.xdist_group("browser")

GRAPH, SEARCH, MEASURE = "#flames .graph", "#flames input", "#flames .measure"


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with browsers.start() as started:
        yield started
        assert started.complaints() == []


def profiled(path: Path, samples: dict[str, int], name: str | bytes = "server") -> Path:
    """Each sample has 100 instructions, and one in "insert" has a fault. "flush" sleeps."""
    with StackTrace(path) as trace:
        cpu = trace.cpu()
        cpu.switch(Thread(100, name))
        for stack, count in samples.items():
            for _ in range(count):
                cpu.sample(stack, 100, "insert" in stack)
        cpu.sleep("main flush", 5_000_000)
        trace.name_functions()
    return path


def show(browser: Browser, folder: Path, *command: str | Path) -> None:
    output(*command, "--html", "-o", folder / "page.html")
    browser.open(folder / "page.html")


def frames(browser: Browser) -> list[tuple[str, int, int, int]]:
    """The name, level, left edge and width of each frame, the last two in percent."""
    return sorted(map(tuple, browser.each(".frames div", """((own, all) => [
        e.textContent, Math.round((all.bottom - own.bottom) / 18),
        Math.round(100 * (own.left - all.left) / all.width), Math.round(100 * own.width / all.width)
    ])(e.getBoundingClientRect(), e.parentNode.getBoundingClientRect())""")))


def text(browser: Browser, part: str) -> str:
    return " ".join(browser.each(f"#flames {part}"))


def test_zoom_search_and_the_choice_of_measure(browser: Browser, tmp_path: Path) -> None:
    show(browser, tmp_path, "report", profiled(tmp_path / "t", {
        "main parse hash": 10, "main insert hash hash": 6, "main insert": 2, "main": 2}))
    base = [("all", 0, 0, 100), ("server", 1, 0, 100), ("main", 2, 0, 100)]
    assert frames(browser) == sorted([*base, ("insert", 3, 0, 40), ("parse", 3, 40, 50),
                                      ("hash", 4, 0, 30), ("hash", 5, 0, 30), ("hash", 4, 40, 50)])
    browser.press(SEARCH, "Has")
    assert text(browser, "output") == "16,000 found (80.0%)"
    assert browser.each(".frames .found") == ["hash"] * 3

    browser.press(GRAPH, "UP", "UP", "UP", "LEFT", "ENTER")
    assert text(browser, ".details") == "insert in [kernel]\nsample: 8,000 (40.0%); self 2,000"
    assert frames(browser) == sorted([*base, ("insert", 3, 0, 100), ("hash", 4, 0, 75),
                                      ("hash", 5, 0, 75)])
    browser.press(MEASURE, "page-faults")
    assert text(browser, ".details").endswith("faults, at samples of sample: 8 (100.0%); self 2")
    browser.press(GRAPH, "0")
    assert "parse" not in browser.each(".frames div")

    browser.press(MEASURE, "END")
    assert frames(browser) == sorted([*base, ("flush", 3, 0, 100)])
    browser.evaluate("document.querySelector('.frames').lastChild.click()")
    assert text(browser, ".details").endswith("off-CPU time: 5.00 ms (100.0%); self 5.00 ms")


def test_names_stay_text(browser: Browser, tmp_path: Path) -> None:
    name, function = b"'\"><b>&amp;", "</script><img>"
    show(browser, tmp_path, "report", profiled(tmp_path / "t", {function: 1}, name))
    assert browser.each(".frames div") == ["all", AWKWARD_NAMES[name], function]
    assert browser.evaluate("document.querySelectorAll('img, b').length") == 0


def test_a_graph_says_what_it_leaves_out(browser: Browser, tmp_path: Path) -> None:
    rare = {" ".join(["main", f"rare{index}", *"abcdefghijklmnopqrs"]): 1 for index in range(1001)}
    show(browser, tmp_path, "report", profiled(tmp_path / "t", {"main hot": 999} | rare))
    assert "20,020 frames with at most 0.050% each are not drawn" in text(browser, ".remark")
    assert ("hot", 3, 0, 50) in frames(browser)


def test_the_difference_of_two_profiles(browser: Browser, tmp_path: Path) -> None:
    for run in range(3):
        profiled(tmp_path / "a" / str(run), {"main parse hash": 9 + run, "main insert": 9 + run,
                                             "main gone": 20})
        profiled(tmp_path / "b" / str(run), {"main parse hash": 29 + run, "main insert": 10 + run})
    sides = tmp_path / "a", tmp_path / "b"
    profile = document("diff", *sides)["profile"]
    assert column(profile, "period.change") == {"gone": -20_000, "hash": 20_000, "insert": 1000}
    assert row(profile, "hash")["period.noise"] == pytest.approx(2776.4 * math.sqrt(2 / 3), 1e-4)
    assert row(profile, "insert")["period.verdict"] == "within noise"
    assert row(profile, "parse")["period.total.change"] == 20_000
    assert [attempt("diff", "--beyond-noise", f"--fail-over=profile/{limit}=1%", *sides).returncode
            for limit in ("parse/instructions.total", "parse/instructions", "insert/period")
            ] == [1, 0, 0]

    def tints() -> dict[str, str]:
        colours = browser.each(".frames div", "[e.textContent, e.style.background]")
        return {name: "red" if red > blue + 20 else "blue" if blue > red + 20 else "grey"
                for name, colour in colours
                for red, _, blue in [map(int, re.findall(r"\d+", colour))]}

    show(browser, tmp_path, "diff", *sides)
    assert tints() == dict.fromkeys(("all", "server", "main", "insert"), "grey") | {
        "parse": "red", "hash": "red"}
    browser.press("#flames .side", "DOWN")
    assert tints()["gone"] == "blue" and ("gone", 3, 0, 50) in frames(browser)
    browser.press(SEARCH, "hash", "ENTER")
    assert text(browser, ".details").endswith(
        "from 10,000 to 30,000: +20,000 (+200.0%); the noise is 2,267")
