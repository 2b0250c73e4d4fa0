# SPDX-License-Identifier: MIT
"""What libtallytrace's calls cost a program: a read of its own counter, and an unheard mark."""

from harness import host
from harness.vm.guest import Guest, Machine

TARGET = 0.2  # The most that a read by the register may cost, relative to read(2).

_ACCESS = "/proc/sys/kernel/perf_user_access"
_ROWS = {
    "read(2) on a perf event": "read-loop read",
    "tallytrace_counter_read(), register": f"echo 1 >{_ACCESS}; read-loop library",
    "tallytrace_counter_read(), fallback": f"echo 0 >{_ACCESS}; read-loop library",
    "tallytrace_mark(), no module": "read-loop mark",
}


def run() -> int:
    """Print the table, and return 1 if the target is missed."""
    with host.step("measuring libtallytrace"):
        with Guest(Machine("arm64", "6.1", smp=1, icount=True, tracer="none")) as guest:
            costs = {title: float(guest.run(script).stdout) for title, script in _ROWS.items()}
            guest.check_kernel()
    print("\nInstructions per call in user space, with the loop around it:\n")
    for title, cost in costs.items():
        print(f"{title:<42}{cost:5.0f}")
    by_read, by_register, *_ = costs.values()
    ratio = by_register / by_read
    print(f"\nregister: {ratio:.3f} of read(2) "
          f"(target {TARGET}: {'met' if ratio <= TARGET else 'MISSED'})")
    return int(ratio > TARGET)
