/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counters: one running total per CPU for each distinct thing that is counted, shared
 * by all who want it. lttng-context-perf-counters.c keeps them; this is how probes read them.
 */
#ifndef TALLYTRACE_CONTEXT_COUNTER_H
#define TALLYTRACE_CONTEXT_COUNTER_H

#include "context/gap.h"
#include "context/register.h"
#include "context/spec.h"
#include "core/frame.h"

struct seq_file;

enum lttng_read_method {
	LTTNG_READ_NONE, /* in a gap */
	LTTNG_READ_COUNT, /* perf keeps the event's count up to date */
	LTTNG_READ_PMU, /* through pmu->read */
	LTTNG_READ_REGISTER,
};

/* A counter on one CPU, which alone writes to this. */
struct lttng_counter_cpu {
	struct perf_event *event;
	u64 base; /* the total when @event started */
	u64 last; /* the latest total given out */
	/* The register is known to fit the event's state while its count and index are these. */
	u64 settled_count;
	int settled_index;
	unsigned int number; /* of the register */
	u64 mask;
	enum lttng_read_method method;
	struct lttng_gap_log gaps;
} __aligned(128);

/* Under lttng_lock. Returns the counter's slot, or an error. @name is for messages. */
int lttng_counter_get(const struct lttng_spec *spec, const char *name);
void lttng_counter_put(unsigned int slot);
const struct lttng_spec *lttng_counter_spec(unsigned int slot);
void lttng_counters_show(struct seq_file *file);

/* Indexed by slot. */
struct lttng_counter_cpu *lttng_counters_of(unsigned int cpu);
u64 lttng_counter_read_slowly(struct lttng_counter_cpu *counter, struct lttng_frame *frame);

static __always_inline u64 lttng_counter_read(struct lttng_counter_cpu *counter,
					      struct lttng_frame *frame)
{
#ifdef CONFIG_PERF_EVENTS
	enum lttng_read_method method = READ_ONCE(counter->method);
	struct perf_event *event = counter->event;
	u64 count, previous, value;

	if (method == LTTNG_READ_COUNT) {
		value = counter->base + local64_read(&event->count);
	} else if (likely(method == LTTNG_READ_REGISTER)) {
		/* An interrupt that reprograms the counter in between changes one of the two. */
		count = local64_read(&event->count);
		previous = local64_read(&event->hw.prev_count);
		if (unlikely(count != counter->settled_count ||
			     READ_ONCE(event->hw.idx) != counter->settled_index ||
			     READ_ONCE(event->hw.state)))
			goto slow;
		value = lttng_register_read(counter->number) - previous;
		value = counter->base + count + (value & counter->mask);
		barrier();
		if (unlikely(local64_read(&event->count) != count ||
			     local64_read(&event->hw.prev_count) != previous ||
			     value < counter->last))
			goto slow;
	} else {
		goto slow;
	}
	WRITE_ONCE(counter->last, value);
	return value;
slow:
#endif
	return lttng_counter_read_slowly(counter, frame);
}

/* Puts the counters whose slots are in @wanted into the frame, unless they are there. */
static __always_inline void lttng_counters_sample(struct lttng_frame *frame, u64 wanted)
{
	u64 missing = wanted & ~frame->have_counters;

	frame->have_counters |= wanted;
	for (; missing; missing &= missing - 1) {
		unsigned long slot = __ffs64(missing);

		frame->counter_values[slot] = lttng_counter_read(&frame->counters[slot], frame);
	}
}

int lttng_counters_init(void);
void lttng_counters_exit(void);

#endif
