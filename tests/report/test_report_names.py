# SPDX-License-Identifier: GPL-2.0-only
"""Names of programs that were built, stripped and moved in many ways. binutils has the truth."""

import http.server
import json
import lzma
import os
import random
import re
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from harness import host
from harness.build import languages
from harness.build.languages import build_id, offset_of, symbols
from harness.traces.reports import Document, attempt, column, notes, report
from harness.traces.synthetic import Synthetic, Thread

BASE, KERNEL = 0x7f0000000000, 0xffffffff81000000
SOURCE = """
int puts(const char *);
static __attribute__((noinline)) int hot(int x) { return x * 3 + puts(""); }
int main(int count) { return hot(count); }
"""


def compiled(path: Path, *flags: str, compiler: str = "gcc", source: str = SOURCE) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".c").write_text(source)
    host.run(compiler, "-w", *flags, "-o", path, path.with_suffix(".c"))
    return path


def samples(folder: Path, mappings: str, addresses: list[int], **info: Any) -> Path:
    shutil.rmtree(folder / "trace", ignore_errors=True)
    with Synthetic(folder / "trace") as trace:
        cpu = trace.cpu(current=Thread(100, "main"))
        for address in addresses:
            cpu.emit("sample", address, 1, 1, 0)
        trace.side_files(mappings, **info)
    return trace.path


def sampled(folder: Path, program: Path, addresses: list[int], path: str = "") -> Path:
    """As a loader does, it maps from the start of the page that the first address is in."""
    offsets = [offset_of(program, address) for address in addresses]
    first = min(offsets) & ~0xfff
    return samples(folder, f"map 0 100 {BASE:x} 10000000 {first:x} {build_id(program)} "
                           f"{path or program}\n", [BASE + offset - first for offset in offsets])


def hot(folder: Path, program: Path, path: str = "") -> Path:
    return sampled(folder, program, [symbols(program)["hot"] + 2], path)


def names_in(result: Document) -> set[str]:
    return set(column(result["symbols"], "samples"))


def names(trace: Path, *options: str | Path) -> set[str]:
    return names_in(report(trace, *options))


def stubs(program: Path) -> dict[str, int]:
    listing = host.attempt("objdump", "-d", program).stdout or host.run(
        "aarch64-linux-gnu-objdump", "-d", program)
    return {name: int(address, 16) for address, name
            in re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.MULTILINE)}


@pytest.mark.parametrize("flags", [
    "-no-pie", "-static", "-fuse-ld=lld", "-fuse-ld=gold -no-pie", "-Wl,--build-id=none",
    "-fcf-protection -Wl,-z,ibtplt,-z,now", "-Wl,-z,noseparate-code,-z,max-page-size=0x200000"])
def test_layouts(tmp_path: Path, flags: str) -> None:
    program = compiled(tmp_path / "program", *flags.split(), compiler="x86_64-linux-gnu-gcc")
    wanted = {"hot": symbols(program)["hot"], **stubs(program)}
    assert "puts@plt" in wanted or flags == "-static"
    assert names(sampled(tmp_path, program, [at + 4 for at in wanted.values()])) == set(wanted)


@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "i386-linux-gnu", "armv7-linux-gnueabi"])
def test_other_architectures(tmp_path: Path, target: str) -> None:
    program = compiled(tmp_path / "library", f"--target={target}", "-mthumb", "-nostdlib", "-fPIC",
                       "-shared", "-fuse-ld=lld", compiler="clang")
    wanted = {"hot": symbols(program)["hot"] & ~1}
    if "arm" not in target:
        table = re.search(r" \.plt +\w+ +(\w+) \w+ (\w+)", host.run("readelf", "-SW", program))
        assert table
        wanted["puts@plt"] = int(table[1], 16) + int(table[2], 16) - 16
    assert names(sampled(tmp_path, program, list(wanted.values()))) == set(wanted)


