/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turning events on and off. Whoever changes what is wanted puts the events
 * concerned in a batch, and prepares it. If that fails, it takes its change back.
 * Either way it then commits the batch, which cannot fail. All under lttng_lock.
 */
#ifndef TALLYTRACE_EVENT_BATCH_H
#define TALLYTRACE_EVENT_BATCH_H

#include "lttng-events.h"

bool lttng_event_wanted(const struct lttng_event *event);
/* Gives @event its id, and appends its declaration to a metadata update that is under way. */
void lttng_event_declare(struct lttng_event *event, const struct lttng_event_desc *desc, u32 id);

void lttng_batch_add(struct list_head *batch, struct lttng_event *event);
int lttng_batch_prepare(struct list_head *batch);
void lttng_batch_commit(struct list_head *batch);

#endif
