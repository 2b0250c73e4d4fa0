/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Events are turned on and off in batches, under lttng_lock. Whoever changes what is wanted puts
 * the events concerned in a batch and prepares it, which attaches their sources. If that fails, the
 * caller takes its change back. Either way it then commits the batch, which cannot fail, and which
 * is when probes see the change.
 */
#ifndef TALLYTRACE_EVENT_BATCH_H
#define TALLYTRACE_EVENT_BATCH_H

#include "event/sink.h"

void lttng_batch_add(struct list_head *batch, struct lttng_event *event);
void lttng_batch_add_sink(struct list_head *batch, const struct lttng_sink *sink);
int lttng_batch_prepare(struct list_head *batch);
void lttng_batch_commit(struct list_head *batch);

#endif
