# SPDX-License-Identifier: GPL-2.0-only
"""The HTML page's timeline, used in Chromium as a person would use it."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from harness.traces import browser as browsers
from harness.traces.browser import Browser
from harness.traces.reports import AWKWARD_NAMES, awkward_trace, output
from harness.traces.synthetic import IDLE, PREEMPTED, Synthetic, Thread

pytestmark = pytest.mark.xdist_group("browser")

LANES, SEARCH, CHOICE = "#timeline .lanes", "#timeline input", "#timeline select"
MILLISECOND = 1_000_000
GUTTER = 170  # The width of the lanes' names.


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with browsers.start() as started:
        yield started
        assert started.complaints() == []


def serve(path: Path, requests: int = 3) -> Path:
    """Quick requests, and amid them one that waits 20 ms for flusher, which hog has preempted."""
    server, flusher, hog = Thread(10, "server"), Thread(11, "flusher", 10), Thread(20, "hog")
    with Synthetic(path) as trace:
        trace.declare(0, "irq_softirq_entry")
        trace.declare(0, "irq_softirq_exit")
        first, second = trace.cpu(0), trace.cpu(1)
        first.switch(server)
        second.switch(flusher)
        for request in range(requests):
            first.begin("request")
            first.call("read", 500)
            if request == requests // 2:
                first.enter("futex")
                first.switch(IDLE)
                second.switch(hog, PREEMPTED)
                second.spend(7000, 3, time=20 * MILLISECOND)
                second.switch(flusher)
                second.spend(40, time=MILLISECOND - 10)
                second.emit("sched_waking", "server", 10, 20, 0)
                first.spend(time=10)
                first.switch(server)
                first.leave("futex")
            first.end("request")
        first.enter("fsync")
        first.switch(IDLE)
        second.spend(time=3 * MILLISECOND)
        second.emit("irq_handler_entry", 5, "gpio")
        second.spend(time=1000)
        second.emit("sched_waking", "server", 10, 20, 0)
        second.emit("irq_handler_exit", 5, 1)
        first.spend(time=10)
        first.switch(server)
        first.leave("fsync")
    return path


def show(browser: Browser, trace: Path, *options: str) -> Path:
    page = trace.parent / "report.html"
    output("report", "--html", "-o", page, *options, trace)
    browser.open(page)
    return page


def text(browser: Browser, part: str) -> str:
    """What the view says once it has been drawn."""
    browser.run("await new Promise(requestAnimationFrame);" * 2)
    return " ".join(browser.each(f"#timeline {part}"))


def after(browser: Browser, *keys: str) -> str:
    browser.press(LANES, *keys)
    return text(browser, ".details")


def place(browser: Browser, share: float, y: int) -> tuple[float, float]:
    """Where in the window a part of the view's time is, `y` pixels down the canvas."""
    left, top, width = browser.each(
        "canvas", "(r => [r.x, r.y, r.width])(e.getBoundingClientRect())")[0]
    return left + GUTTER + share * (width - GUTTER), top + y


def colours_down(browser: Browser, share: float) -> set[str]:
    text(browser, ".range")
    return set(browser.run(f"""
        const canvas = document.querySelector("canvas"), colours = [];
        const copy = new OffscreenCanvas(1, canvas.height).getContext("2d");
        copy.drawImage(canvas, -Math.round({GUTTER} + {share} * (canvas.width - {GUTTER})), 0);
        const {{data}} = copy.getImageData(0, 0, 1, canvas.height);
        for (let i = 0; i < data.length; i += 4)
            colours.push("#" + (data[i] << 16 | data[i + 1] << 8 | data[i + 2]).toString(16));
        return colours;"""))


def data_of(page: Path) -> dict[str, Any]:
    blocks = re.findall(r'application/json">(.*?)</script', page.read_text(), re.S)
    return dict(json.loads(blocks[0]))


