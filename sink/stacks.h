/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of a channel's events carry stacks, and the recording of those. */
#ifndef TALLYTRACE_SINK_STACKS_H
#define TALLYTRACE_SINK_STACKS_H

#include "lttng-events.h"

/* Takes lttng_lock. @enabler is a channel's. */
int lttng_enabler_set_stacks(struct lttng_enabler *enabler,
			     const struct tallytrace_abi_stacks *request);
/*
 * Under lttng_lock, before the event is live. Gives it all the stacks that its enablers ask for,
 * and returns false if that is none.
 */
bool lttng_choose_stacks(struct lttng_channel_event *event);
/* Returns the fields of @desc and then those of the stacks, for kfree(); or NULL. */
struct ctf_field *lttng_fields_with_stacks(const struct lttng_event_desc *desc,
					   unsigned int *count);
/* The @deliver of such an event. */
void lttng_deliver_with_stacks(const struct lttng_event *event, struct lttng_frame *frame,
			       size_t size);

#endif
