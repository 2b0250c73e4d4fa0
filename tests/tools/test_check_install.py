# SPDX-License-Identifier: GPL-2.0-only
"""What is said before and after the module is installed, for folders of known kernels."""

import re
from pathlib import Path

from harness import host, sources

SCRIPT = sources.TREE / "module/check-install"


def make(root: Path, *files: str) -> dict[str, str]:
    for name in files:
        path = root / "lib/modules" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return {"INSTALL_MOD_PATH": str(root)}


def test_lttng_modules_is_refused_with_a_remedy_that_works(tmp_path: Path) -> None:
    root = tmp_path / "a root"
    env = make(root, "5.10.0-9/extra/lttng-wrapper.ko", "6.1.0-9/extra/probes/lttng-probe-irq.ko",
               "6.1.0-9/extra/other.ko", "6.12.1/updates/dkms/lttng-wrapper.ko.xz",
               "7.0.0/updates/dkms/lttng-tracer.ko", "7.0.0/extra/lttng-lib-ring-buffer.ko")
    results = {release: host.attempt(SCRIPT, "before", release, env=env)
               for release in ("5.10.0-9", "6.1.0-9", "6.12.1", "7.0.0", "7.1.0")}
    assert [result.returncode for result in results.values()] == [0, 1, 1, 0, 0]
    assert "apt-get remove lttng-modules-dkms" in results["6.12.1"].stderr
    assert host.attempt(SCRIPT, "before", env=env).stderr == "".join(
        result.stderr for result in results.values())
    host.run("sh", "-c", re.findall(r"sudo (find .*)", results["6.1.0-9"].stderr)[0])
    host.run(SCRIPT, "before", "6.1.0-9", env=env)
    assert (root / "lib/modules/6.1.0-9/extra/other.ko").exists()


def test_each_kernel_that_is_left_out_has_its_reason(tmp_path: Path) -> None:
    old, new = ["4.19.0", "5.15.0-1", "6.0.12", "6.0-rc1"], ["6.1.0-9", "6.10.0", "7.0.1", "10.0.0"]
    env = make(tmp_path, *(f"{release}/build/Makefile" for release in old + new),
               "6.2.0/modules.builtin", "6.3.0/modules.builtin", "6.4.0/modules.dep",
               "6.3.0/updates/dkms/lttng-tracer.ko.xz")
    said = dict(re.findall(r"no module for Linux (\S+): (.*)", host.run(SCRIPT, "after", env=env)))
    assert said == {
        **dict.fromkeys(old, "it needs Linux 6.1 or later"),
        **{name: f"DKMS has not built it; run: sudo dkms autoinstall -k {name}" for name in new},
        "6.2.0": "DKMS needs that kernel's headers; run: sudo apt-get install linux-headers-6.2.0"}
    assert host.run("bash", "-c", f"""
        . {sources.TREE}/tools/dkms.conf.in
        for release; do [[ $release =~ $BUILD_EXCLUSIVE_KERNEL ]] || echo $release; done
    """, "-", *old, *new).split() == old
