# SPDX-License-Identifier: GPL-2.0-only
"""The guest architectures, and what each tool calls them."""

import platform
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Arch:
    name: str
    debian: str
    kbuild: str
    gnu: str
    suite: str = "bookworm"  # Where its packages come from.

    def of(self, suite: str) -> "Arch":
        return replace(self, suite=suite)

    @property
    def native(self) -> bool:
        return self.gnu == platform.machine()

    @property
    def cross_compile(self) -> str:
        """The tools' prefix. Debian installs the native tools under theirs as well."""
        return f"{self.gnu}-linux-gnu-"

    @property
    def make_variables(self) -> list[str]:
        return [f"ARCH={self.kbuild}", f"CROSS_COMPILE={self.cross_compile}"]


ARM64 = Arch("arm64", debian="arm64", kbuild="arm64", gnu="aarch64")
X86_64 = Arch("x86_64", debian="amd64", kbuild="x86", gnu="x86_64")
ARCHES = {arch.name: arch for arch in (ARM64, X86_64)}
HOST = ARM64 if ARM64.native else X86_64
