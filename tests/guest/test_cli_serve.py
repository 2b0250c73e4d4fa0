# SPDX-License-Identifier: MIT
"""tallytrace serve, judged by promtool and by a Prometheus server."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import sources
from harness.client import containers, prometheus, recipes
from harness.client.containers import NEIGHBOURS, ROOT, word
from harness.client.prometheus import Page
from harness.traces.reports import AWKWARD_NAMES
from harness.vm.guest import Guest, Machine

pytestmark = pytest.mark.machines(Machine())

PORT = 10977
DOCS = (sources.TREE / "docs/metrics.md").read_text()
# A page is served again for a fifth of a second.
SCRAPE = f"scrape() {{ sleep 0.3; wget -q -O /share/$1 http://127.0.0.1:{PORT}/metrics; }}"


@pytest.fixture(autouse=True)
def cgroups(guest: Guest) -> Iterator[None]:
    with containers.mounted(guest):
        yield


def start(command: str) -> str:
    return f"""
        {SCRAPE}
        {command.strip()} 2>/tmp/log & server=$!
        until grep -qs serving /tmp/log; do
            kill -0 $server || {{ cat /tmp/log; exit 1; }}; sleep 0.05
        done
    """


def test_the_metrics_are_true_and_only_grow(guest: Guest) -> None:
    names = [name for name in AWKWARD_NAMES if b"\n" not in name]
    paths = [f"{ROOT}/{word(name)}" for name in names]
    output = guest.run(f"""
        mkdir {ROOT}/small {ROOT}/large {" ".join(paths)}
        {start("tallytrace serve")}
        known cgroup={ROOT}/small touch=2000 cgroup={ROOT}/large touch=6000 mark=70 \
            cgroup={" cgroup=".join(paths)} cgroup={ROOT}
        rmdir {ROOT}/small; scrape first
        mkdir {ROOT}/small; known cgroup={ROOT}/small touch=500 mark=30 cgroup={ROOT}; scrape second
        cat /proc/$server/status; netstat -ltn
        tallytrace serve 2>&1 || echo status $?
        kill $server; wait $server
    """).stdout
    first, second = Page(guest.share / "first"), Page(guest.share / "second")
    faults = first.by("cgroup_page_faults_total", "cgroup")
    assert (faults["/small"], faults["/large"]) == (2000, 6000)
    assert second.sum("cgroup_page_faults_total", cgroup="/small") == 2500
    assert {f"/{AWKWARD_NAMES[name]}" for name in names} <= set(faults)
    assert (second.sum("syscall_duration_seconds_count", syscall="getppid")
            - first.sum("syscall_duration_seconds_count", syscall="getppid")) == 30
    for counter in ("cycles", "page_faults", "switches"):
        assert second.sum(f"cgroup_{counter}_total") == second.sum(f"cpu_{counter}_total")
    for key, value in first.samples.items():
        assert first.types[key[0]] == "gauge" or second.samples[key] >= value, key
    for name in re.findall(r"^# TYPE (\w+)", first.text, re.MULTILINE):
        assert f"`{re.sub('cycles|instructions|page_faults', 'COUNTER', name)}`" in DOCS

    for line in (r"Uid:(\t65534){4}", r"Gid:(\t65534){4}", r"CapPrm:\t0+", r"NoNewPrivs:\t1",
                 rf"tallytrace: port {PORT} of 127.0.0.1 is in use; .*\nstatus 2"):
        assert re.search(f"^{line}$", output, re.MULTILINE), line
    assert re.findall(r"(\S+) +\S+ +LISTEN", output) == [f"127.0.0.1:{PORT}"]


@pytest.mark.only_with_all
def test_the_series_are_bounded(guest: Guest) -> None:
    guest.run(f"""
        cd {ROOT}; mkdir -p all/1 all/2 all/3 all/4
        {start("tallytrace serve --by cgroup -G all -e faults,cycles:u,task-clock "
               "--max-cgroups 2 --keep 1ms")}
        known cgroup=all/1 touch=100 cgroup=all/2 touch=200 cgroup=.; scrape two
        known cgroup=all/3 touch=300 cgroup=all/4 touch=400 cgroup=.; scrape full
        rmdir all/1; scrape removed
        known cgroup=all/3 touch=50 cgroup=.; scrape room
    """)

    def faults(page: Page) -> dict[str, float]:
        return {name: value for name, value in
                page.by("cgroup_page_faults_total", "cgroup").items() if value}

    full = Page(guest.share / "full")
    assert faults(full) == {"/all/1": 100, "/all/2": 200, "[overflow]": 700}
    assert full.sum("overflow_seconds_total") > 0 and full.sum("cgroups") == 2
    assert full.sum("cgroup_task_clock_seconds_total") == pytest.approx(
        full.sum("cgroup_cpu_seconds_total"), rel=0.5)
    assert full.sum("cgroup_cycles_user_total") and "tallytrace_syscall" not in full.text
    assert faults(Page(guest.share / "room")) == {"/all/2": 200, "/all/3": 50, "[overflow]": 700}


RUDE = rf"""
    trap '' PIPE
    {SCRAPE}
    connect() {{ exec {{fd}}<>/dev/tcp/127.0.0.1/{PORT}; }}
    ask() {{ connect; printf "$@" >&$fd || true; read -r line <&$fd || true; echo "$line"; }}
    ask 'POST /metrics HTTP/1.1\r\nHost: x\r\nContent-Length: 999999999\r\n\r\n'
    ask 'GET /../etc/passwd HTTP/1.1\r\nHost: x\r\n\r\n'
    ask 'GET /metrics HTTP/1.1\r\nX: %20000s\r\n\r\n' x
    connect; printf '\0\377 junk\r\n\r\n' >&$fd
    for round in $(seq $1); do
        for i in $(seq 6); do sleep 0.25; ask 'GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n'; done
        scrape unread-$round
        for i in $(seq 100); do connect; [ $((i % 2)) = 0 ] || printf 'GET /metr' >&$fd; done
        scrape crowded
        echo held $(ls /proc/$2/fd | wc -l) $(grep RssAnon /proc/$2/status)
    done
