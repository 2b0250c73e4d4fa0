// SPDX-License-Identifier: MIT
/* Adds the held rows up by a part of their key, and answers questions about a row. */
/* checkpatch: ignore CONSTANT_COMPARISON: both sides of the assertion are constants */
#include <string.h>

#include "sums.h"

#define FIGURE(field) tt_figure(offsetof(struct tallytrace_abi_row, field))
#define ID_MASK	      ((1U << TALLYTRACE_ABI_ID_BITS) - 1)

_Static_assert((int)TALLYTRACE_ROW_SOFTIRQ == TALLYTRACE_ABI_ROW_SOFTIRQ &&
		       (int)TALLYTRACE_DELAY_THROTTLED == TALLYTRACE_ABI_DELAY_THROTTLED,
	       "these are passed on as they are");

struct tallytrace_row *tt_row_get(const struct tallytrace_sums *sums, struct tt_set *rows,
				  const struct tt_key *key)
{
	size_t size = sizeof(struct tallytrace_row) + sums->interval.row_size - TT_FIGURES_AT;
	struct tallytrace_row *row = tt_set_find(rows, key) ?: tt_set_add(rows, key, size);

	if (row)
		row->sums = sums;
	return row;
}

void tt_row_add(struct tallytrace_row *row, const uint64_t *figures, const uint8_t *gaps)
{
	size_t count = tt_figure(row->sums->interval.row_size);

	for (size_t i = 0; i < count; i++)
		row->figures[i] += figures[i];
	for (size_t i = 0; i < row->sums->nr_counters; i++)
		row->gaps[i] |= gaps[i];
}

static struct tt_key narrow_key(const struct tt_key *key, unsigned int by)
{
	return (struct tt_key){
		.thread = by & TALLYTRACE_BY_THREAD ? key->thread : 0,
		.process = by & (TALLYTRACE_BY_THREAD | TALLYTRACE_BY_PROCESS) ? key->process : 0,
		.cgroup = by & TALLYTRACE_BY_CGROUP ? key->cgroup : 0,
		.irq_name = by & TALLYTRACE_BY_IRQ ? key->irq_name : 0,
		.irq = by & TALLYTRACE_BY_IRQ ? key->irq : 0,
		.cpu = by & TALLYTRACE_BY_CPU ? key->cpu : 0,
		.call = by & TALLYTRACE_BY_SYSCALL ? key->call : 0,
		.kind = key->kind,
	};
}

/* The spans that ended in @held were its innermost, so they are not instances of one around it. */
static void take_back_spans(struct tallytrace_row *row, const struct tallytrace_row *held)
{
	size_t first = tt_figure(row->sums->interval.histograms_at[TALLYTRACE_ABI_SPAN_ELAPSED]);

	row->figures[FIGURE(instances)] -= held->figures[FIGURE(instances)];
	for (size_t i = 0; i < sizeof(struct tallytrace_abi_histogram) / sizeof(uint64_t); i++)
		row->figures[first + i] -= held->figures[first + i];
}

static int add_to_groups(struct tt_set *groups, const struct tallytrace_row *held, unsigned int by)
{
	const struct tt_name *innermost =
		by & TALLYTRACE_BY_SPAN ? tt_name_find(held->sums, TT_SPAN_LIST, held->key.span) :
					  NULL;
	const struct tt_name *list = innermost;
	struct tt_key key = narrow_key(&held->key, by);

	do {
		struct tallytrace_row *row;

		key.span = list ? list->inner : 0;
		row = tt_row_get(held->sums, groups, &key);
		if (!row)
			return tt_no_memory();
		tt_row_add(row, held->figures, held->gaps);
		if (list != innermost)
			take_back_spans(row, held);
		list = list ? list->outer : NULL;
	} while (list);
	return 0;
}

int tallytrace_sums_rows(const struct tallytrace_sums *sums, unsigned int by,
			 int (*visit)(const struct tallytrace_row *row, void *data), void *data)
{
	/* A thread's row also tells its process. */
	unsigned int known = sums->by |
			     (sums->by & TALLYTRACE_BY_THREAD ? TALLYTRACE_BY_PROCESS : 0);
	struct tt_set groups = { .key_words = sums->rows.key_words };
	int result = 0;

	if (by & ~known)
		return tt_fail(-EINVAL, "the sums were not created with the keys %#x", by & ~known);
	for (size_t i = 0; i < sums->rows.size && !result; i++) {
		if (sums->rows.items[i])
			result = add_to_groups(&groups, sums->rows.items[i], by);
	}
	for (size_t i = 0; i < groups.size && !result; i++) {
		if (groups.items[i])
			result = visit(groups.items[i], data);
	}
	tt_set_clear(&groups);
	return result;
}

enum tallytrace_row_kind tallytrace_row_kind(const struct tallytrace_row *row)
{
	return row->key.kind;
}