def test_assembly_with_no_sizes(tmp_path: Path) -> None:
    program = compiled(tmp_path / "program", source="""
        asm(".text; bare: nop; nop; nop; nop; .type whole, @function; whole: nop; "
            "label: nop; nop; .size whole, . - whole");
        int main(void) {}""")
    found = symbols(program)
    result = report(sampled(tmp_path, program, [found["bare"] + 3, found["label"], found["whole"]]))
    assert column(result["symbols"], "samples") == {"bare": 1, "whole": 2}


def test_cpp_is_demangled(tmp_path: Path) -> None:
    program = languages.cpp()
    found = [at for name, at in symbols(program).items() if re.match("_Z.*(shop|hidden)", name)]
    assert names(sampled(tmp_path, program, found)) == {
        "shop::Basket::total", "shop::Basket::operator+=", "shop::Basket::operator%",
        "shop::Basket::operator<", "shop::Basket::label[abi:cxx11]", "shop::twice<int>",
        "shop::twice<long>", "shop::check", "shop::pay", "(anonymous namespace)::hidden"}


def test_rust_is_demangled(tmp_path: Path) -> None:
    """These are rustc's names, of both its schemes."""
    mangled = {"_ZN4shop6Basket5total17h0123456789abcdefE": "shop::Basket::total",
               "_ZN4shop3pay17h0123456789abcdefE.llvm.123": "shop::pay",
               "_RNvCs1234_4shop5twice": "shop::twice"}
    program = compiled(tmp_path / "library", "-shared", source="".join(
        f'void f{i}(void) asm("{name}"); void f{i}(void) {{}}' for i, name in enumerate(mangled)))
    assert names(sampled(tmp_path, program, [symbols(program)[name] for name in mangled])) == set(
        mangled.values())


@pytest.mark.only_with_all
def test_real_rust_and_stripped_go(tmp_path: Path) -> None:
    program = languages.rust()
    found = [at for name, at in symbols(program).items() if re.search("5(total|price)", name)]
    assert names(sampled(tmp_path, program, found)) == {
        "shop::Basket::total", "<shop::Basket as shop::Priced>::price"}
    program = Path(shutil.copy(languages.go(), tmp_path))
    wanted = ["main.(*Basket).Total", "math/rand.(*Rand).Intn"]
    trace = sampled(tmp_path, program, [symbols(program)[name] + 9 for name in wanted])
    host.run("strip", program)
    assert names(trace) == set(wanted)


def split(program: Path, debug: Path) -> None:
    debug.parent.mkdir(parents=True, exist_ok=True)
    host.run("objcopy", "--only-keep-debug", program, debug)
    host.run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)


