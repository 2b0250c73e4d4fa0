# SPDX-License-Identifier: MIT
"""Real recordings have their names on another machine, and probes hit what their names mean."""

import json
import re
import shutil
from collections import Counter

import pytest

from harness import host
from harness.build import languages
from harness.traces import trace
from harness.traces.reports import column, document, notes
from harness.vm.guest import Guest, Machine

X86 = Machine("x86_64", "6.12")
SAMPLE = "tallytrace record -o /share/trace --no-defaults --sample cpu-clock -F 200"
PROBE = "tallytrace record -f -o /share/trace --no-defaults"
CONTAINER = "unshare --mount --pid --fork --mount-proc sh -ec 'mount -t tmpfs none /tmp; {}'"


def hottest(guest: Guest) -> dict[str, str]:
    """The function with most samples in each file, as the host names it, which has no such file."""
    rows = document("report", guest.share / "trace")["symbols"]
    return {each["object"]: each["name"] for each in reversed(rows)}


@pytest.mark.machines(Machine(), also=[X86])
def test_names_outlive_programs_and_containers(guest: Guest) -> None:
    """Each copy of the program has a build id of its own, or none, so each needs its own way."""
    tools = guest.machine.arch.replace("arm64", "aarch64") + "-linux-gnu-"
    for number, name in enumerate(("replaced", "inside", "linked", "no-id")):
        host.run(f"{tools}gcc", "-O1", "-g", "-o", guest.share / name,
                 f"-Wl,--build-id={'none' if name == 'no-id' else f'0x{number}{number}abcdef'}",
                 languages.FOLDER / "../programs/named-work.c")
    linked = guest.share / "linked"
    host.run(f"{tools}objcopy", "--only-keep-debug", linked, f"{linked}.debug")
    host.run(f"{tools}objcopy", "--strip-all", f"--add-gnu-debuglink={linked}.debug", linked)
    inside = CONTAINER.format("cp /share/inside /share/linked* /share/no-id /tmp; cd /tmp; "
                              "./inside spin 100; ./linked spin 100; ./no-id spin 100; "
                              "named-work jit 100; sleep 1")
    (guest.share / "script").write_text(f"""
        cp /share/replaced /tmp; /tmp/replaced spin 200 &
        sleep 0.1; cp /bin/dash /tmp/new; mv /tmp/new /tmp/replaced; wait
        named-work clock 300; {inside}""")
    guest.run(f"{SAMPLE} sh -e /share/script", 120)
    found = hottest(guest)
    assert [found[name] for name in ("replaced", "inside", "linked", "no-id")] == ["spin_here"] * 4
    assert found["[anonymous]"] == "JS:*hot loop"
    assert "clock_gettime" in found["[vdso]"]

    copy, = guest.share.glob("trace/tallytrace/11abcdef.elf")
    assert languages.symbols(copy).keys() <= {*languages.symbols(guest.share / "inside")}
    for part in ("--debug-dump=frames", "--debug-dump=decodedline"):
        assert host.run("readelf", part, copy) == host.run("readelf", part, guest.share / "inside")


@pytest.mark.only_with_all
@pytest.mark.machines(Machine())
def test_the_whole_system_and_a_module_that_comes_and_goes(guest: Guest) -> None:
    """A program that sleeps throughout is not copied; one that was deleted before the start is."""
    guest.run(f"""
        cp $(which named-work) /tmp/deleted
        /tmp/deleted spin 900000 & spinner=$!
        known sleep=900000 & sleeper=$!
        until grep -q deleted /proc/$spinner/maps; do :; done
        rm /tmp/deleted; cp $(which known) /share
        {SAMPLE} -a sh -ec 'modprobe tallytrace-plain
            echo 3000000 >/sys/module/tallytrace_plain/parameters/emit
            until test -s /share/trace/tallytrace/kernel-changes; do sleep 0.2; done
            rmmod tallytrace-plain'
        kill $spinner $sleeper""", 120)
    found = hottest(guest)
    assert (found["deleted"], found["[tallytrace_plain]"]) == ("spin_here", "emit")
    assert not list(guest.share.glob(f"trace/*/{languages.build_id(guest.share / 'known')}.*"))


@pytest.mark.only_with_all
@pytest.mark.machines(Machine())
def test_copies_leave_room_on_a_small_disk(guest: Guest) -> None:
    guest.run("""
        mkdir /tmp/small; mount -t tmpfs -o size=6m none /tmp/small
        tallytrace record -o /tmp/small/trace --no-defaults -m 64K --sample cpu-clock \\
            sh -c 'perf list >/dev/null' || status=$?
        cp -r /tmp/small/trace /share; umount /tmp/small; exit $status""", 120)
    assert 0 < sum(file.stat().st_size for file in guest.share.glob("trace/*/*.elf")) <= 6 << 17
    assert "made no copy (the limit on copies" in notes(document("report", guest.share / "trace"))


@pytest.mark.only_with_all
@pytest.mark.machines(Machine(), X86)
def test_perf_names_the_same_functions(guest: Guest) -> None:
    work = "sh -c 'named-work spin 500; named-work jit 500; named-work clock 500'"
    listing = guest.run(f"""
        {SAMPLE} {work}
        perf record -q -o /tmp/data -e cpu-clock -F 200 {work}
        perf script -i /tmp/data -F ip,sym""", 300).stdout
    theirs = Counter(re.findall(r"^ *\w+ (.+)$", listing, re.MULTILINE))
    ours = column(document("report", guest.share / "trace")["symbols"], "samples")
    common = {name for name, count in theirs.items() if count >= 25} - {"[unknown]"}
    assert {"spin_here", "JS:*hot loop"} <= common
    # Of two names for one function, perf may take the other.
    assert {name.removeprefix("__vdso_") for name in common} <= ours.keys()


