// SPDX-License-Identifier: GPL-2.0-only
/* The memory of a table, and adding and removing its rows. */
#include <linux/log2.h>
#include <linux/slab.h>

#include "compat/cgroup.h"
#include "sums/table.h"

/* With this many chains for each key, a search in a full table is as short as in an empty one. */
#define HEADS_PER_KEY 4

static atomic64_t last_serial;

static unsigned int head_bits(unsigned int max_keys)
{
	return order_base_2(max(max_keys, 1U) * HEADS_PER_KEY);
}

static size_t rows_bytes(unsigned int max_keys, unsigned int row_size)
{
	return (size_t)(TALLYTRACE_ABI_FIXED_ROWS + max_keys) * row_size;
}

size_t lttng_table_bytes(unsigned int max_keys, unsigned int row_size)
{
	return rows_bytes(max_keys, row_size) + (sizeof(struct lttng_row *) << head_bits(max_keys));
}

static void start_afresh(struct lttng_table *table)
{
	table->serial = atomic64_inc_return(&last_serial);
	for (table->nr_rows = 0; table->nr_rows < TALLYTRACE_ABI_FIXED_ROWS; table->nr_rows++)
		lttng_table_row(table, table->nr_rows)->abi.kind = table->nr_rows;
}

int lttng_table_init(struct lttng_table *table, unsigned int max_keys, unsigned int row_size,
		     int node)
{
	u8 *memory = kvzalloc_node(lttng_table_bytes(max_keys, row_size),
				   GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN, node);

	if (!memory)
		return -ENOMEM;
	*table = (struct lttng_table){
		.heads = (struct lttng_row **)(memory + rows_bytes(max_keys, row_size)),
		.shift = 32 - head_bits(max_keys),
		.row_size = row_size,
		.max_rows = TALLYTRACE_ABI_FIXED_ROWS + max_keys,
		.rows = memory,
	};
	start_afresh(table);
	return 0;
}

struct lttng_row *lttng_table_add(struct lttng_table *table, const struct lttng_key *key)
{
	struct lttng_row **head = lttng_table_head(table, *key), *row;

	if (table->nr_rows == table->max_rows)
		return NULL;
	row = lttng_table_row(table, table->nr_rows++);
	row->key = *key;
	row->next = *head;
	*head = row;
	return row;
}

/* Only the rows in use are touched, so that an interval costs no more than its keys. */
void lttng_table_empty(struct lttng_table *table)
{
	for (unsigned int i = 0; i < table->nr_rows; i++) {
		struct lttng_row *row = lttng_table_row(table, i);

		*lttng_table_head(table, row->key) = NULL;
		if (row->cgroup)
			compat_cgroup_put(row->cgroup);
		memset(row, 0, table->row_size);
		cond_resched();
	}
	start_afresh(table);
}

void lttng_table_free(struct lttng_table *table)
{
	if (table->rows)
		lttng_table_empty(table);
	kvfree(table->rows);
}
