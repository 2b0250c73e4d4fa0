# SPDX-License-Identifier: GPL-2.0-only
"""CTF 2, whole and damaged, as both tracers wrote it under lttng-tools 2.16 in an arm64 guest.

The work was `known cpu=1 thread name=toucher mark touch=500 mark read=100 mark=200 end join`.
"""

import json
import random
import shutil
import struct
from pathlib import Path

import pytest

from harness import host
from harness.traces import reports, trace
from harness.traces.reports import check_sums, notes, refusal, report, row

pytestmark = pytest.mark.quick

# libbabeltrace2 leaks when it gives up on a trace.
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}


def unpack(tracer: str, folder: Path) -> Path:
    archive = Path(__file__).with_name("stored") / "ctf-2.tar.xz"
    host.run("tar", "-xf", archive, "-C", folder, tracer)
    return folder / tracer / "kernel"


@pytest.fixture(params=["tallytrace", "lttng-modules"])
def either(request: pytest.FixtureRequest, tmp_path: Path) -> Path:
    return unpack(request.param, tmp_path)


@pytest.fixture
def ours(tmp_path: Path) -> Path:
    return unpack("tallytrace", tmp_path)


def lenient(path: Path) -> reports.Document:
    result = reports.attempt("report", "--json", path, env=NO_LEAK_CHECK)
    assert result.returncode == 0, result.stderr
    check_sums(document := json.loads(result.stdout))
    return dict(document)


def test_every_command_reads_it(either: Path) -> None:
    result, truth = report(either), trace.read(either)
    assert result["about"]["events"] == len(truth.events)
    assert result["about"]["tracer"].startswith(either.parent.name)
    assert 600 <= row(result["threads"], "toucher")["page-faults"] < 620
    assert row(result["syscalls"], "getppid")["count"] == 202
    assert "syscall read in toucher" in reports.output("explain", "--sort", "page-faults", either)
    assert "toucher" in reports.output("export", "--perfetto", either)
    assert "page-faults" in reports.output("diff", "--fail-over", "page-faults=0", either, either)


def test_an_older_library_refuses_it_and_names_the_version(ours: Path) -> None:
    for command in (["report"], ["explain"], ["export", "--perfetto"], ["diff", str(ours)]):
        result = reports.attempt(*command, ours, new_library=False)
        assert (result.returncode, result.stdout) == (2, "")
        assert "CTF 2 needs libbabeltrace2 2.1 or later, and this machine has 2.0." in result.stderr


def test_it_is_found_beside_a_user_space_trace(either: Path) -> None:
    user = shutil.copytree(either, either.with_name("ust"))
    (user / "metadata").write_bytes((user / "metadata").read_bytes().replace(b'"kernel"', b'"ust"'))
    assert report(either.parent)["about"]["events"] == len(trace.read(either).events)
    assert "one file of a trace" in refusal("report", either / "metadata")


def test_cut_metadata_gives_the_events_that_it_describes(ours: Path) -> None:
    content = (ours / "metadata").read_bytes()
    (ours / "metadata").write_bytes(content[:content.index(b"syscall_exit_getppid")])
    result = lenient(ours)
    assert "metadata is truncated" in notes(result) and result["about"]["events"] > 10
    assert "getppid" not in reports.column(result["syscalls"], "count")


def test_a_damaged_end_of_the_metadata_is_told(either: Path) -> None:
    content = (either / "metadata").read_bytes()
    whole = report(either)["about"]["events"]
    for end in (b"\x1e", b'\x1e{"type":', b"\x1e{}", b"\x1e" + bytes(4096)):
        (either / "metadata").write_bytes(content + end)
        result = lenient(either)
        assert "metadata is truncated" in notes(result) and result["about"]["events"] == whole
    assert reports.attempt("diff", "--fail-over", "page-faults=0", either, either,
                           env=NO_LEAK_CHECK).returncode != 0
    for size in (1, 20, content.index(b"event-record-class\",")):
        (either / "metadata").write_bytes(content[:size])
        assert "metadata is truncated, damaged or not CTF" in refusal("report", either)


def test_metadata_that_is_still_in_packets_is_named(ours: Path) -> None:
    text = (ours / "metadata").read_bytes()
    bits = 8 * (37 + len(text))
    (ours / "metadata").write_bytes(struct.pack("<I20x2I3x2B", 0x75D11D57, bits, bits, 2, 0) + text)
    assert "has CTF 2 in packets" in refusal("report", ours)


def test_a_truncated_stream_gives_its_whole_events(either: Path) -> None:
    stream = either / "channel0_1"
    content = stream.read_bytes()
    counts = []
    for size in (3, 4096 + 50, 4096 + 500, 4096 + 1000, len(content) - 4096 + 200):
        stream.write_bytes(content[:size])
        result = lenient(either)
        assert "channel0_1 is truncated" in notes(result)
        counts.append(result["about"]["events"])
    assert counts == sorted(set(counts))


def test_random_damage_gives_a_report_or_a_message(ours: Path) -> None:
    rng = random.Random(0)
    statuses = []
    for name in ("metadata", "channel0_1") * 8:
        original = (ours / name).read_bytes()
        damaged = bytearray(original)
        for _ in range(rng.choice([1, 3, 30])):
            damaged[rng.randrange(1, rng.choice([92, len(damaged)]))] = rng.randrange(256)
        (ours / name).write_bytes(damaged)
        result = reports.attempt("report", "--json", ours, env=NO_LEAK_CHECK)
        (ours / name).write_bytes(original)
        assert (result.returncode, bool(result.stdout)) in ((0, True), (2, False)), result.stderr
        assert result.stdout or "tallytrace: " in result.stderr
        assert result.stdout or name != "metadata" or "its file metadata is" in result.stderr
        statuses.append(result.returncode)
    assert statuses.count(0) >= 6
