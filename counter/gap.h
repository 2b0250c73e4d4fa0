/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A gap is a stretch of time in which a CPU's values of a counter field are not true. Each counter
 * has a log of gaps on each CPU, and so has the thread table. A channel reports a change in a log
 * before its next record on that CPU.
 */
#ifndef TALLYTRACE_COUNTER_GAP_H
#define TALLYTRACE_COUNTER_GAP_H

#include "ctf/types.h"

/* Why a CPU's values are not true. The numbers are recorded in traces. */
enum lttng_gap_reason {
	LTTNG_GAP_OFFLINE,
	LTTNG_GAP_SUSPEND,
	LTTNG_GAP_FAILED, /* it could not be opened */
	LTTNG_GAP_STOPPED, /* perf took it off the PMU */
	LTTNG_GAP_OTHER_PMU, /* only another kind of core has it */
	LTTNG_GAP_NO_MEMORY, /* for a thread's totals */
	LTTNG_GAP_UNREAD, /* it could not be read just then; no counts are lost */
	LTTNG_GAP_BAD_READ, /* a reading was below an earlier one */
	LTTNG_NR_GAP_REASONS,
};

extern const struct ctf_label lttng_gap_reasons[LTTNG_NR_GAP_REASONS];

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
/* The same for LTTNG_GAP_UNREAD. These two leave alone a gap that is open for another reason. */
void lttng_gap_begin_unread(struct lttng_gap_log *log);
void lttng_gap_end_unread(struct lttng_gap_log *log);
/* Logs a gap from @begin to now. */
void lttng_gap_insert(struct lttng_gap_log *log, enum lttng_gap_reason reason, u64 begin);

#endif