def test_the_critical_path_by_keyboard(browser: Browser, tmp_path: Path) -> None:
    show(browser, serve(tmp_path / "t"))
    preempted, path = "#ef8a4b", "#d01c3c"
    assert text(browser, ".range") == "Showing 24.0 ms from 0.000000 s"
    assert colours_down(browser, 0.82) & {preempted, path} == {preempted}
    assert preempted not in colours_down(browser, 0.85)

    browser.press(CHOICE, "DOWN")
    assert text(browser, ".answer") == (
        "20.0 of 21.0 ms: waiting for flusher, which was preempted by hog")
    assert path in colours_down(browser, 0.5)
    assert after(browser, "DOWN", "RIGHT") == (
        "Critical path: flusher (11) preempted by hog, for 20.0 ms from 0.000002 s\n"
        "7,000 instructions, 3 page-faults")
    assert after(browser, "DOWN") == ("server (10): blocked, for 21.0 ms from 0.000002 s\n"
                                      "woken by flusher (11) on CPU 1")
    assert after(browser, "g").startswith("flusher (11): running on CPU 1")
    assert after(browser, "LEFT").startswith("flusher (11): preempted on CPU 1, for 20.0 ms")


def test_search_and_zoom(browser: Browser, tmp_path: Path) -> None:
    show(browser, serve(tmp_path / "t"))
    after(browser, "/")
    assert browser.evaluate("document.activeElement.type") == "search"
    browser.press(SEARCH, " Rea")
    assert text(browser, "output") == "3 found"
    browser.press(SEARCH, "ENTER")
    assert re.fullmatch(r"server \(10\): syscall read, for 1.00 us from 0.000000 s\n"
                        r"500 instructions; tallytrace explain TRACE \d+",
                        text(browser, ".details"))
    assert "from 0.021002 s" in after(browser, "n", "n") and text(browser, "output") == "3 of 3"
    for keys, shown in ((["ENTER"], "1.20 us"), ("ss", "4.80 us"), ("+", "2.40 us"),
                        ("0", "24.0 ms from 0.000000"),
                        (["ESCAPE", "w", "d"], "12.0 ms from 0.0090")):
        after(browser, *keys)
        assert text(browser, ".range").startswith(f"Showing {shown}")


def test_the_mouse(browser: Browser, tmp_path: Path) -> None:
    show(browser, serve(tmp_path / "t"))
    second_cpu = 22 + 26 + 12  # Below the axis and the first CPU.
    browser.mouse("mouseMoved", *place(browser, 0.5, second_cpu))
    assert text(browser, ".details").startswith("CPU 1: hog (20) running, for 20.0 ms")
    browser.mouse("mouseWheel", *place(browser, 0, second_cpu), deltaX=0, deltaY=-120, modifiers=2)
    assert text(browser, ".range") == "Showing 12.0 ms from 0.000000 s"
    for kind, share in (("mousePressed", 0.75), ("mouseMoved", 0.25), ("mouseReleased", 0.25)):
        browser.mouse(kind, *place(browser, share, second_cpu), button="left", clickCount=1)
    assert text(browser, ".range").startswith("Showing 12.0 ms from 0.0060")


def test_an_interrupt_is_the_waker(browser: Browser, tmp_path: Path) -> None:
    show(browser, serve(tmp_path / "t"))
    browser.press(SEARCH, "fsync", "ENTER")
    assert after(browser, "UP", "UP").endswith("woken by irq gpio on CPU 1")
    assert after(browser, "g").startswith("CPU 1: irq gpio")


