// SPDX-License-Identifier: MIT
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/narrowing.h"
#include "analysis/states.h"
#include "passes/profile.h"
#include "passes/sample-counts.h"
#include "util/message.h"
#include "util/order.h"

/* A profile, while stacks are being added to it. */
struct source {
	struct profile profile; /* first, so that a pointer to it is also one to this struct */
	GHashTable *index; /* a set of its stacks */
};

struct profiler {
	const struct analysis *analysis;
	struct profile_options options;
	struct stacks *stacks;
	struct sample_counts *counts;
	GStringChunk *names;
	GPtrArray *profiles; /* of struct source */
	GHashTable *by_type; /* from an event's type to its source, or to NULL if it has none */
	GHashTable *waits; /* from a thread to the struct profile_stack at which it is blocked */
	struct source *off_cpu;
	bool in_span, has_function; /* something was found that these two options name */
};

void profile_cost_add(struct profile_cost *to, const struct profile_cost *from, size_t width)
{
	to->samples += from->samples;
	to->period += from->period;
	to->counts = to->counts ?: g_new0(uint64_t, width);
	if (from->counts)
		counts_add(to->counts, from->counts, width);
}

void profile_cost_clear(struct profile_cost *cost)
{
	free(cost->counts);
}

static guint hash_entry(const void *item)
{
	const struct profile_stack *entry = item;

	return g_direct_hash(entry->stack) + g_direct_hash(entry->comm) + (guint)entry->tid;
}

/* Their threads' names are in the profiler's @names, where equal ones have one address. */
static gboolean same_entry(const void *a, const void *b)
{
	const struct profile_stack *first = a, *second = b;

	return first->stack == second->stack && first->comm == second->comm &&
	       first->tid == second->tid && first->pid == second->pid &&
	       first->cgroup == second->cgroup;
}

static void destroy_entry(void *entry)
{
	profile_cost_clear(&((struct profile_stack *)entry)->cost);
	free(entry);
}

static void destroy_function(void *item)
{
	struct profile_function *function = item;

	profile_cost_clear(&function->self);
	profile_cost_clear(&function->total);
	free(function);
}

static void destroy_source(void *item)
{
	struct source *source = item;

	g_hash_table_unref(source->index);
	g_ptr_array_unref(source->profile.stacks);
	g_ptr_array_unref(source->profile.functions);
	profile_cost_clear(&source->profile.total);
	free(source->profile.name);
	free(source);
}

/* An event that several channels have still gets one profile. */
static struct source *source_named(struct profiler *profiler, enum profile_kind kind,
				   const char *name)
{
	struct source *source;

	for (size_t i = 0; i < profiler->profiles->len; i++) {
		source = profiler->profiles->pdata[i];
		if (source->profile.kind == kind && !strcmp(source->profile.name, name))
			return source;
	}
	source = g_new0(struct source, 1);
	source->profile.kind = kind;
	source->profile.name = g_strdup(name);
	source->profile.stacks = g_ptr_array_new_with_free_func(destroy_entry);
	source->profile.functions = g_ptr_array_new_with_free_func(destroy_function);
	source->index = g_hash_table_new(hash_entry, same_entry);
	g_ptr_array_add(profiler->profiles, source);
	return source;
}

/*
 * With -g every event has a stack. Those of the events that are recorded by default get a profile
 * only if there are no samples, and then only if they say something of the code that ran.
 */
static bool is_chosen(const struct analysis *analysis, const struct event_type *type)
{
	if (type->kind == EVENT_SWITCH || g_str_has_prefix(type->name, "lttng_"))
		return false;
	if (type->stack_fields.in_payload || type->kind == EVENT_OTHER)
		return true;
	return !analysis->facts.has[EVENT_SAMPLE] &&
	       (type->kind < EVENT_CALL_EXIT || type->kind > EVENT_SOFTIRQ_EXIT);
}

/* perf's SYSTEM:NAME is taken for NAME, unless it is a counter with a modifier. */
static bool matches(const char *pattern, const char *name, const struct event_type *type)
{
	const char *colon = strchr(pattern, ':');

	return !fnmatch(pattern, name, 0) || !fnmatch(pattern, type->name, 0) ||
	       (colon && !fnmatch(colon + 1, type->name, 0));
}

