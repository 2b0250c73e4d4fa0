// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include <glib.h>

#include "analysis/threads.h"
#include "passes/costs.h"
#include "passes/explain.h"
#include "util/order.h"
#include "util/status.h"
#include "util/text.h"

/* An interrupt that hit the instance, or a thread that had its CPU while it could have run. */
struct rival {
	const struct group *interrupt;
	const struct thread *thread;
	uint64_t times;
	uint64_t counts[];
};

struct story {
	const struct analysis *first;
	const struct instance *instance;
	const struct thread *thread;
	struct table *events;
	size_t limit;
	uint64_t omitted, omitted_counts[METRICS_MAX];
	GPtrArray *rivals;
	GHashTable *rival_index; /* from an interrupt or a thread to its entry in @rivals */
	uint64_t hit_by[2][METRICS_MAX]; /* IRQs, softirqs */
	uint64_t recorded[METRICS_MAX], recorded_metrics; /* perf_call_X at a call's exit */
	enum {
		RUNNING,
		PREEMPTED,
		ASLEEP,
		WOKEN,
		STATES
	} state;
	uint64_t since, spent[STATES], times[STATES];
	uint32_t cpu_left;
	uint64_t lacked; /* the metrics that one of its CPUs does not have */
};

/* What lasts from one reading to the next. */
struct telling {
	const struct analysis *first;
	const struct instance *instance;
	size_t limit;
	struct document *document;
	struct table *cost, *states, *interrupts, *threads;
	bool told; /* all but the events is in the document */
};

static struct rival *rival_of(struct story *story, const struct group *interrupt,
			      const struct thread *thread)
{
	void *key = interrupt ? (void *)interrupt : (void *)thread;
	struct rival *rival = g_hash_table_lookup(story->rival_index, key);

	if (!rival) {
		rival = g_malloc0(sizeof(*rival) + story->first->width * sizeof(uint64_t));
		rival->interrupt = interrupt;
		rival->thread = thread;
		g_ptr_array_add(story->rivals, rival);
		g_hash_table_insert(story->rival_index, key, rival);
	}
	return rival;
}

static void put_figures(struct table *table, const struct story *story, const uint64_t *counts,
			uint64_t missing)
{
	put_counts(table, story->first, counts, missing | story->first->facts.at_switch);
}

static void add_known(const struct story *story, uint64_t *to, const struct step *step)
{
	for (size_t i = 0; i < story->first->width; i++)
		to[i] += step->missing & METRIC_BIT(i) ? 0 : step->counts[i];
}

/* The interrupt that had a step of the instance's thread instead of the instance; or NULL. */
static const struct group *interrupter(const struct story *story, const struct step *step)
{
	return step->interrupt_id != story->instance->id ? step->interrupt : NULL;
}

static char *charged_to(const struct story *story, const struct step *step)
{
	if (step->missing == ALL_METRICS)
		return g_strdup("unattributed");
	if (step->interrupt)
		return g_strdup_printf("%s %s", group_kind_names[step->interrupt->kind],
				       step->interrupt->name);
	if (story->instance->group->kind == GROUP_CALL)
		return g_strdup(story->instance->group->name);
	return g_strdup(step->call		       ? step->call->name :
			story->thread->has_call_events ? "user" :
							 "thread");
}

