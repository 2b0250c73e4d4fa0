// SPDX-License-Identifier: GPL-2.0-only
/* The life of one set of sums, and the end of its intervals on all CPUs. */
#include <linux/cpu.h>
#include <linux/memcontrol.h>
#include <linux/slab.h>

#include "base/refusal.h"
#include "ring/budget.h"
#include "sums/clock.h"
#include "sums/needs.h"
#include "sums/sums.h"
#include "sums/tally.h"

/* Each one adds to the time for which interrupts are off at a switch. */
#define MAX_SUMS 32

static atomic_t nr_sums;

static int check_request(const struct tallytrace_abi_sums *request, const struct cpumask *cpus)
{
	if (request->by >= TALLYTRACE_ABI_BY_SPAN << 1 ||
	    request->flags & ~TALLYTRACE_ABI_SUMS_DELAY || request->reserved)
		return lttng_refuse(-EINVAL, "sums have unknown keys or flags");
	if (!request->max_rows || request->max_rows > TALLYTRACE_ABI_SUMS_ROWS)
		return lttng_refuse(-EINVAL, "a CPU can have from 1 to %d rows",
				    TALLYTRACE_ABI_SUMS_ROWS);
	if (cpumask_empty(cpus))
		return lttng_refuse(-EINVAL, "this machine has none of those CPUs");
	if (request->by & TALLYTRACE_ABI_BY_CGROUP && !IS_ENABLED(CONFIG_CGROUPS))
		return lttng_refuse(-EOPNOTSUPP, "this kernel has no cgroups");
	return 0;
}

static unsigned long needs_of(const struct tallytrace_abi_sums *request)
{
	unsigned long needs = BIT(LTTNG_NEED_RUNNING);

	/* A span's errors are those of the calls in it. */
	if (request->by & (TALLYTRACE_ABI_BY_SYSCALL | TALLYTRACE_ABI_BY_SPAN))
		needs |= BIT(LTTNG_NEED_CALLS);
	if (request->by & TALLYTRACE_ABI_BY_SPAN)
		needs |= BIT(LTTNG_NEED_SPANS);
	if (request->flags & TALLYTRACE_ABI_SUMS_DELAY)
		needs |= BIT(LTTNG_NEED_DELAY);
	return needs;
}

struct lttng_sums *lttng_sums_create(const struct tallytrace_abi_sums *request,
				     const struct cpumask *cpus)
{
	int ret = check_request(request, cpus);
	struct lttng_sums *sums;

	if (ret)
		return ERR_PTR(ret);
	if (!atomic_add_unless(&nr_sums, 1, MAX_SUMS))
		return ERR_PTR(lttng_refuse(-ENOSPC, "%d sums are open, the limit", MAX_SUMS));
	sums = kzalloc(sizeof(*sums), GFP_KERNEL);
	if (!sums || !alloc_cpumask_var(&sums->cpus, GFP_KERNEL)) {
		kfree(sums);
		atomic_dec(&nr_sums);
		return ERR_PTR(-ENOMEM);
	}
	mutex_init(&sums->lock);
	cpumask_copy(sums->cpus, cpus);
	sums->plan.by = request->by;
	sums->plan.max_keys = request->max_rows;
	sums->needs = needs_of(request);
	return sums;
}

int lttng_sums_check_new(const struct lttng_sums *sums, const char *what)
{
	lockdep_assert_held(&sums->lock);
	if (sums->state != LTTNG_SUMS_NEW)
		return lttng_refuse(-EBUSY, "it is too late to %s: the sums have been started",
				    what);
	return 0;
}

int lttng_sums_add_counter(struct lttng_sums *sums, const struct lttng_spec *spec, const char *name)
{
	struct lttng_sums_plan *plan = &sums->plan;
	int slot = lttng_sums_check_new(sums, "add a counter");

	if (slot)
		return slot;
	if (spec->flags & TALLYTRACE_ABI_AT_SWITCH)
		return lttng_refuse(-EINVAL, "sums cannot read a counter only at switches");
	if (plan->nr_counters == ARRAY_SIZE(plan->slots))
		return lttng_refuse(-ENOSPC, "sums can have %zu counters at most",
				    ARRAY_SIZE(plan->slots));
	mutex_lock(&lttng_lock);
	slot = lttng_counter_get(spec, name);
	mutex_unlock(&lttng_lock);
	if (slot < 0)
		return slot;
	__assign_bit(plan->nr_counters, &plan->lagging, lttng_spec_lags(spec));
	plan->slots[plan->nr_counters++] = slot;
	return 0;
}

