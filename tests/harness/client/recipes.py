# SPDX-License-Identifier: GPL-2.0-only
"""The commands that the docs show: indented blocks, and lines after a "$" prompt."""

import re
import textwrap

from harness import sources


def pages() -> list[str]:
    return ["README.md", *(f"docs/{path.name}" for path in sources.TREE.glob("docs/*.md"))]


def blocks(page: str) -> list[str]:
    text = (sources.TREE / page).read_text()
    unfenced = re.sub(r"(?ms)^```.*?^```", "", text)
    indented = map(textwrap.dedent, re.findall(r"(?<=\n\n)(?: {4}.*\n)+", unfenced))
    return [*(block for block in indented if not block.startswith("$ ")),
            *re.findall(r"(?m)^ *\$ (.*\n)", text)]


def programs(page: str) -> list[str]:
    return re.findall(r"(?ms)^```c\n(.*?)^```", (sources.TREE / page).read_text())


def recipe(page: str, start: str, **places: str) -> str:
    """The one block that starts so, with a value in place of each word that stands for one."""
    block, = (block for block in blocks(page) if block.startswith(start))
    for word, value in places.items():
        block = re.sub(rf"\b{word}\b", value, block)
    return block
