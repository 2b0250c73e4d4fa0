/* SPDX-License-Identifier: GPL-2.0-only */
/* The one symbol that the stub modules take from the tracer. */
#ifndef TALLYTRACE_MODULE_STUB_H
#define TALLYTRACE_MODULE_STUB_H

/* Using it makes a module depend on the tracer. */
extern const char lttng_tracer_version[];

#endif
