// SPDX-License-Identifier: GPL-2.0-only
/* Choosing a tally's row, marking gaps, parking, and ending intervals. See sums/tally.h. */
#include <linux/slab.h>

#include "compat/cgroup.h"
#include "sums/clock.h"
#include "sums/spans.h"
#include "sums/tally.h"

/* No gap_epoch is this large, so the next charge takes the slow way. */
#define NO_EPOCH U64_MAX
#define NO_MODE	 U8_MAX
/* No thread is in this call, so an interrupt's key is no task's. */
#define INTERRUPT_CALL (TALLYTRACE_ABI_TRACER_CALL - 1)

/* @parking is 0, or has the kind of the row, the table in use, and when the row was last charged. */
#define PARKING_KIND	   GENMASK(1, 0)
#define PARKING_TABLE	   BIT(2)
#define PARKING_TIME_SHIFT 3

static const char *const softirq_names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

static struct lttng_row *fixed_row(const struct lttng_tally *tally,
				   enum tallytrace_abi_row_kind kind)
{
	return lttng_table_row(&tally->table, kind);
}

static void use_table(struct lttng_tally *tally, unsigned int which)
{
	tally->in_use = which;
	tally->table = tally->tables[which];
}

static u64 parking_of(enum tallytrace_abi_row_kind kind, unsigned int table, u64 time)
{
	return time << PARKING_TIME_SHIFT | (table ? PARKING_TABLE : 0) | kind;
}

static void park(struct lttng_tally *tally, enum tallytrace_abi_row_kind kind)
{
	tally->row = fixed_row(tally, kind);
	tally->parked = kind;
	tally->parked_epoch = tally->epoch;
	tally->epoch = NO_EPOCH;
	/* [park] Partner: lttng_tally_cut_parked(), which may take the table from here on. */
	atomic64_set_release(&tally->parking, parking_of(kind, tally->in_use, tally->time));
}

static void unpark(struct lttng_tally *tally)
{
	u64 parking;

	if (!tally->parked)
		return;
	/* [unpark] Partner: lttng_tally_cut_parked(). Either it has finished, or it will fail. */
	parking = atomic64_xchg(&tally->parking, 0);
	use_table(tally, !!(parking & PARKING_TABLE));
	tally->row = fixed_row(tally, tally->parked);
	tally->time = parking >> PARKING_TIME_SHIFT;
	tally->epoch = tally->parked_epoch;
	tally->parked = 0;
}

static void mark_gap(struct lttng_tally *tally, unsigned int index, u8 reasons)
{
	static_assert(LTTNG_NR_GAP_REASONS <= BITS_PER_BYTE);
	tally->row->abi.gaps[index] |= reasons;
	fixed_row(tally, TALLYTRACE_ABI_ROW_TOTAL)->abi.gaps[index] |= reasons;
}

/* Marks the row for each counter that has had a gap since the last charge, or has one now. */
static void mark_gaps(struct lttng_tally *tally)
{
	/* It is read first, so that a gap which an NMI opens from here on is found next time. */
	tally->seen_epoch = READ_ONCE(*tally->gap_epoch);
	tally->epoch = tally->seen_epoch;
	barrier();
	for (unsigned int i = 0; tally->readings[i].counter; i++) {
		const struct lttng_gap_log *log = &tally->readings[i].counter->gaps;
		u32 serial = READ_ONCE(log->serial);
		u8 reason;

		if (serial == tally->seen_gaps[i] && !(serial & 1))
			continue;
		reason = BIT(lttng_gap_latest(log, serial)->reason);
		mark_gap(tally, i, reason | tally->open_gaps[i]);
		tally->seen_gaps[i] = serial;
		tally->open_gaps[i] = serial & 1 ? reason : 0;
		if (serial & 1)
			tally->epoch = NO_EPOCH;
	}
}

