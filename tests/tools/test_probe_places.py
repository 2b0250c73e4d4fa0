# SPDX-License-Identifier: MIT
"""Where a probe goes for a name in the source, by tallytrace list probe. binutils has the truth."""

import ctypes
import re
import shutil
from pathlib import Path

import pytest

from harness import host
from harness.build import languages
from harness.build.languages import offset_of, symbols
from harness.traces.reports import attempt, refusal

LIBC = Path(host.run("gcc", "-print-file-name=libc.so.6").strip()).resolve()


def probed(place: str) -> tuple[set[int], str]:
    """The offsets, and the notes."""
    result = attempt("list", "probe", place)
    assert result.returncode == 0, result.stderr
    return {int(line.split()[0], 16) for line in result.stdout.splitlines()}, result.stderr


def refused(place: str) -> str:
    return refusal("list", "probe", place)


def offsets(path: Path, pattern: str, *options: str) -> set[int]:
    found = {offset_of(path, int(address, 16)) for address, name in
             re.findall(r"^(\w+) [tTwWi] (.+)", host.run("nm", *options, path), re.MULTILINE)
             if re.fullmatch(pattern, name)}
    assert found, pattern
    return found


def compiled(folder: Path, texts: list[str], *flags: str, compiler: str = "gcc") -> Path:
    for number, text in enumerate(texts):
        (folder / f"{number}.c").write_text(text)
    host.run(compiler, "-w", *flags, "-o", folder / "a:b", *sorted(folder.glob("*.c")))
    return folder / "a:b"


def test_cpp() -> None:
    program = languages.cpp()
    for typed, mangled in {
        "shop::Basket::total": "_ZNK?4shop6Basket5total.*", "Basket::total": ".*Basket5total.*",
        "shop::Basket::total( long )": ".*5totalEl", "shop::Basket::total(double)": ".*5totalEd",
        "_ZN4shop6Basket5totalEl": ".*5totalEl", "shop::twice": ".*5twice.*",
        "shop::twice<long>": ".*5twiceIl.*", "shop::Basket::operator+=": ".*BasketpLEi",
        "shop::Basket::operator % %return": ".*BasketrmEi", "Basket::operator<": ".*Basketlt.*",
        "shop::Basket::label": ".*5label.*", "hidden": ".*6hiddenEv", "shop::check": ".*5checkEl",
    }.items():
        assert probed(f"name={program}:{typed}")[0] == offsets(program, mangled), typed
    assert re.search("several.*shop::Basket::total, bank::total|several.*bank::total, shop::Basket",
                     refused(f"{program}:total"))
    assert 'did you mean "shop::Basket::total"?' in refused(f"{program}:shop::Basket::totl")
    assert "./program:shop::pay" in refused("shop::pay")
    assert "probe the library" in refused(f"{program}:__cxa_throw")


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_a_return_probe_is_refused_where_an_exception_may_pass(flags: tuple[str, ...]) -> None:
    program = languages.cpp(*flags)
    said = refused(f"{program}:shop::pay%return")
    assert "it can reach __cxa_throw" in said
    assert probed(said.split()[-1])[0] == offsets(program, "_ZN4shop3payEl")
    assert "will end the program" in probed(f"{program}:shop::Basket::total%return")[1]


def test_a_return_probe_is_refused_where_it_would_break_the_program() -> None:
    program = languages.cpp()
    inside = min(offsets(program, "main")) + 4
    for place, reason in {
        f"{program}:_start": "no return address", f"{program}:main+4": "not the start",
        f"{program}:{inside:#x}": "not the start", "libc.so.6:vfork": "returns twice",
        "libc.so.6:_setjmp": "returns twice", "libc.so.6:dlopen": "finds its caller",
    }.items():
        assert probed(place)[0] and reason in refused(f"{place}%return"), place
    assert probed(f"{program}:main+4")[0] == {inside}


def test_inlined_copies() -> None:
    assert "build the file with -g" in refused(f"{languages.cpp()}:shop::weigh")
    program = languages.cpp("-g")
    found, _ = probed(f"{program}:shop::weigh")
    shift = symbols(program)["main"] - offset_of(program, symbols(program)["main"])
    source = (languages.FOLDER / "shop.cpp").read_text().splitlines()
    callers = [re.findall(r"cpp:(\d+)", host.run("addr2line", "-ie", program, hex(offset + shift)))
               for offset in sorted(found)]
    assert [source[int(lines[-1]) - 1].strip() for lines in callers] == [
        "shop::weigh(count);", "shop::weigh(7);"]
    assert "inlined in all its callers" in refused(f"{program}:shop::weigh%return")


