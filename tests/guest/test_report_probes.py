# SPDX-License-Identifier: MIT
"""The exact cost of probed functions, in real recordings."""

import re

import pytest

from harness.traces.reports import document, notes, report, row
from harness.vm.guest import Guest, Machine

PROGRAM = "/usr/local/bin/probed"
EXACT = Machine(smp=1, icount=True)


def probes(*functions):
    return " ".join(f"--probe {PROGRAM}:{name}%return" for name in functions)


@pytest.mark.machines(EXACT, Machine("x86_64", "6.12"), also=[Machine(), Machine(kernel="debug")])
def test_functions_cost_what_they_did(guest: Guest) -> None:
    guest.run(f"""tallytrace record -o /share/trace --probe {PROGRAM}:touch \\
        {probes("nothing", "hundred", "descend", "escape", "wander")} \\
        --probe handle_mm_fault%return --probe ksys_sync%return -- probed""", 120)
    result = report(guest.share / "trace")
    rows = {each["name"]: each for each in result["functions"]}
    assert {name: tuple(rows[name][key] for key in ("count", "partial", "page-faults"))
            for name in ("hundred", "descend", "escape", "wander", "ksys_sync")} == {
        "hundred": (5, 0, 500), "descend": (4, 0, 40), "escape": (2, 1, 20), "wander": (1, 0, 60),
        "ksys_sync": (0, 0, 0)}
    assert (rows["descend"]["page-faults.min"], rows["descend"]["page-faults.max"]) == (10, 40)
    assert rows["wander"]["elapsed"] - rows["wander"]["time"] > 50e6
    assert rows["handle_mm_fault"]["count"] >= 940
    assert row(result["events"], "touch")["count"] == 14
    assert "ksys_sync was never hit" in notes(result)
    assert document("explain", guest.share / "trace", "wander")["about"]["kind"] == "function"
    if guest.machine.icount:
        # All that this function costs is the probe's.
        nothing = rows["nothing"]
        assert nothing["instructions.tracer"] / 50 == pytest.approx(nothing["instructions.p50"],
                                                                    rel=0.1)


@pytest.mark.machines(EXACT)
@pytest.mark.parametrize("options, said", [
    (f"{probes('hundred', 'descend')} --when 'function.faults > 30 && function.faults < 99'",
     r"descend by thread \d+, perf_function_page_faults = 40"),
    pytest.param("--probe hrtimer_nanosleep%return --when 'function.elapsed > 45ms'",
                 r"hrtimer_nanosleep by thread \d+, elapsed = 60\.\d ms",
                 marks=pytest.mark.only_with_all),
], ids=["program", "kernel"])
def test_a_function_fires_a_snapshot(guest: Guest, options: str, said: str) -> None:
    stderr = guest.run(f"tallytrace record --flight 2M -o /share/flight {options} -- probed").stderr
    assert re.search(f"snapshot-1: a call of {said}\n.* 1 snapshot,", stderr)
    result = document("explain", guest.share / "flight/snapshot-1")
    assert "This function fired the snapshot." in notes(result)
