/* SPDX-License-Identifier: MIT */
/* Finds a function in a program or a library. */
#ifndef TALLYTRACE_RECORD_USER_PROBE_H
#define TALLYTRACE_RECORD_USER_PROBE_H

/* From [NAME=]PATH:SYMBOL to NAME=PATH:OFFSET, to be freed. NULL after a complaint. */
char *user_probe_resolve(const char *place);

#endif
