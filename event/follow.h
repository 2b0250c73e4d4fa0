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
void lttng_follow_end(unsigned long *set);

static __always_inline bool lttng_follows_current(const unsigned long *set)
{
	return test_bit(current->tgid, set);
}

#endif
