/* SPDX-License-Identifier: GPL-2.0-only */
/* The sources that enablers can name. */
#ifndef TALLYTRACE_EVENT_SOURCES_H
#define TALLYTRACE_EVENT_SOURCES_H

#include "base/source.h"

/*
 * Sources come and go in batches, under lttng_lock. Enablers that exist already
 * apply to a new one. A removed source may be freed after lttng_sources_sync().
 */
void lttng_source_add(struct lttng_source *source);
void lttng_source_remove(struct lttng_source *source);
void lttng_sources_sync(void);
extern struct list_head lttng_sources;

/* Adding and removing a whole array, for modules. These take the lock. */
void lttng_sources_register(struct lttng_source *sources, unsigned int count);
void lttng_sources_unregister(struct lttng_source *sources, unsigned int count);

#endif
