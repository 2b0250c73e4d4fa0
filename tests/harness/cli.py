# SPDX-License-Identifier: GPL-2.0-only
"""What the harness's commands have in common."""

import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from . import host

# As with timeout(1) and env(1), a status that the commands we run are unlikely to give.
HARNESS_FAILURE = 125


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
