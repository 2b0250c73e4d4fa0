// SPDX-License-Identifier: GPL-2.0-only
#include "counter/gap.h"
#include "lttng-events.h"
#include "ring/ring.h"

static const struct ctf_label reasons[] = {
	CTF_LABEL("offline", LTTNG_GAP_OFFLINE),     CTF_LABEL("suspend", LTTNG_GAP_SUSPEND),
	CTF_LABEL("failed", LTTNG_GAP_FAILED),	     CTF_LABEL("stopped", LTTNG_GAP_STOPPED),
	CTF_LABEL("other_pmu", LTTNG_GAP_OTHER_PMU), CTF_LABEL("no_memory", LTTNG_GAP_NO_MEMORY),
	CTF_LABEL("unread", LTTNG_GAP_UNREAD),	     CTF_LABEL("bad_read", LTTNG_GAP_BAD_READ),
};

static const struct ctf_field fields[] = {
	CTF_STR("counter"),    CTF_INT(u32, "number"), CTF_LABELLED(u8, "reason", reasons),
	CTF_INT(s32, "error"), CTF_INT(u64, "begin"),  CTF_INT(u64, "end"),
};

const struct lttng_event_desc lttng_gap_desc = LTTNG_DESC("lttng_counter_gap", fields);

const char *lttng_gap_reason_name(enum lttng_gap_reason reason)
{
	return reasons[reason].name;
}

/* Returns false if an NMI has changed the log since it was at @from. */
static bool advance(struct lttng_gap_log *log, u32 from, u32 to)
{
	/* Partner: describe(), in an NMI. With the serial it finds the entry whole. */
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
	begin_at(log, reason, error, ring_clock());
}

void lttng_gap_end(struct lttng_gap_log *log)
{
	u32 serial;

	do {
		serial = READ_ONCE(log->serial);
		if (!(serial & 1))
			return;
		log->gaps[lttng_gap_latest(log, serial) - log->gaps].end = ring_clock();
	} while (!advance(log, serial, serial + 1));
}

static bool is_open_for_long(const struct lttng_gap_log *log)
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
	if (!is_open_for_long(log))
		lttng_gap_end(log);
}

void lttng_gap_insert(struct lttng_gap_log *log, enum lttng_gap_reason reason, u64 begin)
{
	if (is_open_for_long(log))
		return;
	begin_at(log, reason, 0, begin);
	lttng_gap_end(log);
}

static const struct lttng_gap_log *log_of(const struct lttng_counter_field *field,
					  enum lttng_gap_origin origin, unsigned int cpu)
{
	if (origin == LTTNG_GAP_OF_COUNTER)
		return &lttng_counters_of(cpu)[field->view.slot].gaps;
	return field->view.kind == TALLYTRACE_ABI_VIEW_CPU ? NULL : &lttng_threads_of(cpu)->gaps;
}

void lttng_gaps_start(const struct lttng_contexts *contexts)
{
	unsigned int cpu;

	for (unsigned int i = 0; i < contexts->nr_counter_fields; i++) {
		const struct lttng_counter_field *field = contexts->counter_fields[i];

		for_each_possible_cpu(cpu) {
			u32 *serials = per_cpu_ptr(field->seen, cpu)->serials;

			for (int origin = 0; origin < LTTNG_NR_GAP_ORIGINS; origin++) {
				const struct lttng_gap_log *log = log_of(field, origin, cpu);

				serials[origin] = log ? READ_ONCE(log->serial) & ~1 : 0;
			}
		}
	}
}

static void describe(struct lttng_gap_notice *notice, const char *name,
		     const struct lttng_gap_log *log)
{
	size_t length = strlen(name) + 1;
	struct lttng_gap gap;
	u32 number;

	do {
		notice->serial = READ_ONCE(log->serial);
		barrier();
		gap = *lttng_gap_latest(log, notice->serial);
		barrier();
	} while (notice->serial != READ_ONCE(log->serial));
	if (notice->serial & 1)
		gap.end = 0;
	number = (notice->serial + 1) / 2;
	memcpy(notice->payload, name, length);
	memcpy(notice->payload + length, &number, sizeof(number));
	memcpy(notice->payload + length + sizeof(number), &gap, sizeof(gap));
	notice->size = length + sizeof(number) + sizeof(gap);
}

bool lttng_gap_pending(const struct lttng_contexts *contexts, unsigned int index,
		       struct lttng_gap_notice *notice)
{
	const struct lttng_counter_field *field = contexts->counter_fields[index];

	for (int origin = 0; origin < LTTNG_NR_GAP_ORIGINS; origin++) {
		const struct lttng_gap_log *log = log_of(field, origin, raw_smp_processor_id());

		notice->seen = &raw_cpu_ptr(field->seen)->serials[origin];
		if (log && READ_ONCE(log->serial) != READ_ONCE(*notice->seen)) {
			describe(notice, field->name, log);
			return true;
		}
	}
	return false;
}

bool lttng_gap_reported_open(const struct lttng_contexts *contexts, unsigned int index)
{
	const u32 *serials = raw_cpu_ptr(contexts->counter_fields[index]->seen)->serials;

	return (serials[LTTNG_GAP_OF_COUNTER] | serials[LTTNG_GAP_OF_THREADS]) & 1;
}