static struct source *source_of(struct profiler *profiler, const struct event_type *type)
{
	const struct analysis *analysis = profiler->analysis;
	bool is_sample = type->kind == EVENT_SAMPLE;
	const char *pattern = profiler->options.event, *name;
	void *source = NULL;

	if (g_hash_table_lookup_extended(profiler->by_type, type, NULL, &source))
		return source;
	name = is_sample ? side_files_sampler(&analysis->side, type->name) : type->name;
	if (pattern ? matches(pattern, name, type) : is_sample || is_chosen(analysis, type))
		source = source_named(profiler, is_sample ? PROFILE_SAMPLES : PROFILE_EVENTS, name);
	g_hash_table_insert(profiler->by_type, (void *)type, source);
	return source;
}

static bool is_in_span(const struct thread *thread, const char *name)
{
	for (const struct instance *span = thread ? thread->span : NULL; span; span = span->outer) {
		if (!strcmp(span->group->name, name))
			return true;
	}
	return false;
}

static bool has_function(const struct call_stack *stack, const char *name)
{
	for (size_t i = 0; i < stack->depth; i++) {
		if (!strcmp(stack->frames[i]->function->name, name))
			return true;
	}
	return false;
}

/*
 * The scheduler's events are recorded for the whole machine. With -g they have the stacks of
 * processes that were not followed, and whose mappings the trace lacks.
 */
static bool is_bystander(const struct analysis *analysis, const struct event *event,
			 const struct thread *thread)
{
	return event->kind != EVENT_SAMPLE && !event->type->stack_fields.in_payload &&
	       analysis->side.followed && !analysis->side.pid_namespace &&
	       !(thread && thread->process && thread->process->followed);
}

/* Sets all of @entry but its cost. Returns false if the event is left out. */
static bool describe(struct profiler *profiler, const struct event *event,
		     const struct thread *thread, struct profile_stack *entry)
{
	const struct profile_options *options = &profiler->options;
	const char *comm = thread ? thread->name : event_procname(event) ?: "[unknown]";

	if (is_bystander(profiler->analysis, event, thread) ||
	    (options->span && !is_in_span(thread, options->span)))
		return false;
	profiler->in_span = true;
	/* No table shows these by thread, and a build can have 100,000 names of threads. */
	if (!event->type->stack_fields.present && !options->by_comm)
		comm = "[all]";
	*entry = (struct profile_stack){ .stack = stack_of_event(profiler->stacks, event),
					 .comm = g_string_chunk_insert_const(profiler->names, comm),
					 .pid = NO_TID,
					 .tid = NO_TID };
	if (!entry->stack || (options->function && !has_function(entry->stack, options->function)))
		return false;
	profiler->has_function = true;
	if (options->by_thread) {
		entry->tid = thread ? thread->tid : event_tid(event);
		entry->pid = thread && thread->process ? thread->process->pid : event_pid(event);
		entry->cgroup = thread && thread->cgroup && thread->cgroup->id ? thread->cgroup :
										 NULL;
	}
	return true;
}

static void add(const struct profiler *profiler, struct source *source,
		const struct profile_stack *key, const struct profile_cost *cost)
{
	struct profile_stack *entry = g_hash_table_lookup(source->index, key);

	if (!entry) {
		entry = g_memdup2(key, sizeof(*key));
		g_hash_table_add(source->index, entry);
		g_ptr_array_add(source->profile.stacks, entry);
	}
	profile_cost_add(&entry->cost, cost, profiler->analysis->width);
}

static void begin_wait(struct profiler *profiler, const struct event *event)
{
	const struct thread *thread = thread_of_event(profiler->analysis, event);
	struct profile_stack entry;

	/* In another channel than the charged one, the switch may come before the change of state. */
	if (thread && thread->tid > 0 && (thread->state == THREAD_BLOCKED || !event->counted) &&
	    thread_is_chosen(profiler->analysis, thread) &&
	    describe(profiler, event, thread, &entry))
		g_hash_table_insert(profiler->waits, (void *)thread,
				    g_memdup2(&entry, sizeof(entry)));
}

