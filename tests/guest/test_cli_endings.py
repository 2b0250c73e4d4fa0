# SPDX-License-Identifier: MIT
"""tallytrace record: statuses, signals, full disks, old traces and mistakes."""

import json
import os
import re
from pathlib import Path

import pytest

from harness.traces import trace
from harness.traces.reports import attempt, document, notes
from harness.vm.guest import Guest, Machine

pytestmark = pytest.mark.machines(Machine())

RECORD = "tallytrace record -o /share/trace"
PACKET_BITS_AT = 56  # in a packet's header


def marks(guest: Guest) -> int:
    return len(trace.read(guest.share / "trace").named("tallytrace_mark"))


def test_the_commands_status_is_passed_on(guest: Guest) -> None:
    for command, status in (("/absent", 127), ("/etc/passwd", 126)):
        result = guest.run(f"{RECORD} -q {command}", check=False)
        assert result.status == status and f"cannot run {command}" in result.stderr
        assert not any(guest.share.iterdir())
    assert guest.run(f"{RECORD} sh -c 'exit 42'", check=False).status == 42
    assert guest.run(f"{RECORD} -f sh -c 'kill -SEGV $$'", check=False).status == 139


def test_the_command_inherits_nothing_of_the_recorders(guest: Guest) -> None:
    look = ("sh -c 'cat; umask; ulimit -n; ls /proc/self/fd; grep -E ^Sig[BI] /proc/self/status;"
            "cut -d\" \" -f19 /proc/self/stat; grep Cpus_allowed: /proc/self/status'")
    assert guest.run(f"echo input | {RECORD} -q {look}") == guest.run(f"echo input | {look}")


def test_a_closed_standard_error_does_no_harm(guest: Guest) -> None:
    assert guest.run(f"{RECORD} mark-spans 2>&-").stdout == "traced\n"
    assert marks(guest) == 1


def is_known_to_be_cut(path: Path) -> bool:
    result = attempt("diff", "--fail-over", "time=1000%", path, path)
    return result.returncode == 2 and "cut off" in result.stderr


def test_a_whole_trace_is_not_taken_for_a_cut_one(guest: Guest) -> None:
    guest.run(f"""{RECORD} true $(printf '\\377')
                  tallytrace record --flight 1M -o /share/flight true""")
    assert not list(guest.share.glob("*/tallytrace/unfinished*"))
    assert not is_known_to_be_cut(guest.share / "trace")
    assert json.loads((guest.share / "trace/tallytrace/manifest.json").read_text()) == {
        "format": 1, "complete": True, "options": [*RECORD.split()[1:], "true", r"\xff"],
        "files": {name: (guest.share / "trace" / name).stat().st_size
                  for name in ("metadata", "kernel_0", "kernel_1")},
        "side_files": {}, "cgroups": {"1": "/"}}


@pytest.mark.parametrize("signal, status", [("INT", 130), ("TERM", 143), ("HUP", 129),
                                            ("USR1", 138), ("SEGV", 139)])
def test_a_signal_ends_the_command_and_leaves_a_trace(guest: Guest, signal: str,
                                                      status: int) -> None:
    result = guest.run(f"{RECORD} sh -c 'mark-spans; kill -{signal} $PPID; exec sleep 100'",
                       check=False)
    assert result.status == status and marks(guest) == 1
    assert not (guest.share / "trace/tallytrace/unfinished").exists()


def test_a_killed_recorder_leaves_its_full_packets(guest: Guest) -> None:
    assert guest.run(f"""
        {RECORD} -m 1M taskset 1 sh -c 'mark-spans
            until grep -qs request /share/trace/kernel_0; do :; done; sleep 1; kill -KILL $PPID'
    """, check=False).status == 137
    assert marks(guest) == 1 and is_known_to_be_cut(guest.share / "trace")


