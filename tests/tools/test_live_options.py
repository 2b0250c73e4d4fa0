# SPDX-License-Identifier: MIT
"""Mistakes in the options of stat, top and serve, which are found before the module is needed."""

import socket

import pytest

from harness import host
from harness.build import tools
from harness.traces.reports import attempt, refusal

# This mistake is found last, so nothing is ever counted.
LAST_MISTAKE = ("-C", "8191")


@pytest.mark.parametrize("line, expected", [
    ("stat --by Threads,CGROUP", "no CPU 8191"),
    ("stat --by container", '--by takes thread, process, cgroup, syscall, irq, cpu or span'),
    ("stat --by thread,", 'not ""'),
    ("stat -e cycels", 'did you mean "cycles"?'),
    ("stat -e cycles/period=9/", "leave out its rate"),
    ("stat -e " + ",".join(f"r{number:02}" for number in range(17)), "at most 16 counters"),
    ("stat -I 0", "whole number from 1"),
    ("stat -I 1sec", 'not "1sec"'),
    ("stat -r 3", "needs a COMMAND"),
    ("stat -r 3 -I 100 true", "not both"),
    ("stat -a -p 1", "not both"),
    ("stat -G ,", "takes the path"),
    ("stat --json --csv", "one format"),
    ("stat --append", "needs -o"),
    ("stat --summary", "need -I"),
    ("stat --sort cycles", "with --by"),
    ("stat --max-rows 70000", "from 1 to 65536"),
    ("top --by cpu,irq", "one table"),
    ("top -d 0", "above 0"),
    ("top -g", "tallytrace record"),
    ("top make", "runs no command"),
    ("serve --by thread", "only by cgroup, syscall and cpu"),
    ("serve 9000", "--listen 9000"),
    ("serve --max-cgroups 0", "from 1 to")])
def test_a_mistake_gets_its_true_reason(line: str, expected: str) -> None:
    command, *words = line.split()
    result = attempt(command, *LAST_MISTAKE, *words)
    assert result.returncode == (125 if command == "stat" else 2), result.stderr
    assert expected in result.stderr and result.stderr.count("\n") == 1


def test_serve_checks_its_address_and_user_first() -> None:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for address in (f"{port}", f" 127.0.0.1:{port} ", f"[127.0.0.1]:{port}"):
            assert f"port {port} of 127.0.0.1 is in use" in refusal("serve", "--listen", address)
        assert 'no user "no-one"' in refusal("serve", "-l", f"{port}", "--user", "no-one")
        assert "names no host" in refusal("serve", "--listen", f":{port}")
    for address in ("65536", "127.0.0.1:http", "[::1", "[::1]80", "::1", "", "http://127.0.0.1:80"):
        assert "--listen takes PORT, HOST:PORT" in refusal("serve", "--listen", address)


def test_other_commands_load_no_library_for_terminals_or_http() -> None:
    needed = host.run("readelf", "--dynamic", tools.for_host() / "tallytrace")
    assert "libglib" in needed and "libmicrohttpd" not in needed and "libncurses" not in needed
