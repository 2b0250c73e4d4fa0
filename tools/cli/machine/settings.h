/* SPDX-License-Identifier: MIT */
/* Reads the kernel's settings from /proc and /sys. */
#ifndef TALLYTRACE_MACHINE_SETTINGS_H
#define TALLYTRACE_MACHINE_SETTINGS_H

#define SETTING_SIZE 128

/* The first line of a file in /proc or /sys. It is empty if that cannot be read. */
const char *read_setting(const char *path, char value[SETTING_SIZE]);

/* "none", "integrity" or "confidentiality"; or empty if the kernel does not tell. */
const char *lockdown_mode(char value[SETTING_SIZE]);

#endif
