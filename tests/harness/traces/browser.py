# SPDX-License-Identifier: GPL-2.0-only
"""Headless Chromium, with no way to the network."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys

from harness import host

_FLAGS = ("--headless", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run",
          "--disable-background-networking", "--disable-component-update", "--disable-sync",
          "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
          "--hide-scrollbars")
_SECONDS = 120


def _program(name: str) -> str:
    path = shutil.which(name, path=host.environment()["PATH"])
    if not path:
        raise host.HarnessError(f"{name} is missing: run tests/setup")
    return path


class Browser:
    def __init__(self, driver: Any) -> None:
        self._driver = driver

    def open(self, page: Path, width: int = 1280, height: int = 900) -> None:
        self._driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self._driver.get(page.absolute().as_uri())

    def visit(self, address: str) -> None:
        self._driver.get(address)

    def allow_script(self, allowed: bool) -> None:
        """This is for the pages that are opened from now on. `evaluate` works either way."""
        self._driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not allowed})

    def run(self, body: str, *arguments: Any) -> Any:
        """Runs the body of an async function."""
        return self._driver.execute_script(
            f"return (async function () {{ {body} }})(...arguments)", *arguments)

    def evaluate(self, expression: str) -> Any:
        return self._driver.execute_script(f"return {expression}")

    def each(self, selector: str, expression: str = "e.textContent") -> list[Any]:
        """The expression for each visible element `e` that the selector matches."""
        return list(self.evaluate(f"[...document.querySelectorAll({selector!r})]"
                                  f".filter(e => e.checkVisibility()).map(e => {expression})"))

    def click(self, label: str) -> None:
        self._driver.find_element("xpath", f"//label[.='{label}']").click()

    def press(self, selector: str, *keys: str) -> None:
        """Types into an element. A word in capitals, such as ENTER, is the key of that name."""
        self._driver.find_element("css selector", selector).send_keys(
            *(getattr(Keys, key) if key.isupper() and len(key) > 1 else key for key in keys))

    def mouse(self, kind: str, x: float, y: float, **more: Any) -> None:
        """Sends an event such as mouseMoved, at a place in the window."""
        self._driver.execute_cdp_cmd("Input.dispatchMouseEvent",
                                     {"type": kind, "x": x, "y": y, **more})

    def complaints(self) -> list[str]:
        """What the console has got since the last call, such as a load that was refused."""
        return [entry["message"] for entry in self._driver.get_log("browser")]

    def screenshot(self) -> bytes:
        return bytes(self._driver.get_screenshot_as_png())


@contextmanager
def start() -> Iterator[Browser]:
    options: Any = webdriver.ChromeOptions()
    options.binary_location = _program("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Chromium's sandbox refuses to work for root.
    for flag in (*_FLAGS, *(() if os.geteuid() else ("--no-sandbox",))):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(_program("chromedriver")), options=options) as driver:
        driver.set_page_load_timeout(_SECONDS)
        driver.set_script_timeout(_SECONDS)
        yield Browser(driver)
