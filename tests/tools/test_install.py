# SPDX-License-Identifier: MIT
"""What `make install` installs, as its users find it."""

import re
import shlex
from pathlib import Path

import pytest

from harness import host, sources
from harness.client import recipes

HEADER = sources.TREE / "tools/lib/include/tallytrace.h"
CALLS = set(re.findall(r"\b(tallytrace_\w+)\((?!3\))", HEADER.read_text()))
FIRST_CALLS = {f"tallytrace_{name}" for name in """
    channel_add_context channel_add_counter channel_create channel_enable channel_sample
    counter_close counter_describe counter_field counter_open counter_read error filter_context
    filter_create filter_destroy list listening mark notifier_add notifier_create notifier_destroy
    notifier_dropped notifier_fd notifier_read session_consume session_create session_destroy
    session_fd session_follow session_set_output session_snapshot session_start session_stat
    session_stop span_begin span_end
""".split()}

pytestmark = pytest.mark.xdist_group("installed")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("install")
    host.run("make", "-C", sources.TREE, "install", f"O={folder}/build", f"DESTDIR={folder}/staged",
             f"PREFIX={folder}/prefix", "CFLAGS=-O0")
    Path(f"{folder}/staged{folder}/prefix").rename(folder / "prefix")
    return folder / "prefix"


def test_it_exports_the_headers_calls_with_versions(prefix: Path) -> None:
    symbols = host.run("nm", "--dynamic", "--defined-only", "--just-symbols",
                       prefix / "lib/libtallytrace.so.0").split()
    assert set(symbols) == {"TALLYTRACE_0.1", "TALLYTRACE_0.2", *(
        f"{call}@@TALLYTRACE_0.{1 if call in FIRST_CALLS else 2}" for call in CALLS)}
    assert FIRST_CALLS <= CALLS


def test_each_call_has_a_manual_page(prefix: Path) -> None:
    for call in CALLS:
        assert f"{call}(" in (prefix / f"share/man/man3/{call}.3").read_text()


def test_an_example_builds_with_pkg_config_and_runs(prefix: Path, tmp_path: Path) -> None:
    flags = host.run("pkg-config", "--cflags", "--libs", "tallytrace",
                     env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"})
    host.run("gcc", "-o", tmp_path / "example", sources.TREE / "examples/mark-spans.c",
             *shlex.split(flags))
    assert "libtallytrace.so.0" in host.run("readelf", "--dynamic", tmp_path / "example")
    assert host.run(tmp_path / "example",
                    env={"LD_LIBRARY_PATH": f"{prefix}/lib"}) == "not traced\n"


def test_the_code_in_the_docs_builds_by_their_recipe(prefix: Path, tmp_path: Path) -> None:
    count, span = recipes.programs("docs/library.md")
    headers = "".join(f"#include <{name}.h>\n" for name in "err inttypes stdio tallytrace".split())
    (tmp_path / "program.c").write_text(f"""{headers}
        void work(void) {{}}
        void serve(int id) {{ printf("%d", id); }}
        void count(void) {{ {count} }}
        int main(int id, char **argv) {{ {span} }}
    """)
    result = host.attempt("sh", "-ec", recipes.recipe("docs/library.md", "cc ") + "./a.out",
                          cwd=tmp_path, env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
                                             "LD_LIBRARY_PATH": f"{prefix}/lib"})
    assert (result.stdout, result.stderr) == ("1", "")


def test_each_command_has_a_manual_page_with_all_its_options(prefix: Path) -> None:
    program = prefix / "bin/tallytrace"
    commands = set(re.findall(r"^  (\w+)  ", host.run(program, "help"), re.MULTILINE))
    assert {"record", "report", "list", "doctor"} <= commands
    for command in commands - {"help", "version"}:
        page = (prefix / f"share/man/man1/tallytrace-{command}.1").read_text().replace(r"\-", "-")
        for option in re.findall(r"--[a-z-]+", host.run(program, "help", command)):
            assert option in page, command


@pytest.mark.parametrize("line, words", [
    ("re", "record report"),
    ("record --fl", "--flight"),
    ("record --at", "--at-switch"),
    ("doctor --v", "--verify"),
    ("record -u roo", "root"),
    ("report --cs", "--csv"),
    ("record --context tid,procn", "tid,procname"),
    ("record --counter page-f", "page-faults"),
    ("list sy", "syscalls"),
    ("stat --by cpu,sy", "cpu,syscall"),
    ("top -e page-f", "page-faults"),
    ("serve --lis", "--listen"),
    ("record -- ls --fl", "")])
def test_completion(prefix: Path, line: str, words: str) -> None:
    assert host.run("bash", "-c", f"""
        . {prefix}/share/bash-completion/completions/tallytrace
        COMP_WORDS=({prefix}/bin/tallytrace {line})
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _tallytrace "${{COMP_WORDS[0]}}" "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
        echo "${{COMPREPLY[*]}}"
    """) == words + "\n"