/* Our probes need no frame, so one is taken only for this, where the counter's code wants it. */
static u64 read_slowly(struct lttng_tally *tally, const struct lttng_reading *reading)
{
	static const struct lttng_source nowhere;
	/* None of our probes fires inside perf's code, which this state tells the counter. */
	struct lttng_frame *frame = lttng_take_frame_as(&nowhere,
							lttng_state_now() | LTTNG_STATE_IRQS_HELD);
	u64 total;

	if (!frame) {
		mark_gap(tally, reading - tally->readings, BIT(LTTNG_GAP_UNREAD));
		return reading->charged;
	}
	total = lttng_counter_read_slowly(reading->counter, frame);
	lttng_leave(frame);
	if (tally->seen_epoch != READ_ONCE(*tally->gap_epoch))
		mark_gaps(tally);
	return max(total, reading->charged);
}

static void arm(struct lttng_tally *tally)
{
	for (struct lttng_reading *reading = tally->readings; reading->counter; reading++)
		if (!lttng_reading_arm(reading))
			return;
	tally->armed_mode = LTTNG_MODE_SEEN;
}

static void disarm(struct lttng_tally *tally)
{
	if (tally->armed_mode == NO_MODE)
		return;
	tally->armed_mode = NO_MODE;
	for (struct lttng_reading *reading = tally->readings; reading->counter; reading++)
		lttng_reading_disarm(reading);
}

static void charge_row(struct lttng_tally *tally, u64 now)
{
	u64 spent;

	disarm(tally);
	if (tally->epoch != READ_ONCE(*tally->gap_epoch)) {
		unpark(tally);
		if (tally->epoch != READ_ONCE(*tally->gap_epoch))
			mark_gaps(tally);
	}
	/* The time always grows, so that @parking never has the same value twice. */
	spent = max_t(s64, now - tally->time, 1);
	tally->time += spent;
	tally->row->abi.time += spent;
	for (struct lttng_reading *reading = tally->readings; reading->counter; reading++) {
		u64 total;

		if (unlikely(!lttng_counter_read_quickly(reading->counter, true, &total)))
			total = read_slowly(tally, reading);
		tally->row->counters[reading - tally->readings] += total - reading->charged;
		reading->charged = total;
	}
}

static bool in_scope(const struct lttng_sums_plan *plan, const struct task_struct *task)
{
	struct cgroup *cgroup = lttng_task_cgroup(task);

	if (plan->followed && !test_bit(task->tgid, plan->followed))
		return false;
	for (unsigned int i = 0; i < plan->nr_cgroups; i++)
		if (compat_cgroup_is_descendant(cgroup, plan->cgroups[i]))
			return true;
	return !plan->nr_cgroups;
}

static enum tallytrace_abi_row_kind kind_of(const struct lttng_tally *tally,
					    const struct lttng_running *cpu,
					    const struct task_struct *task)
{
	bool idle = cpu->thread->mode & LTTNG_MODE_IDLE;

	if (tally->has_scope) {
		if (idle)
			return TALLYTRACE_ABI_ROW_IDLE;
		if (!in_scope(tally->plan, task))
			return TALLYTRACE_ABI_ROW_OUTSIDE;
	}
	if (cpu->irq_depth)
		return TALLYTRACE_ABI_ROW_IRQ;
	if (cpu->thread->mode & LTTNG_MODE_SOFTIRQ)
		return TALLYTRACE_ABI_ROW_SOFTIRQ;
	return idle ? TALLYTRACE_ABI_ROW_IDLE : TALLYTRACE_ABI_ROW_TASK;
}

