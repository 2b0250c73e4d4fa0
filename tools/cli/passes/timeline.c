// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <glib.h>

#include "analysis/narrowing.h"
#include "analysis/pass.h"
#include "analysis/states.h"
#include "analysis/wakeups.h"
#include "passes/costs.h"
#include "passes/path-summary.h"
#include "passes/timeline-paths.h"
#include "passes/timeline.h"
#include "passes/worst.h"
#include "util/message.h"

#define CPU_LANES_MAX	 256
#define THREAD_LANES_MAX 300
/* The second reading holds each thread and each name again, which adds half to the memory. */
#define UNNARROWED_MAX 40000
/* Each ranking of instances gives this many critical paths at most. */
#define PATHS_EACH 10
#define SPARED_MAX (SLICES_MAX / 4)

_Static_assert((size_t)(CPU_LANES_MAX + THREAD_LANES_MAX) * LANE_ROWS + 2 * SPARED_MAX <
		       SLICES_MAX / 4 * 3,
	       "merging must be able to make room");

/* The time around one of the worst instances, in which slices are not merged. */
struct stretch {
	uint64_t begin, end;
	size_t room; /* for further slices */
};

struct builder {
	struct labelled_timeline labelled;
	const struct analysis *first, *second;
	struct timeline *timeline;
	GPtrArray *cpus; /* each CPU's lane, by its number; or NULL */
	GArray *stretches;
	uint64_t hidden; /* how many spans and functions have no row */
};

static struct lane *thread_lane(const struct builder *builder, const struct thread *thread)
{
	const struct label *label = g_hash_table_lookup(builder->labelled.labels, thread);

	return label && label->lane != NO_LANE ? builder->timeline->lanes->pdata[label->lane] :
						 NULL;
}

static struct lane *cpu_lane(const struct builder *builder, size_t cpu)
{
	return cpu < builder->cpus->len ? builder->cpus->pdata[cpu] : NULL;
}

static bool is_spared(const struct builder *builder, const struct slice *slice)
{
	for (size_t i = 0; i < builder->stretches->len; i++) {
		struct stretch *stretch = &g_array_index(builder->stretches, struct stretch, i);

		if (stretch->room && slice->begin <= stretch->end && slice->end >= stretch->begin) {
			stretch->room--;
			return true;
		}
	}
	return false;
}

/* The slice has the trace's own times. */
static void add(const struct builder *builder, struct lane *lane, size_t row, struct slice slice)
{
	uint64_t since = slice.begin, until = slice.end;

	if (!lane || !cut_to_chosen_time(builder->first, &since, &until))
		return;
	slice.spared = is_spared(builder, &slice);
	slice.begin -= MIN(slice.begin, builder->first->begin);
	slice.end -= MIN(slice.end, builder->first->begin);
	timeline_add(builder->timeline, lane, row, slice);
}

static const struct label *waker_label(const struct builder *builder,
				       const struct state_change *change)
{
	const struct thread *waker = thread_in_first_reading(builder->first, change->waker);
	const struct group *interrupt = change->cause == CAUSE_INTERRUPT ? change->interrupt : NULL;
	/* The interrupt's own address is that of its label among the slices of a CPU. */
	const void *key = interrupt ? (const void *)&interrupt->number :
				      &cause_names[change->cause];
	const struct label *label = g_hash_table_lookup(builder->labelled.labels, key);
	char *words;

	if (waker)
		return thread_label(&builder->labelled, waker);
	if (label)
		return label;
	words = cause_text(change->cause, interrupt);
	label = label_of(&builder->labelled, key, words);
	free(words);
	return label;
}

static void on_state_change(void *context, const struct state_change *change)
{
	const struct builder *builder = context;
	const struct thread *thread = thread_in_first_reading(builder->first, change->thread);
	struct slice slice = { .begin = change->since,
			       .end = change->time,
			       .cpu = change->cpu ? (int32_t)change->cpu->number : NO_SLICE_CPU,
			       .kind = state_kind(change->from) };
	struct lane *lane;

	/* A placeholder's time comes again, as that of the thread that it turns out to be. */
	if (!thread || !thread->tid || change->from == THREAD_DEAD || slice.begin == slice.end ||
	    (change->thread->tid == NO_TID && thread->tid != NO_TID))
		return;
	if (change->from == THREAD_RUNNING && change->cpu) {
		struct slice on_cpu = slice;

		on_cpu.label = thread_label(&builder->labelled, thread);
		add(builder, cpu_lane(builder, change->cpu->number), ROW_THREADS, on_cpu);
	}
	lane = thread_lane(builder, thread);
	if (lane && change->to == THREAD_WOKEN && change->from != THREAD_WOKEN) {
		slice.label = waker_label(builder, change);
		slice.cpu = (int32_t)change->step->cpu->number;
	}
	add(builder, lane, ROW_STATES, slice);
}

