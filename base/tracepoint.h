/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's own tracepoints, most of which are not exported. */
/* checkpatch: ignore MACRO_ARG_UNUSED: both choices take the same arguments */
#ifndef TALLYTRACE_BASE_TRACEPOINT_H
#define TALLYTRACE_BASE_TRACEPOINT_H

#include <linux/tracepoint.h>

#include "generated/features.h"

/*
 * @probe if the kernel's headers, which must be included, declare the tracepoint
 * with its prototype. Otherwise NULL, so that a changed kernel still builds.
 */
#define LTTNG_PROBE_IF_IT_FITS(tracepoint, probe) \
	LTTNG_PROBE_CHOOSE(__is_defined(COMPAT_TRACEPOINT_##tracepoint), tracepoint, probe)
#define LTTNG_PROBE_CHOOSE(known, tracepoint, probe) __PASTE(LTTNG_PROBE_, known)(tracepoint, probe)
#define LTTNG_PROBE_0(tracepoint, probe)	     (0 ? (void *)(probe) : NULL)
#define LTTNG_PROBE_1(tracepoint, probe)                                               \
	(__same_type(check_trace_callback_type_##tracepoint, void(typeof(&(probe)))) ? \
		 (void *)(probe) :                                                     \
		 NULL)

/* NULL if this kernel was configured without it. */
struct tracepoint *lttng_find_tracepoint(const char *name);
int lttng_tracepoint_attach(struct tracepoint *tracepoint, void *probe, void *data);
/* It does not wait, so the probe may still be running when it returns. */
void lttng_tracepoint_detach(struct tracepoint *tracepoint, void *probe, void *data);

#endif
