# SPDX-License-Identifier: MIT
# The commands that read traces. Paths are relative to tools/, wherever make runs.
REPORT_SOURCES := $(addprefix cli/report/,$(notdir $(wildcard $(dir $(lastword $(MAKEFILE_LIST)))*.c)))
REPORT_PACKAGES := babeltrace2 libdw libelf json-c
