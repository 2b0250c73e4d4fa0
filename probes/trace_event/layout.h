/* SPDX-License-Identifier: GPL-2.0-only */
/* The fields of any trace event, and the steps that turn its records into payloads. */
#ifndef TALLYTRACE_PROBES_TRACE_EVENT_LAYOUT_H
#define TALLYTRACE_PROBES_TRACE_EVENT_LAYOUT_H

#include "ctf/types.h"

struct trace_event_call;

/* The fixed fields end at least this far before the end of a raw record's buffer. */
#define LTTNG_LAYOUT_SLACK 16

enum lttng_layout_action {
	LTTNG_LAYOUT_END,
	LTTNG_LAYOUT_COPY,
	LTTNG_LAYOUT_TEXT, /* an array, zeroed after its NUL */
	LTTNG_LAYOUT_STRING, /* the record says where in itself it lies */
	LTTNG_LAYOUT_SEQUENCE, /* the same */
	LTTNG_LAYOUT_POINTED_STRING,
};

struct lttng_layout_step {
	u8 action;
	bool relative; /* the place counts from the end of the word that holds it */
	u16 offset;
	u16 size; /* of the field; of an element, for a sequence */
};

struct lttng_layout {
	struct lttng_layout_step *steps;
	struct ctf_field *fields;
	unsigned int nr_fields;
	unsigned int record_size; /* without the dynamic fields */
};

/* Gives EINVAL for an event that does not describe its fields. Free it even on failure. */
int lttng_layout_create(struct lttng_layout *layout, const struct trace_event_call *call);
void lttng_layout_free(struct lttng_layout *layout);

#endif
