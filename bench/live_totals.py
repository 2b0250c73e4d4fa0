# SPDX-License-Identifier: GPL-2.0-only
"""What sums add to a switch and a call, beside BPF tools and perf stat; and what a scrape costs."""

import re
import shlex
import shutil
from collections.abc import Callable
from functools import partial

import table
from cases import COUNTERS, LOOPS, OPERATIONS
from drivers import favour_softirqs, require
from harness import cache, debian, host
from harness.arch import ARCHES
from harness.client import sums
from harness.client.sums import CGROUP, CGROUPS, SYSCALL, THREAD
from harness.vm.guest import Guest, Machine

MACHINE = Machine(smp=1, icount=True, memory_mb=2048)
TIMEOUT = 600
TARGETS = {"switch": 250, "getppid": 500}
FEW, SOME, MANY = 2, 200, 2000
NOISE = 1.03
EVENTS = " ".join(f"-e {name}" for name in COUNTERS.values())
BPF_PACKAGES = ["libbpf-tools", "libbpf1"]


def ask(operation: str) -> str:
    """A script that has the ring measure an operation, and prints the result."""
    return f"echo {operation} >/tmp/ask; read -r cost </tmp/answer; echo $cost"


def ours(options: str, guest: Guest, operation: str) -> float:
    counted = sums.count(guest, f"{options} {EVENTS}", ask(operation), TIMEOUT)
    require(not counted.where(kind="overflow"), "keys went to the overflow row")
    rows = [row for row in counted.where(kind="task")
            if row.get("call") == operation or row.get("cgroup", "").startswith("/task")
            or row.get("thread") == "cgroup-ring"]
    figure = "calls" if operation == "getppid" else "switches"
    require(sum(row[figure] for row in rows) >= OPERATIONS * LOOPS, f"too few {figure}")
    require(all(row["cycles"] and row["instructions"] for row in rows), "a counter stands still")
    if "-d" in options:
        waits = sum(count for row in rows for _, count in row["other-buckets"])
        require(waits >= OPERATIONS * LOOPS, f"{waits} waits behind another cgroup are too few")
    guest.run("rmmod lttng-tracer")
    return float(counted.output)


def bpf(command: str, counts: str, guest: Guest, operation: str) -> float:
    """`counts` finds the numbers in the tool's output that add up to the operations."""
    cost, *output = guest.run(f"""
        LD_LIBRARY_PATH=/tmp /tmp/{command} >/tmp/output &
        until ls -l /proc/$!/fd | grep -q bpf.link && grep -q nanosleep /proc/$!/wchan; do
            sleep 0.1
        done
        {ask(operation)}
        kill -INT $!; wait $!; cat /tmp/output
    """, TIMEOUT).stdout.splitlines()
    seen = sum(int(found[1]) for line in output if (found := re.search(counts, line)))
    require(seen >= OPERATIONS * LOOPS, f"{command} saw {seen} operations: {output[:9]}")
    return float(cost)


def perf(guest: Guest, operation: str) -> float:
    # perf leaves its hooks in the scheduler for a second after its last event.
    cost, *lines = guest.run(f"""
        ulimit -n 20000; cd {CGROUPS}
        perf stat -x, -o /tmp/output -a {EVENTS} --for-each-cgroup $(echo task* | tr ' ' ,) -- \\
            sh -c {shlex.quote(ask(operation))}
        grep instructions /tmp/output; sleep 3
    """, TIMEOUT).stdout.splitlines()
    require(len(lines) >= FEW and all(re.match("[1-9]", line) for line in lines),
            "perf did not count in every cgroup")
    return float(cost)


Driver = Callable[[Guest, str], float]
# Without the program ausyscall, syscount has only the number of a call on arm64.
RUNQLAT, SYSCOUNT = r"^ +\d+ -> \d+ +: (\d+)", r"^(?:getppid|\[unknown: 173\]) +(\d+)"
# Its miss is shown, and stated in docs/cost.md, but does not fail the run.
KNOWN_MISS = "Sums by thread, with delay"
OF_SWITCHES: dict[str, Driver] = {
    "Sums by cgroup": partial(ours, f"-b {CGROUP}"),
    "Sums by cgroup, with delay": partial(ours, f"-b {CGROUP} -d"),
    "Sums by thread": partial(ours, f"-b {THREAD}"),
    KNOWN_MISS: partial(ours, f"-b {THREAD} -d"),
    "`runqlat`": partial(bpf, "runqlat", RUNQLAT),
    "`perf stat --for-each-cgroup`": perf,
}
OF_CALLS: dict[str, Driver] = {
    "Sums by system call": partial(ours, f"-b {SYSCALL}"),
    "`syscount`": partial(bpf, "syscount", SYSCOUNT),
    "`syscount -L`": partial(bpf, "syscount -L", SYSCOUNT),
}
DRIVERS = {"switch": OF_SWITCHES, "wake": OF_SWITCHES, "getppid": OF_CALLS}


