/* SPDX-License-Identifier: MIT */
/* Loads the module, or explains why the kernel refuses it. */
#ifndef TALLYTRACE_MACHINE_MODULE_H
#define TALLYTRACE_MACHINE_MODULE_H

#include <stdbool.h>

/* Loads it if it must. NULL if sessions can be made; or else why not and the remedy, to be freed. */
char *module_problem(void);
/* The same, but false after a complaint. */
bool module_require(void);

#endif
