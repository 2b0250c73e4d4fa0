/* SPDX-License-Identifier: MIT */
/* The names of errors and signals, for filters. */
#ifndef TALLYTRACE_LIB_CONSTANTS_H
#define TALLYTRACE_LIB_CONSTANTS_H

/* The value of a name such as ENOENT or SIGKILL, or 0 if it is none. */
int tt_constant(const char *name);

#endif
