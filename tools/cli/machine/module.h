/* SPDX-License-Identifier: MIT */
/* Loading the tracer, and the kernel's settings that stand in its way. */
#ifndef TALLYTRACE_MACHINE_MODULE_H
#define TALLYTRACE_MACHINE_MODULE_H

#include <stdbool.h>

#define SETTING_SIZE 128

/* The first line of a file in /proc or /sys. It is empty if that cannot be read. */
const char *read_setting(const char *path, char value[SETTING_SIZE]);
/* "none", "integrity" or "confidentiality"; or empty if the kernel does not tell. */
const char *lockdown_mode(char value[SETTING_SIZE]);

/* Loads it if it must. NULL if sessions can be made; or else why not and the remedy, to be freed. */
char *module_problem(void);
/* The same, but false after a complaint. */
bool module_require(void);

#endif