"""


@pytest.mark.parametrize("rounds", [1, pytest.param(8, marks=pytest.mark.only_with_all)])
def test_rude_clients_neither_stall_it_nor_grow_it(guest: Guest, rounds: int) -> None:
    """The sockets' buffers are made small, so that a client that stops reading holds its page."""
    (guest.share / "rude").write_text(RUDE)
    output = guest.run(f"""unshare --net sh -e <<'END'
        ip link set lo up mtu 1500
        echo 4096 16384 16384 | tee /proc/sys/net/ipv4/tcp_[rw]mem >/dev/null
        {start("tallytrace serve -e faults")}
        for i in $(seq 20); do mkdir {ROOT}/$i; echo 0 >{ROOT}/$i/cgroup.procs; done
        echo 0 >{ROOT}/cgroup.procs
        bash -e /share/rude {rounds} $server
        kill $server; wait $server
END
    """, 120).stdout
    statuses = re.findall(r"HTTP/1.1 (\d+)", output)
    assert statuses[:2] == ["405", "404"] and statuses.count("200") == 6 * rounds
    # Of the four pages, the last is that of the scrape.
    assert Page(guest.share / "unread-1").sum("dropped_connections_total") == 3
    page = Page(guest.share / "crowded")
    assert page.sum("dropped_connections_total") >= 106 * rounds - 64
    held = [(int(files), int(kib))
            for files, kib in re.findall(r"held (\d+) RssAnon: (\d+)", output)]
    assert len(held) == rounds and all(files < 64 + 12 for files, _ in held)
    assert held[-1][1] - held[rounds // 4][1] < 8 * len(page.text) / 1024


@pytest.mark.only_with_all
def test_the_unit_has_the_capabilities_that_it_needs(guest: Guest) -> None:
    unit = dict(re.findall(r"(?m)^(\w+)=(.*)",
                           (sources.TREE / "tools/tallytrace-serve.service.in").read_text()))
    kept = ",".join(f"+{name[4:].lower()}" for name in unit["CapabilityBoundingSet"].split())
    online = "/sys/devices/system/cpu/cpu1/online"
    guest.run(f"""
        modprobe lttng-tracer
        {start(f"setpriv --no-new-privs --bounding-set -all,{kept} tallytrace serve")}
        echo 0 >{online}; echo 1 >{online}; scrape before; known cpu=1 touch=3000; scrape after
    """)
    before, after = Page(guest.share / "before"), Page(guest.share / "after")
    assert after.sum("gaps_total", event="cycles", reason="offline")
    assert after.sum("cpu_page_faults_total", cpu="1") >= 3000 + before.sum(
        "cpu_page_faults_total", cpu="1")


@pytest.mark.only_with_all
def test_prometheus_tells_a_neighbour_from_a_quota(guest: Guest, tmp_path: Path) -> None:
    configuration, = re.findall(r"(?ms)^```yaml\n(.*?)^```", DOCS)
    queries = re.findall(r"(?ms)^```promql\n(.*?)^```", DOCS)
    guest.run(f"""
        {NEIGHBOURS}
        while :; do cat /absent 2>/dev/null || sleep 0.2; done &
        {start(recipes.recipe("docs/metrics.md", "sudo tallytrace serve", sudo=""))}
    """)
    with prometheus.server(guest, tmp_path, configuration, f"localhost:{PORT}") as server:
        server.relay(PORT, 4)
        assert server.query("min_over_time(up[5m])", "job") == {"tallytrace": 1}
        cycles, neighbour, quota, p99, failing, doubts = (
            server.query(query, "syscall" if "syscall" in query else "cgroup") for query in queries)
    assert {"/victim", "/noisy"} <= set(cycles) and cycles["/victim"] > cycles["/limited"]
    assert neighbour["/victim"] > 5 * neighbour.get("/limited", 0)
    assert set(quota) == {"/limited"} and quota["/limited"] > 5 * neighbour.get("/limited", 0)
    assert 0.001 < p99["/victim"] < 4 and failing["openat"] > 0 and not doubts
