// SPDX-License-Identifier: GPL-2.0-only
/*
 * The slow way to read a counter, which serves in any context and gives a true total or opens a
 * gap.
 *
 * perf changes an event and its register in several steps, with interrupts off. A kprobe, a
 * tracepoint or an NMI can still come between two steps, where the event and the register do not
 * add up to the true count. The functions that take a reading return false there, and give the
 * event's stored count.
 */
#include "base/clock.h"
#include "base/deferred.h"
#include "base/part.h"
#include "base/source.h"
#include "compat/workqueue.h"
#include "counter/cpu-event.h"
#include "counter/hook.h"
#include "counter/pmu-reentry.h"
#include "counter/read.h"

/* A read is timed as the best of a few rounds, since the host can interrupt a virtual CPU. */
#define TIMED_ROUNDS 3
#define TIMED_READS  4

/*
 * The CPUs that saw a total fall while they may have been inside perf's code. Only a reading from
 * outside that code can be trusted to rebase the counter, so a work item takes one.
 */
static cpumask_t cpus_to_reread;
static struct lttng_deferred reread_call;
static struct work_struct reread_work;

/* On Linux 6.1, is_software_event() misses a PMU such as x86's msr unless the system call asks. */
static bool has_register(const struct perf_event *event)
{
	return event->pmu->task_ctx_nr != perf_sw_context;
}

/* True if @event is counting on this CPU now. Reading the register of one that is not can fault. */
static bool is_on_pmu(const struct perf_event *event)
{
	return event->state == PERF_EVENT_STATE_ACTIVE && event->oncpu == raw_smp_processor_id() &&
	       (!has_register(event) ||
		(event->hw.idx >= 0 && !(event->hw.state & PERF_HES_STOPPED)));
}

/* x86 marks an event as stopped first, and then adds its register to its count. */
static bool is_stopping(const struct perf_event *event)
{
	return has_register(event) && event->state == PERF_EVENT_STATE_ACTIVE &&
	       (event->hw.state & (PERF_HES_STOPPED | PERF_HES_UPTODATE)) == PERF_HES_STOPPED;
}

/* @frame is NULL for the owner's own calls, which are never made from perf's code. */
static bool may_be_inside_perf(const struct lttng_frame *frame)
{
	if (!frame || frame->source == lttng_switch_source)
		return false;
	if (frame->source->flags & LTTNG_SOURCE_REGS)
		return !lttng_regs_irqs_on(frame->regs);
	return !(frame->cpu->state & (LTTNG_STATE_IRQS_ON | LTTNG_STATE_IRQS_HELD));
}

/* No tracepoint lies between two steps of an update, but one can fire in what interrupts it. */
static bool may_be_inside_update(const struct lttng_frame *frame)
{
	return may_be_inside_perf(frame) && (!(frame->source->flags & LTTNG_SOURCE_TRACEPOINT) ||
					     frame->outer_state || in_nmi());
}

/*
 * An update moves the count and the previous reading by the same amount, one after the other. So
 * their difference, the lead, has another value only in the middle of an update.
 */
static u32 lead_of(struct perf_event *event)
{
	return local64_read(&event->count) - local64_read(&event->hw.prev_count);
}

static u64 update(struct perf_event *event)
{
	if (is_on_pmu(event))
		event->pmu->read(event);
	return local64_read(&event->count);
}

static bool may_update(const struct lttng_counter_cpu *counter, struct lttng_frame *frame)
{
	struct perf_event *event = counter->event;

	if (lead_of(event) != counter->lead)
		return false;
	/* The software clocks never retry, and have no register to reload. */
	if (!frame || event->attr.type == PERF_TYPE_SOFTWARE)
		return true;
	/* An update in the middle of a reload would spoil perf's count. */
	if (has_register(event) && may_be_inside_update(frame))
		return false;
	return lttng_may_call_pmu(frame);
}

static bool count_by_pmu(const struct lttng_counter_cpu *counter, struct lttng_frame *frame,
			 u64 *count)
{
	if (!may_update(counter, frame))
		return false;
	*count = update(counter->event);
	return true;
}

