/* SPDX-License-Identifier: MIT */
/* Compiles expressions to the bytecode that LTTNG_FILTER and LTTNG_CAPTURE take. */
#ifndef TALLYTRACE_LIB_FILTER_H
#define TALLYTRACE_LIB_FILTER_H

#include <tallytrace/abi.h>

#include "common.h"

struct tallytrace_filter {
	struct lttng_abi_bytecode *bytecode;
};

/* @reference names one value, as it would in a filter. The caller frees the result. */
int tt_compile_capture(const char *reference, struct lttng_abi_bytecode **bytecode);

#endif
