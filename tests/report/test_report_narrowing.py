# SPDX-License-Identifier: MIT
"""--time, --pid, --tid, --comm, --cgroup and -C, and the table of cgroups."""

import json
import random
from collections import Counter

import pytest

from harness.traces.reports import column, document, notes, output, refusal, report, row
from harness.traces.synthetic import IDLE, Synthetic, Thread

PATHS = {"10": "/web", "11": "/web/cache", "12": "/webmail"}


@pytest.fixture(scope="module", name="trace")
def known_trace(tmp_path_factory):
    """It lasts 10 ms from 5 s on. Each thread's instructions are another power of ten."""
    with Synthetic(tmp_path_factory.mktemp("narrowing") / "trace", cgroups=True) as trace:
        first, second = trace.cpu(0), trace.cpu(1)
        main, worker = Thread(100, "server", cgroup=10), Thread(101, "server", 100, cgroup=10)
        first.switch(main)
        second.switch(worker)
        first.begin("request")
        first.spend(1, time=2_000_000)
        first.call("read", 1)
        second.spend(10, time=0)
        second.irq(5, "disk", 20)
        first.spend(1, time=1_998_000)
        first.end("request")
        worker.name, worker.cgroup = "a-long-name-for-", 11
        second.spend(30, time=0)
        second.switch(Thread(200, "mail", cgroup=12))
        second.spend(100, time=5_000_000)
        second.emit("cgroup_rmdir", 1, 1, 13, "/of-cgroup-v1")
        second.switch(Thread(300, "brief", cgroup=13))
        second.spend(1000, time=0)
        second.emit("cgroup_rmdir", 0, 1, 13, "/gone")
        second.switch(Thread(400, "lost", cgroup=14))
        second.spend(10_000, time=1_000_000)
        second.switch(IDLE)
        first.switch(IDLE)
    trace.manifest(cgroups=PATHS)
    return trace.path


def test_cgroups_add_up(trace):
    result = report(trace)
    assert column(result["cgroups"], "instructions") == {
        "/web": 13, "/web/cache": 30, "/webmail": 100, "/gone": 1000, "[cgroup 14]": 10_000,
        "[irq]": 20}
    assert "lacks the paths of some cgroups (1)" in notes(result)


@pytest.mark.parametrize("options, wanted", [
    ("--pid 100", {"server": 3, "a-long-name-for": 40, "[irq]": 20}),
    ("--tid 100,200", {"server": 3, "mail": 100}),
    ("--pid 100 --pid 300 -C 1", {"a-long-name-for": 40, "[irq]": 20, "brief": 1000}),
    ("--comm a-long-name-for-a-program", {"a-long-name-for": 40, "[irq]": 20}),
    ("-c mail,lost", {"mail": 100, "lost": 10_000}),
    ("--cgroup web", {"server": 3, "a-long-name-for": 40, "[irq]": 20}),
    ("--cgroup /sys/fs/cgroup/web/cache/,gone", {"a-long-name-for": 30, "brief": 1000}),
    ("--cpu 0", {"server": 3}),
    *((f"--time {times}", {"mail": 100, "brief": 1000}) for times in (
        "5.005,5.0095", "0.005,0.0095", "+5ms,9500us", "1700000005.005,1700000005.0095",
        "50%-95%", "5%/19,10%/6,60%-90%")),
    ("--time ,0.003", {"server": 2, "a-long-name-for": 10, "[irq]": 20}),
    ("--time 0.0095,", {"lost": 10_000}),
])
def test_each_option_keeps_its_own(trace, options, wanted):
    result = report(trace, *options.split())
    assert column(result["threads"], "instructions") == wanted
    assert "Narrowed by --" in notes(result)


def test_what_people_type(trace, tmp_path):
    (tmp_path / "names").write_bytes(b"\xef\xbb\xbfmail\r\n lost \r\n\r\n")
    for options in (("--comms", f"file://{tmp_path}/names"), ("--pid", "200\n400"),
                    ("--tid", " 200, 400,")):
        assert set(column(report(trace, *options)["threads"], "instructions")) == {"mail", "lost"}
    assert "from 0.001000 to 0.002000 s and 0.003000 to 0.005000 s after its start" in notes(
        report(trace, "--time", "3ms,4ms 1ms,2ms 3.5ms,5ms"))
    assert report(trace, "--time", "0.001, 0.002")["cpus"][0]["time"] == 1_000_000


