# SPDX-License-Identifier: MIT
"""Each spelling in the tables of docs/perf.md is taken or refused, as its table says."""

import re
import shlex
from pathlib import Path

import pytest

from harness import sources
from harness.traces.reports import attempt, document, output, refusal
from harness.traces.synthetic import Synthetic, Thread

PAGE = (sources.TREE / "docs/perf.md").read_text()
# This mistake is found once all other options are taken, so nothing is ever recorded.
LAST_MISTAKE = ("--after", "1")


def spellings(heading: str) -> list[tuple[list[str], str]]:
    """Each one's words, with the first code in the last column of its row."""
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line[:3] == "| `"]
    assert rows
    return [(shlex.split(typed), "".join(re.findall("`(.+?)`", row[-1])[:1]) or row[-1].split()[0])
            for row in rows for typed in re.findall("`(.+?)`", row[0])]


def record(*words: str) -> str:
    result = attempt("record", *LAST_MISTAKE, *words)
    assert result.returncode == 125 and result.stderr.count("\n") == 1, (words, result.stderr)
    return result.stderr


@pytest.fixture
def trace(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    with Synthetic(tmp_path / "trace") as made:
        made.cpu(current=Thread(7, "main")).call("read", 1000)
    monkeypatch.chdir(tmp_path)
    return made.path


def test_record_takes() -> None:
    for words, _ in spellings("record: taken"):
        assert "need --flight" in record(*words), words


def test_record_refuses() -> None:
    for words, instead in spellings("record: refused"):
        said = record(*words)
        assert instead.lower() in said.lower() and "need --flight" not in said, words


def stat(*words: str) -> str:
    """A CPU that does not exist is the last mistake to be found, so nothing is ever counted."""
    result = attempt("stat", "-C", "8191", *words)
    assert result.returncode == 125 and result.stderr.count("\n") == 1, (words, result.stderr)
    return result.stderr


def test_stat_takes() -> None:
    for words, _ in spellings("stat: taken"):
        assert "no CPU 8191" in stat(*words), words


def test_stat_refuses() -> None:
    for words, instead in spellings("stat: refused"):
        said = stat(*words)
        assert instead in said and "there is no" not in said, words


def test_report_takes(trace: Path) -> None:
    whole = output("report", trace)
    for words, _ in spellings("report: taken"):
        chooses_tables = words[0] in ("--sort", "-s", "-T")
        assert (output("report", *words) == whole.replace(str(trace), "trace")) != chooses_tables


def test_report_refuses(trace: Path) -> None:
    for words, instead in spellings("report: refused"):
        said = refusal("report", *words)
        assert instead in said and "there is no option" not in said, words


@pytest.mark.parametrize("keys, tables", [
    ("sym", "symbols"), ("overhead,comm", "threads"), ("comm, dso", "threads,symbols"),
    ("cpu", "cpus")])
def test_sort_keys_choose_tables(trace: Path, keys: str, tables: str) -> None:
    assert document("report", "--sort", keys) == document("report", "-t", tables)


def test_other_commands_say_what_to_type() -> None:
    named = re.findall(r"`(?:tallytrace )?(\w+)`", PAGE.split("has those kinds.")[1])
    assert "script" in named
    for command in named:
        assert re.search("; .*(tallytrace|babeltrace2) ", refusal(command))


@pytest.mark.parametrize("line, expected", [
    ("report --frob", 'no option "--frob"; --help'),
    ("diff --from", 'no option "--from"; --help'),
    ("report --s x", "--s could be --sort or --symfs"),
    ("report --json=1", "--json takes no value"),
    ("report --stdio=1", "--stdio takes no value"),
    ("report --input", "--input needs a value"),
    ("report -qZ", 'no option "-Z"'),
    ("record -d -- true", "data addresses"),
    ("record -e cycles:x", "the modifiers are"),
    ("record -e cycels:pp", 'did you mean "cycles"?'),
    ("record -e {cycles,faults", "a group is"),
    ("record -e {cycles,}", "a name is missing"),
    ("record -e cycles/period=0/", "period takes a whole number"),
    ("record -e cycles/period=9", "last slash"),
    ("record -e cycles/period=1/,cycles/period=2/", "one rate only"),
    ("record -e cycles --filter ip>0", "counters and samples take none"),
    ("record --counter cycles/period=9/", "takes no samples"),
    ("record -e sched:sched_switch:u", "leave out u"),
    ("record -p 1,x", 'not "x"'),
    ("record -p ,", 'not ","'),
    ("record -p 1 -u 0", "not both"),
    ("record -u no-such-user", 'no user "no-such-user"'),
    ("record -u 4000000000", "has no process"),
    ("record -t 1", "use -p 1,"),
    ("record --all-user --all-kernel", "not both")])
def test_a_mistake_gets_its_true_reason(line: str, expected: str) -> None:
    command, *words = line.split()
    assert expected in (record(*words) if command == "record" else refusal(command, *words))
