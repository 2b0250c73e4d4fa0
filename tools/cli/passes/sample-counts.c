// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "passes/sample-counts.h"

/* What one sampler has taken of an account. */
struct share {
	struct share *next;
	const struct event_type *sampler;
	int32_t tid; /* of its last sample */
	uint64_t taken[];
};

/*
 * The running totals of one thread's own work, or of the softirqs that interrupted it. A trace with
 * no context switches cannot tell threads' counts apart, and has an account for each CPU.
 */
struct account {
	struct share *shares;
	uint64_t totals[];
};

struct sample_counts {
	const struct analysis *analysis;
	GPtrArray *accounts; /* with NULL for those that have counted nothing */
};

static void destroy_account(void *item)
{
	struct account *account = item;

	while (account && account->shares) {
		struct share *share = account->shares;

		account->shares = share->next;
		free(share);
	}
	free(account);
}

struct sample_counts *sample_counts_create(const struct analysis *analysis)
{
	struct sample_counts *counts = g_new(struct sample_counts, 1);

	counts->analysis = analysis;
	counts->accounts = g_ptr_array_new_with_free_func(destroy_account);
	return counts;
}

void sample_counts_destroy(struct sample_counts *counts)
{
	g_ptr_array_unref(counts->accounts);
	free(counts);
}

uint64_t sample_counts_metrics(const struct analysis *analysis)
{
	uint64_t metrics = metrics_below(analysis->width) & ~METRIC_BIT(METRIC_EVENTS) &
			   ~analysis->facts.at_switch;

	/* Without switches, the time between two samples may have been spent asleep. */
	return analysis->facts.has[EVENT_SWITCH] ? metrics : metrics & ~METRIC_BIT(METRIC_TIME);
}

static bool is_in_softirq(const struct thread *thread)
{
	for (const struct instance *open = thread->interrupt; open; open = open->outer) {
		if (open->group->kind == GROUP_SOFTIRQ)
			return true;
	}
	return false;
}

/* Returns NULL if it is not known who runs on the step's CPU. */
static struct account *account_of(struct sample_counts *counts, const struct step *step,
				  bool softirq)
{
	GPtrArray *accounts = counts->accounts;
	size_t index = step->cpu->number;

	if (!step->thread)
		return NULL;
	if (counts->analysis->facts.has[EVENT_SWITCH])
		index = 2 * step->thread->serial + softirq;
	if (accounts->len <= index)
		g_ptr_array_set_size(accounts, (int)index + 1);
	if (!accounts->pdata[index])
		accounts->pdata[index] = g_malloc0(sizeof(struct account) +
						   counts->analysis->width * sizeof(uint64_t));
	return accounts->pdata[index];
}

/* A trace can have a million short threads, of which few are alive at a time. */
static void close_accounts(struct sample_counts *counts, const struct thread *thread)
{
	size_t first = 2 * thread->serial;

	for (size_t i = first; i < MIN(first + 2, counts->accounts->len); i++)
		g_clear_pointer(&counts->accounts->pdata[i], destroy_account);
}

void sample_counts_add_step(struct sample_counts *counts, const struct step *step)
{
	const struct analysis *analysis = counts->analysis;
	/* With no switches every count is unattributed, so only a gap makes one useless. */
	uint64_t missing = analysis->facts.has[EVENT_SWITCH] ? step->missing : step->cpu->in_gap;
	struct account *account;

	if (step->thread && step->thread->dead) {
		close_accounts(counts, step->thread);
		return;
	}
	if (step->interrupt && step->interrupt->kind == GROUP_IRQ)
		return;
	account = account_of(counts, step, step->interrupt);
	for (size_t i = 0; account && i < analysis->width; i++)
		account->totals[i] += missing & METRIC_BIT(i) ? 0 : step->counts[i];
}

static struct share *share_of(struct account *account, const struct event_type *sampler,
			      size_t width)
{
	struct share *share = account->shares;

	while (share && share->sampler != sampler)
		share = share->next;
	if (!share) {
		share = g_malloc0(sizeof(*share) + width * sizeof(uint64_t));
		*share = (struct share){ account->shares, sampler, NO_TID };
		account->shares = share;
	}
	return share;
}

void sample_counts_take(struct sample_counts *counts, const struct event *sample, uint64_t *taken)
{
	const struct analysis *analysis = counts->analysis;
	const struct step *step = &analysis->step;
	bool by_thread = analysis->facts.has[EVENT_SWITCH];
	size_t width = analysis->width;
	int32_t tid = event_tid(sample);
	struct account *account;
	struct share *share;

	memset(taken, 0, width * sizeof(*taken));
	if (!sample->counted || !step->thread)
		return;
	/* Between sched_switch and the switch itself, a sample still has the last thread's stack. */
	if (by_thread && tid != NO_TID && step->thread->tid != NO_TID && tid != step->thread->tid)
		return;
	account = account_of(counts, step, is_in_softirq(step->thread));
	share = share_of(account, sample->type, width);
	for (size_t i = 0; (by_thread || share->tid == tid) && i < width; i++)
		taken[i] = account->totals[i] - share->taken[i];
	memcpy(share->taken, account->totals, width * sizeof(*taken));
	share->tid = tid;
}