static struct lttng_row *add_task_row(struct lttng_tally *tally, const struct lttng_summed *thread,
				      const struct task_struct *task, const struct lttng_key *key)
{
	union lttng_activity activity = { .both = key->activity };
	struct cgroup *cgroup = (struct cgroup *)key->subject;
	struct lttng_table *table = &tally->tables[tally->in_use];
	struct lttng_row *row;

	/* The table is tested first, because a probe must not drop a cgroup's last reference. */
	if (table->nr_rows == table->max_rows || activity.span == LTTNG_SPAN_OVERFLOW ||
	    (cgroup && !compat_cgroup_tryget(cgroup)))
		return NULL;
	row = lttng_table_add(table, key);
	row->cgroup = cgroup;
	row->abi.kind = TALLYTRACE_ABI_ROW_TASK;
	row->abi.call = activity.call;
	row->abi.span = activity.span;
	row->abi.cgroup = cgroup ? compat_cgroup_id(cgroup) : 0;
	if (tally->plan->by & TALLYTRACE_ABI_BY_THREAD)
		row->abi.thread = thread->ids[LTTNG_THREAD_ID];
	if (tally->has_names) {
		row->abi.process = thread->ids[LTTNG_PROCESS_ID];
		lttng_row_name(row, task, tally->time);
	}
	return row;
}

static struct lttng_row *task_row(struct lttng_tally *tally, const struct lttng_summed *thread,
				  const struct task_struct *task)
{
	struct lttng_key key = lttng_task_key(tally, thread, lttng_task_cgroup(task));

	return lttng_table_find(&tally->table, key) ?: add_task_row(tally, thread, task, &key);
}

static struct lttng_irq interrupt_of(const struct lttng_running *cpu)
{
	unsigned int softirq = cpu->thread->softirq;

	if (cpu->irq_depth)
		return cpu->irqs[min_t(unsigned int, cpu->irq_depth, LTTNG_IRQ_DEPTH) - 1];
	return (struct lttng_irq){ softirq < ARRAY_SIZE(softirq_names) ? softirq_names[softirq] :
									 "softirq",
				   softirq };
}

static struct lttng_row *interrupt_row(struct lttng_tally *tally, const struct lttng_running *cpu,
				       enum tallytrace_abi_row_kind kind)
{
	union lttng_activity activity = { .call = INTERRUPT_CALL, .span = kind };
	struct lttng_key key = { .activity = activity.both };
	struct lttng_irq irq = {};
	struct lttng_row *row;

	if (tally->plan->by & TALLYTRACE_ABI_BY_IRQ)
		irq = interrupt_of(cpu);
	key.subject = irq.name;
	key.id = irq.number;
	row = lttng_table_find(&tally->table, key);
	if (row)
		return row;
	row = lttng_table_add(&tally->tables[tally->in_use], &key);
	if (!row)
		return NULL;
	row->abi.kind = kind;
	row->abi.irq = irq.number;
	if (irq.name)
		strscpy(row->abi.name.irq, irq.name, sizeof(row->abi.name.irq));
	return row;
}

static void find_row(struct lttng_tally *tally, const struct lttng_running *cpu,
		     const struct task_struct *task, enum tallytrace_abi_row_kind kind)
{
	struct lttng_row *row;

	if (kind == TALLYTRACE_ABI_ROW_IDLE || kind == TALLYTRACE_ABI_ROW_OUTSIDE)
		return park(tally, kind);
	row = kind == TALLYTRACE_ABI_ROW_TASK ? task_row(tally, cpu->thread, task) :
						interrupt_row(tally, cpu, kind);
	tally->row = row ?: fixed_row(tally, TALLYTRACE_ABI_ROW_OVERFLOW);
}

static void find_current_row(struct lttng_tally *tally)
{
	const struct lttng_running *cpu = raw_cpu_ptr(&lttng_running);

	find_row(tally, cpu, current, kind_of(tally, cpu, current));
}

static void charge(struct lttng_tally *tally, u64 now)
{
	charge_row(tally, now);
	if (tally->has_names && tally->row->abi.kind == TALLYTRACE_ABI_ROW_TASK)
		lttng_row_name(tally->row, current, now);
}

