# SPDX-License-Identifier: MIT
"""Each thread's cgroup, in real recordings."""

import pytest

from harness.traces.reports import column, notes, report, row
from harness.vm.guest import Guest

WORK = r"""
    cd /sys/fs/cgroup
    work() { sh -c "echo \$\$ >'$1/cgroup.procs'; exec known name=$2 touch=$3"; }
    work old first 2000
    mkdir -p new/'a\x2db;c'; work new/'a\x2db;c' second 6000; rmdir new/a* new old
"""


@pytest.mark.debug
@pytest.mark.portable
@pytest.mark.parametrize("options", ["", pytest.param("--flight 4M",
                                                      marks=pytest.mark.only_with_all)])
def test_cgroups_that_are_gone_keep_their_names_and_faults(guest: Guest, options: str) -> None:
    (guest.share / "work").write_text(WORK)
    kept = guest.run(f"""unshare --mount sh -e <<'END'
        mount -t cgroup2 none /sys/fs/cgroup; mkdir /sys/fs/cgroup/old /sys/fs/cgroup/kept
        stat -c %i /sys/fs/cgroup/kept; echo $$ >/sys/fs/cgroup/kept/cgroup.procs
        tallytrace record -o /share/trace {options} --counter faults -- sh -e /share/work
        echo $$ >/sys/fs/cgroup/cgroup.procs; rmdir /sys/fs/cgroup/kept
END
    """).stdout
    result = report(guest.share / "trace")
    faults = column(result["cgroups"], "page-faults")
    # The rest is the shell's exec, and the program's start.
    assert 2000 < faults["/old"] < 2200 and 6000 < faults[r"/new/a\\x2db;c"] < 6200
    assert row(result["cgroups"], "/kept")["id"] == int(kept)
    assert "cgroups" not in notes(result)
    narrowed = report(guest.share / "trace", "--cgroup", "/sys/fs/cgroup/new/")
    assert column(narrowed["threads"], "page-faults")["second"] == faults[r"/new/a\\x2db;c"]
    assert "first" not in column(narrowed["threads"], "time")