@pytest.mark.machines(X86, also=[Machine()])
def test_probes_hit_what_their_names_mean(guest: Guest) -> None:
    said = guest.run(f"""
        export GLIBC_TUNABLES=glibc.cpu.hwcaps=Prefer_ERMS
        {PROBE} --probe libc.so.6:glob --probe libc.so.6:strlen --probe libc.so.6:memcpy \\
            --probe named-work:descend%return --probe s_next --probe s_next%return \\
            --syscall getppid sh -ec 'named-work libc 100; named-work descend 2
                                      head -n 111 /proc/kallsyms >/dev/null'
        grep -c ' [tT] s_next$' /proc/kallsyms""", 120)
    recorded = trace.read(guest.share / "trace")
    names = [event.name for event in recorded.events]
    *_, first, last = (at for at, name in enumerate(names) if name == "syscall_entry_getppid")
    between = Counter(names[first:last])
    assert (between["strlen"], between["memcpy"], names.count("glob")) == (100, 100, 100)

    # Three calls are left by longjmp(), and three return, the innermost first.
    entries, exits = ([(event.fields["ip"], event.fields["sp"]) for event in recorded.named(name)]
                      for name in ("descend_entry", "descend_exit"))
    assert entries == exits[::-1] * 2 and len(exits) == 3 and exits == sorted(set(exits))

    began, ended = ([event.fields for event in recorded.named(name)]
                    for name in ("s_next_2_entry", "s_next_2_exit"))
    assert began == ended and len(began) == names.count("s_next") >= 111
    probes = json.loads((guest.share / "trace/tallytrace/info.json").read_text())["probes"]
    assert probes["s_next_2_exit"] == {
        "function": "s_next", "role": "exit", "places": int(said.stdout)}
    assert int(said.stdout) > 1 and "called s_next; all are probed" in said.stderr


@pytest.mark.only_with_all
@pytest.mark.machines(X86)
def test_probes_in_other_languages(guest: Guest) -> None:
    for name, program in {"cpp": languages.cpp("-g"), "rust": languages.rust(),
                          "go": languages.go()}.items():
        shutil.copy(program, guest.share / name)
    (guest.share / "i386.c").write_text("""
        void leaf(void) {}
        void _start(void) { leaf(); asm("int $0x80" :: "a"(1), "b"(0)); }""")
    host.run("clang", "--target=i386-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld",
             "-o", guest.share / "i386", guest.share / "i386.c")
    guest.run(f"""cp /share/cpp /share/rust /share/go /share/i386 /tmp; cd /tmp
        {PROBE} --probe cpp=./cpp:shop::Basket::total%return --probe ./cpp:shop::weigh \\
            --probe rust=./rust:shop::twice%return --probe 'go=./go:main.(*Basket).Total' \\
            --probe ./i386:leaf%return sh -ec './cpp; ./rust; ./go; ./i386'""", 120)
    recorded = trace.read(guest.share / "trace")
    assert Counter(event.name for event in recorded.events) == {
        "cpp_entry": 6, "cpp_exit": 6, "shop__weigh": 2, "rust_entry": 2, "rust_exit": 2, "go": 201,
        "leaf_entry": 1, "leaf_exit": 1}
    entered, left = (recorded.named(f"leaf_{end}")[0].fields for end in ("entry", "exit"))
    assert entered == left | {"first": 1}


@pytest.mark.only_with_all
@pytest.mark.machines(X86)
def test_a_32_bit_program_and_its_vdso(guest: Guest) -> None:
    """It finds the vDSO's entry for system calls in its auxiliary vector, and calls getpid."""
    (guest.share / "i386.c").write_text("""
        void spin(unsigned *word) {
            word += *word + 2;
            while (*word++);
            while (*word != 32) word += 2;
            for (int i = 0, result; i < 300000; i++) {
                for (volatile int j = 0; j < 200; j++);
                asm volatile("call *%1" : "=a"(result) : "r"(word[1]), "a"(20));
            }
            asm("int $0x80" :: "a"(1), "b"(0));
        }
        asm(".globl _start; _start: push %esp; call spin");""")
    host.run("clang", "--target=i386-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld",
             "-o", guest.share / "i386", guest.share / "i386.c")
    guest.run(f"cp /share/i386 /tmp; {SAMPLE} /tmp/i386", 120)
    found = hottest(guest)
    assert (found["i386"], found["[vdso]"]) == ("spin", "__kernel_vsyscall")


@pytest.mark.only_with_all
@pytest.mark.machines(Machine())
def test_a_snapshot_has_its_names(guest: Guest) -> None:
    listed = guest.run(f"""{SAMPLE} --flight 256K sh -c '
        named-work spin 200; named-work jit 200; ls /share/trace/tallytrace'""", 120).stdout
    assert listed.split() == ["info.json", "kernel-symbols", "mappings"]
    found = hottest(guest)
    assert (found["named-work"], found["[anonymous]"]) == ("spin_here", "JS:*hot loop")