static void lay_out_rows(struct lttng_sums *sums)
{
	struct lttng_sums_plan *plan = &sums->plan;
	bool delay = sums->needs & BIT(LTTNG_NEED_DELAY);
	const bool wanted[TALLYTRACE_ABI_HISTOGRAMS] = {
		[TALLYTRACE_ABI_CALL_ELAPSED] = plan->by & TALLYTRACE_ABI_BY_SYSCALL,
		[TALLYTRACE_ABI_SPAN_ELAPSED] = plan->by & TALLYTRACE_ABI_BY_SPAN,
		[TALLYTRACE_ABI_DELAY_OWN] = delay,
		[TALLYTRACE_ABI_DELAY_OTHER] = delay,
		[TALLYTRACE_ABI_DELAY_THROTTLED] = delay,
	};

	plan->row_size = sizeof(struct lttng_row) + plan->nr_counters * sizeof(u64);
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		plan->histograms[i] = wanted[i] ? plan->row_size : 0;
		plan->row_size += wanted[i] ? sizeof(struct tallytrace_abi_histogram) : 0;
	}
}

static void free_tallies(struct lttng_sums *sums)
{
	for (unsigned int cpu = 0; sums->tallies && cpu < nr_cpu_ids; cpu++)
		lttng_tally_destroy(sums->tallies[cpu]);
	kfree(sums->tallies);
	sums->tallies = NULL;
}

static int check_budget(const struct lttng_sums *sums)
{
	size_t each = 2 * lttng_table_bytes(sums->plan.max_keys, sums->plan.row_size);
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(current->mm);
	int ret = ring_budget_check(memcg,
				    each * min(cpumask_weight(sums->cpus), num_present_cpus()));

	mem_cgroup_put(memcg);
	return ret;
}

/* A virtual machine may have hundreds of possible CPUs, so those that are absent get no room yet. */
static int make_tallies(struct lttng_sums *sums)
{
	unsigned int cpu;

	sums->tallies = kcalloc(nr_cpu_ids, sizeof(*sums->tallies), GFP_KERNEL);
	if (!sums->tallies)
		return -ENOMEM;
	for_each_cpu(cpu, sums->cpus) {
		sums->tallies[cpu] = lttng_tally_create(&sums->plan, cpu, cpu_present(cpu));
		if (!sums->tallies[cpu])
			return -ENOMEM;
	}
	return 0;
}

static struct lttng_sums_moment moment_of(const struct lttng_sums *sums)
{
	struct lttng_sums_moment moment = {};
	unsigned int cpu;

	preempt_disable();
	moment.time = lttng_sums_clock();
	preempt_enable();
	for_each_cpu(cpu, sums->cpus)
		moment.lost += READ_ONCE(per_cpu(lttng_running, cpu).lost);
	return moment;
}

struct change {
	struct lttng_sums *sums;
	void (*act)(struct lttng_tally *tally, unsigned int cpu);
};

static void change_here(void *data)
{
	const struct change *change = data;

	change->act(change->sums->tallies[smp_processor_id()], smp_processor_id());
}

/* Returns when it was done. */
static struct lttng_sums_moment change_everywhere(struct change change)
{
	struct lttng_sums_moment moment;
	unsigned int cpu;

	cpus_read_lock();
	on_each_cpu_mask(change.sums->cpus, change_here, &change, true);
	moment = moment_of(change.sums);
	for_each_cpu_andnot(cpu, change.sums->cpus, cpu_online_mask) {
		preempt_disable();
		change.act(change.sums->tallies[cpu], cpu);
		preempt_enable();
	}
	cpus_read_unlock();
	return moment;
}

int lttng_sums_start(struct lttng_sums *sums)
{
	int ret = lttng_sums_check_new(sums, "start");

	if (ret)
		return ret;
	lay_out_rows(sums);
	ret = check_budget(sums) ?: make_tallies(sums) ?: lttng_sums_needs_get(sums->needs);
	if (ret) {
		free_tallies(sums);
		return ret;
	}
	sums->began = change_everywhere((struct change){ sums, lttng_tally_start });
	sums->state = LTTNG_SUMS_STARTED;
	return 0;
}

static void stop(struct lttng_sums *sums)
{
	sums->stopped = change_everywhere((struct change){ sums, lttng_tally_stop });
	sums->state = LTTNG_SUMS_STOPPED;
}

int lttng_sums_stop(struct lttng_sums *sums)
{
	lockdep_assert_held(&sums->lock);
	if (sums->state != LTTNG_SUMS_STARTED)
		return lttng_refuse(-EINVAL, "the sums are not running");
	stop(sums);
	return 0;
}

