# SPDX-License-Identifier: GPL-2.0-only
"""What the harness's commands have in common."""

import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from harness import host

# As with timeout(1) and env(1), a status that the commands we run are unlikely to give.
HARNESS_FAILURE = 125


def verdict(passed: int, failed: int) -> int:
    """Print a run's last line, and return its status. A run that tested nothing has failed."""
    print(f"{passed} passed, {failed} failed", flush=True)
    return int(failed > 0 or passed == 0)


def run(main: Callable[[], int]) -> NoReturn:
    """Exit with the status of `main`, cleaning up after a signal and reporting a failure."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        sys.exit(main())
    except host.HarnessError as error:
        host.say(str(error))
        sys.exit(HARNESS_FAILURE)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