static void drop_cache(struct lttng_counter_cpu *counter)
{
	if (counter->quick >= 0)
		WRITE_ONCE(counter->quick, LTTNG_QUICK_NEVER);
	/* No index of perf's is this low, which is how sums tell that nothing is cached. */
	WRITE_ONCE(counter->cached_index, INT_MIN);
	/* Partner: lttng_counter_read_quickly(). An NMI gives up before anything else changes. */
	barrier();
}

static void cache_reading(struct lttng_counter_cpu *counter, u64 count, u64 previous)
{
	drop_cache(counter);
	counter->number = lttng_register_of(counter->event);
	counter->cached_total = counter->base + count;
	counter->cached_raw = previous;
	counter->cached_time = lttng_clock();
	WRITE_ONCE(counter->cached_count, count);
	/* Partner: lttng_counter_read_quickly(). An NMI takes that path only with those above. */
	barrier();
	WRITE_ONCE(counter->cached_index, counter->event->hw.idx);
	if (counter->method == LTTNG_READ_REGISTER)
		WRITE_ONCE(counter->quick, counter->number);
}

struct snapshot {
	u64 count;
	u64 previous; /* the register when perf last read or wrote it */
	u64 left; /* from there to the overflow */
	u64 raw; /* the register now */
	u64 gain;
};

/* It writes nothing to the event, so it is safe even in the middle of perf's own update. */
static struct snapshot take_snapshot(const struct lttng_counter_cpu *counter)
{
	struct perf_event *event = counter->event;
	struct snapshot now;

	do {
		now.count = local64_read(&event->count);
		now.previous = local64_read(&event->hw.prev_count);
		now.left = local64_read(&event->hw.period_left);
		now.raw = lttng_register_read(lttng_register_of(event));
		/* The partner is an NMI that handles an overflow. */
		barrier();
	} while (local64_read(&event->count) != now.count ||
		 local64_read(&event->hw.prev_count) != now.previous);
	now.gain = (now.raw - now.previous) & counter->mask;
	return now;
}

static bool is_consistent(const struct lttng_counter_cpu *counter, const struct snapshot *now)
{
	/* perf starts the register below zero, so a clear top bit means that it has overflowed. */
	bool overflowed = (now->raw & counter->mask) <= counter->mask >> 1;

	/* These two add up to zero, except in the middle of an update or a reload. */
	if ((now->previous + now->left) & counter->mask)
		return false;
	/* Starting an event clears its state before it writes the register. */
	if (!lttng_register_is_enabled(lttng_register_of(counter->event)))
		return false;
	/* A register that is about to be reloaded looks like one that has run a whole period. */
	return !(overflowed && now->gain && lttng_registers_may_be_reloading());
}

static bool count_by_register(struct lttng_counter_cpu *counter, struct lttng_frame *frame,
			      u64 *count)
{
	struct snapshot now;

	if (!lttng_register_known(counter->event, counter->nr_registers))
		return count_by_pmu(counter, frame, count);
	now = take_snapshot(counter);
	if (may_be_inside_perf(frame) && !is_consistent(counter, &now))
		return false;
	*count = now.count + now.gain;
	/*
	 * Cache this reading only if the register has gained, because only then does perf's next
	 * update change the count, which is how the fast path notices it. It must also not be below
	 * the last total given out, because the fast path returns the cached total unchecked.
	 */
	if (now.gain && counter->readers == 1 && counter->base + *count >= counter->last)
		cache_reading(counter, now.count, now.previous);
	return true;
}

static bool take_reading(struct lttng_counter_cpu *counter, struct lttng_frame *frame, u64 *count)
{
	struct perf_event *event = counter->event;

	*count = local64_read(&event->count);
	if (counter->access == LTTNG_READ_COUNT)
		return true;
	if (!is_on_pmu(event))
		return !is_stopping(event) || !may_be_inside_perf(frame);
	if (counter->access == LTTNG_READ_REGISTER)
		return count_by_register(counter, frame, count);
	return count_by_pmu(counter, frame, count);
}

