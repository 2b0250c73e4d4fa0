/* SPDX-License-Identifier: MIT */
/* Sums hold the rows that have been read from the kernel, and the names that those refer to. */
#ifndef TALLYTRACE_LIB_SUMS_H
#define TALLYTRACE_LIB_SUMS_H

#include <tallytrace/sums.h>

#include "hash-set.h"

#define TT_SUMS_CALLS (2UL * (TALLYTRACE_ABI_UNKNOWN_CALL + 1))

enum tt_name_kind {
	TT_THREAD_NAME,
	TT_PROCESS_NAME,
	TT_CGROUP_NAME,
	TT_IRQ_NAME,
	TT_SPAN_NAME, /* by a hash of the text */
	TT_SPAN_LIST, /* by the kernel's number for a list of open spans; it has no text */
};

struct tt_name {
	uint64_t kind, id; /* the key */
	uint64_t named_at;
	bool ended;
	/* For a list: the id of its innermost span's name, and the list of those around that. */
	uint64_t inner;
	const struct tt_name *outer;
	char text[];
};

/* A part that a row lacks is 0. It has no padding. */
struct tt_key {
	uint64_t thread, process, cgroup;
	uint64_t irq_name;
	uint64_t span; /* a list's id in a held row, and a name's in one that is visited */
	uint32_t irq, cpu;
	uint32_t call, kind;
};

struct tallytrace_row {
	struct tt_key key;
	const struct tallytrace_sums *sums;
	uint8_t gaps[TALLYTRACE_ABI_SUMS_COUNTERS];
	/* The kernel's row from its field "switches" on, all of which can be added up. */
	uint64_t figures[];
};

struct tallytrace_sums {
	int fd;
	unsigned int by, nr_counters;
	char *call_names[TT_SUMS_CALLS]; /* by their index, and NULL where there is no such call */
	struct tallytrace_abi_interval interval; /* the last one */
	/* Where in it to go on, after a read that failed half way. */
	bool unfinished;
	uint32_t next_cpu, next_row;

	uint64_t elapsed, lost;
	struct tt_set rows; /* of struct tallytrace_row */
	struct tt_set names; /* of struct tt_name */
};

#define TT_FIGURES_AT offsetof(struct tallytrace_abi_row, switches)

/* Where the figure at @offset of the kernel's row is among ours. */
static inline size_t tt_figure(size_t offset)
{
	return (offset - TT_FIGURES_AT) / sizeof(uint64_t);
}

/* Returns the row for @key, which is added if @rows lacks it; or NULL if there is no memory. */
struct tallytrace_row *tt_row_get(const struct tallytrace_sums *sums, struct tt_set *rows,
				  const struct tt_key *key);
void tt_row_add(struct tallytrace_row *row, const uint64_t *figures, const uint8_t *gaps);
struct tt_name *tt_name_find(const struct tallytrace_sums *sums, enum tt_name_kind kind,
			     uint64_t id);

#endif
