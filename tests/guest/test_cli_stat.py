# SPDX-License-Identifier: MIT
"""tallytrace stat, against work of known cost."""

import csv
import json
import re
from collections.abc import Iterator

import pytest

from harness.client import containers, recipes
from harness.client.containers import ROOT, word
from harness.traces.reports import AWKWARD_NAMES, Document, attempt, column, notes, report, row
from harness.vm.guest import Guest, Machine

ON_A_PMU = pytest.mark.machines(Machine())
STAT = "tallytrace stat -e page-faults"


@pytest.fixture
def cgroups(guest: Guest) -> Iterator[None]:
    with containers.mounted(guest):
        yield


def stat(guest: Guest, arguments: str, before: str = "") -> Document:
    return dict(json.loads(guest.run(f"{before}\n{STAT} --json {arguments}").stdout))


def total(rows: list[Document], key: str) -> int:
    return sum(each.get(key, 0) for each in rows)


@pytest.mark.quick
@pytest.mark.usefixtures("cgroups")
def test_cgroups_get_their_own_faults_though_one_is_removed(guest: Guest) -> None:
    result = json.loads(guest.run(f"""
        mkdir {ROOT}/small {ROOT}/large
        tallytrace stat -a --by cgroup,cpu --json -- sh -ec '
            known cgroup={ROOT}/small touch-hopping=2000 cgroup={ROOT} & small=$!
            known cgroup={ROOT}/large touch-hopping=6000 cgroup={ROOT}
            wait $small; rmdir {ROOT}/small; echo this is no JSON'
    """).stdout)
    faults = column(result["cgroups"], "page-faults")
    assert (faults["/small"], faults["/large"]) == (2000, 6000)
    assert row(result["cgroups"], "/large")["id"] == int(
        guest.run(f"stat -c %i {ROOT}/large").stdout)
    for key in ("time", *result["about"]["counters"].split(",")):
        assert total(result["cgroups"], key) == total(result["cpus"], key), key
    assert total(result["cpus"], "time") == pytest.approx(2 * result["about"]["duration"], rel=0.05)


@ON_A_PMU
def test_a_command_as_perf_stat_counts_it(guest: Guest) -> None:
    result = guest.run("""
        perf stat -x, -e page-faults -o /share/perf known touch=3000
        tallytrace stat sh -c 'echo out; known touch=3000; exit 3' 2>/share/text || echo $?
        tallytrace stat -x, -e faults,duration_time -o /share/csv known touch=3000
        grep Sig[BI] /proc/self/status >/share/signals
        tallytrace stat -n -r 2 grep Sig[BI] /proc/self/status >/share/repeated
    """)
    assert result.stdout == "out\n3\n"
    text = (guest.share / "text").read_text()
    assert re.search(r"^  page-faults +3,\d\d\d ", text, re.MULTILINE) and "  cycles " in text
    theirs = re.search(r"(\d+),,page-faults", (guest.share / "perf").read_text())
    ours, = csv.DictReader((guest.share / "csv").read_text().splitlines())
    assert theirs and int(ours["page-faults"]) == pytest.approx(int(theirs[1]), abs=10)
    assert (guest.share / "repeated").read_text() == 2 * (guest.share / "signals").read_text()


@ON_A_PMU
def test_rows_have_the_reports_names_and_diff_takes_them(guest: Guest) -> None:
    work = "known name=main thread name=helper touch=1000 end mark={} touch={} join"
    guest.run(f"""
        cd /share
        save() {{ {STAT} --by thread,process,syscall,irq,cpu --json -o "$@"; }}
        save before.json {work.format(100, 2000)}
        save after.json {work.format(150, 4000)}
        tallytrace record -o trace --counter page-faults {work.format(100, 2000)}
    """)
    ours = json.loads((guest.share / "before.json").read_text())
    theirs = report(guest.share / "trace")
    assert row(ours["syscalls"], "getppid")["count"] == 100
    assert 1000 <= row(ours["threads"], "helper")["page-faults"] < 1010
    assert row(ours["processes"], "main")["page-faults"] == ours["about"]["page-faults.workload"]
    for table in ("threads", "processes", "syscalls", "interrupts", "cpus"):
        own = {key for each in ours[table] for key in each} - {
            key for each in theirs[table] for key in each}
        assert {key.partition(".")[0] for key in own} <= {"delay", "switches", "errors"}, table

    def verdict(limit: str, before: str) -> int:
        result = attempt("diff", "--fail-over", limit, guest.share / before,
                         guest.share / "after.json")
        assert result.returncode in (0, 1), result.stderr
        return result.returncode

    assert verdict("page-faults=50%", "before.json")
    assert not verdict("page-faults=80%", "before.json")
    assert verdict("syscalls/getppid/count=49", "trace")
    assert not verdict("syscalls/getppid/count=50", "before.json")


