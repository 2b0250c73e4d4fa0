/* SPDX-License-Identifier: MIT */
/* Loads the module, or explains why the kernel refuses it. */
#ifndef TALLYTRACE_MACHINE_MODULE_H
#define TALLYTRACE_MACHINE_MODULE_H

#include <stdbool.h>

/*
 * Loads the module if need be. Returns NULL if sessions can be made, or else the reason and the
 * remedy, to be freed.
 */
char *module_problem(void);
/* Does the same, but prints the problem and returns false. */
bool module_require(void);

#endif