static void end_wait(struct profiler *profiler, const struct thread *thread, uint64_t since,
		     uint64_t until)
{
	const struct profile_stack *entry = g_hash_table_lookup(profiler->waits, thread);
	struct profile_cost cost = { .samples = 1 };

	if (entry && until > since)
		cost.period = chosen_state_time(profiler->analysis, thread, NULL, since, until);
	if (cost.period)
		add(profiler, profiler->off_cpu, entry, &cost);
}

static void on_state_change(void *state, const struct state_change *change)
{
	struct profiler *profiler = state;

	if (!g_hash_table_size(profiler->waits))
		return;
	if (change->from == THREAD_BLOCKED)
		end_wait(profiler, change->thread, change->since, change->time);
	if (change->to == THREAD_RUNNING)
		g_hash_table_remove(profiler->waits, change->thread);
}

static void on_step(void *state, const struct step *step)
{
	struct profiler *profiler = state;

	if (profiler->analysis->facts.has[EVENT_SAMPLE])
		sample_counts_add_step(profiler->counts, step);
}

static void add_event(struct profiler *profiler, struct source *source, const struct event *event)
{
	const struct analysis *analysis = profiler->analysis;
	struct profile_cost cost = { .samples = 1, .period = 1 };
	uint64_t counts[METRICS_MAX];
	struct profile_stack entry;

	if (event->kind == EVENT_SAMPLE) {
		sample_counts_take(profiler->counts, event, counts);
		cost.counts = counts;
		cost.period = (uint64_t)event_number(event, SAMPLE_PERIOD);
		source->profile.metrics = event->counted ? sample_counts_metrics(analysis) : 0;
	}
	source->profile.has_callers = event->type->stack_fields.present;
	if (analysis->chosen && describe(profiler, event, thread_of_event(analysis, event), &entry))
		add(profiler, source, &entry, &cost);
}

static void on_event(void *state, const struct event *event)
{
	struct profiler *profiler = state;
	struct source *source;

	if (event->kind != EVENT_SAMPLE && !event_stacks(event))
		return;
	if (event->kind == EVENT_SWITCH)
		begin_wait(profiler, event);
	source = source_of(profiler, event->type);
	if (source)
		add_event(profiler, source, event);
}

static int compare_entries(const void *a, const void *b)
{
	const struct profile_stack *first = *(void *const *)a, *second = *(void *const *)b;

	return order(second->cost.period, first->cost.period);
}

static int compare_functions(const void *a, const void *b)
{
	const struct profile_function *first = *(void *const *)a, *second = *(void *const *)b;

	return order(second->self.period, first->self.period) ?:
		       order(second->total.period, first->total.period);
}

static int compare_profiles(const void *a, const void *b)
{
	const struct profile *first = *(void *const *)a, *second = *(void *const *)b;

	return order(first->kind, second->kind) ?:
						  order(second->total.samples, first->total.samples);
}

static void add_up_functions(struct profile *profile, size_t width)
{
	g_autoptr(GHashTable) index = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) last_entry = g_hash_table_new(NULL, NULL);
	const struct profile_cost nothing = {};

	for (size_t i = 0; i < profile->stacks->len; i++) {
		struct profile_stack *entry = profile->stacks->pdata[i];

		profile_cost_add(&profile->total, &entry->cost, width);
		for (size_t at = 0; at < entry->stack->depth; at++) {
			const struct function *function = entry->stack->frames[at]->function;
			struct profile_function *row = g_hash_table_lookup(index, function);

			if (!row) {
				row = g_new0(struct profile_function, 1);
				row->function = function;
				g_hash_table_insert(index, (void *)function, row);
				g_ptr_array_add(profile->functions, row);
			}
			if (g_hash_table_lookup(last_entry, row) == entry)
				continue;
			g_hash_table_insert(last_entry, row, entry);
			profile_cost_add(&row->self, at ? &nothing : &entry->cost, width);
			profile_cost_add(&row->total, &entry->cost, width);
		}
	}
	g_ptr_array_sort(profile->functions, compare_functions);
}