@ON_A_PMU
def test_intervals_add_up_and_runs_give_means(guest: Guest) -> None:
    rows = list(csv.DictReader(guest.run(
        f"{STAT} -I 100 --summary --by thread --csv known touch=1000 sleep=350 touch=2000"
    ).stdout.splitlines()))
    own = [each for each in rows if each["kind"] == "thread"]
    assert len({each["at"] for each in rows}) >= 3 and own[-1]["at"] == ""
    assert 3000 < sum(int(each["page-faults"]) for each in own[:-1]) == int(own[-1]["page-faults"])

    result = stat(guest, "-r 3 --by thread sh -c 'read n </tmp/n; echo $((n + 1000)) >/tmp/n; "
                  "exec known touch=$n'", "echo 1000 >/tmp/n")
    assert 2000 < row(result["threads"], "known")["page-faults"] < 2300
    assert result["about"]["page-faults.stddev"] == pytest.approx(1000, abs=15)


@ON_A_PMU
def test_odd_names_stay_text(guest: Guest) -> None:
    threads = " ".join(f"thread name={word(name)} touch=1 end" for name in AWKWARD_NAMES)
    result = stat(guest, f"--by thread known {threads} join")
    assert set(AWKWARD_NAMES.values()) <= set(column(result["threads"], "time"))
    text = guest.run(f"{STAT} --by thread -o - known {threads} join").stdout
    assert all(f"  {shown}  " in text for shown in AWKWARD_NAMES.values())
    table = guest.run(f"{STAT} --by thread --csv known {threads} join").stdout
    assert {"'=1+2", "'\"><b>&amp;"} <= {
        each["name"] for each in csv.DictReader(table.splitlines())}


@ON_A_PMU
def test_refusals_name_the_cause_and_run_nothing(guest: Guest) -> None:
    def refusal(arguments: str, before: str = "") -> str:
        result = guest.run(f"""unshare --mount sh -ec '{before}
            tallytrace stat -o /tmp/out {arguments} touch /tmp/ran || echo $?'
            ls /tmp""")
        assert result.stdout == "125\n" and result.stderr.count("\n") == 1, result
        return result.stderr

    assert re.search("LLC-load-misses.*list counters", refusal("-e LLC-load-misses"))
    assert re.search("no cgroup .*absent", refusal("-n -G absent", "mount -t cgroup2 none /mnt"))
    assert "cgroup v1" in refusal("-n --by cgroup", "mount -t cgroup -o none,name=old none /mnt")
    assert 'did you mean "page-faults"' in refusal("-e faults --by cpu --sort page-fualts")


@pytest.mark.only_with_all
@pytest.mark.usefixtures("cgroups")
@ON_A_PMU
def test_scopes(guest: Guest) -> None:
    work = f"""sh -c 'known cpu=0 cgroup={ROOT}/a/below touch=1000 cgroup={ROOT}/b touch=2000 \
                  cpu=1 cgroup={ROOT}/c touch=4000 cgroup={ROOT}'"""
    guest.run(f"mkdir -p {ROOT}/a/below {ROOT}/b {ROOT}/c")
    assert stat(guest, f"-G a {work}")["summary"][0]["page-faults"] == 1000
    assert column(stat(guest, f"-G '/a, {ROOT}/b/,' {work}")["cgroups"],
                  "page-faults") == {"/a/below": 1000, "/b": 2000}
    faults = column(stat(guest, f"-C 1 --by cgroup {work}")["cgroups"], "page-faults")
    assert faults["/c"] == 4000 and "/b" not in faults
    waiting = "mkfifo /tmp/go; sh -c 'read go </tmp/go; known touch=500; true' & pid=$!"
    result = stat(guest, "-p $pid --by process sh -c 'echo >/tmp/go; known touch=9000; "
                  "while [ -s /proc/$0/exe ]; do sleep 0.1; done' $pid", waiting)
    assert 500 < row(result["processes"], "known")["page-faults"] < 800
    assert stat(guest, "-p $!", "sleep 5 &")["summary"][0]["switches"]