/* An earlier reading was too high, or this one is too low. The total goes on from the higher. */
static void rebase(struct lttng_counter_cpu *counter, u64 total, u64 count, u64 since)
{
	drop_cache(counter);
	counter->base = total - count;
	lttng_gap_insert(&counter->gaps, LTTNG_GAP_BAD_READ, since);
}

/* With interrupts off, and not in a gap of the event. */
static u64 read_total(struct lttng_counter_cpu *counter, struct lttng_frame *frame)
{
	/* Taken first, since an NMI may give out a later total while we read. */
	u64 last = READ_ONCE(counter->last), since = counter->cached_time;
	u64 count;
	bool good;

	if (!counter->readers && !may_be_inside_update(frame))
		counter->lead = lead_of(counter->event);
	/* The partner is this function in an NMI, which leaves @readers as it found it. */
	barrier();
	counter->readers++;
	barrier();
	good = take_reading(counter, frame, &count);
	if (good && counter->base + count < last) {
		good = counter->readers == 1 && !may_be_inside_perf(frame);
		if (good)
			rebase(counter, last, count, since);
		else if (frame &&
			 !cpumask_test_and_set_cpu(raw_smp_processor_id(), &cpus_to_reread))
			lttng_defer(&reread_call);
	}
	if (good) {
		lttng_gap_end_unread(&counter->gaps);
	} else {
		/* The next reading must come this way too, to close the gap. */
		drop_cache(counter);
		lttng_gap_begin_unread(&counter->gaps);
	}
	last = max(counter->base + count, READ_ONCE(counter->last));
	WRITE_ONCE(counter->last, last);
	barrier();
	counter->readers--;
	return last;
}

void lttng_counter_update(struct lttng_counter_cpu *counter)
{
	lockdep_assert_irqs_disabled();
	if (counter->method != LTTNG_READ_NONE)
		update(counter->event);
}

static void stop(struct lttng_counter_cpu *counter, struct lttng_frame *frame,
		 enum lttng_gap_reason reason, int error)
{
	/* The gap opens first, or an NMI could record the frozen value as a true one. */
	lttng_gap_begin(&counter->gaps, reason, error);
	if (counter->method != LTTNG_READ_NONE)
		read_total(counter, frame);
	WRITE_ONCE(counter->method, LTTNG_READ_NONE);
	WRITE_ONCE(counter->quick, LTTNG_QUICK_NEVER);
	/* The partner is an NMI, which can raise @last only until the stores above. */
	barrier();
	counter->floor = lttng_counter_last(counter);
}

void lttng_counter_stop(struct lttng_counter_cpu *counter, enum lttng_gap_reason reason, int error)
{
	lockdep_assert_irqs_disabled();
	stop(counter, NULL, reason, error);
}

u64 lttng_counter_read_slowly(struct lttng_counter_cpu *counter, struct lttng_frame *frame)
{
	struct lttng_irq_state irqs = lttng_irq_save(frame);
	enum lttng_read_method method = READ_ONCE(counter->method);
	u64 total;

	if (method == LTTNG_READ_NONE ||
	    (method == LTTNG_READ_AT_SWITCH && frame->source != lttng_switch_source)) {
		total = lttng_counter_last(counter);
	} else if (READ_ONCE(counter->event->state) < PERF_EVENT_STATE_INACTIVE) {
		stop(counter, frame, LTTNG_GAP_STOPPED, 0);
		lttng_cpu_events_repair_soon(frame);
		total = counter->floor;
	} else {
		total = read_total(counter, frame);
	}
	lttng_irq_restore(frame, irqs);
	return total;
}