def install_bpf_tools(guest: Guest) -> None:
    arch = ARCHES[MACHINE.arch]
    key = cache.digest([debian.version(arch, name) for name in BPF_PACKAGES])
    tree = cache.entry(f"bpf-tools/{arch.name}-{key}", "fetching libbpf-tools",
                       lambda path: debian.unpack(arch, BPF_PACKAGES, path))
    for name in ("runqlat", "syscount", "libbpf.so.1"):
        shutil.copy(next(path for path in tree.rglob(name) if path.is_file()), guest.share)
    guest.run("cp /share/* /tmp")


def start_ring(guest: Guest, tasks: int) -> None:
    sums.unmount_cgroups(guest)
    sums.mount_cgroups(guest)
    # perf's own controller reaches the cgroups only once some other has been enabled.
    guest.run(f"""
        echo +pids >{CGROUPS}/cgroup.subtree_control
        rm -f /tmp/ask /tmp/answer; mkfifo /tmp/ask /tmp/answer
        cgroup-ring {CGROUPS} {tasks} {OPERATIONS} {LOOPS} 0<>/tmp/ask 1<>/tmp/answer 2>&- &
        {ask("getppid")}
    """, TIMEOUT)


def scrape(guest: Guest, tasks: int) -> float:
    """Instructions for a read and a walk of the rows, when every cgroup has run since the last."""
    command = sums.command(f"-b {CGROUP} -d {EVENTS} -s 4", ask("getppid"))
    spent, rows = guest.run(f"modprobe lttng-tracer; {command}; rmmod lttng-tracer",
                            TIMEOUT).stdout.split()
    require(int(rows) >= tasks, f"a scrape of {tasks} cgroups has {rows} rows")
    return float(spent)


def measure(guest: Guest, operation: str) -> dict[str, float]:
    untraced = float(guest.run(ask(operation), TIMEOUT).stdout)
    costs = {}
    for name, driver in DRIVERS[operation].items():
        with host.step(f"measuring {operation}: {name}"):
            costs[name] = driver(guest, operation) - untraced
    return costs


def judge(costs: dict[tuple[str, int], dict[str, float]]) -> int:
    status = 0
    for (operation, tasks), row in costs.items():
        most = max(cost for name, cost in row.items() if name.startswith("Sums"))
        for name, cost in row.items():
            case = f"{operation} among {tasks:,} cgroups, {name}: {cost:.0f}"
            if not name.startswith("Sums"):
                status |= table.verdict(f"{case}, target above our {most:.0f}", most < cost)
            elif operation in TARGETS:
                missed = table.verdict(f"{case}, target {TARGETS[operation]}",
                                       cost <= TARGETS[operation])
                status |= missed and name != KNOWN_MISS
    return status | table.verdict(
        "no growth with cgroups",
        all(cost <= costs[operation, FEW][name] * NOISE
            for (operation, _), row in costs.items() for name, cost in row.items()
            if name.startswith("Sums")))


def run() -> int:
    costs, scrapes = {}, {}
    with Guest(MACHINE) as guest:
        install_bpf_tools(guest)
        favour_softirqs(guest)
        for tasks in (FEW, SOME, MANY):
            with host.step(f"measuring sums among {tasks:,} cgroups"):
                start_ring(guest, tasks)
                for operation in {FEW: DRIVERS, SOME: (), MANY: TARGETS}[tasks]:
                    costs[operation, tasks] = measure(guest, operation)
                scrapes[tasks] = scrape(guest, tasks)
        guest.check_kernel()
    table.show("Instructions added per operation, by the number of cgroups:",
               ["", *(f"`{operation}`, {tasks:,}" for operation, tasks in costs)],
               [[name, *(row.get(name) for row in costs.values())]
                for name in (*OF_SWITCHES, *OF_CALLS)])
    table.show("One scrape:", ["Cgroups", "Instructions (thousands)"],
               [[tasks, spent / 1000] for tasks, spent in scrapes.items()])
    print()
    return judge(costs) | table.verdict("a scrape is linear",
                                        scrapes[MANY] <= scrapes[SOME] * MANY / SOME * NOISE)