@pytest.mark.parametrize("flags", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_a_debug_link(tmp_path: Path, flags: str) -> None:
    program = compiled(tmp_path / "bin/program", flags)
    trace = hot(tmp_path, program)
    debug = program.with_name("its.dbg")
    split(program, debug)
    assert names(trace) == {"hot"}
    (tmp_path / "bin/.debug").mkdir()
    debug = debug.rename(tmp_path / "bin/.debug/its.dbg")
    assert names(trace) == {"hot"}
    split(compiled(tmp_path / "other", flags, source=SOURCE.replace("3", "5")), debug)
    result = report(trace)
    assert names_in(result) == {"[unknown]"}
    assert re.search(f"{program} .*: the file is stripped. .*--symfs", notes(result))


def test_compressed_symbols(tmp_path: Path) -> None:
    program = compiled(tmp_path / "program")
    trace = hot(tmp_path, program)
    host.run("objcopy", "--only-keep-debug", program, tmp_path / "debug")
    (tmp_path / "debug.xz").write_bytes(lzma.compress((tmp_path / "debug").read_bytes()))
    host.run("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={tmp_path}/debug.xz", program)
    assert names(trace) == {"hot"}


def test_a_file_that_was_replaced_or_removed(tmp_path: Path) -> None:
    program = compiled(tmp_path / "new\nline")
    trace = hot(tmp_path, program, f"{tmp_path}/new\\012line (deleted)")
    assert [(each["name"], each["object"]) for each in report(trace)["symbols"]] == [
        ("hot", r"new\x0aline")]
    its = build_id(program)
    for place in (f"trace/tallytrace/{its}.elf", f".debug/.build-id/{its[:2]}/{its[2:]}/elf"):
        (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
        program = program.rename(tmp_path / place)
        result = attempt("report", trace, "--json", env={"HOME": str(tmp_path)})
        assert names_in(json.loads(result.stdout)) == {"hot"}


def test_a_file_with_no_build_id_is_believed_only_while_it_is_the_same(tmp_path: Path) -> None:
    program = compiled(tmp_path / "program", "-Wl,--build-id=none")
    status = program.stat()
    its = "-" + ".".join(f"{number & 0xffffffff:x}" for number in (
        status.st_size, *divmod(status.st_mtime_ns, 10**9), status.st_ino))
    trace = samples(tmp_path, f"map 0 100 {BASE:x} 100000 0 {its} {program}\n",
                    [BASE + offset_of(program, symbols(program)["hot"])],
                    not_copied={its: "the limit on copies was reached"})
    assert names(trace) == {"hot"}
    os.utime(program, (1, 1))
    assert ("not the one that ran, and the recorder made no copy (the limit"
            in notes(report(trace)))


def test_a_library_that_takes_the_place_of_another(tmp_path: Path) -> None:
    """This is what dlclose() and dlopen() leave in the mappings."""
    with Synthetic(tmp_path / "trace") as trace:
        cpu, lines = trace.cpu(current=Thread(100, "main")), ""
        for count, name in enumerate(("one", "two"), 1):
            library = compiled(tmp_path / name, "-shared", source=f"void {name}(void) {{}}")
            trace.now += 10
            lines += f"map {trace.now} 100 {BASE:x} 10000 0 {build_id(library)} {library}\n"
            for _ in range(count):
                cpu.emit("sample", BASE + offset_of(library, symbols(library)[name]), 1, 1, 0)
        trace.side_files(lines)
    assert column(report(trace.path)["symbols"], "samples") == {"one": 1, "two": 2}


def test_a_jit_map(tmp_path: Path) -> None:
    """The process has inherited the code from the one that compiled it."""
    trace = samples(tmp_path, "map 0 4194399 1000 1000 0 - //anon\n"
                    "map 0 4194399 2000 1000 0 - /memfd:jit (deleted)\nfork 0 100 4194399\n",
                    [0x1000, 0x1010, 0x1020, 0x2000])
    assert "/tmp/perf-100.map was not found" in notes(report(trace))
    (trace / "tallytrace/perf-4194399.map").write_bytes(
        b"1000 20 replaced\nnonsense\n\n0x1000 0x10 LazyCompile:*f a.js:1\r\n2000 4 <b>")
    assert names(trace) == {"LazyCompile:*f a.js:1", "replaced", "<b>", "[unknown]"}


def test_a_module_that_takes_the_place_of_another(tmp_path: Path) -> None:
    with Synthetic(tmp_path / "trace") as trace:
        cpu = trace.cpu(current=Thread(100, "main"))
        cpu.emit("sample", KERNEL + 0x110, 0, 1, 0)
        loaded = trace.now = trace.now + 10
        for address in (0x110, 0x110, 0x10):
            cpu.emit("sample", KERNEL + address, 0, 1, 0)
        trace.side_files("", f"{KERNEL:x} T vfs_read\n{KERNEL + 0x100:x} t old\t[a]\n")
    (trace.path / "tallytrace/kernel-changes").write_text(
        f"symbol {loaded} 40 {KERNEL + 0x100:x} t new\t[b]\nnewer\n")
    assert {(each["name"], each["object"], each["samples"])
            for each in report(trace.path)["symbols"]} == {
        ("old", "[a]", 1), ("new", "[b]", 2), ("vfs_read", "[kernel]", 1)}


@pytest.fixture
def server(tmp_path: Path) -> Iterator[tuple[str, list[str]]]:
    """It serves tmp_path/served on loopback, and lists what it was asked for."""
    asked: list[str] = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments, directory=f"{tmp_path}/served")

        def log_message(self, format: str, *arguments: Any) -> None:
            asked.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{running.server_port}", asked
        running.shutdown()


def with_server(tmp_path: Path, url: str, trace: Path) -> tuple[Document, str]:
    result = attempt("report", trace, "--json", env={
        "DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"),
        "no_proxy": "127.0.0.1"})
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), result.stderr


