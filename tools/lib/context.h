/* SPDX-License-Identifier: MIT */
/* The contexts that are not counters, by the names of their fields. */
#ifndef TALLYTRACE_LIB_CONTEXT_H
#define TALLYTRACE_LIB_CONTEXT_H

#include "common.h"

/* Returns an enum lttng_abi_context_type. */
int tt_context_type(const char *name);
int tt_list_contexts(int (*visit)(const char *name, void *data), void *data);

#endif
