/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A start is the time, and the thread's totals, at the beginning of a span or of a probed function.
 * The probe at the end puts it into its frame, so that filters can test what has grown since (see
 * counter/growth.h). No start is taken while no filter asks for one.
 */
#ifndef TALLYTRACE_COUNTER_START_H
#define TALLYTRACE_COUNTER_START_H

#include "base/frame.h"

struct lttng_start {
	u64 time; /* 0 if none was taken */
	u64 totals[LTTNG_MAX_THREAD_COUNTERS]; /* by the index of the thread view */
};

/* Under lttng_lock. Starts are taken from the first get to the last put. */
int lttng_starts_get(void);
void lttng_starts_put(void);

extern bool lttng_starts_wanted;

static inline bool lttng_starts_are_wanted(void)
{
	return READ_ONCE(lttng_starts_wanted);
}

/* In any context. */
void lttng_start_take(struct lttng_start *start, struct lttng_frame *frame);

/*
 * Spans and the functions of programs have nowhere to keep a start, so each thread has a stack of
 * them. Only that thread uses it, and in task context. Reserving may sleep, so it comes before the
 * frame. If the stack is full, a push drops its oldest start.
 */
void lttng_start_reserve(void);
void lttng_start_push(struct lttng_frame *frame, u64 key);
/* Takes out the latest start with this @key. */
void lttng_start_pop(struct lttng_start *start, u64 key);

#endif
