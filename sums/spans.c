// SPDX-License-Identifier: GPL-2.0-only
/* The sink that gets programs' spans, each thread's open ones, and the numbers of their lists. */
#include <linux/jhash.h>
#include <linux/nospec.h>
#include <linux/slab.h>

#include "base/refusal.h"
#include "event/enabler.h"
#include "sums/clock.h"
#include "sums/spans.h"
#include "sums/tally.h"

#define MAX_LISTS  4096
#define NR_PLACES  (2 * MAX_LISTS)
#define MAX_STACKS 2048 /* threads with a span open at one time */
#define MAX_DEPTH  32

/* A list of open spans, as its innermost one and the list of the rest. It never changes. */
struct span_list {
	u16 outer;
	char name[TALLYTRACE_MARK_NAME_MAX + 1];
};

/* Only its thread touches one. */
struct span_stack {
	unsigned int depth;
	unsigned int too_deep; /* open spans beyond MAX_DEPTH, which are not counted */
	struct open_span {
		u64 began;
		u32 hash; /* of the name, which @list lacks if it is LTTNG_SPAN_OVERFLOW */
		u16 list; /* of this span and those around it */
	} spans[MAX_DEPTH];
};

struct spans {
	atomic_t nr_lists;
	u32 places[NR_PLACES]; /* a hash table of the lists' numbers */
	struct span_list lists[1 + MAX_LISTS]; /* from 1, since 0 stands for no span */
	DECLARE_BITMAP(taken, MAX_STACKS);
	struct span_stack stacks[MAX_STACKS];
};

static struct spans *spans;

static u32 hash_name(const char *name)
{
	return jhash(name, strlen(name), 0);
}

/* Any CPU may add a list. If two add the same one at once, it has two numbers. */
static u16 add_list(u16 outer, const char *name, unsigned int place)
{
	int number = atomic_fetch_add_unless(&spans->nr_lists, 1, MAX_LISTS) + 1;

	if (number > MAX_LISTS)
		return LTTNG_SPAN_OVERFLOW;
	spans->lists[number].outer = outer;
	strscpy(spans->lists[number].name, name, sizeof(spans->lists[number].name));
	/* Partner: list_of(), which finds the list whole. Half of the places always stay free. */
	while (cmpxchg(&spans->places[place], 0, number))
		place = (place + 1) % NR_PLACES;
	return number;
}

static u16 list_of(u16 outer, const char *name, u32 hash)
{
	unsigned int place = jhash_2words(hash, outer, 0) % NR_PLACES;
	u32 number;

	if (outer == LTTNG_SPAN_OVERFLOW)
		return LTTNG_SPAN_OVERFLOW;
	/* Partner: add_list(). */
	for (; (number = smp_load_acquire(&spans->places[place])); place = (place + 1) % NR_PLACES)
		if (spans->lists[number].outer == outer && !strcmp(spans->lists[number].name, name))
			return number;
	return add_list(outer, name, place);
}

int lttng_span_describe(struct tallytrace_abi_span *span)
{
	const struct span_list *list;

	if (!span->span || span->span > atomic_read(&spans->nr_lists))
		return lttng_refuse(-ENOENT, "no spans have the number %u", span->span);
	list = &spans->lists[array_index_nospec(span->span, 1 + MAX_LISTS)];
	span->outer = list->outer;
	strscpy_pad(span->name, list->name, sizeof(span->name));
	return 0;
}

static struct span_stack *stack_of(const struct lttng_summed *thread)
{
	return thread->span_stack ? &spans->stacks[thread->span_stack - 1] : NULL;
}

static struct span_stack *take_stack(struct lttng_summed *thread)
{
	unsigned int number;

	for_each_clear_bit(number, spans->taken, MAX_STACKS) {
		/* Partner: lttng_spans_abandon(). The stack's last thread is done with it. */
		if (test_and_set_bit_lock(number, spans->taken))
			continue;
		thread->span_stack = number + 1;
		spans->stacks[number].depth = 0;
		spans->stacks[number].too_deep = 0;
		return &spans->stacks[number];
	}
	return NULL;
}

void lttng_spans_abandon(struct lttng_summed *thread)
{
	/* lttng_spans_stop() may zero it at any time. */
	unsigned int stack = READ_ONCE(thread->span_stack);

	/* Partner: take_stack(). */
	if (stack)
		clear_bit_unlock(stack - 1, spans->taken);
	thread->span_stack = 0;
}

static u16 list_below(const struct span_stack *stack, unsigned int depth)
{
	return depth ? stack->spans[depth - 1].list : 0;
}

static void begin_span(struct lttng_running *cpu, const char *name, u64 now)
{
	struct lttng_summed *thread = cpu->thread;
	struct span_stack *stack = NULL;
	u32 hash = hash_name(name);

	if (thread != &cpu->spare)
		stack = stack_of(thread) ?: take_stack(thread);
	if (!stack || stack->depth == MAX_DEPTH) {
		if (stack)
			stack->too_deep++;
		cpu->lost++;
		return;
	}
	thread->activity.span = list_of(list_below(stack, stack->depth), name, hash);
	stack->spans[stack->depth++] = (struct open_span){ now, hash, thread->activity.span };
}

