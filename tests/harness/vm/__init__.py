# SPDX-License-Identifier: GPL-2.0-only
"""Boots guests, and runs commands in them."""
