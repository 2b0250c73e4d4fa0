// SPDX-License-Identifier: GPL-2.0-only
/*
 * Deferred calls are built on irq_work. A plain irq_work can be stranded on a CPU that goes
 * offline, and whoever waits for it then hangs. That can happen in two ways.
 *
 * PREEMPT_RT runs irq_work in a thread that is parked early, so there ours is a hard one that hands
 * over to a work item. And probes fire while a CPU takes no interrupts at all, or is about to lose
 * them to a suspend, so a call that is deferred then is postponed until the hotplug or the suspend
 * is over.
 */
#include <linux/cpuhotplug.h>
#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/suspend.h>

#include "base/deferred.h"
#include "base/part.h"
#include "compat/workqueue.h"

static LLIST_HEAD(postponed);
/* Held while a call that was taken off that list runs. It nests inside the hotplug lock. */
static DEFINE_MUTEX(postponed_lock);
static enum cpuhp_state online_state, dead_state;

static void run_from_work(struct work_struct *work)
{
	struct lttng_deferred *call = container_of(work, struct lttng_deferred, work);

	call->run(call);
}

static void run_from_irq(struct irq_work *irq)
{
	struct lttng_deferred *call = container_of(irq, struct lttng_deferred, irq);

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		queue_work(compat_unbound_wq, &call->work);
	else
		call->run(call);
}

void lttng_deferred_init(struct lttng_deferred *call, void (*run)(struct lttng_deferred *call))
{
	call->irq = IS_ENABLED(CONFIG_PREEMPT_RT) ? IRQ_WORK_INIT_HARD(run_from_irq) :
						    IRQ_WORK_INIT(run_from_irq);
	call->run = run;
	atomic_set(&call->postponed, false);
	INIT_WORK(&call->work, run_from_work);
}

void lttng_defer(struct lttng_deferred *call)
{
	if (likely(cpu_online(raw_smp_processor_id()) && system_state != SYSTEM_SUSPEND))
		irq_work_queue(&call->irq);
	else if (!atomic_xchg(&call->postponed, true))
		llist_add(&call->postponed_node, &postponed);
}

bool lttng_deferred_is_pending(struct lttng_deferred *call)
{
	return irq_work_is_pending(&call->irq) || atomic_read(&call->postponed);
}

static int run_postponed(unsigned int unused)
{
	struct lttng_deferred *call, *next;

	mutex_lock(&postponed_lock);
	llist_for_each_entry_safe(call, next, llist_del_all(&postponed), postponed_node) {
		/*
		 * Partner: the exchange in lttng_defer(). A caller that found the flag set relies
		 * on this run, so the function must see what that caller wrote.
		 */
		atomic_xchg(&call->postponed, false);
		call->run(call);
	}
	mutex_unlock(&postponed_lock);
	return 0;
}

void lttng_deferred_sync(struct lttng_deferred *call)
{
	run_postponed(0);
	irq_work_sync(&call->irq);
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		cancel_work_sync(&call->work);
}

static int power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	run_postponed(0);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_changes };

static int __init deferred_calls_init(void)
{
	int ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "tallytrace/deferred:online",
					    run_postponed, NULL);

	if (ret < 0)
		return ret;
	online_state = ret;
	ret = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "tallytrace/deferred:dead", NULL,
					run_postponed);
	if (ret < 0) {
		cpuhp_remove_state_nocalls(online_state);
		return ret;
	}
	dead_state = ret;
	/* It fails only for a block that is registered already. */
	register_pm_notifier(&power_notifier);
	return 0;
}

static void deferred_calls_exit(void)
{
	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state_nocalls(dead_state);
	cpuhp_remove_state_nocalls(online_state);
}

LTTNG_PART(deferred_calls, deferred_calls_init, deferred_calls_exit);