/* Direct reads are trusted only if one of them lies between two of the driver's own. */
static bool register_agrees(struct lttng_counter_cpu *counter)
{
	struct perf_event *event = counter->event;
	struct snapshot now;
	u64 before;

	if (!is_on_pmu(event) || lttng_pmu_lacks_interrupt(event))
		return false;
	counter->mask = lttng_register_mask(event);
	if (!counter->mask)
		return false;
	counter->nr_registers = lttng_nr_registers();
	if (!lttng_register_known(event, counter->nr_registers) ||
	    !lttng_register_is_enabled(lttng_register_of(event)))
		return false;
	counter->number = lttng_register_of(event);
	before = update(event);
	now = take_snapshot(counter);
	return now.count + now.gain >= before && now.count + now.gain <= update(event);
}

static enum lttng_read_method choose_access(struct lttng_counter_cpu *counter)
{
	const struct perf_event_attr *attr = &counter->event->attr;

	if (attr->type == PERF_TYPE_SOFTWARE)
		return attr->config <= PERF_COUNT_SW_TASK_CLOCK ? LTTNG_READ_PMU : LTTNG_READ_COUNT;
	return register_agrees(counter) ? LTTNG_READ_REGISTER : LTTNG_READ_PMU;
}

static u64 time_reads(const struct lttng_counter_cpu *counter, unsigned int reads)
{
	u64 best = U64_MAX;

	for (int round = 0; round < TIMED_ROUNDS; round++) {
		u64 start = lttng_clock();

		for (unsigned int i = 0; i < reads; i++) {
			if (counter->access == LTTNG_READ_REGISTER)
				lttng_register_read(counter->number);
			else if (counter->access == LTTNG_READ_PMU)
				update(counter->event);
		}
		best = min(best, lttng_clock() - start);
	}
	return best;
}

static u32 time_one_read(const struct lttng_counter_cpu *counter)
{
	u64 clock = time_reads(counter, 0), all = time_reads(counter, TIMED_READS);

	return min_t(u64, all - min(all, clock), U32_MAX) / TIMED_READS;
}

void lttng_counter_start(struct lttng_counter_cpu *counter, struct perf_event *event)
{
	lockdep_assert_irqs_disabled();
	drop_cache(counter);
	counter->event = event;
	counter->last = lttng_counter_last(counter);
	counter->cached_time = lttng_clock();
	counter->access = choose_access(counter);
	counter->lead = lead_of(event);
	WRITE_ONCE(counter->read_ns, time_one_read(counter));
	/*
	 * The event has counted since it was created, while other threads ran. Leave that out, or
	 * it would all go to the thread and the call that this IPI has interrupted.
	 */
	counter->base = counter->last - update(event);
	/* Partner: lttng_counter_read(). An NMI that sees @method or @quick finds the rest set. */
	barrier();
	WRITE_ONCE(counter->method, counter->at_switch ? LTTNG_READ_AT_SWITCH : counter->access);
	if (counter->method == LTTNG_READ_COUNT)
		WRITE_ONCE(counter->quick, LTTNG_QUICK_COUNT);
	lttng_gap_end(&counter->gaps);
}

static void reread_here(void *unused)
{
	struct lttng_counter_cpu *counters = lttng_counters_of(smp_processor_id());

	for (unsigned int slot = 0; slot < LTTNG_MAX_COUNTERS; slot++) {
		if (counters[slot].method != LTTNG_READ_NONE &&
		    lttng_gap_is_open(&counters[slot].gaps))
			read_total(&counters[slot], NULL);
	}
}

static void reread(struct work_struct *unused)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (cpumask_test_and_clear_cpu(cpu, &cpus_to_reread))
			smp_call_function_single(cpu, reread_here, NULL, true);
	}
}

static void queue_reread(struct lttng_deferred *unused)
{
	queue_work(compat_unbound_wq, &reread_work);
}

static int __init reads_init(void)
{
	INIT_WORK(&reread_work, reread);
	lttng_deferred_init(&reread_call, queue_reread);
	return 0;
}

static void reads_exit(void)
{
	lttng_deferred_sync(&reread_call);
	cancel_work_sync(&reread_work);
}

LTTNG_PART(reads, reads_init, reads_exit);
