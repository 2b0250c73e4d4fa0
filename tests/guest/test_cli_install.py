# SPDX-License-Identifier: MIT
"""The Debian packages, from `make deb` to a report."""

import json
from pathlib import Path

import pytest

from harness import host
from harness.arch import HOST
from harness.build import clean_root, kernels
from harness.traces.reports import row
from harness.vm.guest import Guest, Machine


@pytest.mark.own_build
@pytest.mark.machines(Machine(HOST.name, tracer="none"))
def test_the_packages_install_record_and_report(guest: Guest, tmp_path: Path) -> None:
    packages = clean_root.build_packages(tmp_path)
    by_name = {path.name.partition("_")[0]: path for path in packages if "dbgsym" not in path.name}
    assert set(by_name) == {"tallytrace", "tallytrace-dkms", "libtallytrace0", "libtallytrace-dev"}
    for relation in ("Conflicts", "Provides"):
        assert host.run("dpkg-deb", "--field", by_name["tallytrace-dkms"],
                        relation) == "lttng-modules-dkms\n"
    host.run("lintian", "--fail-on=error", *by_name.values())

    archive = tmp_path / "root.tar"
    kernel = kernels.get(HOST.name, guest.machine.kernel)
    clean_root.install(list(by_name.values()), kernel, archive)
    host.run("tar", "-x", "-f", archive, "-C", guest.share, "--no-same-owner", "--exclude=./dev/*",
             "--exclude=./usr/src")
    archive.unlink()
    assert len(list(guest.share.glob("lib/modules/*/updates/dkms/lttng-*.ko"))) == 8
    result = json.loads(guest.run("""
        for folder in dev proc sys tmp; do mount --bind /$folder /share/$folder; done
        trap 'umount /share/dev /share/proc /share/sys /share/tmp' EXIT
        chroot /share sh -ec '
            cd /tmp
            tallytrace record -o before -- dd if=/dev/zero of=/dev/null bs=1 count=1000
            tallytrace report --json before'
    """, timeout=120).stdout)
    assert row(result["threads"], "dd")["calls"] > 2000
    assert 1000 <= row(result["syscalls"], "write")["count"] < 1010
