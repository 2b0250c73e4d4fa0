/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a field of characters holds text shows only in how its event prints it. */
#ifndef TALLYTRACE_PROBES_TRACE_EVENT_PRINT_FORMAT_H
#define TALLYTRACE_PROBES_TRACE_EVENT_PRINT_FORMAT_H

enum lttng_printed {
	LTTNG_PRINTED_UNKNOWN,
	LTTNG_PRINTED_AS_TEXT,
	LTTNG_PRINTED_AS_DATA,
};

/* @format is a trace event's print_fmt: a string literal, and then the arguments. */
enum lttng_printed lttng_how_printed(const char *format, const char *field);

#endif
