/* SPDX-License-Identifier: MIT */
/* Reads sums in intervals. */
#ifndef TALLYTRACE_LIVE_TICKER_H
#define TALLYTRACE_LIVE_TICKER_H

#include <stdbool.h>
#include <stdint.h>

#include <tallytrace.h>

/* However long an interval is, the kernel's tables are emptied this often, or they would fill. */
#define READ_INTERVAL_NS UINT64_C(1000000000)

/* Times are those of now_ns(). */
struct ticker {
	struct tallytrace_sums *sums;
	uint64_t interval_ns; /* or 0 for one interval that never ends */
	uint64_t ends_at; /* the present interval */
	uint64_t read_at; /* ticker_read() is due then */
	bool continues; /* the rows that are held are a part of the present interval */
};

/* Begins the first interval, which is @first_ns long. The caller keeps @sums. */
void ticker_start(struct ticker *ticker, struct tallytrace_sums *sums, uint64_t interval_ns,
		  uint64_t first_ns);
/* Returns 1 if the sums now hold a whole interval, 0 if not, and the library's error. */
int ticker_read(struct ticker *ticker);

#endif
