// SPDX-License-Identifier: GPL-2.0-only
/*
 * Scales the timer register, which takes a fifth of the instructions of the scheduler's clock on
 * arm64. The register may run on or start anew in a suspend, so that clock takes over meanwhile.
 */
#include <linux/suspend.h>

#include "base/part.h"
#include "sums/clock.h"

struct lttng_clock_scale lttng_clock_scale __read_mostly;
static u64 scheduler_offset;

u64 lttng_sums_clock(void)
{
	u64 now;

	return lttng_sums_clock_quickly(&now) ? now : local_clock() + READ_ONCE(scheduler_offset);
}

static void use_scheduler_clock(void)
{
	WRITE_ONCE(scheduler_offset, lttng_sums_clock() - local_clock());
	/* Partner: lttng_sums_clock_quickly(). Without the factor it finds this offset. */
	smp_store_release(&lttng_clock_scale.factor, 0);
}

static void use_timer(void)
{
	u32 rate = compat_timer_rate();
	u64 factor = rate ? div_u64((u64)NSEC_PER_SEC << LTTNG_CLOCK_SHIFT, rate) : 0;

	if (lttng_clock_scale.factor)
		return;
	lttng_clock_scale.offset = lttng_sums_clock() -
				   mul_u64_u64_shr(compat_timer_read(), factor, LTTNG_CLOCK_SHIFT);
	/* Partner: lttng_sums_clock_quickly(). */
	smp_store_release(&lttng_clock_scale.factor, factor);
}

/* Interrupts are off, so that the old clock and the new one are read at nearly the same time. */
static void change_clock(void (*use)(void))
{
	local_irq_disable();
	use();
	local_irq_enable();
}

static int power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	bool suspending = action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE ||
			  action == PM_RESTORE_PREPARE;

	change_clock(suspending ? use_scheduler_clock : use_timer);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_changes };

static int __init sums_clock_init(void)
{
	change_clock(use_timer);
	/* It fails only for a block that is registered already. */
	register_pm_notifier(&power_notifier);
	return 0;
}

static void sums_clock_exit(void)
{
	unregister_pm_notifier(&power_notifier);
}

LTTNG_PART(sums_clock, sums_clock_init, sums_clock_exit);
