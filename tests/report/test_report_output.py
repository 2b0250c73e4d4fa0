# SPDX-License-Identifier: GPL-2.0-only
"""The forms of output, the files that they go to, and the command line."""

import csv
import io
import json
import re
import resource
import signal
import subprocess
import unicodedata
from pathlib import Path

import pytest

from harness import host
from harness.build import tools
from harness.traces.reports import AWKWARD_NAMES, awkward_trace, document, output, refusal
from harness.traces.synthetic import Synthetic, Thread

pytestmark = pytest.mark.quick

SHOWN = list(AWKWARD_NAMES.values())


@pytest.fixture
def trace(tmp_path: Path) -> Path:
    return awkward_trace(tmp_path / "t")


def columns(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in text)


def test_names_stay_text_on_a_terminal(trace: Path) -> None:
    for command in (["report"], ["diff", str(trace)]):
        text = output(*command, trace)
        assert text.replace("\n", "").isprintable()
        assert all(f"\n  {name}  " in text for name in SHOWN)
    rows = output("report", "-t", "threads", trace).splitlines()[4:][:len(SHOWN)]
    assert len(set(map(columns, rows))) == 1, "the columns are not in line"
    for row in document("report", "--worst", "9", trace)["worst"][9:18]:
        text = output("explain", trace, str(row["instance"]))
        assert text.replace("\n", "").isprintable()
        assert f"span {row['name']} in {row['name']} (" in text and row["name"] in SHOWN
    assert refusal("explain", trace, "\x1b[2J").rstrip("\n").isprintable()


def test_names_stay_text_in_json(trace: Path) -> None:
    result = document("report", trace)
    for table in ("threads", "processes", "spans"):
        assert [row["name"] for row in result[table]][:len(SHOWN)] == SHOWN
    records = json.loads(output("export", "--perfetto", trace))["traceEvents"]
    for category in ("thread", "span", "mark", "irq"):
        assert {each["name"] for each in records if each.get("cat") == category} == set(SHOWN)


@pytest.mark.parametrize("command", ["report", "explain", "diff"])
def test_csv_has_what_json_has_and_no_formula(trace: Path, command: str) -> None:
    arguments = {"explain": ["=1+2"], "diff": [str(trace)]}.get(command, [])
    result = document(command, trace, *arguments)
    wanted = [{"table": table} | row for table, rows in result.items()
              if table not in ("format", "about", "notes") for row in rows]
    rows = list(csv.DictReader(io.StringIO(output(command, "--csv", trace, *arguments)),
                               strict=True))
    guarded = 0
    for row, truth in zip(rows, wanted, strict=True):
        assert {key for key, text in row.items() if text} == set(truth)
        for key, value in truth.items():
            if isinstance(value, str):
                formula = value.lstrip().startswith(tuple("=+-@"))
                assert row[key] == "'" * formula + value
                guarded += formula
            else:
                assert float(row[key]) == value
    assert guarded


def test_people_get_units_and_totals(trace: Path) -> None:
    text = output("report", "--table", "syscalls,interrupts", "--limit", "2", trace)
    assert re.search(r"\n  read +9 +9\.00 us +8,964 +0 +99\.9% ", text)
    assert re.search(r"\n  \[7 more\] +7 .*\n  \[total\] +9\.00 us +9 ", text)
    assert "Threads" not in text


def test_a_file_is_replaced_whole_or_not_at_all(trace: Path, tmp_path: Path) -> None:
    folder = tmp_path / "out"
    folder.mkdir()
    file = folder / "result"
    file.write_text("old")
    file.chmod(0o640)
    assert "no counter" in refusal("report", "-o", file, "--sort", "cycles", trace)
    # A limit on the size of files ends the command in mid-write: by a signal, or else by an error.
    for action, status in ((signal.SIG_DFL, -signal.SIGXFSZ), (signal.SIG_IGN, 2)):
        def limit() -> None:
            signal.signal(signal.SIGXFSZ, action)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        for command in (["report", "--html"], ["export", "--perfetto"]):
            assert subprocess.run([tools.for_host() / "tallytrace", *command, "-o", file, trace],
                                  preexec_fn=limit, env=host.environment(), timeout=60,
                                  stderr=subprocess.DEVNULL).returncode == status
            assert (list(folder.iterdir()), file.read_text()) == ([file], "old")
    assert output("report", "-o", file, trace) == ""
    assert (list(folder.iterdir()), file.read_text()) == ([file], output("report", trace))
    assert file.stat().st_mode & 0o777 == 0o640
    assert "No space left" in refusal("report", "-o", "/dev/full", trace)


@pytest.mark.parametrize("line, expected", [
    ("report", "takes the folder of one trace"),
    ("report --html T page.html", "-o names the file"),
    ("report --jsno T", 'did you mean "--json"?'),
    ("report -t thread T", 'did you mean "threads"?'),
    ("report -s instrutions T", 'did you mean "instructions"?'),
    ("report -s cycles T", "choose from time, events, instructions, page-faults"),
    ("report --json --csv T", "only one format"),
    ("report -n -1 T", 'not "-1"'),
    ("report --worst 1001 T", "from 0 to 1000"),
    ("report T --limit", "needs a value"),
    ("report --symfs T/metadata T", "takes a folder"),
    ("report -o T/no/file T/missing", "cannot write"),
    ("report -o T T/missing", "Is a directory"),
    ("explain T raed", 'did you mean "read"?'),
    ("explain T 99999", "has no instance 99999"),
    ("explain T 1 2", "at most one instance"),
    ("export T", "needs a format"),
    ("diff T", "takes two traces"),
    ("diff T T --vs", "takes two traces"),
    ("diff T T --fail-over instructions", "takes [TABLE/NAME/]COUNTER=LIMIT"),
    ("diff T T --fail-over instructions=5x", "takes [TABLE/NAME/]COUNTER=LIMIT"),
    ("diff T T --fail-over instrs/read/time=1", "TABLE is summary"),
    ("diff T T --fail-over cycles=5%", 'no counter called "cycles"'),
    ("diff T T --fail-over syscalls/reed/time=5%", 'did you mean "read"?')])
def test_a_mistake_is_named(trace: Path, line: str, expected: str) -> None:
    assert expected in refusal(*(re.sub("^T", str(trace), word) for word in line.split()))


@pytest.mark.parametrize("command", ["report", "explain", "diff", "export"])
def test_the_manual_has_each_option(command: str) -> None:
    page = host.CHECKOUT / f"man/tallytrace-{command}.1"
    options = set(re.findall(r"--[a-z-]+", output(command, "--help")))
    headings = "".join(re.findall(r"^\.TP\n(.*\n)", page.read_text(), re.MULTILINE))
    assert set(re.findall(r"--[a-z-]+", headings.replace(r"\-", "-"))) == options


def test_an_empty_name_is_not_an_earlier_one(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "t") as trace:
        cpu = trace.cpu(current=Thread(7, "main"))
        for name in ["early"] * 100 + [""] * 300:
            cpu.begin(name)
            cpu.spend(5)
            cpu.end(name)
    spans = document("report", trace.path)["spans"]
    assert {row["name"]: row["count"] for row in spans} == {"early": 100, "": 300}