def test_a_killed_recorder_leaves_a_quiet_cpus_events(guest: Guest) -> None:
    """They are all in its first packet, which only an interrupt on that CPU could have ended."""
    assert guest.run(f"""taskset 1 {RECORD} --syscall fsync -- \\
        sh -c 'taskset 2 mark-spans; sleep 2; kill -KILL $PPID'""", check=False).status == 137
    recorded = trace.read(guest.share / "trace")
    assert [event.cpu for event in recorded.named("tallytrace_mark")] == [1]
    stream = (guest.share / "trace/kernel_1").read_bytes()
    assert int.from_bytes(stream[PACKET_BITS_AT:][:8], "little") == 8 * len(stream)
    listed = json.loads((guest.share / "trace/tallytrace/manifest.json").read_text())
    assert not listed["complete"] and set(listed["files"]) == {"metadata", "kernel_0", "kernel_1"}


@pytest.mark.parametrize("options, damage, reason", [
    ("", "rm -r /tmp/trace", "/tmp/trace was removed"),
    ("", "rm /tmp/trace/kernel_1", "kernel_1 was removed"),
    ("", "mv /tmp/trace/kernel_1 /tmp", "kernel_1 was moved"),
    ("", "rm /tmp/trace/tallytrace/info.json", "removed during the recording, in whole or in part"),
    ("", ": >/tmp/trace/metadata", "metadata was shortened"),
    ("--flight 64K", "rm -r /tmp/trace; until grep -q removed /tmp/said; do sleep 0.1; done",
     "/tmp/trace was removed"),
])
def test_what_is_removed_meanwhile_is_an_error(guest: Guest, options: str, damage: str,
                                               reason: str) -> None:
    said = guest.run(f"""tallytrace record {options} -o /tmp/trace sh -c '{damage}' 2>/tmp/said ||
        echo $?; cat /tmp/said""").stdout
    assert said.startswith("125\n") and reason in said and "recorded" not in said


def test_a_renamed_folder_is_followed(guest: Guest) -> None:
    said = guest.run("""tallytrace record -o /tmp/old sh -c 'mv /tmp/old /tmp/trace; mark-spans'
                        cp -r /tmp/trace /share""").stderr
    assert " in /tmp/trace;" in said and marks(guest) == 1


@pytest.mark.parametrize("options", ["", "--flight 64K --when 'ret == 7' -e lttng_logger"])
def test_the_open_files_that_it_asks_for_are_enough(guest: Guest, options: str) -> None:
    def run(limit: int) -> str:
        return guest.run(f"""ulimit -n {limit}
                             {RECORD} {options} echo ran it 2>&1 || echo $?""").stdout

    asked = re.fullmatch(r"tallytrace: .* needs (\d+) open files, .* ulimit -n.*\n125\n", run(12))
    assert asked and not any(guest.share.iterdir())
    said = run(int(asked[1]))
    assert "ran it\n" in said and "no events lost" in said and "open files" not in said


def test_a_limit_on_file_size_is_checked_first(guest: Guest) -> None:
    result = guest.run(f"ulimit -f 1000; {RECORD} --flight 4M echo ran", check=False)
    assert (result.status, result.stdout) == (125, "") and "ulimit -f" in result.stderr


def test_cpus_that_are_left_out_are_noted(guest: Guest) -> None:
    assert "--cpu leaves out 1 of 2 CPUs" in guest.run(f"{RECORD} -C 0 taskset -c 1 true").stderr
    assert "Only some CPUs were recorded" in notes(document("report", guest.share / "trace"))
    guest.run("""tallytrace record -o /share/one -C 0 -a true
                 tallytrace record -o /share/all -a true""")
    judged = attempt("diff", "--fail-over", "time=1000%", guest.share / "all", guest.share / "one")
    assert judged.returncode == 2 and "leave out CPUs" in judged.stderr


def test_samples_in_a_pid_namespace_have_names_or_a_reason(guest: Guest) -> None:
    """/proc is still the host's. The recorded process was there first, and has two children."""
    guest.run(f"""unshare --pid --fork sh -c '
        sh -c "until [ -s /share/trace/metadata ]; do :; done; i=0
               while [ \\$((i += 1)) -lt 3000 ]; do :; done
               known busy=200; unshare --pid --fork known-cost 10" &
        {RECORD} --no-defaults --sample cpu-clock -F 200 -p $!'
    """)
    result = document("report", guest.share / "trace")
    assert {"known", "dash"} <= {each["object"] for each in result["symbols"]}
    assert "known-cost" not in {each["object"] for each in result["symbols"]}
    assert "the recorder ran in a PID namespace" in notes(result)
    side = guest.share / "trace/tallytrace"
    assert json.loads((side / "manifest.json").read_text())["side_files"] == {
        name: (side / name).stat().st_size for name in ("mappings", "kernel-symbols")}


