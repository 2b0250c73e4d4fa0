# SPDX-License-Identifier: GPL-2.0-only
"""Fetches and builds what guests need: kernels, roots, modules and programs."""
