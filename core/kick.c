// SPDX-License-Identifier: GPL-2.0-only
/*
 * A plain irq_work can be stranded on a CPU that goes offline, and whoever waits for it
 * then hangs. PREEMPT_RT runs it in a thread that is parked early, so there ours is a hard
 * one that hands over to a work item. And kprobes fire while a CPU takes no interrupts at
 * all, so those kicks are owed until it has come or gone.
 */
#include <linux/cpuhotplug.h>
#include <linux/cpumask.h>
#include <linux/mutex.h>

#include "compat/workqueue.h"
#include "core/kick.h"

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
	if (likely(cpu_online(raw_smp_processor_id())))
		irq_work_queue(&kick->irq);
	else if (!atomic_xchg(&kick->owed, true))
		llist_add(&kick->owed_node, &owed);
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

int __init lttng_kicks_init(void)
{
	int ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "tallytrace/kick:online", run_owed,
					    NULL);

	if (ret < 0)
		return ret;
	online_state = ret;
	ret = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "tallytrace/kick:dead", NULL,
					run_owed);
	if (ret < 0)
		cpuhp_remove_state_nocalls(online_state);
	dead_state = ret;
	return min(ret, 0);
}

void lttng_kicks_exit(void)
{
	cpuhp_remove_state_nocalls(dead_state);
	cpuhp_remove_state_nocalls(online_state);
}
