/* SPDX-License-Identifier: MIT */
/* Reads the kernel's settings from /proc and /sys. */
#ifndef TALLYTRACE_MACHINE_SETTINGS_H
#define TALLYTRACE_MACHINE_SETTINGS_H

#include <stdint.h>

#define SETTING_SIZE	128
#define MAX_SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

/* Returns the first line of a file in /proc or /sys, which is empty if that cannot be read. */
const char *read_setting(const char *path, char value[SETTING_SIZE]);

/* Returns "none", "integrity" or "confidentiality"; or "" if the kernel does not tell. */
const char *lockdown_mode(char value[SETTING_SIZE]);

/*
 * Returns @wanted, or the kernel's limit if that is less. The kernel lowers its limit by itself
 * when samples take long, so a default rate must give way to it.
 */
uint64_t allowed_frequency(uint64_t wanted);

#endif
