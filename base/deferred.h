/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Has a function called soon, from where it may wake a thread. A probe cannot do that
 * itself: it may hold any of the scheduler's locks.
 */
#ifndef TALLYTRACE_BASE_DEFERRED_H
#define TALLYTRACE_BASE_DEFERRED_H

#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "base/frame.h"

struct lttng_kick {
	struct irq_work irq;
	void (*run)(struct lttng_kick *kick); /* must not sleep */
	struct llist_node owed_node;
	atomic_t owed;
	struct work_struct work; /* for PREEMPT_RT */
};

void lttng_kick_init(struct lttng_kick *kick, void (*run)(struct lttng_kick *kick));
/* In any context, with preemption off. */
void lttng_kick(struct lttng_kick *kick);

/* Between a frame's records, where the events that the kick fires can be recorded. */
static inline void lttng_kick_ajar(struct lttng_kick *kick, const struct lttng_frame *frame)
{
	lttng_set_ajar(frame, true);
	lttng_kick(kick);
	lttng_set_ajar(frame, false);
}

/* On the CPU that kicked it: has that CPU yet to take the interrupt? */
bool lttng_kick_is_pending(struct lttng_kick *kick);
/* Once nothing kicks it any more. On return it may be freed. */
void lttng_kick_sync(struct lttng_kick *kick);

int lttng_kicks_init(void);
void lttng_kicks_exit(void);

#endif