/*
 * Returns the row for a span or a function: below those around it, and where it overlaps no other.
 * That is LANE_ROWS if there is none.
 */
static size_t nested_row(const struct builder *builder, const struct lane *lane,
			 const struct instance *instance)
{
	bool is_span = instance->group->kind == GROUP_SPAN;
	size_t row = is_span ? ROW_SPANS : ROW_FUNCTIONS, end = row + NESTED_ROWS;

	if (!is_span && instance->host)
		return LANE_ROWS;
	for (const struct instance *outer = instance->outer; outer && row < end;
	     outer = outer->outer)
		row++;
	while (row < end && lane_row_end(lane, row) > instance->begin - builder->first->begin)
		row++;
	return row < end ? row : LANE_ROWS;
}

static void on_instance(void *context, const struct instance *instance)
{
	struct builder *builder = context;
	const struct analysis *first = builder->first;
	const struct group *group = instance->group;
	struct slice slice = { .begin = instance->begin,
			       .end = instance->end,
			       .instance = instance->id,
			       .cost = NO_COST,
			       .kind = SLICE_CALL,
			       .partial = instance->partial };
	struct lane *lane = thread_lane(builder, thread_in_first_reading(first, instance->thread));
	size_t row = ROW_CALLS;

	if (group_is_interrupt(group)) {
		lane = cpu_lane(builder, instance->cpu);
		row = group->kind == GROUP_IRQ ? ROW_IRQS : ROW_SOFTIRQS;
		slice.kind = group->kind == GROUP_IRQ ? SLICE_IRQ : SLICE_SOFTIRQ;
	} else if (lane && group->kind != GROUP_CALL) {
		row = nested_row(builder, lane, instance);
		slice.kind = group->kind == GROUP_SPAN ? SLICE_SPAN : SLICE_FUNCTION;
		builder->hidden += row == LANE_ROWS;
		lane = row == LANE_ROWS ? NULL : lane;
	}
	if (!lane || group == builder->second->tracer_calls)
		return;
	if (builder->timeline->counter && !(instance->missing & METRIC_BIT(first->instance_sort)))
		slice.cost = instance->counts[first->instance_sort];
	slice.label = label_of(&builder->labelled, group, group->name);
	add(builder, lane, row, slice);
}

/* The end of the trace is no change of state, so each thread's last slice is added here. */
static void finish(void *context)
{
	const struct builder *builder = context;
	const struct analysis *second = builder->second;

	for (size_t i = 0; i < second->threads->len; i++) {
		const struct thread *thread = second->threads->pdata[i];

		if (!thread->same_as)
			on_state_change(context,
					&(struct state_change){
						.thread = thread,
						.from = thread_known_state(second, thread),
						.since = MAX(thread->state_since, second->begin),
						.time = second->now,
						.cpu = thread->cpu,
					});
	}
}

static void add_cpu_lanes(struct builder *builder)
{
	const GPtrArray *cpus = builder->first->cpus;
	size_t count = 0;

	g_ptr_array_set_size(builder->cpus, (int)cpus->len);
	for (size_t cpu = 0; cpu < cpus->len; cpu++) {
		char name[32];

		if (!cpus->pdata[cpu] || !cpu_is_chosen(builder->first, cpus->pdata[cpu]) ||
		    ++count > CPU_LANES_MAX)
			continue;
		snprintf(name, sizeof(name), "CPU %zu", cpu);
		builder->cpus->pdata[cpu] =
			timeline_lane(builder->timeline, timeline_label(builder->timeline, name, 0),
				      (int32_t)cpu);
	}
	if (count > CPU_LANES_MAX)
		add_note(builder->timeline->notes, "Only the first %d of %zu CPUs are drawn.",
			 CPU_LANES_MAX, count);
}

static void add_thread_lane(struct builder *builder, const struct thread *thread, size_t *count)
{
	if (*count == THREAD_LANES_MAX || thread_lane(builder, thread))
		return;
	timeline_lane(builder->timeline, thread_label(&builder->labelled, thread), NO_SLICE_CPU);
	++*count;
}

static void add_thread_lanes(struct builder *builder, const GPtrArray *worst)
{
	GPtrArray *threads = g_ptr_array_new();
	size_t count = 0;

	for (size_t i = 0; i < worst->len; i++)
		add_thread_lane(builder,
				thread_identity(((struct instance *)worst->pdata[i])->thread),
				&count);
	rank_threads(threads, builder->first, METRIC_TIME);
	for (size_t i = 0; i < threads->len; i++) {
		if (((const struct thread *)threads->pdata[i])->followed)
			add_thread_lane(builder, threads->pdata[i], &count);
	}
	for (size_t i = 0; i < threads->len; i++)
		add_thread_lane(builder, threads->pdata[i], &count);
	if (count < threads->len)
		add_note(
			builder->timeline->notes,
			"Of %u threads, %zu have a lane: those of the worst instances, and then those that ran longest, the recorded command's first. The others show only on their CPUs.",
			threads->len, count);
	g_ptr_array_unref(threads);
}

