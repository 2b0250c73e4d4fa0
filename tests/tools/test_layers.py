# SPDX-License-Identifier: GPL-2.0-only
"""The linter of includes names what breaks the order of layers."""

from harness.lint import layers


def test_an_include_of_a_higher_layer_is_named() -> None:
    assert layers.check({
        "base/a.c": '#include <linux/list.h>\n#include "compat/a.h"\n#include "event/b.h"\n',
        "event/b.h": '#include "base/a.h"\n',
        "tools/cli/util/c.c": '#include "c.h"\n#include "../cmd/d.h"\n#include "cmd/d.h"\n',
        "tools/cli/util/c.h": "",
        "misc/e.c": "",
        "tests/unit/f.c": '#include "anything.h"\n',
    }).splitlines() == [
        'base/a.c:3: "event/b.h" is in the higher layer event',
        "misc/e.c: its folder is in no layer of harness.lint.layers",
        'tools/cli/util/c.c:2: "../cmd/d.h" is in no layer',
        'tools/cli/util/c.c:3: "cmd/d.h" is in the higher layer cmd']