def test_a_process_ends_its_recording(guest: Guest) -> None:
    guest.run(f"""
        sh -c 'until grep -qs Ctrl-C /tmp/said; do sleep 0.1; done; mark-spans' &
        {RECORD} -p $! 2>/tmp/said
    """)
    assert marks(guest) == 1


@pytest.mark.parametrize("command, wanted", [("", 0), ("setsid sleep 100", 130)])
def test_progress_and_ctrl_c_on_a_terminal(guest: Guest, command: str, wanted: int) -> None:
    keys, typed = os.pipe()
    screen = bytearray()

    def watch(data: bytes) -> None:
        before = screen.count(b"[recording")
        screen.extend(data)
        if before < 2 <= screen.count(b"[recording"):
            os.write(typed, b"\x03")

    try:
        status = guest.stream(f"TERM=xterm exec {RECORD} {command}", 60, watch, watch, keys,
                              terminal=True)
    finally:
        os.close(keys)
        os.close(typed)
    assert status == wanted and trace.read(guest.share / "trace").named("sched_switch")
    assert re.search(rb"\[recording: [\d.]+ s, [\d.]+ .iB, 0 lost\].*tallytrace: recorded", screen,
                     re.DOTALL)


def test_a_full_disk_leaves_a_trace_and_spares_the_command(guest: Guest) -> None:
    result = guest.run("""
        mkdir /tmp/small
        unshare --mount sh -ec '
            mount -t tmpfs -o size=1500k small /tmp/small
            tallytrace record -m 1M -o /tmp/small/trace -- taskset 1 sh -c "
                mark-spans; dd if=/dev/zero of=/dev/null bs=1 count=20000; echo finished" || echo $?
            cp -r /tmp/small/trace /share'
    """)
    assert result.stdout == "traced\nfinished\n125\n"
    assert result.stderr.count("No space left on device") == 1 and "cut short" in result.stderr
    assert marks(guest) == 1 and is_known_to_be_cut(guest.share / "trace")


def test_a_full_disk_spares_what_an_open_packet_had_written(guest: Guest) -> None:
    """The mark is in CPU 1's first packet, which then needs more room than there is."""
    assert guest.run("""
        mkdir /tmp/small
        unshare --mount sh -ec '
            mount -t tmpfs -o size=1500k small /tmp/small
            tallytrace record -o /tmp/small/trace -- taskset 2 sh -c "
                mark-spans; until grep -q request /tmp/small/trace/kernel_1; do sleep 0.5; done
                sleep 1; cat /dev/zero >/tmp/small/filler
                dd if=/dev/zero of=/dev/null bs=1 count=500" || echo $?
            cp -r /tmp/small/trace /share'
    """).stdout == "traced\n125\n"
    assert marks(guest) == 1 and is_known_to_be_cut(guest.share / "trace")


def test_a_full_disk_ends_a_flight_recording(guest: Guest) -> None:
    result = guest.run("""
        mkdir /tmp/small
        unshare --mount sh -ec '
            mount -t tmpfs -o size=1500k small /tmp/small
            tallytrace record --flight 4M -o /tmp/small/trace -- taskset 1 sh -c "
                mark-spans; dd if=/dev/zero of=/dev/null bs=1 count=9000" || echo $?
            cp -r /tmp/small/trace /share'
    """)
    assert result.stdout == "traced\n125\n" and "No space left on device" in result.stderr
    snapshot = guest.share / "trace/snapshot-1"
    assert len(trace.read(snapshot).named("tallytrace_mark")) == 1 and is_known_to_be_cut(snapshot)


