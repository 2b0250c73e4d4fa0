// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters as context fields of a channel: adding them, and describing their gaps for the event
 * lttng_counter_gap. Their values come from counter/.
 */
#include <linux/slab.h>

#include "base/refusal.h"
#include "context/counters.h"
#include "counter/hook.h"
#include "ctf/names.h"

static const struct ctf_field gap_fields[] = {
	CTF_STR("counter"),
	CTF_INT(u32, "number"),
	CTF_LABELLED(u8, "reason", lttng_gap_reasons),
	CTF_INT(s32, "error"),
	CTF_INT(u64, "begin"),
	CTF_INT(u64, "end"),
};

const struct lttng_event_desc lttng_gap_desc = LTTNG_DESC("lttng_counter_gap", gap_fields);

static int open_field(struct lttng_contexts *contexts, struct lttng_counter_field *field,
		      const struct tallytrace_abi_context *request, const struct lttng_spec *spec)
{
	const struct ctf_field described = CTF_INT(u64, field->name);
	struct lttng_view *view = &field->view;
	int ret;

	if (strscpy(field->name, request->name, sizeof(field->name)) <= 0)
		return lttng_refuse(-EINVAL, "a counter's name has from 1 to %d bytes",
				    LTTNG_NAME_LEN - 1);
	ctf_clean_name(field->name);
	ret = lttng_contexts_check_room(contexts, &described, 1);
	if (ret)
		return ret;
	if (contexts->nr_counter_fields == LTTNG_MAX_COUNTER_FIELDS)
		return lttng_refuse(-ENOSPC, "a channel can have %d counter fields at most",
				    LTTNG_MAX_COUNTER_FIELDS);
	if (request->view > TALLYTRACE_ABI_VIEW_CALL)
		return lttng_refuse(-EINVAL, "counter view %u is unknown", request->view);
	ret = lttng_view_open(view, spec, request->view, field->name);
	if (ret)
		return ret;
	lttng_contexts_append(contexts, &described, 1, LTTNG_PUT_VALUE + lttng_view_value(view));
	contexts->counter_fields[contexts->nr_counter_fields++] = field;
	contexts->values |= lttng_view_needs(view);
	return 0;
}

static void free_field(struct lttng_counter_field *field)
{
	free_percpu(field->seen);
	kfree(field);
}

int lttng_contexts_add_counter(struct lttng_contexts *contexts,
			       const struct tallytrace_abi_context *request,
			       const struct lttng_spec *spec)
{
	struct lttng_counter_field *field = kzalloc(sizeof(*field), GFP_KERNEL);
	int ret;

	if (!field)
		return -ENOMEM;
	field->seen = alloc_percpu(struct lttng_gaps_seen);
	ret = field->seen ? open_field(contexts, field, request, spec) : -ENOMEM;
	if (ret)
		free_field(field);
	return ret;
}

const struct lttng_counter_field *lttng_contexts_find_counter(const struct lttng_contexts *contexts,
							      const char *name)
{
	lockdep_assert_held(&lttng_lock);
	for (unsigned int i = 0; i < contexts->nr_counter_fields; i++)
		if (!strcmp(contexts->counter_fields[i]->name, name))
			return contexts->counter_fields[i];
	return NULL;
}

void lttng_contexts_name_at_switch(const struct lttng_contexts *contexts, struct ctf_text *names)
{
	for (unsigned int i = 0; i < contexts->nr_counter_fields; i++) {
		const struct lttng_counter_field *field = contexts->counter_fields[i];

		if (lttng_counter_spec(field->view.slot)->flags & TALLYTRACE_ABI_AT_SWITCH)
			ctf_printf(names, "%s%s", names->length ? " " : "", field->name);
	}
}

void lttng_contexts_free_counters(struct lttng_contexts *contexts)
{
	for (unsigned int i = 0; i < contexts->nr_counter_fields; i++) {
		lttng_view_close(&contexts->counter_fields[i]->view);
		free_field(contexts->counter_fields[i]);
	}
}

/* The CPU view does not depend on the thread table, so it has no log of that origin. */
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

/*
 * An NMI may change the log while we copy from it, so the copy is repeated until the serial holds
 * still. The barriers' partner is advance() in counter/gap.c.
 */
static void describe_gap(struct lttng_gap_notice *notice, const char *name,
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
		notice->earlier = READ_ONCE(*notice->seen);
		if (log && READ_ONCE(log->serial) != notice->earlier) {
			notice->bit = BIT_ULL(index);
			describe_gap(notice, field->name, log);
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
