// SPDX-License-Identifier: GPL-2.0-only
/*
 * The per-CPU counters behind the perf context fields: sharing them, reading them
 * safely, and keeping their totals whole as CPUs and perf events come and go.
 * core/perf.c opens the events, and calls started() and stopped() on hotplug.
 */
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "context/counter.h"
#include "context/retry.h"
#include "core/refusal.h"
#include "lttng-events.h"

#define LABEL_PREFIX "counter "

struct counter {
	struct lttng_perf perf;
	struct lttng_spec spec;
	unsigned int slot;
	unsigned int users;
	char label[sizeof(LABEL_PREFIX) + LTTNG_NAME_LEN];
};

static struct counter *counters[LTTNG_MAX_COUNTERS];
static struct lttng_counter_cpu __percpu *cpu_counters;

struct lttng_counter_cpu *lttng_counters_of(unsigned int cpu)
{
	return per_cpu_ptr(cpu_counters, cpu);
}

#ifdef CONFIG_PERF_EVENTS

static struct lttng_counter_cpu *counter_here(struct lttng_perf *perf)
{
	return raw_cpu_ptr(cpu_counters) + container_of(perf, struct counter, perf)->slot;
}

/* Touching the hardware of any other event can fault. x86's msr PMU counts as software. */
static bool is_on_pmu(struct perf_event *event)
{
	return event->state == PERF_EVENT_STATE_ACTIVE && event->oncpu == raw_smp_processor_id() &&
	       (is_software_event(event) ||
		(event->hw.idx >= 0 && !(event->hw.state & PERF_HES_STOPPED)));
}

static u64 count_by_pmu(struct perf_event *event)
{
	if (is_on_pmu(event))
		event->pmu->read(event);
	return local64_read(&event->count);
}

static void settle(struct lttng_counter_cpu *counter, u64 count, u64 raw)
{
	counter->number = lttng_register_of(counter->event);
	counter->settled_total = counter->base + count;
	counter->settled_raw = raw;
	/* Partner: lttng_counter_read(). An NMI takes the fast path only with those above. */
	barrier();
	WRITE_ONCE(counter->settled_count, count);
	WRITE_ONCE(counter->settled_index, counter->event->hw.idx);
}

/* Leaves the event as it is, so it does no harm inside perf's own update. */
static u64 count_by_register(struct lttng_counter_cpu *counter)
{
	struct perf_event *event = counter->event;
	u64 count, previous, gain;

	/* The stored count is exact for a stopped event, and a little low for a moving one. */
	if (!is_on_pmu(event) || event->hw.state || !lttng_registers_settled())
		return local64_read(&event->count);
	if (!lttng_register_known(event))
		return count_by_pmu(event);
	do {
		count = local64_read(&event->count);
		previous = local64_read(&event->hw.prev_count);
		gain = (lttng_register_read(lttng_register_of(event)) - previous) & counter->mask;
		barrier();
	} while (local64_read(&event->count) != count ||
		 local64_read(&event->hw.prev_count) != previous);
	/* The fast path has no clamp. */
	if (counter->base + count + gain >= READ_ONCE(counter->last))
		settle(counter, count, previous);
	return count + gain;
}

/* With interrupts off. A read that is nested in perf's own update can be low, hence the clamp. */
static u64 read_total(struct lttng_counter_cpu *counter)
{
	u64 count;

	switch (READ_ONCE(counter->method)) {
	case LTTNG_READ_COUNT:
		count = local64_read(&counter->event->count);
		break;
	case LTTNG_READ_PMU:
		count = count_by_pmu(counter->event);
		break;
	case LTTNG_READ_REGISTER:
		count = count_by_register(counter);
		break;
	default:
		return counter->last;
	}
	WRITE_ONCE(counter->last, max(counter->base + count, READ_ONCE(counter->last)));
	return counter->last;
}

static void begin_gap(struct lttng_counter_cpu *counter, enum lttng_gap_reason reason, int error)
{
	/* Marked first: an NMI must not find the value frozen and unmarked. */
	lttng_gap_begin(&counter->gaps, reason, error);
	read_total(counter);
	WRITE_ONCE(counter->method, LTTNG_READ_NONE);
}

/* The software clocks also go through pmu->read, but never retry. */
static bool calls_driver(const struct lttng_counter_cpu *counter)
{
	enum lttng_read_method method = READ_ONCE(counter->method);

	if (method == LTTNG_READ_REGISTER)
		return !lttng_register_known(counter->event);
	return method == LTTNG_READ_PMU && counter->event->attr.type != PERF_TYPE_SOFTWARE;
}

u64 lttng_counter_read_slowly(struct lttng_counter_cpu *counter, struct lttng_frame *frame)
{
	struct lttng_irq_state irqs = lttng_irq_save(frame);
	u64 total = calls_driver(counter) && !lttng_may_call_pmu(frame) ? counter->last :
									  read_total(counter);

	if (counter->method != LTTNG_READ_NONE &&
	    READ_ONCE(counter->event->state) < PERF_EVENT_STATE_INACTIVE) {
		begin_gap(counter, LTTNG_GAP_STOPPED, 0);
		lttng_perf_kick(frame);
	}
	lttng_irq_restore(frame, irqs);
	return total;
}

