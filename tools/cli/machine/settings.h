/* SPDX-License-Identifier: MIT */
/* Reads the kernel's settings from /proc and /sys. */
#ifndef TALLYTRACE_MACHINE_SETTINGS_H
#define TALLYTRACE_MACHINE_SETTINGS_H

#define SETTING_SIZE 128

/* Returns the first line of a file in /proc or /sys, which is empty if that cannot be read. */
const char *read_setting(const char *path, char value[SETTING_SIZE]);

/* Returns "none", "integrity" or "confidentiality"; or "" if the kernel does not tell. */
const char *lockdown_mode(char value[SETTING_SIZE]);

#endif