void lttng_sums_destroy(struct lttng_sums *sums)
{
	if (sums->state == LTTNG_SUMS_STARTED)
		stop(sums);
	if (sums->state == LTTNG_SUMS_STOPPED)
		lttng_sums_needs_put(sums->needs);
	free_tallies(sums);
	lttng_sums_free_scope(sums);
	mutex_lock(&lttng_lock);
	for (unsigned int i = 0; i < sums->plan.nr_counters; i++)
		lttng_counter_put(sums->plan.slots[i]);
	mutex_unlock(&lttng_lock);
	free_cpumask_var(sums->cpus);
	kfree(sums);
	atomic_dec(&nr_sums);
}

/* Makes the table of the last interval ready for the next one. Returns the bytes of both tables. */
static size_t renew_table(const struct lttng_sums *sums, unsigned int cpu)
{
	struct lttng_tally *tally = sums->tallies[cpu];
	struct lttng_table *table = &tally->tables[tally->ended], larger;
	const struct lttng_sums_plan *plan = &sums->plan;
	size_t bytes = 0;

	if (table->max_rows == TALLYTRACE_ABI_FIXED_ROWS && cpu_present(cpu) &&
	    !lttng_table_init(&larger, plan->max_keys, plan->row_size, cpu_to_node(cpu))) {
		lttng_table_free(table);
		*table = larger;
	}
	lttng_table_empty(table);
	for (size_t i = 0; i < ARRAY_SIZE(tally->tables); i++)
		bytes += lttng_table_bytes(tally->tables[i].max_rows - TALLYTRACE_ABI_FIXED_ROWS,
					   plan->row_size);
	return bytes;
}

static void cut_here(void *sums)
{
	lttng_tally_cut(((struct lttng_sums *)sums)->tallies[smp_processor_id()]);
}

/* Ends the interval on each CPU that needs no IPI for that, and leaves the others in @busy. */
static void cut_quiet_cpus(struct lttng_sums *sums, struct cpumask *busy)
{
	unsigned int cpu;

	for_each_cpu(cpu, sums->cpus) {
		preempt_disable();
		if (sums->state == LTTNG_SUMS_STOPPED || !cpu_online(cpu))
			lttng_tally_cut_still(sums->tallies[cpu]);
		else if (!lttng_tally_cut_parked(sums->tallies[cpu]))
			cpumask_set_cpu(cpu, busy);
		preempt_enable();
	}
}

static void describe_rows(const struct lttng_sums_plan *plan,
			  struct tallytrace_abi_interval *interval)
{
	const unsigned int hidden = offsetof(struct lttng_row, abi);

	interval->nr_cpus = nr_cpu_ids;
	interval->row_size = plan->row_size - hidden;
	interval->counters_at = offsetof(struct lttng_row, counters) - hidden;
	for (size_t i = 0; i < ARRAY_SIZE(plan->histograms); i++)
		interval->histograms_at[i] = plan->histograms[i] ? plan->histograms[i] - hidden : 0;
}

int lttng_sums_end_interval(struct lttng_sums *sums, struct tallytrace_abi_interval *interval)
{
	struct lttng_sums_moment end = sums->stopped;
	cpumask_var_t busy;
	unsigned int cpu;

	lockdep_assert_held(&sums->lock);
	if (sums->state == LTTNG_SUMS_NEW)
		return lttng_refuse(-EINVAL, "the sums have not been started");
	if (!zalloc_cpumask_var(&busy, GFP_KERNEL))
		return -ENOMEM;
	*interval = (struct tallytrace_abi_interval){ .size = interval->size };
	for_each_cpu(cpu, sums->cpus)
		interval->memory += renew_table(sums, cpu);
	cpus_read_lock();
	cut_quiet_cpus(sums, busy);
	on_each_cpu_mask(busy, cut_here, sums, true);
	if (sums->state == LTTNG_SUMS_STARTED)
		end = moment_of(sums);
	cpus_read_unlock();
	free_cpumask_var(busy);
	interval->elapsed = lttng_since(sums->began.time, end.time);
	interval->lost = end.lost - sums->began.lost;
	sums->began = end;
	describe_rows(&sums->plan, interval);
	return 0;
}

const struct lttng_row *lttng_sums_row(const struct lttng_sums *sums, unsigned int cpu,
				       unsigned int number)
{
	const struct lttng_table *table;

	lockdep_assert_held(&sums->lock);
	if (!sums->tallies || cpu >= nr_cpu_ids || !sums->tallies[cpu])
		return NULL;
	table = &sums->tallies[cpu]->tables[sums->tallies[cpu]->ended];
	return number < table->nr_rows ? lttng_table_row(table, number) : NULL;
}
