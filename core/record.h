/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TALLYTRACE_CORE_RECORD_H
#define TALLYTRACE_CORE_RECORD_H

struct lttng_source;

/* Counts lost records for each of @source's live events. Preemption must be off. */
void lttng_count_lost(const struct lttng_source *source, long count);

#endif
