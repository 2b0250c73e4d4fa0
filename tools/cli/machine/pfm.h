/* SPDX-License-Identifier: MIT */
/* The processor's own names for counters, such as INST_RETIRED:ANY_P, which libpfm4 knows. */
#ifndef TALLYTRACE_MACHINE_PFM_H
#define TALLYTRACE_MACHINE_PFM_H

#include <glib.h>

/* Adds a copy of each name to @names. */
void names_collect_pfm(GPtrArray *names);
/* Returns the counter in libtallytrace's spelling, to be freed; or NULL if it is not known. */
char *find_with_pfm(const char *name);

#endif