/* With @charged, the row has what the CPU counted since its event before. Takes @remark. */
static void add_event(struct story *story, const struct step *step, bool charged, char *remark)
{
	const struct event *event = step->event;
	struct table *table = story->events;
	char *text;

	if (story->limit && table->count >= story->limit && step->id != story->instance->last_id) {
		story->omitted++;
		if (charged)
			counts_add(story->omitted_counts, step->counts, story->first->width);
		free(remark);
		return;
	}
	if (story->omitted) {
		text = g_strdup_printf("[%" PRIu64 " more; --limit 0 shows all]", story->omitted);
		table_row(table);
		table_put(table, STYLE_TEXT, text_cell(text), "event");
		put_figures(table, story, story->omitted_counts, 0);
		free(text);
	}
	table_row(table);
	table_put(table, STYLE_TIME | SIGNED, count_cell(event->time - story->instance->begin),
		  "at");
	table_put(table, STYLE_ID, count_cell(event->cpu), "cpu");
	put_figures(table, story, step->counts, charged ? step->lacking : ALL_METRICS);
	text = charged ? charged_to(story, step) : NULL;
	table_put(table, STYLE_TEXT, text ? text_cell(text) : NO_CELL, "charged-to");
	free(text);
	table_put(table, STYLE_TEXT, text_cell(event->type->name), "event");
	table_put(table, STYLE_TEXT, text_cell(remark ?: event_fields(event)), "details");
	free(remark);
}

static void change_state(struct story *story, unsigned int state, uint64_t time)
{
	story->spent[story->state] += time - story->since;
	story->times[state]++;
	story->state = state;
	story->since = time;
}

static char *name_thread(const char *what, const struct thread *thread)
{
	if (!thread || thread->tid <= 0)
		return g_strdup_printf("%s %s", what, thread ? thread->name : "[unknown]");
	return g_strdup_printf("%s %s (%d)", what, thread->name, thread->tid);
}

static char *switch_out(struct story *story, const struct step *step)
{
	bool preempted = switch_is_preemption(step->event);
	const struct thread *next = thread_in_first_reading(story->first, step->cpu->current);

	change_state(story, preempted ? PREEMPTED : ASLEEP, step->event->time);
	story->cpu_left = step->cpu->number;
	if (preempted)
		rival_of(story, NULL, next)->times++;
	if (step->thread->dead)
		return name_thread("exits; next is", next);
	return name_thread(preempted ? "preempted by" : "sleeps; next is", next);
}

static void own_step(struct story *story, const struct step *step)
{
	const struct group *interrupt = interrupter(story, step);
	const struct event *event = step->event;
	bool first = step->id == story->instance->id && !story->instance->no_entry;

	story->lacked |= step->lacking;
	if (story->state != RUNNING)
		change_state(story, RUNNING, event->time);
	if (!first && interrupt) {
		add_known(story, rival_of(story, interrupt, NULL)->counts, step);
		add_known(story, story->hit_by[interrupt->kind == GROUP_SOFTIRQ], step);
	}
	if (!first && (event->kind == EVENT_IRQ_ENTRY || event->kind == EVENT_SOFTIRQ_ENTRY))
		rival_of(story, step->thread->interrupt->group, NULL)->times++;
	if (event->kind == EVENT_CALL_EXIT && story->instance->group->kind == GROUP_CALL) {
		for (size_t i = METRIC_COUNTERS; i < story->first->width; i++) {
			if (event_call_value(event, story->first->width, i, &story->recorded[i]))
				story->recorded_metrics |= METRIC_BIT(i);
		}
	}
	add_event(story, step, !first,
		  event->kind == EVENT_SWITCH ? switch_out(story, step) : NULL);
}

static void other_step(struct story *story, const struct step *step)
{
	const struct thread *thread = thread_in_first_reading(story->first, step->thread);
	const struct thread *next = thread_in_first_reading(story->first, step->cpu->current);
	bool waiting_here = story->state == PREEMPTED && step->cpu->number == story->cpu_left;
	const struct event *event = step->event;

	if (waiting_here && thread)
		add_known(story, rival_of(story, NULL, thread)->counts, step);
	if (event->kind == EVENT_SWITCH && next == story->thread) {
		change_state(story, RUNNING, event->time);
		add_event(story, step, false, name_thread("runs again, after", thread));
	} else if (event->kind == EVENT_SWITCH && waiting_here && next) {
		rival_of(story, NULL, next)->times++;
	} else if (event->kind == EVENT_WAKEUP && story->state == ASLEEP &&
		   event_number(event, WAKEUP_TID) == story->thread->tid) {
		change_state(story, WOKEN, event->time);
		add_event(story, step, false,
			  step->interrupt ? g_strdup_printf("woken by %s %s",
							    group_kind_names[step->interrupt->kind],
							    step->interrupt->name) :
					    name_thread("woken by", thread));
	}
}

