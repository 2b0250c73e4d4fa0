/* SPDX-License-Identifier: MIT */
/* Finds a function in a program or a library. */
#ifndef TALLYTRACE_RECORD_USER_PROBE_H
#define TALLYTRACE_RECORD_USER_PROBE_H

/*
 * Turns [NAME=]PATH:SYMBOL into NAME=PATH:OFFSET, to be freed. Returns NULL after an error message.
 */
char *user_probe_resolve(const char *place);

#endif
