# SPDX-License-Identifier: MIT
"""The Debian packages, from `make deb` to a report."""

import json
from pathlib import Path

import pytest

from harness import host, sources
from harness.arch import HOST
from harness.build import clean_root, current_lttng, kernels
from harness.traces import trace
from harness.traces.reports import row
from harness.vm.guest import Guest, Machine


def unpack(archive: Path, guest: Guest) -> None:
    host.run("tar", "-x", "-f", archive, "-C", guest.share, "--no-same-owner", "--exclude=./dev/*",
             "--exclude=./usr/src")
    archive.unlink()
    assert len(list(guest.share.glob("lib/modules/*/updates/dkms/lttng-*.ko*"))) == 8


def run_in_root(guest: Guest, script: str) -> str:
    (guest.share / "script").write_text(script)
    return guest.run("""
        unshare --mount sh -ec '
            for folder in dev proc run sys tmp; do mount --rbind /$folder /share/$folder; done
            exec chroot /share /usr/bin/env -C /tmp PATH=/usr/sbin:/usr/bin sh -e /script'
    """, timeout=300).stdout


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
    unpack(archive, guest)
    assert (guest.share / "lib/systemd/system/tallytrace-serve.service").exists()
    assert not list(guest.share.glob("etc/systemd/system/*/tallytrace*"))
    result = json.loads(run_in_root(guest, """
        tallytrace record -o before -- dd if=/dev/zero of=/dev/null bs=1 count=1000
        tallytrace top -n 1 -d 0.1 >&2; tallytrace serve --help >&2
        tallytrace report --json before
    """))
    assert row(result["threads"], "dd")["calls"] > 2000
    assert 1000 <= row(result["syscalls"], "write")["count"] < 1010


# It starts from a machine that has lttng-modules-dkms, files of lttng-modules that make installed,
# and a kernel that is too old. Building lttng-modules would add minutes, so its files are empty.
BESIDE_LTTNG = """
    cd /root
    DEB_BUILD_OPTIONS=noautodbgsym make -C source deb O=/root/build >log 2>&1 || ! tail -n 60 log
    ours=$(echo /root/build/deb/*.deb)
    release=$(ls /lib/modules)
    # The kernel's image would bring an index. DKMS updates one, but does not make the first.
    depmod $release
    touch /etc/dkms/no-autoinstall; dpkg --install lttng-modules-dkms_*.deb
    rm /etc/dkms/no-autoinstall
    mkdir -p /lib/modules/$release/extra /lib/modules/5.10.0-9
    touch /lib/modules/$release/extra/lttng-wrapper.ko /lib/modules/5.10.0-9/modules.builtin

    if dpkg --install build/deb/tallytrace-dkms_*.deb; then exit 1; fi
    if apt-get install --yes $ours >log 2>&1; then exit 1; fi
    cat log; [ ! -e /usr/src/tallytrace-* ]
    eval "$(sed -n 's/^ *sudo \\(find .*delete\\).*/\\1/p' log)"
    apt-get install --yes $ours
    [ ! -e /usr/src/lttng-modules-* ]

    # DKMS by itself refuses too, and its failure leaves nothing installed.
    module=$(dkms status | sed 's/,.*//')
    dkms uninstall $module -k $release
    touch /lib/modules/$release/extra/lttng-wrapper.ko
    if dkms install $module -k $release; then exit 1; fi
    [ -z "$(find /lib/modules -name 'lttng-tracer*')" ]
    rm /lib/modules/$release/extra/lttng-wrapper.ko
    # This root has none of the kernel's own modules, so DKMS has deleted the index as empty.
    depmod $release
    dkms install $module -k $release

    for example in /usr/share/doc/libtallytrace-dev/examples/*.c; do
        name=/usr/local/bin/$(basename $example .c)
        cc -o $name $example $(pkg-config --cflags --libs tallytrace)
        cc -static -o $name-static $example $(pkg-config --static --cflags --libs tallytrace)
    done
    rm -r /root/* /usr/lib/gcc /usr/libexec/gcc /usr/share/locale
"""


@pytest.mark.only_with_all
@pytest.mark.machines(Machine(HOST.name, current_lttng.SUITE, tracer="none"))
def test_the_packages_beside_the_current_lttng(guest: Guest, tmp_path: Path) -> None:
    (tmp_path / "root").mkdir()
    (tmp_path / "root/script").write_text(BESIDE_LTTNG)
    said = clean_root.run_in_next_release(kernels.get(HOST.name, guest.machine.kernel),
                                          ["lttng-tools"], tmp_path / "root", tmp_path / "root.tar")
    for words in ("tallytrace-dkms conflicts with lttng-modules-dkms",
                  "Removing lttng-modules-dkms", "lttng-modules is installed for Linux",
                  "no module for Linux 5.10.0-9: it needs Linux 6.1 or later"):
        assert words in said
    assert said.count("no module for") == 1
    unpack(tmp_path / "root.tar", guest)
    for example in sources.TREE.glob("examples/*.c"):
        shared, static = (host.run("readelf", "--dynamic", guest.share / f"usr/local/bin/{name}")
                          for name in (example.stem, f"{example.stem}-static"))
        assert ("libtallytrace.so.0" in shared) >= ("<tallytrace.h>" in example.read_text())
        assert "no dynamic section" in static

    results = run_in_root(guest, """
        lttng version | grep -q 'version 2.16'
        lttng-sessiond --daemonize
        { lttng create --output /tmp/by-lttng; lttng enable-event -k --syscall write
          lttng add-context -k -t perf:cpu:page-fault -t procname; lttng start; } >&2
        dd if=/dev/zero of=/dev/null bs=1 count=1000 status=none
        lttng destroy >&2; cp -r by-lttng /root
        tallytrace report --json by-lttng >/root/by-lttng.json
        for name in mark-spans mark-spans-static; do
            tallytrace record -o $name -- /usr/local/bin/$name >&2
            tallytrace report --json $name >/root/$name.json
        done
        tallytrace doctor page-faults
    """)
    assert "lttng-tracer 0." in results
    assert trace.is_ctf2(guest.share / "root/by-lttng")
    assert sum(event.context["procname"] == "dd" for event in trace.read(
        guest.share / "root/by-lttng").named("syscall_exit_write")) == 1000
    reports = {path.stem: json.loads(path.read_text()) for path in guest.share.glob("root/*.json")}
    assert row(reports["by-lttng"]["syscalls"], "write")["count"] >= 1000
    for name in ("mark-spans", "mark-spans-static"):
        assert row(reports[name]["spans"], "request")["count"] == 3
