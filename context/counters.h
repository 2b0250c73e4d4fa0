/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters as context fields of a channel. The code is in lttng-context-perf-counters.c. */
#ifndef TALLYTRACE_CONTEXT_COUNTERS_H
#define TALLYTRACE_CONTEXT_COUNTERS_H

#include "base/source.h"
#include "context/context.h"
#include "ctf/text.h"

enum lttng_gap_origin {
	LTTNG_GAP_OF_COUNTER,
	LTTNG_GAP_OF_THREADS,
	LTTNG_NR_GAP_ORIGINS,
};

/* The serials that one field has reported on one CPU. */
struct lttng_gaps_seen {
	u32 serials[LTTNG_NR_GAP_ORIGINS];
};

struct lttng_counter_field {
	struct lttng_view view;
	struct lttng_gaps_seen __percpu *seen;
	char name[LTTNG_NAME_LEN];
};

/* Under lttng_lock. Adding is all or nothing. */
int lttng_contexts_add_counter(struct lttng_contexts *contexts,
			       const struct tallytrace_abi_context *request,
			       const struct lttng_spec *spec);
/* Under lttng_lock. Returns NULL if there is none of that name. */
const struct lttng_counter_field *lttng_contexts_find_counter(const struct lttng_contexts *contexts,
							      const char *name);
/* Under lttng_lock. Appends the names of the fields that are read only at context switches. */
void lttng_contexts_name_at_switch(const struct lttng_contexts *contexts, struct ctf_text *names);
void lttng_contexts_free_counters(struct lttng_contexts *contexts);

extern const struct lttng_event_desc lttng_gap_desc;

/* The payload of lttng_counter_gap, and what it reports. */
struct lttng_gap_notice {
	u32 *seen;
	u32 earlier; /* *@seen, when this was filled in */
	u32 serial;
	u64 bit; /* the field's, among a packet's gap bits */
	size_t size;
	u8 payload[LTTNG_NAME_LEN + sizeof(u32) + sizeof(struct lttng_gap)];
};

/* Called at the first start, so that gaps which have closed by then are never reported. */
void lttng_gaps_start(const struct lttng_contexts *contexts);
/* Fills in @notice if counter field @index has a change to report on this CPU. */
bool lttng_gap_pending(const struct lttng_contexts *contexts, unsigned int index,
		       struct lttng_gap_notice *notice);
/* Whether the last that was reported of that field is an open gap. */
bool lttng_gap_reported_open(const struct lttng_contexts *contexts, unsigned int index);

/* False if an NMI has reported that log since @notice was filled in. */
static inline bool lttng_gap_is_due(const struct lttng_gap_notice *notice)
{
	return READ_ONCE(*notice->seen) == notice->earlier;
}

/* An NMI may have reported a later change by now, which must stand. */
static inline void lttng_gap_reported(const struct lttng_gap_notice *notice)
{
	cmpxchg_local(notice->seen, notice->earlier, notice->serial);
}

#endif