static void add_notes(const struct profiler *profiler)
{
	const struct profile *first = profiler->profiles->len ? profiler->profiles->pdata[0] : NULL;
	const struct profile_options *options = &profiler->options;
	const struct analysis *analysis = profiler->analysis;

	if (options->event && (!first || first->kind == PROFILE_OFF_CPU))
		add_note(analysis->notes, "No sample, and no event with a stack, is of %s.",
			 options->event);
	if (options->span)
		add_note(analysis->notes,
			 "Samples and stacks are only those in the spans called %s.",
			 options->span);
	if (options->span && !profiler->in_span)
		add_note(analysis->notes, "No sample or stack lies in a span called %s.",
			 options->span);
	else if (options->function && !profiler->has_function)
		add_note(analysis->notes, "No stack has a function called %s.", options->function);
	if (first && first->metrics && !analysis->facts.has[EVENT_SWITCH])
		add_note(
			analysis->notes,
			"With no context switches, a sample's counters include whatever else its CPU ran since the last sample; record with --switch-events.");
	if (first && first->kind == PROFILE_SAMPLES && analysis->facts.at_switch)
		add_note(analysis->notes,
			 "A profile lacks the counters that were read only at context switches.");
}

static void finish(void *state)
{
	struct profiler *profiler = state;
	const struct analysis *analysis = profiler->analysis;

	for (size_t i = 0; g_hash_table_size(profiler->waits) && i < analysis->threads->len; i++) {
		const struct thread *thread = analysis->threads->pdata[i];

		if (thread_known_state(analysis, thread) == THREAD_BLOCKED)
			end_wait(profiler, thread, thread->state_since, analysis->now);
	}
	for (size_t i = profiler->profiles->len; i-- > 0;) {
		struct profile *profile = profiler->profiles->pdata[i];

		g_ptr_array_sort(profile->stacks, compare_entries);
		add_up_functions(profile, analysis->width);
		if (!profile->stacks->len)
			g_ptr_array_remove_index(profiler->profiles, (guint)i);
	}
	g_ptr_array_sort(profiler->profiles, compare_profiles);
	add_notes(profiler);
}

static void *create(struct analysis *analysis)
{
	struct profiler *profiler = g_new0(struct profiler, 1);

	profiler->analysis = analysis;
	profiler->stacks = stacks_of(analysis);
	profiler->counts = sample_counts_create(analysis);
	profiler->names = g_string_chunk_new(BUFSIZ);
	profiler->profiles = g_ptr_array_new_with_free_func(destroy_source);
	profiler->by_type = g_hash_table_new(NULL, NULL);
	profiler->waits = g_hash_table_new_full(NULL, NULL, NULL, free);
	profiler->off_cpu = source_named(profiler, PROFILE_OFF_CPU, "off-cpu");
	profiler->off_cpu->profile.has_callers = true;
	return profiler;
}

static void destroy(void *state)
{
	struct profiler *profiler = state;

	g_hash_table_unref(profiler->waits);
	g_hash_table_unref(profiler->by_type);
	g_ptr_array_unref(profiler->profiles);
	g_string_chunk_free(profiler->names);
	sample_counts_destroy(profiler->counts);
	free(profiler);
}

const struct pass profile_pass = {
	.create = create,
	.on_event = on_event,
	.on_step = on_step,
	.on_state_change = on_state_change,
	.finish = finish,
	.destroy = destroy,
};

static struct profiler *profiler_of(const struct analysis *analysis)
{
	return analysis_pass_state(analysis, &profile_pass);
}

void profile_configure(struct analysis *analysis, const struct profile_options *options)
{
	profiler_of(analysis)->options = *options;
}

const struct profile_options *profile_options_of(const struct analysis *analysis)
{
	return &profiler_of(analysis)->options;
}

bool profile_span_has(const struct analysis *analysis, const struct event *event)
{
	const struct profiler *profiler = profiler_of(analysis);

	return !profiler || !profiler->options.span ||
	       is_in_span(thread_of_event(analysis, event), profiler->options.span);
}

const GPtrArray *profiles_of(const struct analysis *analysis)
{
	return profiler_of(analysis)->profiles;
}
