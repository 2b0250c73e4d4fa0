# SPDX-License-Identifier: MIT
"""tallytrace top, on a pseudo-terminal and on a pipe."""

import re
from collections.abc import Iterator

import pytest

from harness.client import containers
from harness.client.containers import NEIGHBOURS, ROOT, word
from harness.client.terminal import BACKSPACE, DOWN, END, ENTER, LEFT, RIGHT, Terminal
from harness.traces.reports import AWKWARD_NAMES
from harness.vm.guest import Guest, Machine

pytestmark = pytest.mark.machines(Machine())


@pytest.fixture
def cgroups(guest: Guest) -> Iterator[None]:
    with containers.mounted(guest):
        yield


def percentages(lines: list[str], name: str) -> dict[str, float]:
    """A row's, by their columns. Each number ends where its heading does."""
    heading = next((line for line in lines if line.split()[:1] == ["name"]), "")
    titles = {title.end(): title[1] for title in re.finditer(r">?(\S+)", heading)}
    return {titles.get(number.end(), ""): float(number[1])
            for line in lines if line.split()[:1] == [name]
            for number in re.finditer(r"(\d+\.\d)%", line)}


def tells_causes_apart(lines: list[str]) -> bool:
    def has(name: str, **bounds: tuple[float, float]) -> bool:
        shown = percentages(lines, name)
        return all(low <= shown.get(key, -1) <= high for key, (low, high) in bounds.items())

    return (has("/victim", own=(0, 0), other=(25, 125), throttled=(0, 0))
            and has("/noisy", own=(10, 200), throttled=(0, 0))
            and has("/limited", own=(0, 0), other=(0, 20), throttled=(50, 125)))


@pytest.mark.usefixtures("cgroups")
def test_from_a_neighbour_and_a_quota_down_to_calls(guest: Guest) -> None:
    guest.run(NEIGHBOURS)
    with Terminal(guest, """
        before=$(stty -g); taskset 1 tallytrace top -d 0.5; [ $(stty -g) = $before ]
    """) as top:
        top.wait(lambda: tells_causes_apart(top.lines()))
        top.press(4 * RIGHT)
        top.wait_for(r">throttled.*\n/limited ")
        top.press(LEFT + "<")
        top.wait_for(r">own.*\n/noisy ")
        top.press(ENTER)
        top.wait_for(r"^Threads of /noisy.*\n.*\n.*\nloud +\d+ .*\nloud +\d+ .*\n\n")
        top.press(BACKSPACE)
        top.wait_for(r"^Cgroups, by delay.own, over")

        top.resize(8, 40)
        top.wait(lambda: top.lines()[7].startswith("Cgroup Process") and ">own" in top.lines()[2])
        top.resize(2, 5)
        top.wait_for("^Cgrou$")
        top.resize(40, 160)
        top.wait(lambda: "page-faults/s" in top.lines()[2] and top.lines()[39].endswith("Quit"))
        top.wait(lambda: tells_causes_apart(top.lines()))
        top.press("q")
        assert top.status() == 0


def test_odd_names_and_a_threads_calls(guest: Guest) -> None:
    """The threads are awake in every interval, so they stay on the screen."""
    threads = " ".join(f"thread name={word(name)} sleep=1 pulse=100 end" for name in AWKWARD_NAMES)
    with Terminal(guest, f"""
        known name=main {threads} thread name=last pulse=50 end sleep=600000 &
        until grep -q last /proc/$!/task/*/comm; do sleep 0.1; done
        tallytrace top -d 0.5 -e faults -p $! --sort tid
    """, columns=100) as top:
        top.wait(lambda: all(any(line.startswith(f"{shown} ") for line in top.lines())
                             for shown in (*AWKWARD_NAMES.values(), "last")))
        top.press(len(AWKWARD_NAMES) * DOWN)
        top.wait(lambda: [line.split()[0] for line in top.highlighted()] == ["last"])
        top.press(ENTER)
        top.wait_for(r"^System calls of last \(\d+\), by cpu")
        top.wait(lambda: {line.split()[0] for line in top.lines()[3:-1] if line}
                 == {"getppid", "clock_nanosleep"})
        top.press("\x03")


@pytest.mark.only_with_all
@pytest.mark.usefixtures("cgroups")
def test_every_grouping_and_a_long_list(guest: Guest) -> None:
    long = "/" + 200 * "x" + "-tail"
    threads = 30 * "thread pulse=100 end "
    with Terminal(guest, f"""
        mkdir {ROOT}{long}; known cgroup={ROOT}{long} name=\u00e9 {threads} join &
        while :; do mark-spans >/dev/null; sleep 0.1; done &
        LC_ALL=C taskset 1 tallytrace top -d 0.5
    """) as top:
        top.wait_for(r"^\.\.\.x+-tail ")
        for key, shown in (("p", r"^Processes(.|\n)*^\\xc3\\xa9 "), ("I", "^arch_timer "),
                           ("u", "^CPU 1 "), ("n", "^Spans.*over.*\n.*\nname.*\n\\w"),
                           ("s", "^getppid "), ("t", r"^Threads(.|\n)*^\\xc3"),
                           (END, r"^\[softirq\] ")):
            top.press(key)
            top.wait_for(shown)
        top.press("q")
        assert top.status() == 0


@pytest.mark.only_with_all
@pytest.mark.machines(Machine(smp=1, icount=True))
def test_ipc_is_one_where_each_instruction_takes_a_cycle(guest: Guest) -> None:
    shown = guest.run("known name=busy busy=600000 & tallytrace top -n 2 -d 0.2 --by thread").stdout
    assert re.search(r"cpu +IPC .*\n  busy +\d+ +(99|100)\.\d% +1\.00 ", shown)


@pytest.mark.only_with_all
@pytest.mark.usefixtures("cgroups")
def test_plain_text_on_a_pipe(guest: Guest) -> None:
    result = guest.run(f"""
        {NEIGHBOURS}
        tallytrace top -e faults -n 2 -d 0.7 | cat
        tallytrace top -e faults -d 0.1 --by irq | head -1 >/dev/null
    """)
    assert not result.stderr and "\x1b" not in result.stdout
    _, *tables = result.stdout.split("Cgroups, by cpu")
    assert len(tables) == 2 and any(tells_causes_apart(each.splitlines()) for each in tables)
