/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A table holds the rows of one CPU for one interval, hashed by their keys. It has one owner at a
 * time: the CPU while the interval lasts, and then the reader. Rows are taken in order from memory
 * that is allocated beforehand, and are never removed one by one.
 */
#ifndef TALLYTRACE_SUMS_TABLE_H
#define TALLYTRACE_SUMS_TABLE_H

#include <linux/bitops.h>
#include <linux/cache.h>
#include <linux/hash.h>
#include <tallytrace/sums.h>

struct cgroup;

struct lttng_key {
	const void *subject; /* a task's cgroup, or an interrupt's name */
	u64 id; /* of a thread or a process, or an interrupt's number */
	u32 activity; /* a task's call and spans, or what no task has for an interrupt */
};

struct lttng_row {
	struct lttng_row *next;
	struct lttng_key key;
	struct cgroup *cgroup; /* a reference, so that its path outlasts its removal; or NULL */
	/* From here on it is what a reader gets. The histograms follow the counters. */
	struct tallytrace_abi_row abi;
	u64 counters[];
};

struct lttng_table {
	struct lttng_row **heads;
	unsigned int shift; /* leaves as many bits of a hash as there are @heads */
	unsigned int row_size;
	unsigned int nr_rows, max_rows; /* both with the fixed rows */
	u8 *rows;
	u64 serial; /* not 0, and new each time that any table is emptied */
};

/* The next three take the number of keys, which leaves out the fixed rows. */
size_t lttng_table_bytes(unsigned int max_keys, unsigned int row_size);
int lttng_table_init(struct lttng_table *table, unsigned int max_keys, unsigned int row_size,
		     int node);
/* Both may sleep. Freeing accepts a zeroed table. */
void lttng_table_empty(struct lttng_table *table);
void lttng_table_free(struct lttng_table *table);

/* Returns a zeroed row for @key, which the table lacks; or NULL if it is full. */
struct lttng_row *lttng_table_add(struct lttng_table *table, const struct lttng_key *key);

/* The number of a fixed row is its kind. */
static inline struct lttng_row *lttng_table_row(const struct lttng_table *table,
						unsigned int number)
{
	return (struct lttng_row *)(table->rows + (size_t)number * table->row_size);
}

static __always_inline struct lttng_row **lttng_table_head(const struct lttng_table *table,
							   struct lttng_key key)
{
	u32 mixed = (unsigned long)key.subject / L1_CACHE_BYTES + key.id + (key.activity << 12);

	return &table->heads[__hash_32(mixed) >> table->shift];
}

static __always_inline struct lttng_row *lttng_table_find(const struct lttng_table *table,
							  struct lttng_key key)
{
	struct lttng_row *row = *lttng_table_head(table, key);

	while (likely(row) && unlikely(row->key.subject != key.subject || row->key.id != key.id ||
				       row->key.activity != key.activity))
		row = row->next;
	return row;
}

/* @offset is that of the histogram in @row. */
static __always_inline void lttng_row_add_time(struct lttng_row *row, unsigned int offset, u64 ns)
{
	struct tallytrace_abi_histogram *histogram = (void *)row + offset;
	/* A bucket includes its limit, as those of Prometheus do. */
	u64 below = (ns - !!ns) | GENMASK_ULL(TALLYTRACE_ABI_BUCKET_SHIFT - 1, 0);
	unsigned long top = IS_ENABLED(CONFIG_64BIT) ? __fls(below) : fls64(below) - 1;

	histogram->sum += ns;
	if (unlikely(ns > BIT_ULL(TALLYTRACE_ABI_BUCKET_SHIFT + TALLYTRACE_ABI_BUCKETS - 1)))
		histogram->buckets[TALLYTRACE_ABI_BUCKETS - 1]++;
	else
		histogram->buckets[top - (TALLYTRACE_ABI_BUCKET_SHIFT - 1)]++;
}

#endif