/* A span is counted in the row that has it as the innermost, whichever are still open inside it. */
static void count_span(struct lttng_running *cpu, const struct open_span *span, u64 now)
{
	cpu->thread->activity.span = span->list;
	for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next) {
		unsigned int histogram = tally->histograms[TALLYTRACE_ABI_SPAN_ELAPSED];

		if (!histogram)
			continue;
		lttng_tally_move(tally, cpu, current, now);
		if (tally->parked)
			continue;
		tally->row->abi.instances++;
		lttng_row_add_time(tally->row, histogram, lttng_since(span->began, now));
	}
}

/* An end belongs to the thread's latest open span of that name, as it does in reports. */
static void end_span(struct lttng_running *cpu, const char *name, u64 now)
{
	struct span_stack *stack = stack_of(cpu->thread);
	unsigned int at = stack ? stack->depth : 0;
	u32 hash = hash_name(name);

	if (stack && stack->too_deep) {
		stack->too_deep--;
		return;
	}
	while (at && stack->spans[at - 1].hash != hash)
		at--;
	if (!at--)
		return;
	count_span(cpu, &stack->spans[at], now);
	for (stack->depth--; at < stack->depth; at++) {
		struct open_span *span = &stack->spans[at];

		*span = span[1];
		if (span->list != LTTNG_SPAN_OVERFLOW)
			span->list = list_of(list_below(stack, at), spans->lists[span->list].name,
					     span->hash);
	}
	cpu->thread->activity.span = list_below(stack, stack->depth);
	if (!stack->depth)
		lttng_spans_abandon(cpu->thread);
}

static struct listener {
	const char *event;
	void (*act)(struct lttng_running *cpu, const char *name, u64 now); /* may be NULL */
	struct lttng_sink sink;
	struct lttng_enabler *enabler;
} listeners[] = {
	{ "tallytrace_span_end", end_span },
	{ "tallytrace_span_begin", begin_span },
	{ "tallytrace_mark" },
};

static void deliver(const struct lttng_event *event, struct lttng_frame *frame, size_t size)
{
	const struct listener *listener = container_of(event->sink, struct listener, sink);
	struct lttng_running *cpu = raw_cpu_ptr(&lttng_running);
	unsigned long flags;
	u64 now;

	local_irq_save(flags);
	now = lttng_sums_clock();
	/* Only now is it known that this write(2) was ours, and not the program's. */
	if (cpu->thread->activity.call) {
		cpu->thread->activity.call = TALLYTRACE_ABI_TRACER_CALL;
		for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next)
			if (tally->has_calls)
				lttng_tally_correct(tally, cpu);
	}
	/* The payload starts with the name. */
	if (listener->act) {
		listener->act(cpu, frame->payload, now);
		lttng_tallies_move(cpu, now);
	}
	local_irq_restore(flags);
}

static void count_lost(const struct lttng_event *event, long count, bool here)
{
	this_cpu_add(lttng_running.lost, count);
}

static const struct lttng_sink_ops sink_ops = { .deliver = deliver, .count_lost = count_lost };

static int listen(struct listener *listener)
{
	struct lttng_selector selector = { .kinds = LTTNG_SOURCE_TRACEPOINT };
	struct lttng_enabler *enabler;

	strscpy(selector.name, listener->event, sizeof(selector.name));
	lttng_sink_init(&listener->sink, &sink_ops, NULL);
	enabler = lttng_enabler_create(&selector, &listener->sink);
	if (IS_ERR(enabler))
		return PTR_ERR(enabler);
	listener->enabler = enabler;
	return lttng_enabler_enable(enabler, true);
}

int lttng_spans_start(void)
{
	int ret = 0;

	spans = kvzalloc(sizeof(*spans), GFP_KERNEL);
	if (!spans)
		return -ENOMEM;
	for (size_t i = 0; i < ARRAY_SIZE(listeners) && !ret; i++)
		ret = listen(&listeners[i]);
	if (ret)
		lttng_spans_stop();
	return ret;
}

void lttng_spans_stop(void)
{
	mutex_lock(&lttng_lock);
	for (size_t i = 0; i < ARRAY_SIZE(listeners); i++) {
		if (listeners[i].enabler)
			lttng_enabler_remove(listeners[i].enabler);
		listeners[i].enabler = NULL;
	}
	lttng_enablers_reap();
	mutex_unlock(&lttng_lock);
	lttng_summed_forget(activity.span);
	lttng_summed_forget(span_stack);
	/* The last switch of a thread may still be giving its stack back. */
	synchronize_rcu();
	kvfree(spans);
}
