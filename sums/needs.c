// SPDX-License-Identifier: GPL-2.0-only
/* Sets up and takes down what sums share, and keeps it right as CPUs come and go. */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>

#include "base/part.h"
#include "base/refusal.h"
#include "base/tracepoint.h"
#include "sums/delay.h"
#include "sums/needs.h"
#include "sums/probes.h"
#include "sums/spans.h"
#include "sums/tally.h"

/* It is taken before lttng_lock, and guards the counts of users. */
static DEFINE_MUTEX(needs_lock);
static enum cpuhp_state hotplug_state;

static struct tracepoint *tracepoint_of(const struct lttng_sums_probe *probe)
{
	return probe->function ? lttng_find_tracepoint(probe->tracepoint) : NULL;
}

/* Detaches the probes before @end, last first, and waits for those that are running. */
static void detach_before(const struct lttng_sums_probe *probes, const struct lttng_sums_probe *end)
{
	while (end-- != probes) {
		struct tracepoint *tracepoint = tracepoint_of(end);

		if (tracepoint)
			lttng_tracepoint_detach(tracepoint, end->function, end->data);
	}
	tracepoint_synchronize_unregister();
}

static void detach(const struct lttng_sums_probe *probes)
{
	const struct lttng_sums_probe *end = probes;

	while (end->tracepoint)
		end++;
	detach_before(probes, end);
}

static int attach(const struct lttng_sums_probe *probes)
{
	for (const struct lttng_sums_probe *probe = probes; probe->tracepoint; probe++) {
		struct tracepoint *tracepoint = tracepoint_of(probe);
		int ret = 0;

		if (tracepoint)
			ret = lttng_tracepoint_attach(tracepoint, probe->function, probe->data);
		else if (!probe->optional)
			ret = lttng_refuse(-ENOSYS, "this kernel does not let sums follow %s",
					   probe->tracepoint);
		if (ret) {
			detach_before(probes, probe);
			return ret;
		}
	}
	return 0;
}

/* This IPI cannot come between the sched_switch tracepoint and the switch, so @current is right. */
static void adopt_current(void *unused)
{
	struct lttng_running *cpu = this_cpu_ptr(&lttng_running);

	cpu->thread = lttng_summed_adopt(cpu, current);
}

/* No probe runs any more. */
static void release_threads(void)
{
	unsigned int cpu;

	cpus_read_lock();
	for_each_possible_cpu(cpu)
		lttng_running_reset(per_cpu_ptr(&lttng_running, cpu));
	cpus_read_unlock();
	/* The probe with which sums wait for an exec may still be looking at its thread. */
	synchronize_rcu();
	lttng_summed_clear(0, sizeof(struct lttng_summed));
	mutex_lock(&lttng_lock);
	lttng_threads_put();
	mutex_unlock(&lttng_lock);
}

static int start_running(void)
{
	int ret;

	mutex_lock(&lttng_lock);
	ret = lttng_threads_get();
	mutex_unlock(&lttng_lock);
	if (ret)
		return ret;
	ret = attach(lttng_running_probes);
	if (ret)
		release_threads();
	else
		on_each_cpu(adopt_current, NULL, true);
	return ret;
}

static void stop_running(void)
{
	detach(lttng_running_probes);
	release_threads();
}

static int start_calls(void)
{
	return attach(lttng_call_probes);
}

static void stop_calls(void)
{
	detach(lttng_call_probes);
	lttng_summed_forget(activity.call);
}

static int start_delay(void)
{
	int ret = lttng_delay_start();

	if (ret)
		return ret;
	ret = attach(lttng_delay_probes);
	if (ret)
		lttng_delay_stop();
	return ret;
}

static void stop_delay(void)
{
	detach(lttng_delay_probes);
	lttng_delay_stop();
}

static struct need {
	int (*start)(void);
	void (*stop)(void);
	unsigned int users;
} all_needs[LTTNG_NR_NEEDS] = {
	[LTTNG_NEED_RUNNING] = { start_running, stop_running },
	[LTTNG_NEED_CALLS] = { start_calls, stop_calls },
	[LTTNG_NEED_DELAY] = { start_delay, stop_delay },
	[LTTNG_NEED_SPANS] = { lttng_spans_start, lttng_spans_stop },
};

static void put_before(unsigned long needs, unsigned int end)
{
	lockdep_assert_held(&needs_lock);
	while (end--)
		if (needs & BIT(end) && !--all_needs[end].users)
			all_needs[end].stop();
}

int lttng_sums_needs_get(unsigned long needs)
{
	unsigned int i;
	int ret = 0;

	mutex_lock(&needs_lock);
	for_each_set_bit(i, &needs, LTTNG_NR_NEEDS) {
		ret = all_needs[i].users ? 0 : all_needs[i].start();
		if (ret) {
			put_before(needs, i);
			break;
		}
		all_needs[i].users++;
	}
	mutex_unlock(&needs_lock);
	return ret;
}

void lttng_sums_needs_put(unsigned long needs)
{
	mutex_lock(&needs_lock);
	put_before(needs, LTTNG_NR_NEEDS);
	mutex_unlock(&needs_lock);
}

/* No tracepoint fires for a CPU's last switch, to its idle task. */
static int cpu_died(unsigned int id)
{
	struct lttng_running *cpu = per_cpu_ptr(&lttng_running, id);

	lttng_running_reset(cpu);
	lttng_delay_restart(cpu, NULL);
	for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next)
		lttng_tally_cpu_died(tally);
	return 0;
}

static int cpu_returns(unsigned int id)
{
	struct lttng_running *cpu = per_cpu_ptr(&lttng_running, id);

	preempt_disable();
	for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next)
		lttng_tally_cpu_returns(tally);
	preempt_enable();
	return 0;
}

static int __init sums_init(void)
{
	int ret = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "tallytrace/sums:prepare",
					    cpu_returns, cpu_died);

	hotplug_state = ret;
	return min(ret, 0);
}

static void sums_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}

LTTNG_PART(sums, sums_init, sums_exit);
