/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A dynamic probe is a kprobe, a uprobe, a function probe or a sampler. One enabler makes it, and
 * it belongs to that enabler alone.
 */
#ifndef TALLYTRACE_PROBES_DYNAMIC_DYNAMIC_H
#define TALLYTRACE_PROBES_DYNAMIC_DYNAMIC_H

#include "base/refusal.h"
#include "probes/probes.h"

struct lttng_dynamic_probe {
	struct lttng_probe probe;
	struct lttng_event_desc descs[2];
	char names[2][LTTNG_NAME_LEN + sizeof("_entry")];
};

/* Adds a source whose event is called @name followed by the name in @desc. */
void lttng_dynamic_add_source(struct lttng_dynamic_probe *dynamic, const char *name,
			      const struct lttng_event_desc *desc,
			      const struct lttng_source_ops *ops, unsigned int flags);

/* Events with the field "ip", and perhaps with "parent_ip" and "sp" after it. */
extern const struct ctf_field lttng_ip_fields[3];

/* Ends @frame, with as many of the three values as @source has fields. */
static __always_inline void lttng_emit_addresses(const struct lttng_source *source,
						 struct lttng_frame *frame, unsigned long first,
						 unsigned long second, unsigned long third)
{
	lttng_put_u64(lttng_put_u64(lttng_put_u64(frame->payload, first), second), third);
	lttng_emit(frame, source->desc->nr_fields * sizeof(u64));
}

static inline struct lttng_probe *lttng_missing(const char *what)
{
	return ERR_PTR(lttng_refuse(-ENOSYS, "this kernel has no %s", what));
}

#endif