static enum lttng_read_method choose_method(struct lttng_counter_cpu *counter)
{
	struct perf_event *event = counter->event;
	u64 before, direct;

	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return event->attr.config <= PERF_COUNT_SW_TASK_CLOCK ? LTTNG_READ_PMU :
									LTTNG_READ_COUNT;
	counter->mask = is_on_pmu(event) ? lttng_register_mask(event) : 0;
	if (!counter->mask)
		return LTTNG_READ_PMU;
	/* Not the count of any event, so the first read settles the register. */
	counter->settled_count = U64_MAX;
	before = count_by_pmu(event);
	direct = count_by_register(counter);
	if (counter->settled_count == U64_MAX || direct < before || direct > count_by_pmu(event))
		return LTTNG_READ_PMU;
	return LTTNG_READ_REGISTER;
}

static void started(struct lttng_perf *perf, struct perf_event *event)
{
	struct lttng_counter_cpu *counter = counter_here(perf);
	enum lttng_read_method method;

	counter->event = event;
	counter->base = counter->last;
	method = choose_method(counter);
	/* An NMI that sees the method finds the rest in place. */
	barrier();
	WRITE_ONCE(counter->method, method);
	lttng_gap_end(&counter->gaps);
}

static void stopped(struct lttng_perf *perf, enum lttng_gap_reason reason, int error)
{
	begin_gap(counter_here(perf), reason, error);
}

static const struct lttng_perf_ops counter_ops = { .started = started, .stopped = stopped };

static int open_counter(struct counter *counter)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct lttng_counter_cpu *state = &lttng_counters_of(cpu)[counter->slot];

		*state = (struct lttng_counter_cpu){};
		lttng_gap_begin(&state->gaps, LTTNG_GAP_OFFLINE, 0);
	}
	lttng_spec_apply(&counter->spec, &counter->perf);
	counter->perf.ops = &counter_ops;
	counter->perf.label = counter->label;
	return lttng_perf_open(&counter->perf);
}

#else

u64 lttng_counter_read_slowly(struct lttng_counter_cpu *counter, struct lttng_frame *frame)
{
	return counter->last;
}

static int open_counter(struct counter *counter)
{
	return lttng_refuse(-ENOSYS, "cannot open %s: this kernel has no perf events",
			    counter->label);
}

#endif

int lttng_counter_get(const struct lttng_spec *spec, const char *name)
{
	struct counter *counter;
	int free_slot = -1;
	int ret;

	lockdep_assert_held(&lttng_lock);
	for (int slot = LTTNG_MAX_COUNTERS - 1; slot >= 0; slot--) {
		if (!counters[slot]) {
			free_slot = slot;
		} else if (!memcmp(&counters[slot]->spec, spec, sizeof(*spec))) {
			counters[slot]->users++;
			return slot;
		}
	}
	if (free_slot < 0)
		return lttng_refuse(-ENOSPC, "cannot open counter %s: %d are open, the limit", name,
				    LTTNG_MAX_COUNTERS);
	counter = kzalloc(sizeof(*counter), GFP_KERNEL);
	if (!counter)
		return -ENOMEM;
	counter->spec = *spec;
	counter->slot = free_slot;
	counter->users = 1;
	snprintf(counter->label, sizeof(counter->label), LABEL_PREFIX "%s", name);
	ret = open_counter(counter);
	if (ret) {
		kfree(counter);
		return ret;
	}
	counters[free_slot] = counter;
	return free_slot;
}

/* Our events take slots from perf and from KVM guests, so they go with their last user. */
void lttng_counter_put(unsigned int slot)
{
	struct counter *counter = counters[slot];

	lockdep_assert_held(&lttng_lock);
	if (--counter->users)
		return;
	if (IS_ENABLED(CONFIG_PERF_EVENTS))
		lttng_perf_close(&counter->perf);
	counters[slot] = NULL;
	kfree(counter);
}

const struct lttng_spec *lttng_counter_spec(unsigned int slot)
{
	lockdep_assert_held(&lttng_lock);
	return &counters[slot]->spec;
}

static void show_cpu(struct seq_file *file, unsigned int slot, unsigned int cpu)
{
	static const char *const methods[] = { "none", "count", "pmu", "register" };
	const struct lttng_counter_cpu *state = &lttng_counters_of(cpu)[slot];
	u32 serial = READ_ONCE(state->gaps.serial);
	const struct lttng_gap *gap = lttng_gap_latest(&state->gaps, serial);

	seq_printf(file, "  cpu %u: state=%s error=%d read=%s last=%llu\n", cpu,
		   serial & 1 ? lttng_gap_reason_name(gap->reason) : "counting",
		   serial & 1 ? gap->error : 0, methods[READ_ONCE(state->method)],
		   READ_ONCE(state->last));
}

void lttng_counters_show(struct seq_file *file)
{
	unsigned int cpu;

	lockdep_assert_held(&lttng_lock);
	for (unsigned int slot = 0; slot < LTTNG_MAX_COUNTERS; slot++) {
		const struct counter *counter = counters[slot];

		if (!counter)
			continue;
		seq_printf(file, "%s: type=%u config=%#llx users=%u\n", counter->label,
			   counter->spec.type, counter->spec.config[0], counter->users);
		for_each_possible_cpu(cpu)
			show_cpu(file, slot, cpu);
	}
}

int __init lttng_counters_init(void)
{
	cpu_counters = __alloc_percpu(LTTNG_MAX_COUNTERS * sizeof(struct lttng_counter_cpu),
				      __alignof__(struct lttng_counter_cpu));
	return cpu_counters ? 0 : -ENOMEM;
}

void lttng_counters_exit(void)
{
	free_percpu(cpu_counters);
}