void lttng_tally_move(struct lttng_tally *tally, const struct lttng_running *cpu,
		      const struct task_struct *task, u64 now)
{
	enum tallytrace_abi_row_kind kind = kind_of(tally, cpu, task);

	/* So what goes on outside the scope costs no reading of counters. */
	if (kind == tally->parked)
		return;
	if (task == current) {
		charge(tally, now);
	} else {
		charge_row(tally, now);
		lttng_tally_end_slice(tally, now, false);
	}
	find_row(tally, cpu, task, kind);
	/* The quick way does not test the scope. */
	if (kind == TALLYTRACE_ABI_ROW_TASK && !tally->has_scope)
		arm(tally);
}

void lttng_tally_correct(struct lttng_tally *tally, const struct lttng_running *cpu)
{
	if (!tally->parked && kind_of(tally, cpu, current) == TALLYTRACE_ABI_ROW_TASK)
		find_row(tally, cpu, current, TALLYTRACE_ABI_ROW_TASK);
}

static void take_totals(const struct lttng_tally *tally, struct lttng_totals *totals, u64 time)
{
	totals->time = time;
	for (unsigned int i = 0; i < tally->plan->nr_counters; i++)
		totals->counters[i] = READ_ONCE(tally->readings[i].charged);
}

/* The total comes from the CPU's readings and not from the rows, so that it is a check on them. */
static void end_interval(struct lttng_tally *tally, unsigned int table,
			 const struct lttng_totals *end)
{
	struct lttng_row *total = lttng_table_row(&tally->tables[table], TALLYTRACE_ABI_ROW_TOTAL);

	total->abi.time = end->time - tally->began.time;
	for (unsigned int i = 0; i < tally->plan->nr_counters; i++)
		total->counters[i] = end->counters[i] - tally->began.counters[i];
	tally->began = *end;
	tally->ended = table;
}

void lttng_tally_cut_still(struct lttng_tally *tally)
{
	struct lttng_totals end = {};

	take_totals(tally, &end, tally->time);
	end_interval(tally, tally->in_use, &end);
	use_table(tally, !tally->in_use);
	tally->row = fixed_row(tally, TALLYTRACE_ABI_ROW_IDLE);
}

void lttng_tally_cut(struct lttng_tally *tally)
{
	lockdep_assert_irqs_disabled();
	charge(tally, lttng_sums_clock());
	lttng_tally_cut_still(tally);
	find_current_row(tally);
}

/* Only the CPU itself can read its counters, so what they count meanwhile comes when it wakes. */
bool lttng_tally_cut_parked(struct lttng_tally *tally)
{
	/* [park] Partner: park(). What we copy is that of this parking, if the exchange succeeds. */
	u64 parking = atomic64_read_acquire(&tally->parking);
	u64 since = parking >> PARKING_TIME_SHIFT;
	unsigned int table = !!(parking & PARKING_TABLE), kind = parking & PARKING_KIND;
	u8 gaps[TALLYTRACE_ABI_SUMS_COUNTERS];
	struct lttng_totals end = {};
	struct lttng_row *row, *total;

	if (!parking)
		return false;
	take_totals(tally, &end, since + lttng_since(since, lttng_sums_clock()));
	memcpy(gaps, tally->open_gaps, sizeof(gaps));
	/* [unpark] Partner: unpark(). The CPU finds the other table as we have emptied it. */
	if (atomic64_cmpxchg(&tally->parking, parking, parking_of(kind, !table, end.time)) !=
	    parking)
		return false;
	row = lttng_table_row(&tally->tables[table], kind);
	total = lttng_table_row(&tally->tables[table], TALLYTRACE_ABI_ROW_TOTAL);
	row->abi.time += end.time - since;
	for (unsigned int i = 0; i < ARRAY_SIZE(gaps); i++) {
		row->abi.gaps[i] |= gaps[i];
		total->abi.gaps[i] |= gaps[i];
	}
	end_interval(tally, table, &end);
	return true;
}

void lttng_tally_cpu_died(struct lttng_tally *tally)
{
	disarm(tally);
	unpark(tally);
	tally->row = fixed_row(tally, TALLYTRACE_ABI_ROW_IDLE);
}