static void on_step(void *state, const struct step *step)
{
	struct story *story = state;

	if (step->id < story->instance->first_id || step->event->time > story->instance->end)
		return;
	if (thread_in_first_reading(story->first, step->thread) == story->thread)
		own_step(story, step);
	else
		other_step(story, step);
}

static void add_cost(struct table *table, const struct story *story, const char *name,
		     const uint64_t *counts, uint64_t missing)
{
	table_row(table);
	table_put(table, STYLE_TEXT, text_cell(name), "name");
	put_figures(table, story, counts, missing | story->lacked);
}

static void fill_cost(struct table *table, const struct story *story)
{
	const struct analysis *analysis = story->first;
	const uint64_t *own = story->instance->counts;
	uint64_t counts[METRICS_MAX] = {};

	add_cost(table, story, "its own", own, 0);
	add_cost(table, story, "IRQs", story->hit_by[0], 0);
	add_cost(table, story, "softirqs", story->hit_by[1], 0);
	for (size_t i = 0; i < analysis->width; i++)
		counts[i] = own[i] + story->hit_by[0][i] + story->hit_by[1][i];
	add_cost(table, story, "with interrupts", counts, 0);
	if (story->recorded_metrics)
		add_cost(table, story, "perf_call, as recorded", story->recorded,
			 ~story->recorded_metrics);
	for (size_t i = 0; i < analysis->width; i++)
		counts[i] = calibration_cost(&analysis->calibration, own, i);
	if (analysis->calibration.metrics)
		add_cost(table, story, "the tracer's part of its own", counts,
			 ~analysis->calibration.metrics);
}

static void fill_states(struct table *table, struct story *story)
{
	static const char *const names[STATES] = { "on a CPU", "preempted", "asleep",
						   "woken, and waiting for a CPU" };
	const struct instance *instance = story->instance;

	/* The last event of a thread that dies has already ended the last state. */
	story->times[story->state] -= story->state != RUNNING && story->since == instance->end;
	story->spent[story->state] += instance->end - story->since;
	for (size_t state = 0; state < STATES; state++) {
		if (!story->times[state])
			continue;
		table_row(table);
		table_put(table, STYLE_TEXT, text_cell(names[state]), "name");
		table_put(table, STYLE_COUNT, count_cell(story->times[state]), "times");
		table_put(table, STYLE_TIME, count_cell(story->spent[state]), "time");
		table_put(table, STYLE_PERCENT,
			  percent_cell((double)story->spent[state],
				       (double)(instance->end - instance->begin)),
			  "share");
	}
}

static int compare_rivals(const void *a, const void *b, void *metric)
{
	const struct rival *first = *(void *const *)a, *second = *(void *const *)b;

	return order(second->counts[*(size_t *)metric], first->counts[*(size_t *)metric]);
}

static void fill_rivals(struct table *interrupts, struct table *threads, struct story *story)
{
	g_ptr_array_sort_with_data(story->rivals, compare_rivals,
				   (void *)&story->first->instance_sort);
	for (size_t i = 0; i < story->rivals->len; i++) {
		const struct rival *rival = story->rivals->pdata[i];
		struct table *table = rival->interrupt ? interrupts : threads;

		if (!rival->interrupt && !rival->thread)
			continue;
		table_row(table);
		table_put(table, STYLE_TEXT,
			  text_cell(rival->interrupt ? rival->interrupt->name :
						       rival->thread->name),
			  "name");
		if (rival->interrupt)
			table_put(table, STYLE_TEXT,
				  text_cell(group_kind_names[rival->interrupt->kind]), "kind");
		else
			table_put(table, STYLE_ID, number_cell(rival->thread->tid), "tid");
		table_put(table, STYLE_COUNT, count_cell(rival->times), "times");
		put_figures(table, story, rival->counts, story->lacked);
	}
}

