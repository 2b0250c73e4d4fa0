/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gaps: stretches in which a CPU's values of a counter field are not true. Each
 * counter has a log of them on each CPU, and so have the threads' totals. A channel
 * tells of a change before its next record on that CPU.
 */
#ifndef TALLYTRACE_COUNTER_GAP_H
#define TALLYTRACE_COUNTER_GAP_H

#include <tallytrace/lttng-abi.h>

#include "counter/cpu-event.h"

struct lttng_contexts;
struct lttng_event_desc;
struct lttng_frame;

struct lttng_gap {
	u8 reason;
	s32 error;
	u64 begin;
	u64 end;
} __packed;

/* There are two entries, so that an NMI can read one while the next is written. */
struct lttng_gap_log {
	u32 serial; /* odd while a gap is open */
	struct lttng_gap gaps[2];
};

enum lttng_gap_origin {
	LTTNG_GAP_OF_COUNTER,
	LTTNG_GAP_OF_THREADS,
	LTTNG_NR_GAP_ORIGINS,
};

/* The serials that one field has reported on one CPU. */
struct lttng_gaps_seen {
	u32 serials[LTTNG_NR_GAP_ORIGINS];
};

static inline bool lttng_gap_is_open(const struct lttng_gap_log *log)
{
	return READ_ONCE(log->serial) & 1;
}

static inline const struct lttng_gap *lttng_gap_latest(const struct lttng_gap_log *log, u32 serial)
{
	return &log->gaps[(serial + 1) / 2 % 2];
}

/* On the log's CPU with interrupts off, or before anyone reads the log. */
void lttng_gap_begin(struct lttng_gap_log *log, enum lttng_gap_reason reason, int error);
void lttng_gap_end(struct lttng_gap_log *log);
/* The same for readings that are not true. These leave a gap that is open for another reason. */
void lttng_gap_begin_unread(struct lttng_gap_log *log);
void lttng_gap_end_unread(struct lttng_gap_log *log);
/* Logs a gap from @begin to now. */
void lttng_gap_insert(struct lttng_gap_log *log, enum lttng_gap_reason reason, u64 begin);
const char *lttng_gap_reason_name(enum lttng_gap_reason reason);

extern const struct lttng_event_desc lttng_gap_desc;

/* The payload of lttng_counter_gap, and what it reports. */
struct lttng_gap_notice {
	u32 *seen;
	u32 serial;
	size_t size;
	u8 payload[LTTNG_NAME_LEN + sizeof(u32) + sizeof(struct lttng_gap)];
};

/* Gaps that have closed by now are of no concern to the channel. */
void lttng_gaps_start(const struct lttng_contexts *contexts);
/* Fills in @notice if counter field @index has news on this CPU. */
bool lttng_gap_pending(const struct lttng_contexts *contexts, unsigned int index,
		       struct lttng_gap_notice *notice);
/* Whether the last that was reported of that field is an open gap. */
bool lttng_gap_reported_open(const struct lttng_contexts *contexts, unsigned int index);

static inline void lttng_gap_reported(const struct lttng_gap_notice *notice)
{
	WRITE_ONCE(*notice->seen, notice->serial);
}

#endif