/* The time for which the CPU was offline is in no row, and not in its total. */
void lttng_tally_cpu_returns(struct lttng_tally *tally)
{
	u64 offline = lttng_since(tally->time, lttng_sums_clock());

	tally->time += offline;
	tally->began.time += offline;
}

void lttng_tally_start(struct lttng_tally *tally, unsigned int id)
{
	struct lttng_running *cpu = per_cpu_ptr(&lttng_running, id);

	tally->row = fixed_row(tally, TALLYTRACE_ABI_ROW_IDLE);
	for (unsigned int i = 0; i < tally->plan->nr_counters; i++) {
		struct lttng_reading *reading = &tally->readings[i];

		reading->counter = &lttng_counters_of(id)[tally->plan->slots[i]];
		reading->charged = lttng_counter_last(reading->counter);
		tally->seen_gaps[i] = READ_ONCE(reading->counter->gaps.serial);
		if (cpu_online(id))
			reading->charged = read_slowly(tally, reading);
	}
	tally->epoch = NO_EPOCH;
	tally->time = lttng_sums_clock();
	take_totals(tally, &tally->began, tally->time);
	if (cpu_online(id))
		find_current_row(tally);
	tally->next = cpu->tallies;
	cpu->tallies = tally;
}

void lttng_tally_stop(struct lttng_tally *tally, unsigned int id)
{
	struct lttng_tally **link = &per_cpu(lttng_running, id).tallies;

	if (cpu_online(id))
		charge(tally, lttng_sums_clock());
	while (*link != tally)
		link = &(*link)->next;
	*link = tally->next;
}

static void set_key_parts(struct lttng_tally *tally, unsigned int by)
{
	union lttng_activity activity = {
		.call = by & TALLYTRACE_ABI_BY_SYSCALL ? U16_MAX : 0,
		.span = by & TALLYTRACE_ABI_BY_SPAN ? U16_MAX : 0,
	};

	tally->has_names = by & (TALLYTRACE_ABI_BY_THREAD | TALLYTRACE_ABI_BY_PROCESS);
	tally->has_calls = activity.both;
	tally->activity_mask = activity.both;
	tally->cgroup_mask = by & TALLYTRACE_ABI_BY_CGROUP ? ULONG_MAX : 0;
	tally->id_mask = tally->has_names ? U64_MAX : 0;
	tally->id_index = by & TALLYTRACE_ABI_BY_THREAD ? LTTNG_THREAD_ID : LTTNG_PROCESS_ID;
}

struct lttng_tally *lttng_tally_create(const struct lttng_sums_plan *plan, unsigned int cpu,
				       bool room)
{
	struct lttng_tally *tally = kzalloc_node(sizeof(*tally), GFP_KERNEL_ACCOUNT,
						 cpu_to_node(cpu));

	if (!tally)
		return NULL;
	for (unsigned int i = 0; i < ARRAY_SIZE(tally->tables); i++) {
		if (lttng_table_init(&tally->tables[i], room ? plan->max_keys : 0, plan->row_size,
				     cpu_to_node(cpu))) {
			lttng_tally_destroy(tally);
			return NULL;
		}
	}
	use_table(tally, 0);
	tally->ended = 1;
	tally->plan = plan;
	tally->gap_epoch = &per_cpu(lttng_cpu, cpu).gap_epoch;
	tally->armed_mode = NO_MODE;
	tally->has_scope = plan->followed || plan->nr_cgroups;
	tally->lagging = plan->lagging;
	memcpy(tally->histograms, plan->histograms, sizeof(tally->histograms));
	set_key_parts(tally, plan->by);
	tally->has_extras = tally->has_names || tally->lagging;
	return tally;
}

void lttng_tally_destroy(struct lttng_tally *tally)
{
	for (unsigned int i = 0; tally && i < ARRAY_SIZE(tally->tables); i++)
		lttng_table_free(&tally->tables[i]);
	kfree(tally);
}