static void add_stretches(struct builder *builder, const GPtrArray *worst)
{
	for (size_t i = 0; i < worst->len; i++) {
		const struct instance *instance = worst->pdata[i];
		struct stretch stretch = { instance->begin, instance->end,
					   SPARED_MAX / worst->len };

		g_array_append_val(builder->stretches, stretch);
	}
}

static void note_omissions(const struct builder *builder)
{
	struct timeline *timeline = builder->timeline;
	char *grain = time_text(timeline->grain);

	if (timeline->merged)
		add_note(
			timeline->notes,
			"To keep the page small, %" PRIu64
			" short slices are merged into striped ones of up to %s, without their wake-ups. Those during the worst instances are kept, up to %zu for each. For all the detail, narrow the report with --time, or use tallytrace export --perfetto.",
			timeline->merged, grain, SPARED_MAX / MAX(builder->stretches->len, 1));
	if (builder->hidden)
		add_note(
			timeline->notes,
			"Spans and functions that lie more than %d deep, and functions in interrupts, are not drawn (%" PRIu64
			").",
			NESTED_ROWS, builder->hidden);
	free(grain);
}

static bool read_again(struct builder *builder, const GPtrArray *worst)
{
	static const struct pass pass = { .on_state_change = on_state_change,
					  .on_instance = on_instance,
					  .finish = finish };
	/*
	 * A critical path needs all events, so this reading is not narrowed. It stops where the first
	 * did, since a trace that is still being recorded has grown.
	 */
	struct analysis_options settings = { .last_event = builder->first->events };
	struct critical_paths *paths;
	struct analysis *second;
	bool good;

	second = analysis_open(builder->first->folder, &settings);
	if (!second)
		return false;
	builder->second = second;
	analysis_add_pass(second, &pass, builder);
	paths = critical_paths_subscribe(second, builder->first,
					 (const struct instance *const *)worst->pdata, worst->len);
	good = analysis_run(second);
	analysis_destroy(second);
	for (size_t i = 0; good && i < worst->len; i++)
		add_timeline_path(&builder->labelled, paths, i, worst->pdata[i]);
	critical_paths_destroy(paths);
	return good;
}

static struct timeline *start_timeline(const struct analysis *first)
{
	uint64_t begin = first->begin, end = first->now;

	cut_to_chosen_time(first, &begin, &end);
	return timeline_create(begin - first->begin, end - first->begin);
}

/* Frees what only the tables needed. The instances in @worst are a pass's, so they are copied. */
static void make_room(struct analysis *first, GPtrArray *worst)
{
	for (size_t i = 0; i < worst->len; i++)
		worst->pdata[i] = instance_copy(first, worst->pdata[i]);
	g_ptr_array_set_free_func(worst, free);
	analysis_drop_passes(first);
	analysis_drop_counts(first);
}

static bool make_timeline(struct document *document, struct analysis *first)
{
	struct timeline *timeline = start_timeline(first);
	struct builder builder = { .labelled = { timeline, first, g_hash_table_new(NULL, NULL) },
				   .first = first,
				   .timeline = timeline,
				   .cpus = g_ptr_array_new(),
				   .stretches = g_array_new(false, false, sizeof(struct stretch)) };
	GPtrArray *worst = instances_worth_a_look(first, PATHS_EACH);
	char *lack = wakeups_lack(first);
	bool good;

	document->timeline = timeline;
	if (first->instance_sort != METRIC_TIME)
		timeline->counter = first->facts.metrics.names[first->instance_sort];
	if (lack)
		g_ptr_array_add(timeline->notes, lack);
	add_cpu_lanes(&builder);
	add_thread_lanes(&builder, worst);
	add_stretches(&builder, worst);
	if (!document_streams(document))
		make_room(first, worst);
	good = read_again(&builder, worst);
	note_omissions(&builder);
	g_ptr_array_unref(worst);
	g_array_unref(builder.stretches);
	g_ptr_array_unref(builder.cpus);
	g_hash_table_unref(builder.labelled.labels);
	return good;
}

bool add_timeline(struct document *document, struct analysis *first)
{
	unsigned int count = first->threads->len + first->groups->len;
	g_autofree char *note = NULL;

	if (first->options.selection || count <= UNNARROWED_MAX)
		return make_timeline(document, first);
	note = g_strdup_printf(
		"To save memory, a trace with more than %d threads and names gets a timeline only if the report is narrowed, as with --time; this one has %u. Or use tallytrace export --perfetto.",
		UNNARROWED_MAX, count);
	document_note(document, note);
	return true;
}
