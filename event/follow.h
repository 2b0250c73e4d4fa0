/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A set of followed processes, which grows by their children. It is a bitmap of all process ids,
 * because the probe on a fork cannot allocate. Every fork sets or clears its child's bit, so an id
 * that is reused does not stay followed.
 */
#ifndef TALLYTRACE_EVENT_FOLLOW_H
#define TALLYTRACE_EVENT_FOLLOW_H

#include <linux/bitops.h>
#include <linux/sched.h>

/* Both make the set if *@set is NULL. @pid is in the caller's namespace. */
int lttng_follow_none(unsigned long **set);
int lttng_follow(unsigned long **set, pid_t pid);
/* Accepts NULL. */
void lttng_follow_end(unsigned long *bits);

/*
 * Every process that lttng_follow() has put into a set, with its descendants, and perhaps some
 * that no set has any more. It is NULL until the first set is made, and then stays until the
 * module is unloaded.
 */
extern unsigned long *lttng_followed_by_any;

static __always_inline bool lttng_follows_current(const unsigned long *set)
{
	unsigned long id = (unsigned int)current->tgid;

	return READ_ONCE(set[id / BITS_PER_LONG]) >> id % BITS_PER_LONG & 1;
}

/* False if no set follows the current process. It needs no frame, and may be preempted. */
static __always_inline bool lttng_may_follow_current(void)
{
	const unsigned long *set = READ_ONCE(lttng_followed_by_any);

	return !set || lttng_follows_current(set);
}

#endif
