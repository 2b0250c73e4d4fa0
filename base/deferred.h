/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A deferred call runs a function soon, from a place where it may wake a thread. A probe cannot
 * wake one itself, because the code that it interrupts may hold any of the scheduler's locks.
 */
#ifndef TALLYTRACE_BASE_DEFERRED_H
#define TALLYTRACE_BASE_DEFERRED_H

#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "base/frame.h"

struct lttng_deferred {
	struct irq_work irq;
	void (*run)(struct lttng_deferred *call); /* must not sleep */
	struct llist_node postponed_node;
	atomic_t postponed;
	struct work_struct work; /* for PREEMPT_RT */
};

void lttng_deferred_init(struct lttng_deferred *call, void (*run)(struct lttng_deferred *call));
/* In any context, with preemption off. */
void lttng_defer(struct lttng_deferred *call);

/* For use between a frame's records, where the events of the interrupt can be recorded too. */
static inline void lttng_defer_from_frame(struct lttng_deferred *call,
					  const struct lttng_frame *frame)
{
	lttng_allow_self_events(frame, true);
	lttng_defer(call);
	lttng_allow_self_events(frame, false);
}

/* True until the call's interrupt is taken. Ask on the CPU that deferred it. */
bool lttng_deferred_is_pending(struct lttng_deferred *call);
/* Call it once nothing defers @call any more. On return @call may be freed. */
void lttng_deferred_sync(struct lttng_deferred *call);

#endif
