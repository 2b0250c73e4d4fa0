# SPDX-License-Identifier: GPL-2.0-only
"""Bugs that `make soak` plants in the module, to show that the tests find them."""

from typing import NamedTuple

TORTURE = ("tests/guest/test_torture.py", "--machine=x86_64")
AGREEMENT = ("tests/guest/test_x86_counters.py::test_every_record_agrees", "--machine=intel")


class Bug(NamedTuple):
    file: str
    right: str
    wrong: str
    test: tuple[str, str]
    complaint: str  # A pattern for what the test must say.

    def planted_in(self, files: dict[str, bytes]) -> dict[str, bytes]:
        text, right = files[self.file], self.right.encode()
        if text.count(right) != 1:
            raise ValueError(f"{self.file} must have this once: {self.right}")
        return files | {self.file: text.replace(right, self.wrong.encode())}


BUGS = {
    "a loss is not counted": Bug("sink/record.c", "ring_count_lost(&stream->ring);", "barrier();",
                                 TORTURE, "recorded.discarded == after - before"),
    # The sums are checked before the trace, and in some runs they show the fall as a huge total.
    "a total starts again after hotplug": Bug(
        "counter/read.c", "counter->last = lttng_counter_last(counter);", "counter->last = 0;",
        TORTURE, "falls on CPU|< 1 << 50"),
    "the wrong register is read": Bug(
        "counter/counter.h", "lttng_register_read(quick);", "lttng_register_read(quick ^ 1);",
        AGREEMENT, "the counters disagree"),
    "the thread view loses counts": Bug(
        "counter/thread-view.h", "from->totals[i] = total;", "from->totals[i] = total / 2;",
        ("tests/guest/test_x86_counters.py::test_doctor_verifies_the_model", "--machine=hybrid"),
        "PROBLEM  cycles: thread view, across a migration"),
    # Nothing may crash: the counter is read through the driver, which this test does not expect.
    "arm64's cycle counter has another index": Bug(
        "counter/register.h", "return compat_arm_counter(event->hw.idx);",
        "return compat_arm_counter(event->hw.idx) - 1;",
        ("tests/guest/test_counters.py::test_instructions_are_true", "--machine=arm64"),
        "status 1 from this command"), }
