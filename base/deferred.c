// SPDX-License-Identifier: GPL-2.0-only
/*
 * A plain irq_work can be stranded on a CPU that goes offline, and whoever waits for it
 * then hangs. PREEMPT_RT runs it in a thread that is parked early, so there ours is a hard
 * one that hands over to a work item. And probes fire while a CPU takes no interrupts at
 * all, or is about to lose them to a suspend, so those kicks are owed until that is over.
 */
#include <linux/cpuhotplug.h>
#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/suspend.h>

#include "base/deferred.h"
#include "compat/workqueue.h"

static LLIST_HEAD(owed);
/* Held while a kick that was taken off that list runs. Nests inside the hotplug lock. */
static DEFINE_MUTEX(owed_lock);
static enum cpuhp_state online_state, dead_state;

static void run_from_work(struct work_struct *work)
{
	struct lttng_kick *kick = container_of(work, struct lttng_kick, work);

	kick->run(kick);
}

static void run_from_irq(struct irq_work *irq)
{
	struct lttng_kick *kick = container_of(irq, struct lttng_kick, irq);

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		queue_work(compat_unbound_wq, &kick->work);
	else
		kick->run(kick);
}

void lttng_kick_init(struct lttng_kick *kick, void (*run)(struct lttng_kick *kick))
{
	kick->irq = IS_ENABLED(CONFIG_PREEMPT_RT) ? IRQ_WORK_INIT_HARD(run_from_irq) :
						    IRQ_WORK_INIT(run_from_irq);
	kick->run = run;
	atomic_set(&kick->owed, false);
	INIT_WORK(&kick->work, run_from_work);
}

void lttng_kick(struct lttng_kick *kick)
{
	if (likely(cpu_online(raw_smp_processor_id()) && system_state != SYSTEM_SUSPEND))
		irq_work_queue(&kick->irq);
	else if (!atomic_xchg(&kick->owed, true))
		llist_add(&kick->owed_node, &owed);
}

bool lttng_kick_is_pending(struct lttng_kick *kick)
{
	return irq_work_is_pending(&kick->irq) || atomic_read(&kick->owed);
}

static int run_owed(unsigned int unused)
{
	struct lttng_kick *kick, *next;

	mutex_lock(&owed_lock);
	llist_for_each_entry_safe(kick, next, llist_del_all(&owed), owed_node) {
		/* Partner: the exchange in lttng_kick(). We see what a merged kick was for. */
		atomic_xchg(&kick->owed, false);
		kick->run(kick);
	}
	mutex_unlock(&owed_lock);
	return 0;
}

void lttng_kick_sync(struct lttng_kick *kick)
{
	run_owed(0);
	irq_work_sync(&kick->irq);
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		cancel_work_sync(&kick->work);
}

static int power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	run_owed(0);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_changes };

int __init lttng_kicks_init(void)
{
	int ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "tallytrace/kick:online", run_owed,
					    NULL);

	if (ret < 0)
		return ret;
	online_state = ret;
	ret = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "tallytrace/kick:dead", NULL,
					run_owed);
	if (ret < 0) {
		cpuhp_remove_state_nocalls(online_state);
		return ret;
	}
	dead_state = ret;
	/* It fails only for a block that is registered already. */
	register_pm_notifier(&power_notifier);
	return 0;
}

void lttng_kicks_exit(void)
{
	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state_nocalls(dead_state);
	cpuhp_remove_state_nocalls(online_state);
}