static void describe(struct document *document, const struct story *story)
{
	const struct instance *instance = story->instance;
	const struct group *group = instance->group;
	uint64_t start = instance->begin - story->first->begin;
	struct table *about = &document->facts;
	char *thread = name_thread("in", story->thread);
	char *title = g_strdup_printf("Instance %" PRIu64 ": %s %s %s, at %.6f s", instance->id,
				      group_kind_names[group->kind], group->name, thread,
				      (double)start / 1e9);

	document->title = printable(title);
	free(title);
	free(thread);
	table_row(about);
	table_put(about, STYLE_ID, count_cell(instance->id), "instance");
	table_put(about, STYLE_TEXT, text_cell(group_kind_names[group->kind]), "kind");
	table_put(about, STYLE_TEXT, text_cell(group->name), "name");
	table_put(about, STYLE_TEXT, text_cell(story->thread->name), "thread");
	table_put(about, STYLE_ID, number_cell(story->thread->tid), "tid");
	table_put(about, STYLE_INSTANT, count_cell(start), "start");
	table_put(about, STYLE_TIME, count_cell(instance->end - instance->begin), "elapsed");
	if (instance->no_entry)
		document_note(
			document,
			"Its figures are too low: its entry is not in this part of the trace.");
	else if (instance->partial)
		document_note(
			document,
			"Its figures are too low: a loss, a gap or the end of the trace cuts into it.");
	for (size_t i = 0; i < story->first->notes->len; i++)
		document_note(document, story->first->notes->pdata[i]);
}

/* Each call reads the trace, so a long list of events is never in memory. */
static void fill_events(struct table *table, void *context)
{
	struct telling *telling = context;
	const struct instance *instance = telling->instance;
	struct story story = { .first = telling->first,
			       .instance = instance,
			       .thread = thread_identity(instance->thread),
			       .events = table,
			       .rivals = g_ptr_array_new_with_free_func(free),
			       .rival_index = g_hash_table_new(NULL, NULL),
			       .limit = telling->limit,
			       .since = instance->begin,
			       .times[RUNNING] = 1 };
	static const struct pass pass = { .on_step = on_step };
	struct analysis_options options = { .last_event = instance->last_id };
	struct analysis *second = analysis_open(telling->first->folder, &options);

	if (second) {
		reader_keep_details(second->reader, instance->begin, instance->end);
		analysis_add_pass(second, &pass, &story);
	}
	/* The trace has changed under us. On the way out, a half-written file is removed. */
	if (!second || !analysis_run(second))
		exit(STATUS_ERROR);
	if (!telling->told) {
		describe(telling->document, &story);
		fill_cost(telling->cost, &story);
		fill_states(telling->states, &story);
		fill_rivals(telling->interrupts, telling->threads, &story);
		telling->told = true;
	}
	g_hash_table_unref(story.rival_index);
	g_ptr_array_unref(story.rivals);
	analysis_destroy(second);
}

void tell_story(struct document *document, const struct analysis *first,
		const struct instance *instance, size_t limit)
{
	struct telling telling = {
		.document = document, .first = first, .instance = instance, .limit = limit
	};
	struct table *events;

	telling.cost =
		document_table(document, "cost",
			       g_strdup("Cost (record --when tests the figure with interrupts)"));
	telling.states = document_table(document, "states", g_strdup("Elapsed time"));
	telling.interrupts = document_table(document, "interrupts", g_strdup("Interrupted by"));
	telling.threads = document_table(document, "preemptions", g_strdup("Preempted by"));
	events = document_table(
		document, "events",
		g_strdup("Events (each with what was counted since the one before)"));
	table_fill(events, fill_events, &telling, sizeof(telling));
}