def test_a_function_that_is_both_inlined_and_called(tmp_path: Path) -> None:
    source = "volatile int x; void bump(void) { x++; } int main(void) { x = 1; bump(); }"
    program = compiled(tmp_path, [source], "-O2")
    assert "expect no hits" in probed(f"{program}:bump")[1] and not probed(f"{program}:main")[1]
    program = compiled(tmp_path, [source], "-O2", "-g")
    assert probed(f"{program}:bump")[0] > offsets(program, "bump")
    found, said = probed(f"{program}:bump%return")
    assert found == offsets(program, "bump") and "also inlined in 1 place" in said


def test_static_functions_and_clones(tmp_path: Path) -> None:
    clones = "".join(f'void f{i}(void) asm("step.{suffix}"); void f{i}(void) {{}}'
                     for i, suffix in enumerate(("constprop.0.isra.0", "part.0", "cold")))
    program = compiled(tmp_path, ["static void step(void) {} int main(void) {}",
                                  "static void step(void) {}", clones])
    wanted = offsets(program, r"step(\.constprop.*)?")
    assert len(wanted) == 3 and probed(f"{program}:step")[0] == wanted
    assert all(hex(offset) in refused(f"{program}:step+1") for offset in wanted)
    assert probed(f"{program}:step.cold")[0] == offsets(program, "step.cold")

    host.run("objcopy", "--only-keep-debug", program, tmp_path / "debug")
    host.run("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path}/debug", program)
    assert probed(f"{program}:step")[0] == wanted
    (tmp_path / "debug").unlink()
    assert "it is stripped" in refused(f"{program}:step")


def test_versions() -> None:
    old, = (name for name in symbols(LIBC, "-D") if name.startswith("glob@G"))
    found, said = probed("libc.so.6:glob")
    assert found == offsets(LIBC, "glob@@.*", "-D") and old in said
    assert probed(f"libc.so.6:{old}")[0] == offsets(LIBC, old, "-D") != found
    assert old.split("@")[1] in refused("libc.so.6:glob@GLIBC_0")


def test_ifuncs_of_libc() -> None:
    """This process's loader has made its choice, and that must be among the places."""
    maps = re.findall(rf"^(\w+)-(\w+) r-xp (\w+) .*/{LIBC.name}$",
                      Path("/proc/self/maps").read_text(), re.MULTILINE)
    start, _, offset = (int(number, 16) for number in maps[0])
    for name in ("strlen", "memcpy", "memchr"):
        chosen = ctypes.cast(getattr(ctypes.CDLL(str(LIBC)), name), ctypes.c_void_p).value
        found, said = probed(f"libc.so.6:{name}")
        assert chosen and chosen - start + offset in found and "ifunc" in said
    assert "vDSO" in refused("libc.so.6:gettimeofday")


@pytest.mark.parametrize("compiler", ["x86_64-linux-gnu-gcc", "aarch64-linux-gnu-gcc"])
def test_an_ifunc_stands_for_its_implementations(tmp_path: Path, compiler: str) -> None:
    source = """
        volatile int x; void *given;
        static void fast(void) { x = 1; } static void slow(void) { x = 2; }
        static void *choose(void) { return x ? fast : slow; }
        static void *load(void) { return given; }
        void work(void) __attribute__((ifunc("choose")));
        void other(void) __attribute__((ifunc("load")));"""
    library = compiled(tmp_path, [source], "-O2", "-shared", "-fPIC", compiler=compiler)
    wanted = offsets(library, "fast|slow")
    host.run(compiler.replace("gcc", "strip"), library)
    assert probed(f"{library}:work")[0] == wanted
    assert "it is an ifunc" in refused(f"{library}:other")


@pytest.mark.only_with_all
@pytest.mark.parametrize("flags", [(), ("-Csymbol-mangling-version=v0",)])
def test_rust(flags: tuple[str, ...]) -> None:
    program = languages.rust(*flags)
    for typed, mangled in {"shop::Basket::total": ".*Basket5total.*", "shop::twice": ".*5twice.*",
                           "<shop::Basket as shop::Priced>::price": ".*5price.*",
                           "shop::Basket::price": ".*5price.*"}.items():
        assert probed(f"{program}:{typed}")[0] == offsets(program, mangled), typed


@pytest.mark.only_with_all
def test_go(tmp_path: Path) -> None:
    program = languages.go()
    stripped = shutil.copy(program, tmp_path)
    host.run("strip", stripped)
    for typed, name in {"main.(*Basket).Total": "main.(*Basket).Total",
                        "math/rand.(*Rand).Intn": "math/rand.(*Rand).Intn",
                        "rand.(*Rand).Intn": "math/rand.(*Rand).Intn"}.items():
        found, = probed(f"{stripped}:{typed}")[0]
        assert 0 < found - offset_of(program, symbols(program)[name]) < 32
    assert "Go moves its stacks" in refused(f"{stripped}:main.main%return")