@pytest.mark.only_with_all
@ON_A_PMU
def test_ways_to_end(guest: Guest) -> None:
    assert stat(guest, "--timeout 200 sleep 600")["about"]["duration"] >= 2e8
    assert stat(guest, "-D 2s known touch=5000 sleep=4000 touch=700")["summary"][0][
        "page-faults"] == 700
    assert guest.run(f"{STAT} -I 50ms --interval-count 3 -o -").stdout.count("Totals") == 3
    assert guest.run(f"{STAT} -I 50 -o - | head -1").stderr == ""
    for arguments, status in ("", 0), ("sleep 600", 143), ("-r 0 sleep 600", 143):
        result = guest.run(f"""
            {STAT} --json -o /tmp/out {arguments} & stat=$!
            until ls -l /proc/$stat/fd 2>&1 | grep -q signalfd; do sleep 0.1; done
            kill $stat; wait $stat || echo $? >&2; cat /tmp/out; rm /tmp/out""")
        assert int(result.stderr or 0) == status and json.loads(result.stdout)["summary"]
    assert guest.run(f"{STAT} absent", check=False).status == 127
    guest.run(f"for run in 1 2; do {STAT} -o /share/log --append true; done")
    assert (guest.share / "log").read_text().count("Totals") == 2
    full = guest.run(f"{STAT} --json true >/dev/full", check=False)
    assert full.status == 125 and "No space left" in full.stderr


@pytest.mark.only_with_all
@ON_A_PMU
def test_what_is_missing_is_said(guest: Guest) -> None:
    result = stat(guest, "--by thread --max-rows 8 known forks=100 touch=1000")
    assert "--max-rows" in notes(result) and result["about"]["incomplete"]
    assert row(result["threads"], "[overflow]")["page-faults"] == result["about"][
        "page-faults.unattributed"] > 0
    online = "/sys/devices/system/cpu/cpu1/online"
    result = stat(guest, f"-A -a sh -c 'echo 0 >{online}; echo 1 >{online}'")
    assert "page-faults had gaps (offline" in notes(result)
    assert column(result["cpus"], "gaps") == {"CPU 1": "page-faults"}


@pytest.mark.only_with_all
@ON_A_PMU
def test_spans_errors_and_histograms(guest: Guest) -> None:
    result = stat(guest, "--by syscall --histogram known sleep=40 sleep=40 sleep=40 "
                  "software=2 show show")
    sleeps = row(result["syscalls"], "clock_nanosleep")
    assert sleeps["count"] == 3 and 4e7 <= sleeps["elapsed.p50"] <= sleeps["elapsed"]
    buckets = [each for each in result["histograms"] if each["name"] == "clock_nanosleep"]
    assert total(buckets, "count") == 3 and all(each["up-to"] > 4e7 for each in buckets)
    assert row(result["syscalls"], "write")["errors"] == 2
    touch = row(stat(guest, "--by span known-cost")["spans"], "touch")
    assert touch["count"] == 3 and 4000 <= touch["page-faults"] < 4020


@pytest.mark.only_with_all
@pytest.mark.usefixtures("cgroups")
@ON_A_PMU
def test_the_recipes(guest: Guest) -> None:
    def run(start: str) -> str:
        result = guest.run(f"cd /share\n{recipes.recipe('docs/live.md', start, sudo='')}")
        return result.stdout + result.stderr

    assert "page-faults" in run("sudo tallytrace stat tar")
    # Which three calls took longest depends on when the host ran the guest.
    counts = re.findall(r"^  (?:\w+|\[\d+ more]|\[total]) +([\d,]+) ",
                        run("sudo tallytrace stat --by syscall"), re.MULTILINE)
    *shown, more, calls = (int(count.replace(",", "")) for count in counts)
    assert len(shown) == 3 and sum(shown) + more == calls > 100
    assert "Workload" in run("sudo tallytrace stat -r")
    guest.run(containers.NEIGHBOURS)
    assert re.search(r"throttled.*\n  /noisy .*\n  /", run("sudo tallytrace stat -a"))
    assert re.search(r"throttled.*\n  /limited ", run("sudo tallytrace top -b"))
