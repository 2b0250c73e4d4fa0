// SPDX-License-Identifier: GPL-2.0-only
/* Opens and closes the gaps in a log, which an NMI may read or change at any point. */
#include "base/clock.h"
#include "base/frame.h"
#include "counter/gap.h"

const struct ctf_label lttng_gap_reasons[] = {
	CTF_LABEL("offline", LTTNG_GAP_OFFLINE),     CTF_LABEL("suspend", LTTNG_GAP_SUSPEND),
	CTF_LABEL("failed", LTTNG_GAP_FAILED),	     CTF_LABEL("stopped", LTTNG_GAP_STOPPED),
	CTF_LABEL("other_pmu", LTTNG_GAP_OTHER_PMU), CTF_LABEL("no_memory", LTTNG_GAP_NO_MEMORY),
	CTF_LABEL("unread", LTTNG_GAP_UNREAD),	     CTF_LABEL("bad_read", LTTNG_GAP_BAD_READ),
};

/* Returns false if an NMI has changed the log since it was at @from. */
static bool advance(struct lttng_gap_log *log, u32 from, u32 to)
{
	/* Partner: describe_gap(), in an NMI. With the serial it finds the entry whole. */
	barrier();
	if (cmpxchg_local(&log->serial, from, to) != from)
		return false;
	this_cpu_inc(lttng_cpu.gap_epoch);
	return true;
}

/* A gap that is open for another reason goes on under a new number, with the same beginning. */
static void begin_at(struct lttng_gap_log *log, enum lttng_gap_reason reason, int error, u64 begin)
{
	const struct lttng_gap *old;
	u32 serial, open;

	do {
		serial = READ_ONCE(log->serial);
		open = serial & 1;
		old = lttng_gap_latest(log, serial);
		if (open && old->reason == reason && old->error == error)
			return;
		log->gaps[old == log->gaps] =
			(struct lttng_gap){ reason, error, open ? min(old->begin, begin) : begin };
	} while (!advance(log, serial, serial + 1 + open));
}

void lttng_gap_begin(struct lttng_gap_log *log, enum lttng_gap_reason reason, int error)
{
	begin_at(log, reason, error, lttng_clock());
}

void lttng_gap_end(struct lttng_gap_log *log)
{
	u32 serial;

	do {
		serial = READ_ONCE(log->serial);
		if (!(serial & 1))
			return;
		log->gaps[lttng_gap_latest(log, serial) - log->gaps].end = lttng_clock();
	} while (!advance(log, serial, serial + 1));
}

static bool is_open_for_other_reason(const struct lttng_gap_log *log)
{
	u32 serial = READ_ONCE(log->serial);

	return serial & 1 && lttng_gap_latest(log, serial)->reason != LTTNG_GAP_UNREAD;
}

void lttng_gap_begin_unread(struct lttng_gap_log *log)
{
	if (!lttng_gap_is_open(log))
		lttng_gap_begin(log, LTTNG_GAP_UNREAD, 0);
}

void lttng_gap_end_unread(struct lttng_gap_log *log)
{
	if (!is_open_for_other_reason(log))
		lttng_gap_end(log);
}

void lttng_gap_insert(struct lttng_gap_log *log, enum lttng_gap_reason reason, u64 begin)
{
	if (is_open_for_other_reason(log))
		return;
	begin_at(log, reason, 0, begin);
	lttng_gap_end(log);
}
