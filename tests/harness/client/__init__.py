# SPDX-License-Identifier: GPL-2.0-only
"""Drives the module in a guest, by its ioctls or by the lttng command."""
