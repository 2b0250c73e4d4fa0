# SPDX-License-Identifier: GPL-2.0-only
"""A recording of each trace format that was ever released must still open, whole."""

from pathlib import Path

import pytest

from harness import host
from harness.traces import trace
from harness.traces.reports import check_sums, document, row


@pytest.mark.quick
def test_format_1(tmp_path: Path) -> None:
    """Of `known name=toucher touch=500 read=100`, in an arm64 guest."""
    host.run("tar", "-xf", Path(__file__).with_name("stored") / "format-1.tar.xz", "-C", tmp_path)
    result = document("report", tmp_path / "stored")
    assert len(trace.read(tmp_path / "stored").events) == result["about"]["events"] == 160
    check_sums(result)
    assert row(result["threads"], "toucher")["page-faults"] == 641
    assert row(result["syscalls"], "read")["page-faults"] >= 100
