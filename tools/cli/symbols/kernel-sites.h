/* SPDX-License-Identifier: MIT */
/* Finds the running kernel's functions of one name. */
#ifndef TALLYTRACE_SYMBOLS_KERNEL_SITES_H
#define TALLYTRACE_SYMBOLS_KERNEL_SITES_H

#include "symbols/probe-sites.h"

/*
 * @module is NULL for the kernel and all modules. If the kernel's symbols cannot be read, or it
 * hides the address of the only function, no site is added. Returns false after an error message.
 */
bool kernel_sites_find(struct probe_sites *found, const char *module, const char *name);

#endif