def test_an_old_trace_outlives_a_snapshot_that_found_no_room(guest: Guest) -> None:
    assert guest.run("""
        mkdir /tmp/small
        unshare --mount sh -ec '
            mount -t tmpfs -o size=1500k small /tmp/small
            tallytrace record -o /tmp/small/trace mark-spans
            tallytrace record -f --flight 1M -o /tmp/small/trace -- sh -c "
                cat /dev/zero >/tmp/small/filler; true" || echo $?
            cp -r /tmp/small/trace /share'
    """).stdout == "traced\n125\n"
    assert marks(guest) == 1


def test_an_old_trace_is_replaced_only_if_asked_and_possible(guest: Guest) -> None:
    guest.run(f"{RECORD} mark-spans; echo mine >/share/trace/.notes")
    for arguments, reason in (("true", "already holds a trace"), ("-f /absent", "cannot run"),
                              ("-f -e absent true", "no event matches")):
        assert reason in guest.run(f"{RECORD} {arguments}", check=False).stderr
        assert marks(guest) == 1
    assert "another tallytrace record" in guest.run(f"{RECORD} -f {RECORD} -f true",
                                                    check=False).stderr
    assert marks(guest) == 0
    assert {path.name for path in (guest.share / "trace").iterdir()} == {
        ".notes", "kernel_0", "kernel_1", "metadata", "tallytrace"}

    result = guest.run("echo mine >metadata; tallytrace record -f -o . true", check=False)
    assert "is no trace by tallytrace record" in result.stderr
    assert guest.run("cat *").stdout == "mine\n"


def test_only_the_user_of_sudo_can_read_the_trace(guest: Guest) -> None:
    assert set(guest.run("""
        SUDO_UID=65534 SUDO_GID=100 tallytrace record true
        find trace | xargs stat -c '%u:%g %a'
    """).stdout.splitlines()) == {"65534:100 700", "65534:100 600"}


MISTAKES = {
    "-e sched_swich": 'did you mean "sched_switch"?',
    "-e read": "did you mean --syscall read?",
    "--syscall opnat": 'did you mean "openat"?',
    "--counter cycels:u": 'did you mean "cycles"?',
    "--counter node-prefetches": "cannot count 'node-prefetches'",
    "--counter r11,r11:u,r11:k,cycles,cycles:u,cycles:k,cpu_cycles,perf:raw:r11:a,perf:raw:r11:b,"
    "armv8_pmuv3/event=0x11,long/": "see tallytrace doctor",
    "--counter perf:raw:r1:a,perf:raw:r2:a": "both would be recorded as perf_cpu_a",
    "--context procnam": 'did you mean "procname"?',
    "--durration 1": 'did you mean "--duration"?',
    "-e sched_switch --filter 'prev_pid == 1'": "'prev_pid' is not a field",
    "-e sched_switch --filter 'prev_tid = 1'": "column 10",
    "--filter 'tid == 1'": "comes after its own --event",
    "--flight 1M --when 'call.instrucions > 1M'": 'did you mean "instructions"?',
    "--flight 1M --when 'call.node-prefetches > 1'": "this machine does not have it",
    "--flight 1M --when 'nonsense > 1'": "'nonsense' is not a field",
    "--when 'ret < 0'": "need --flight",
    "--probe no_such_function": "no_such_function",
    "--probe /usr/local/bin/mark-spans:mian": 'did you mean "main"?',
    "--probe /etc/passwd:main": "not an ELF file",
    "-F 1G": "cannot sample",
    "-m 1G": "half of the memory",
    "-C 2": "there is no CPU 2",
    "-p 4000000": "there is no process 4000000",
    "-o -": "cannot go to the standard output",
    "-o /absent/trace": "cannot create the folder /absent/trace",
    "-e \"$(printf '\\033[2J')\"": r"\x1b[2J",
}


def test_a_mistake_is_named_and_nothing_is_run_or_left(guest: Guest) -> None:
    for arguments, reason in MISTAKES.items():
        result = guest.run(f"{RECORD} {arguments} -- touch /share/ran", check=False)
        assert result.status == 125 and reason in result.stderr.splitlines()[-1], arguments
        assert not any(guest.share.iterdir()), arguments
