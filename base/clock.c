// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the copy of the timekeeper's factors. The timekeeper hands them to a notifier whenever it
 * changes them: at each tick, at a slew, at a change of clocksource, and around a suspend.
 */
#include <linux/moduleparam.h>
#include <linux/suspend.h>

#include "base/clock.h"
#include "base/part.h"

struct lttng_clock_scale lttng_clock_scale ____cacheline_aligned;

static bool direct_clock = true;
module_param(direct_clock, bool, 0644);
MODULE_PARM_DESC(direct_clock, "0 asks the kernel for each timestamp, and never reads the timer");

#if COMPAT_HAS_TIMER

#include <linux/pvclock_gtod.h>
#include <linux/timekeeper_internal.h>

/*
 * The factors serve for 2^25 to 2^26 ns, which is a few ticks. A register that is further off is
 * not trusted: that covers an overflow after a long idle time, a register that has jumped, and an
 * arm64 host that has loaded a guest's offset into it.
 */
#define REACH_BITS 26

/* The kernel's clock stands still in a suspend, while the register runs on or starts anew. */
static bool suspending;

static bool may_read_timer(const struct tk_read_base *kernel)
{
	/* These modes are how the kernel tells the vDSO that it may read the register. */
	return COMPAT_TIMER_MODES & BIT(kernel->clock->vdso_clock_mode) && kernel->mult &&
	       kernel->shift <= LTTNG_CLOCK_SHIFT && READ_ONCE(direct_clock) &&
	       !READ_ONCE(suspending);
}

static void copy_factors(struct lttng_clock_scale *scale, const struct tk_read_base *kernel)
{
	unsigned int widening = LTTNG_CLOCK_SHIFT - kernel->shift;

	scale->origin = kernel->cycle_last;
	scale->factor = (u64)kernel->mult << widening;
	scale->fraction = (u32)(kernel->xtime_nsec << widening);
	scale->base = ktime_to_ns(kernel->base) + (kernel->xtime_nsec >> kernel->shift);
	scale->reach = BIT_ULL(REACH_BITS + LTTNG_CLOCK_SHIFT) >> fls64(scale->factor);
}

/* The timekeeper's lock is held, so there is one writer at a time. */
static int set_scale(struct notifier_block *block, unsigned long was_set, void *data)
{
	const struct tk_read_base *kernel = &((const struct timekeeper *)data)->tkr_mono;
	struct lttng_clock_scale *scale = &lttng_clock_scale;

	lockdep_assert_irqs_disabled();
	WRITE_ONCE(scale->sequence, scale->sequence + 1);
	/* Partner: lttng_clock_quickly(). Whoever sees a new factor sees the odd sequence. */
	smp_wmb();
	if (may_read_timer(kernel))
		copy_factors(scale, kernel);
	else
		scale->reach = 0;
	/* Partner: lttng_clock_quickly(). Whoever sees the even sequence sees all the factors. */
	smp_store_release(&scale->sequence, scale->sequence + 1);
	return NOTIFY_OK;
}

/* The timekeeper calls set_scale() as it suspends, before the register can go wrong. */
static int power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	WRITE_ONCE(suspending, action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE ||
				       action == PM_RESTORE_PREPARE);
	return NOTIFY_OK;
}

static struct notifier_block time_notifier = { .notifier_call = set_scale };
static struct notifier_block power_notifier = { .notifier_call = power_changes };

static int __init clock_init(void)
{
	/* These fail only for a block that is registered already. */
	register_pm_notifier(&power_notifier);
	pvclock_gtod_register_notifier(&time_notifier);
	return 0;
}

static void clock_exit(void)
{
	pvclock_gtod_unregister_notifier(&time_notifier);
	unregister_pm_notifier(&power_notifier);
}

LTTNG_PART(clock, clock_init, clock_exit);

#else

LTTNG_PART(clock, NULL, NULL);

#endif