def test_debuginfod_is_asked_only_for_files_with_samples(
        tmp_path: Path, server: tuple[str, list[str]]) -> None:
    url, asked = server
    program = compiled(tmp_path / "program")
    trace, its = hot(tmp_path, program), f"buildid/{build_id(program)}"
    with (trace / "tallytrace/mappings").open("a") as mappings:
        mappings.write(f"map 0 100 1000 1000 0 {'cd' * 20} /idle\n")
    split(program, tmp_path / "served" / its / "debuginfo")
    program.rename(tmp_path / "served" / its / "executable")
    assert "or set DEBUGINFOD_URLS" in notes(report(trace)) and not asked

    result, said = with_server(tmp_path, url, trace)
    assert names_in(result) == {"hot"} and f"debuginfod for the debug file of {program}" in said
    assert asked == [f"/{its}/executable", f"/{its}/debuginfo"]
    assert with_server(tmp_path, url, trace) == (result, "") and len(asked) == 2

    trace = samples(tmp_path, f"map 0 100 1000 1000 0 {'cd' * 20} /idle\n", [0x1000])
    assert "debuginfod: no server has it" in notes(with_server(tmp_path, url, trace)[0])


def test_damaged_files_do_no_harm(tmp_path: Path) -> None:
    program = compiled(tmp_path / "program", "-g", "-Wl,--build-id=none")
    address, whole = offset_of(program, symbols(program)["hot"]), program.read_bytes()
    chance, lines = random.Random(15), ""
    for number in range(1, 201):
        damaged = bytearray(whole[:chance.choice([len(whole)] * 9 + [number * 50])])
        for _ in range(60):
            damaged[chance.randrange(len(damaged))] = chance.choice([0, 255, chance.randrange(256)])
        (tmp_path / str(number)).write_bytes(damaged)
        lines += f"map 0 100 {number << 20:x} 100000 0 - {tmp_path}/{number}\n"
    trace = samples(tmp_path, lines, [(number << 20) + address for number in range(1, 201)])
    assert "hot" in {each["name"] for each in report(trace)["symbols"]}


INLINING = """static inline __attribute__((always_inline)) int inner(volatile int *p)
{ return *p; }
int schedule(volatile int *p) { return inner(p); }
"""


def line_of(trace: Path, *options: str | Path) -> tuple[str, str, str]:
    line, = report(trace, *options)["lines"]
    return line["name"], line["source"], line["inlined_in"]


@pytest.mark.parametrize("build", ["clang", "gcc -gdwarf-4", "gcc -gz", "gcc -gsplit-dwarf"])
def test_lines_in_each_form_of_dwarf(tmp_path: Path, build: str) -> None:
    compiler, *flags = build.split()
    library = compiled(tmp_path / "lib", "-O2", "-g", "-shared", "-fcf-protection=none", *flags,
                       compiler=compiler, source=INLINING)
    trace = sampled(tmp_path, library, [symbols(library)["schedule"]])
    split(library, tmp_path / "lib.debug")
    assert line_of(trace) == ("inner", "lib.c:2", "schedule")


def test_lines_of_the_kernel(tmp_path: Path) -> None:
    """The kernel ran at another address than it was linked for."""
    vmlinux = compiled(tmp_path / "files/vmlinux", "-O2", "-g", "-shared", "-fcf-protection=none",
                       source=INLINING)
    with Synthetic(tmp_path / "trace") as trace:
        trace.cpu(current=Thread(100, "main")).emit("sample", KERNEL, 0, 1, 0)
        trace.side_files("", f"{KERNEL:x} T schedule\n", kernel_build_id=build_id(vmlinux),
                         kernel_release="1.0")
    assert line_of(trace.path, "--symfs", vmlinux.parent) == ("inner", "vmlinux.c:2", "schedule")
