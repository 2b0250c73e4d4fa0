# SPDX-License-Identifier: GPL-2.0-only
"""Debian's Prometheus, run on the host's loopback to judge a server in the guest."""

import json
import re
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from prometheus_client.parser import text_string_to_metric_families

from harness import cache, debian, host
from harness.arch import HOST
from harness.vm.guest import Guest

Labels = frozenset[tuple[str, str]]
_SECONDS = 60


def _program(name: str) -> Path:
    """The package is only unpacked, because installing it would start a service."""
    tree = cache.entry(f"prometheus/{debian.version(HOST, 'prometheus')}", "fetching Prometheus",
                       lambda path: debian.unpack(HOST, ["prometheus"], path))
    return tree / "usr/bin" / name


class Page:
    """The text of a scrape, which promtool has accepted."""

    def __init__(self, path: Path) -> None:
        self.text = path.read_text()
        checked = subprocess.run([_program("promtool"), "check", "metrics"], input=self.text,
                                 capture_output=True, encoding="utf-8")
        if checked.returncode:
            raise host.HarnessError(f"promtool refuses {path}:\n{checked.stdout}{checked.stderr}")
        self.types: dict[str, str] = {}
        self.samples: dict[tuple[str, Labels], float] = {}
        for family in text_string_to_metric_families(self.text):  # type: ignore[no-untyped-call]
            for sample in family.samples:
                key = sample.name, frozenset(sample.labels.items())
                if key in self.samples:
                    raise host.HarnessError(f"{path} has the series {key} twice")
                self.types[sample.name] = family.type
                self.samples[key] = sample.value

    def by(self, name: str, label: str, **labels: str) -> dict[str, float]:
        """The series of tallytrace_NAME that have these labels, by their value of another."""
        return {dict(own).get(label, ""): value for (metric, own), value in self.samples.items()
                if metric == f"tallytrace_{name}" and own >= set(labels.items())}

    def sum(self, name: str, **labels: str) -> float:
        values = [value for (metric, own), value in self.samples.items()
                  if metric == f"tallytrace_{name}" and own >= set(labels.items())]
        if not values:
            raise KeyError(name, labels)
        return sum(values)


class Server:
    """Its scrapes are answered only during `relay`, since a guest runs one command at a time."""

    def __init__(self, guest: Guest, target: socket.socket, port: int) -> None:
        self._guest, self._target, self._port = guest, target, port

    def relay(self, guest_port: int, scrapes: int) -> None:
        """Passes requests and answers on unchanged, but for asking the guest's server to close."""
        for _ in range(scrapes):
            connection, _ = self._target.accept()
            with connection, connection.makefile("rb") as reader:
                request = b"".join(iter(reader.readline, b"\r\n"))
                (self._guest.share / "request").write_bytes(request + b"Connection: close\r\n\r\n")
                self._guest.run(f"""bash -ec 'exec 3<>/dev/tcp/127.0.0.1/{guest_port}
                    cat /share/request >&3; cat <&3 >/share/answer'""")
                connection.sendall((self._guest.share / "answer").read_bytes())

    def query(self, expression: str, label: str) -> dict[str, float]:
        connection = HTTPConnection("127.0.0.1", self._port, timeout=_SECONDS)
        connection.request("GET", "/api/v1/query?" + urlencode({"query": expression}))
        answer = json.load(connection.getresponse())
        connection.close()
        if answer["status"] != "success":
            raise host.HarnessError(f"Prometheus refuses {expression}: {answer}")
        return {each["metric"].get(label, ""): float(each["value"][1])
                for each in answer["data"]["result"]}


@contextmanager
def server(guest: Guest, folder: Path, configuration: str, target_name: str) -> Iterator[Server]:
    """Runs Prometheus with the guest in place of the target that the configuration names."""
    log = folder / "log"
    with socket.create_server(("127.0.0.1", 0)) as target, log.open("w") as output:
        target.settimeout(_SECONDS)
        (folder / "prometheus.yml").write_text(
            "global: {scrape_interval: 3s, scrape_timeout: 3s}\n"
            + configuration.replace(target_name, f"127.0.0.1:{target.getsockname()[1]}"))
        process = subprocess.Popen(
            [_program("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data",
             "--web.listen-address=127.0.0.1:0"], cwd=folder, stdout=output, stderr=output,
            env=host.environment())
        try:
            deadline = time.monotonic() + _SECONDS
            while not (found := re.search(r'"Listening on" address=127.0.0.1:(\d+)',
                                          log.read_text())):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise host.HarnessError(f"Prometheus does not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield Server(guest, target, int(found[1]))
        finally:
            process.kill()
            process.wait()