static bool has_ended(const struct tallytrace_row *row)
{
	const struct tt_name *name =
		row->key.thread ? tt_name_find(row->sums, TT_THREAD_NAME, row->key.thread) :
				  tt_name_find(row->sums, TT_PROCESS_NAME, row->key.process);

	return name && name->ended;
}

uint64_t tallytrace_row_value(const struct tallytrace_row *row, enum tallytrace_row_value value)
{
	switch (value) {
	case TALLYTRACE_VALUE_TIME:
		return row->figures[FIGURE(time)];
	case TALLYTRACE_VALUE_SWITCHES:
		/* Switches between two threads outside the scope are not counted. */
		return row->key.kind == TALLYTRACE_ROW_OUTSIDE ? 0 : row->figures[FIGURE(switches)];
	case TALLYTRACE_VALUE_CALLS:
		return row->figures[FIGURE(calls)];
	case TALLYTRACE_VALUE_ERRORS:
		return row->figures[FIGURE(errors)];
	case TALLYTRACE_VALUE_INSTANCES:
		return row->figures[FIGURE(instances)];
	case TALLYTRACE_VALUE_TID:
		return row->key.thread & ID_MASK;
	case TALLYTRACE_VALUE_PID:
		return row->key.process & ID_MASK;
	case TALLYTRACE_VALUE_THREAD_KEY:
		return row->key.thread;
	case TALLYTRACE_VALUE_PROCESS_KEY:
		return row->key.process;
	case TALLYTRACE_VALUE_CGROUP_ID:
		return row->key.cgroup;
	case TALLYTRACE_VALUE_IRQ:
		return row->key.irq;
	case TALLYTRACE_VALUE_CPU:
		return row->key.cpu;
	case TALLYTRACE_VALUE_ENDED:
		return has_ended(row);
	}
	return 0;
}

static const char *call_name(const struct tallytrace_row *row)
{
	uint32_t call = row->key.call;

	if (call == TALLYTRACE_ABI_TRACER_CALL)
		return "[tracer]";
	if (!call || call > TT_SUMS_CALLS)
		return NULL;
	return row->sums->call_names[call - 1] ?: "[unknown]";
}

static const char *text_of(const struct tallytrace_row *row, enum tt_name_kind kind, uint64_t id)
{
	const struct tt_name *name = tt_name_find(row->sums, kind, id);

	return name ? name->text : NULL;
}

const char *tallytrace_row_name(const struct tallytrace_row *row, unsigned int by)
{
	switch (by) {
	case TALLYTRACE_BY_THREAD:
		return text_of(row, TT_THREAD_NAME, row->key.thread);
	case TALLYTRACE_BY_PROCESS:
		return text_of(row, TT_PROCESS_NAME, row->key.process);
	case TALLYTRACE_BY_CGROUP:
		return text_of(row, TT_CGROUP_NAME, row->key.cgroup);
	case TALLYTRACE_BY_SYSCALL:
		return call_name(row);
	case TALLYTRACE_BY_IRQ:
		return text_of(row, TT_IRQ_NAME, row->key.irq_name);
	case TALLYTRACE_BY_SPAN:
		return text_of(row, TT_SPAN_NAME, row->key.span);
	default:
		return NULL;
	}
}

int tallytrace_row_counter(const struct tallytrace_row *row, unsigned int index, uint64_t *value)
{
	if (index >= row->sums->nr_counters)
		return tt_fail(-EINVAL, "the sums have no counter %u", index);
	*value = row->figures[tt_figure(row->sums->interval.counters_at) + index];
	return row->gaps[index];
}

const char *tallytrace_gap_name(unsigned int reason)
{
	static const char *const names[] = { "offline",	  "suspend",   "failed", "stopped",
					     "other_pmu", "no_memory", "unread", "bad_read" };

	return reason < ARRAY_SIZE(names) ? names[reason] : NULL;
}

int tallytrace_row_histogram(const struct tallytrace_row *row, enum tallytrace_histogram histogram,
			     const uint64_t **buckets, uint64_t *sum_ns)
{
	const uint32_t *offsets = row->sums->interval.histograms_at;
	const uint64_t *figures;

	if ((unsigned int)histogram >= TALLYTRACE_ABI_HISTOGRAMS || !offsets[histogram])
		return 0;
	figures = &row->figures[tt_figure(offsets[histogram])];
	*sum_ns = figures[0];
	*buckets = figures + 1;
	return TALLYTRACE_ABI_BUCKETS;
}

uint64_t tallytrace_bucket_limit(unsigned int bucket)
{
	if (bucket >= TALLYTRACE_ABI_BUCKETS - 1)
		return UINT64_MAX;
	return 1ULL << (TALLYTRACE_ABI_BUCKET_SHIFT + bucket);
}
