/* SPDX-License-Identifier: GPL-2.0-only */
/* Our own version, and the versions that we report to lttng-tools. */
#ifndef TALLYTRACE_BASE_VERSION_H
#define TALLYTRACE_BASE_VERSION_H

#define TALLYTRACE_VERSION "0.1.0"

/* The release of lttng-modules that we answer as. Tools choose their features by it. */
#define LTTNG_TRACER_MAJOR 2
#define LTTNG_TRACER_MINOR 13
#define LTTNG_TRACER_PATCH 9
#define LTTNG_ABI_MAJOR	   2
#define LTTNG_ABI_MINOR	   8

#endif
