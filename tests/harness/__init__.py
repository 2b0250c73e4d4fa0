# SPDX-License-Identifier: GPL-2.0-only
"""Builds the module, boots it in QEMU guests and reads the traces. See docs/testing.md."""