@pytest.mark.only_with_all
def test_a_long_trace_is_merged_but_for_its_worst(browser: Browser, tmp_path: Path) -> None:
    requests = 80_000
    data = data_of(show(browser, serve(tmp_path / "t", requests)))
    merged = data["kinds"].index("merged")
    rows = {row["of"]: row["slices"] for lane in data["lanes"] for row in lane["rows"]
            if data["labels"][lane["label"]][0] == "server"}
    assert sum(map(len, rows.values())) < 150_000
    assert sum(each[4] if each[2] == merged else 1 for each in rows["spans"]) == requests
    assert sum(each[5] if each[2] == merged else each[1] for each in rows["spans"]
               ) == 1000 * requests + 21 * MILLISECOND
    count = sum(each[4] for slices in rows.values() for each in slices if each[2] == merged)
    assert f" {count} short slices are merged" in text(browser, ".remark")
    browser.press(SEARCH, "futex", "ENTER")
    assert "syscall read, for 1.00 us" in after(browser, "LEFT")


def test_a_narrowed_page(browser: Browser, tmp_path: Path) -> None:
    show(browser, serve(tmp_path / "t"), "--time=0.010,0.022", "--comm=server")
    assert text(browser, ".range") == "Showing 12.0 ms from 0.010000 s"
    browser.press(SEARCH, "read")
    assert text(browser, "output") == "1 found"
    assert [data["labels"][lane["label"]][0] for data in [data_of(tmp_path / "report.html")]
            for lane in data["lanes"]] == ["CPU 0", "CPU 1", "server"]


@pytest.mark.parametrize("switches", [True, False])
def test_a_trace_with_losses(browser: Browser, tmp_path: Path, switches: bool) -> None:
    rng, waiting = random.Random(3), [Thread(100 + index, f"t{index}") for index in range(6)]
    with Synthetic(tmp_path / "t", contexts=not switches, packet_size=1500) as trace:
        cpus = [trace.cpu(number, waiting.pop()) for number in range(3)]
        for _ in range(3000):
            cpu = rng.choice(cpus)
            cpu.spend(10, time=rng.randrange(3000))
            cpu.losing = rng.random() < 0.005
            if switches and rng.random() < 0.2:
                waiting.append(cpu.current)
                cpu.switch(waiting.pop(0), rng.randrange(2))
            rng.choice((cpu.enter, cpu.leave, cpu.begin, cpu.end))(rng.choice(("read", "write")))
    data = data_of(show(browser, trace.path))
    slices = [each for lane in data["lanes"] for row in lane["rows"] for each in row["slices"]]
    assert len(slices) > 100
    assert all(0 <= each[0] and 0 <= each[1] <= data["end"] for each in slices)
    lacking = "sched_waking" if switches else "sched_switch, sched_waking"
    assert f"also needs {lacking}" in text(browser, ".remark")
    browser.press(CHOICE, "END")
    assert after(browser, "DOWN", "DOWN", "RIGHT", "g", "ENTER")


def test_names_stay_text(browser: Browser, tmp_path: Path) -> None:
    page = show(browser, awkward_trace(tmp_path / "t"))
    assert {label[0] for label in data_of(page)["labels"][1:]} >= set(AWKWARD_NAMES.values())
    browser.press(SEARCH, "<script>", "ENTER")
    assert "<script>x()" in text(browser, ".details")
    browser.press(CHOICE, "DOWN")
    assert browser.each(CHOICE, "e.selectedOptions[0].text")[0].count("<script>x()") == 2


def test_the_tables_need_no_script(browser: Browser, tmp_path: Path) -> None:
    browser.allow_script(False)
    try:
        show(browser, serve(tmp_path / "t"))
    finally:
        browser.allow_script(True)
    assert "needs JavaScript" in browser.each("#timeline p")[0] and not browser.each("canvas")
    assert browser.each("#spans tbody td:first-child") == ["request"]


def test_very_many_threads_get_a_timeline_only_if_narrowed(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu(0)
        for tid in range(100, 40_101):
            cpu.switch(Thread(tid, "job"))
    page = output("report", "--html", trace.path)
    assert "more than 40000 threads" in page and 'id="timeline"' not in page
    assert 'id="timeline"' in output("report", "--html", "--tid", "100", trace.path)
