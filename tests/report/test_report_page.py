# SPDX-License-Identifier: GPL-2.0-only
"""report --html, as Chromium lays it out."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.traces import browser as browsers
from harness.traces.browser import Browser
from harness.traces.reports import AWKWARD_NAMES, awkward_trace, output
from harness.traces.synthetic import IDLE, Synthetic, Thread

pytestmark = pytest.mark.xdist_group("browser")

WIDTH = "e.getBoundingClientRect().width"


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with browsers.start() as started:
        yield started


def show(browser: Browser, trace: Path, width: int = 1280) -> None:
    page = trace.parent / "report.html"
    output("report", "--html", "-o", page, trace)
    browser.open(page, width)
    assert browser.complaints() == []
    assert browser.evaluate("performance.getEntriesByType('resource')") == []


def two_halves(path: Path) -> Path:
    """In the first second CPU 0 runs a; in the next, CPU 1 runs b at half the rate."""
    with Synthetic(path) as trace:
        first, second = trace.cpu(0), trace.cpu(1)
        first.switch(Thread(100, "a"))
        second.emit("sched_waking", "b", 200, 20, 1)
        first.spend(5000, 1, time=500_000_000)
        first.enter("read")
        first.spend(3000, time=300_000_000)
        first.leave("read")
        first.emit("irq_handler_entry", 1, "disk")
        first.spend(2000, time=200_000_000)
        first.emit("irq_handler_exit", 1, 1)
        first.switch(IDLE)
        second.switch(Thread(200, "b"))
        second.enter("write")
        second.spend(5000, 40, time=1_000_000_000)
        second.leave("write")
    return path


def test_bars_are_as_long_as_the_counts(browser: Browser, tmp_path: Path) -> None:
    show(browser, two_halves(tmp_path / "t"))
    whole = browser.each(".bar", WIDTH)[0]
    assert whole > 500
    assert browser.each(".name") == ["a 100", "b 200"]
    assert browser.each(".bar i", "e.className") == ["user", "syscall", "irq", "syscall"]
    assert browser.each(".bar i", f"{WIDTH} / {whole}") == pytest.approx([0.5, 0.3, 0.2, 0.5],
                                                                         abs=0.002)
    assert len(set(browser.each(".legend i", "getComputedStyle(e).backgroundColor"))) == 6
    browser.click("page-faults")
    assert browser.each(".name") == ["b 200", "a 100"]
    assert browser.each(".bar i", f"{WIDTH} / {whole}") == pytest.approx([1, 1 / 40], abs=0.002)


def test_rates_are_drawn_where_and_as_high_as_they_were(browser: Browser, tmp_path: Path) -> None:
    show(browser, two_halves(tmp_path / "t"))

    def filled(across: float, up: float) -> list[bool]:
        box = "e.parentNode.viewBox.baseVal"
        return browser.each("path", f"e.isPointInFill(new DOMPoint({across} * {box}.width, "
                                    f"{1 - up} * {box}.height))")

    assert browser.each("svg", "e.ariaLabel") == ["CPU 0", "CPU 1"]
    assert [filled(0.02, 0.95), filled(0.48, 0.95)] == [[True, False]] * 2
    assert [filled(0.52, 0.45), filled(0.98, 0.45)] == [[False, True]] * 2
    assert filled(0.75, 0.55) == [False, False]
    assert browser.each("svg + .value") == ["peak 10 k/s", "peak 5 k/s"]
    assert browser.each(".axis span")[-1] == "2.00 s"


def test_tables_hold_the_counts_even_on_a_phone(browser: Browser, tmp_path: Path) -> None:
    show(browser, two_halves(tmp_path / "t"), width=400)
    heading, *rows = browser.each("#syscalls tr", "[...e.cells].map(cell => cell.textContent)")
    assert [(cells[0], cells[heading.index("instructions")]) for cells in rows] == [
        ("write", "5,000"), ("read", "3,000"), ("[total]", "8,000")]
    linked = browser.each("nav a", "document.querySelector(e.hash).id")
    assert linked == browser.each("section:has(table)", "e.id")
    assert set(linked) >= {"summary", "cpus", "threads", "processes", "syscalls", "interrupts",
                           "worst"}
    assert browser.evaluate("document.documentElement.scrollWidth") == 400
    assert browser.each(".bar", WIDTH)[0] > 100


def test_names_stay_text(browser: Browser, tmp_path: Path) -> None:
    show(browser, awkward_trace(tmp_path / "<img src=x>"))
    assert browser.each("#threads tbody td:first-child")[:len(AWKWARD_NAMES)] == [
        *AWKWARD_NAMES.values()]
    assert set(browser.each("#spans tbody td:first-child")) == set(AWKWARD_NAMES.values())
    assert browser.each(".name", "e.firstChild.data") == [
        f"{name} " for name in AWKWARD_NAMES.values()]
    assert "<img src=x>" in browser.evaluate("document.title")
    assert browser.evaluate("document.querySelectorAll('img, b').length") == 0
    assert browser.evaluate("[...document.scripts].map(e => e.type)") == ["application/json", ""]