def test_an_instance_that_is_cut_into_has_no_percentiles(trace):
    whole = row(report(trace, "--time", ",4ms")["spans"], "request")
    assert (whole["count"], whole["partial"], whole["elapsed.max"]) == (1, 0, 4_000_000)
    result = report(trace, "--time", ",3ms")
    cut = row(result["spans"], "request")
    assert (cut["count"], cut["partial"], cut["time"], cut.get("elapsed.max")) == (
        1, 1, 3_000_000, None)
    assert [each["name"] for each in result["worst"]] == ["read", "disk"]
    assert row(report(trace, "--time", "3ms,")["spans"], "request")["count"] == 0


@pytest.mark.parametrize("options, said", [
    ("--pid 101", "has no process 101"), ("--tid 7", "has no thread 7"),
    ("--pid x", "takes a whole number"), ("--comm ,", "needs a value"),
    ("--comm servr", 'did you mean "server"'), ("--cgroup /we", 'did you mean "/web"'),
    ("--comm file:///absent", "/absent"), ("-C 2-3", "has only CPUs 0-1"),
    ("--time 6,7", "lasts 0.010000000 s from 5.000000000"), ("--time 2,1", "is empty"),
    ("--time 10%/11", "is empty"), ("--time 1;2", "takes seconds"), ("--time 101%", "or shares"),
])
def test_mistakes(trace, options, said):
    assert said in refusal("report", trace, *options.split()).replace("0,1", "0-1")


def test_a_trace_from_lttng_has_no_cgroups(tmp_path):
    with Synthetic(tmp_path / "trace") as trace:
        trace.cpu().switch(Thread(1, "init"))
    assert "no context cgroup_id" in refusal("report", trace.path, "--cgroup", "/")
    assert "no context cgroup_id" in notes(document("report", trace.path, "-t", "cgroups"))


def test_diff_narrows_both_sides(trace, tmp_path):
    saved = tmp_path / "mail.json"
    saved.write_text(output("report", "--json", "--comm", "mail", trace))
    assert json.loads(saved.read_text())["about"]["narrowed"] == "--comm mail"
    result = document("diff", "--comm", "mail", saved, trace)
    assert {each["name"] for each in result["threads"] if each["name"][0] != "["} == {"mail"}
    assert "was not saved with --comm lost" in refusal("diff", "--comm", "lost", saved, trace)
    assert "is whole, and the runs before it are not" in refusal("diff", saved, trace)


def random_work(trace, chance):
    threads = [Thread(100 + i, f"thread-{i}", 100 + i // 2 * 2, cgroup=10 + i % 3)
               for i in range(6)]
    cpus = [trace.cpu(number) for number in range(2)]
    for _ in range(300):
        cpu = chance.choice(cpus)
        cpu.spend(chance.randrange(100), time=chance.randrange(1, 5000))
        action = chance.randrange(6)
        if action == 0 or cpu.current is IDLE:
            cpu.switch(chance.choice([each for each in threads
                                      if all(other.current is not each for other in cpus)]))
        elif action == 1:
            cpu.irq(5, "disk", chance.randrange(100))
        elif action == 2:
            chance.choice([cpu.begin, cpu.end])("request")
        elif action == 3:
            cpu.current.cgroup = chance.randrange(10, 13)
        else:
            cpu.call(chance.choice(["read", "close"]), chance.randrange(100))


def sums(result):
    return Counter({(table, each["name"], key): each.get(key, 0)
                    for table in ("threads", "cgroups", "syscalls", "spans", "interrupts", "cpus")
                    for each in result[table] if each["name"] not in ("[idle]", "[unattributed]")
                    for key in ("time", "instructions", "count", "calls", "switches")})


@pytest.mark.parametrize("seed", range(2))
def test_the_parts_add_up_to_the_whole(tmp_path, seed):
    with Synthetic(tmp_path / "trace", cgroups=True) as trace:
        random_work(trace, random.Random(seed))
    trace.manifest(cgroups=PATHS)
    whole = +sums(report(trace.path))
    for option, parts in (("--time", ["0%-33%", "33%-34%", "34%-100%"]), ("-C", ["0", "1"]),
                          ("--pid", ["0,100", "102,104"]), ("--cgroup", ["web", "webmail"])):
        added = sum((sums(report(trace.path, option, part)) for part in parts), Counter())
        # The idle task is in no cgroup.
        assert {key: count for key, count in added.items() if key[0] != "cpus"} == {
            key: count for key, count in whole.items() if key[0] != "cpus"}, option
        assert option == "--cgroup" or added == whole
