# SPDX-License-Identifier: GPL-2.0-only
"""Reads and writes traces on the host, and runs the commands that report on them."""
