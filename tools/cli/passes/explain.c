// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include <glib.h>

#include "analysis/functions.h"
#include "analysis/states.h"
#include "passes/costs.h"
#include "passes/explain.h"
#include "passes/path-summary.h"
#include "passes/path-tables.h"
#include "passes/wait-stacks.h"
#include "trace/field-text.h"
#include "util/order.h"
#include "util/status.h"
#include "util/text.h"

/*
 * A competitor is an interrupt that hit the instance, or a thread that had its CPU while it could
 * have run.
 */
struct competitor {
	const struct group *interrupt;
	const struct thread *thread;
	uint64_t times;
	uint64_t counts[];
};

struct replay {
	const struct analysis *first, *second;
	const struct instance *instance;
	const struct thread *thread;
	struct table *events;
	size_t limit;
	uint64_t omitted, omitted_counts[METRICS_MAX];
	GPtrArray *competitors;
	GHashTable *competitor_index; /* by the interrupt or the thread */
	uint64_t hit_by[2][METRICS_MAX]; /* IRQs, softirqs */
	uint64_t recorded[METRICS_MAX], recorded_metrics; /* perf_call_X at a call's exit */
	uint64_t spent[THREAD_DEAD], times[THREAD_DEAD]; /* by enum thread_state */
	const struct cpu *queue; /* while it is preempted, the CPU that it waits for */
	char *woken_by; /* the remark for the present step, if that has woken it */
	uint64_t lacked; /* the metrics that one of its CPUs does not have */
};

/* This lasts from one reading of the trace to the next, while struct replay is made for each. */
struct explanation {
	const struct analysis *first;
	const struct instance *instance;
	size_t limit;
	struct document *document;
	struct table *cost, *states, *interrupts, *threads;
	struct explained_path path; /* once it has its paths, all but the events are filled */
};

static struct competitor *competitor_of(struct replay *replay, const struct group *interrupt,
					const struct thread *thread)
{
	void *key = interrupt ? (void *)interrupt : (void *)thread;
	struct competitor *competitor = g_hash_table_lookup(replay->competitor_index, key);

	if (!competitor) {
		competitor =
			g_malloc0(sizeof(*competitor) + replay->first->width * sizeof(uint64_t));
		competitor->interrupt = interrupt;
		competitor->thread = thread;
		g_ptr_array_add(replay->competitors, competitor);
		g_hash_table_insert(replay->competitor_index, key, competitor);
	}
	return competitor;
}

static void put_figures(struct table *table, const struct replay *replay, const uint64_t *counts,
			uint64_t missing)
{
	put_counts(table, replay->first, counts, missing | replay->first->facts.at_switch);
}

static void add_known(const struct replay *replay, uint64_t *to, const struct step *step)
{
	for (size_t i = 0; i < replay->first->width; i++)
		to[i] += step->missing & METRIC_BIT(i) ? 0 : step->counts[i];
}

/* Returns the interrupt that a step was charged to in place of the instance, or NULL. */
static const struct group *interrupter(const struct replay *replay, const struct step *step)
{
	return step->interrupt_id != replay->instance->id ? step->interrupt : NULL;
}

static char *charged_to(const struct replay *replay, const struct step *step)
{
	if (step->missing == ALL_METRICS)
		return g_strdup("unattributed");
	if (step->interrupt)
		return g_strdup_printf("%s %s", group_kind_names[step->interrupt->kind],
				       step->interrupt->name);
	if (replay->instance->group->kind == GROUP_CALL)
		return g_strdup(replay->instance->group->name);
	return g_strdup(step->call			? step->call->name :
			replay->thread->has_call_events ? "user" :
							  "thread");
}

/* Adds a row, and takes @remark. If @charged, the row shows the step's counts. */
static void add_event(struct replay *replay, const struct step *step, bool charged, char *remark)
{
	const struct event *event = step->event;
	struct table *table = replay->events;
	char *text;

	if (replay->limit && table->count >= replay->limit &&
	    step->id != replay->instance->last_id) {
		replay->omitted++;
		if (charged)
			counts_add(replay->omitted_counts, step->counts, replay->first->width);
		free(remark);
		return;
	}
	if (replay->omitted) {
		text = g_strdup_printf("[%" PRIu64 " more; --limit 0 shows all]", replay->omitted);
		table_row(table);
		table_put(table, STYLE_TEXT, text_cell(text), "event");
		put_figures(table, replay, replay->omitted_counts, 0);
		free(text);
	}
	table_row(table);
	table_put(table, STYLE_TIME | SIGNED, count_cell(event->time - replay->instance->begin),
		  "at");
	table_put(table, STYLE_ID, count_cell(event->cpu), "cpu");
	put_figures(table, replay, step->counts, charged ? step->lacking : ALL_METRICS);
	text = charged ? charged_to(replay, step) : NULL;
	table_put(table, STYLE_TEXT, text ? text_cell(text) : NO_CELL, "charged-to");
	free(text);
	table_put(table, STYLE_TEXT, text_cell(event->type->name), "event");
	table_put(table, STYLE_TEXT, text_cell(remark ?: event_fields(event)), "details");
	free(remark);
}

static char *name_thread(const char *what, const struct thread *thread)
{
	if (!thread || thread->tid <= 0)
		return g_strdup_printf("%s %s", what, thread ? thread->name : "[unknown]");
	return g_strdup_printf("%s %s (%d)", what, thread->name, thread->tid);
}

/* Returns the instance's thread as the second reading has it; or NULL before that has met it. */
static const struct thread *live_thread(const struct replay *replay)
{
	size_t serial = replay->instance->thread->serial;

	return serial < replay->second->threads->len ? replay->second->threads->pdata[serial] :
						       NULL;
}

/* Adds the part of a state that lies in the instance. @ends is false if the state goes on. */
static void add_state(struct replay *replay, enum thread_state state, uint64_t since,
		      uint64_t until, bool ends)
{
	since = MAX(since, replay->instance->begin);
	until = MIN(until, replay->instance->end);
	if (state == THREAD_DEAD)
		state = THREAD_UNKNOWN;
	/* A wait that only touches an end of the instance, as when a thread dies, does not count. */
	if (since > until || (since == until && state != THREAD_RUNNING &&
			      (since == replay->instance->begin || since == replay->instance->end)))
		return;
	replay->spent[state] += until - since;
	replay->times[state] += ends;
}

static char *name_waker(const struct replay *replay, const struct state_change *change)
{
	g_autofree char *cause = cause_text(change->cause, change->interrupt);

	if (change->waker)
		return name_thread("woken by",
				   thread_in_first_reading(replay->first, change->waker));
	return g_strdup_printf("woken by %s", cause);
}

static void on_state_change(void *state, const struct state_change *change)
{
	struct replay *replay = state;

	if (change->thread != live_thread(replay) ||
	    replay->second->events < replay->instance->first_id)
		return;
	add_state(replay, change->from, change->since, change->time, change->from != change->to);
	if (change->to == THREAD_WOKEN && change->step->event->kind == EVENT_WAKEUP) {
		free(replay->woken_by);
		replay->woken_by = name_waker(replay, change);
	}
}

/* The idle task preempts no one, so it is no competitor. */
static bool competes(const struct thread *thread)
{
	return thread && thread->tid;
}

static char *switch_out(struct replay *replay, const struct step *step)
{
	const struct thread *next = thread_in_first_reading(replay->first, step->cpu->current);
	g_autofree char *remark = NULL;
	g_autofree char *state = NULL;

	if (step->thread->state == THREAD_DEAD)
		return name_thread("exits; next is", next);
	if (step->thread->state == THREAD_PREEMPTED && !competes(next))
		return name_thread("leaves the CPU, but is runnable; next is", next);
	if (step->thread->state == THREAD_PREEMPTED) {
		competitor_of(replay, NULL, next)->times++;
		return name_thread("preempted by", next);
	}
	remark = name_thread("sleeps; next is", next);
	state = task_state_text(event_number(step->event, SWITCH_PREV_STATE),
				replay->first->facts.kernel_version);
	return g_strdup_printf("%s; prev_state=%s", remark, state);
}

static void own_step(struct replay *replay, const struct step *step)
{
	const struct group *interrupt = interrupter(replay, step);
	const struct event *event = step->event;
	bool first = step->id == replay->instance->id && !replay->instance->no_entry;

	replay->lacked |= step->lacking;
	if (!first && interrupt) {
		add_known(replay, competitor_of(replay, interrupt, NULL)->counts, step);
		add_known(replay, replay->hit_by[interrupt->kind == GROUP_SOFTIRQ], step);
	}
	if (!first && (event->kind == EVENT_IRQ_ENTRY || event->kind == EVENT_SOFTIRQ_ENTRY))
		competitor_of(replay, step->thread->interrupt->group, NULL)->times++;
	if (event->kind == EVENT_CALL_EXIT && replay->instance->group->kind == GROUP_CALL) {
		for (size_t i = METRIC_COUNTERS; i < replay->first->width; i++) {
			if (event_call_value(event, replay->first->width, i, &replay->recorded[i]))
				replay->recorded_metrics |= METRIC_BIT(i);
		}
	}
	add_event(replay, step, !first,
		  event->kind == EVENT_SWITCH ? switch_out(replay, step) : NULL);
}

static void other_step(struct replay *replay, const struct step *step)
{
	const struct thread *thread = thread_in_first_reading(replay->first, step->thread);
	const struct thread *next = thread_in_first_reading(replay->first, step->cpu->current);
	bool waiting_here = step->cpu == replay->queue;
	bool is_switch = step->event->kind == EVENT_SWITCH;

	if (waiting_here && competes(thread))
		add_known(replay, competitor_of(replay, NULL, thread)->counts, step);
	if (is_switch && next == replay->thread)
		add_event(replay, step, false, name_thread("runs again, after", thread));
	else if (is_switch && waiting_here && competes(next))
		competitor_of(replay, NULL, next)->times++;
	else if (replay->woken_by)
		add_event(replay, step, false, g_steal_pointer(&replay->woken_by));
}

static void on_step(void *state, const struct step *step)
{
	struct replay *replay = state;
	const struct thread *live = live_thread(replay);

	if (step->id < replay->instance->first_id || step->event->time > replay->instance->end)
		return;
	if (thread_in_first_reading(replay->first, step->thread) == replay->thread)
		own_step(replay, step);
	else
		other_step(replay, step);
	replay->queue = live && live->state == THREAD_PREEMPTED ? live->queue : NULL;
}

static void add_cost(struct table *table, const struct replay *replay, const char *name,
		     const uint64_t *counts, uint64_t missing)
{
	table_row(table);
	table_put(table, STYLE_TEXT, text_cell(name), "name");
	put_figures(table, replay, counts, missing | replay->lacked);
}

static void fill_cost(struct table *table, const struct replay *replay)
{
	const struct analysis *analysis = replay->first;
	const struct instance *instance = replay->instance;
	const uint64_t *own = instance->counts;
	uint64_t counts[METRICS_MAX] = {}, estimated = analysis->calibration.metrics;

	add_cost(table, replay, "its own", own, 0);
	add_cost(table, replay, "IRQs", replay->hit_by[0], 0);
	add_cost(table, replay, "softirqs", replay->hit_by[1], 0);
	for (size_t i = 0; i < analysis->width; i++)
		counts[i] = own[i] + replay->hit_by[0][i] + replay->hit_by[1][i];
	add_cost(table, replay, "with interrupts", counts, 0);
	if (replay->recorded_metrics)
		add_cost(table, replay, "perf_call, as recorded", replay->recorded,
			 ~replay->recorded_metrics);
	for (size_t i = 0; i < analysis->width; i++) {
		if (instance->group->kind != GROUP_FUNCTION)
			counts[i] = calibration_cost(&analysis->calibration, own, i);
		else if (!function_tracer_cost(analysis, instance->group, own, instance->probe_hits,
					       i, &counts[i]))
			estimated &= ~METRIC_BIT(i);
	}
	if (estimated)
		add_cost(table, replay, "the tracer's part of its own", counts, ~estimated);
}

static void fill_states(struct table *table, struct replay *replay)
{
	static const struct {
		enum thread_state state;
		const char *name;
	} rows[] = { { THREAD_RUNNING, "on a CPU" },
		     { THREAD_PREEMPTED, "preempted" },
		     { THREAD_BLOCKED, "asleep" },
		     { THREAD_WOKEN, "woken, and waiting for a CPU" },
		     { THREAD_UNKNOWN, "unknown" } };
	const struct instance *instance = replay->instance;
	const struct thread *live = live_thread(replay);

	if (live)
		add_state(replay, thread_known_state(replay->second, live), live->state_since,
			  instance->end, true);
	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		enum thread_state state = rows[i].state;

		if (!replay->spent[state] && (!replay->times[state] || state == THREAD_UNKNOWN))
			continue;
		table_row(table);
		table_put(table, STYLE_TEXT, text_cell(rows[i].name), "name");
		table_put(table, STYLE_COUNT, count_cell(replay->times[state]), "times");
		table_put(table, STYLE_TIME, count_cell(replay->spent[state]), "time");
		table_put(table, STYLE_PERCENT,
			  percent_cell((double)replay->spent[state],
				       (double)(instance->end - instance->begin)),
			  "share");
	}
}

static int compare_competitors(const void *a, const void *b, void *metric)
{
	const struct competitor *first = *(void *const *)a, *second = *(void *const *)b;

	return order(second->counts[*(size_t *)metric], first->counts[*(size_t *)metric]);
}

static void fill_competitors(struct table *interrupts, struct table *threads, struct replay *replay)
{
	g_ptr_array_sort_with_data(replay->competitors, compare_competitors,
				   (void *)&replay->first->instance_sort);
	for (size_t i = 0; i < replay->competitors->len; i++) {
		const struct competitor *competitor = replay->competitors->pdata[i];
		struct table *table = competitor->interrupt ? interrupts : threads;

		table_row(table);
		table_put(table, STYLE_TEXT,
			  text_cell(competitor->interrupt ? competitor->interrupt->name :
							    competitor->thread->name),
			  "name");
		if (competitor->interrupt)
			table_put(table, STYLE_TEXT,
				  text_cell(group_kind_names[competitor->interrupt->kind]), "kind");
		else
			table_put(table, STYLE_ID, number_cell(competitor->thread->tid), "tid");
		table_put(table, STYLE_COUNT, count_cell(competitor->times), "times");
		put_figures(table, replay, competitor->counts, replay->lacked);
	}
}

static void describe(struct document *document, const struct replay *replay)
{
	const struct instance *instance = replay->instance;
	const struct group *group = instance->group;
	uint64_t start = instance->begin - replay->first->begin;
	struct table *about = &document->facts;
	char *thread = name_thread("in", replay->thread);
	char *title = g_strdup_printf("Instance %" PRIu64 ": %s %s %s, at %.6f s", instance->id,
				      group_kind_names[group->kind], group->name, thread,
				      (double)start / 1e9);

	document->subtitle = printable(title);
	free(title);
	free(thread);
	table_row(about);
	table_put(about, STYLE_ID, count_cell(instance->id), "instance");
	table_put(about, STYLE_TEXT, text_cell(group_kind_names[group->kind]), "kind");
	table_put(about, STYLE_TEXT, text_cell(group->name), "name");
	table_put(about, STYLE_TEXT, text_cell(replay->thread->name), "thread");
	table_put(about, STYLE_ID, number_cell(replay->thread->tid), "tid");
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
	for (size_t i = 0; i < replay->first->notes->len; i++)
		document_note(document, replay->first->notes->pdata[i]);
}

/* This reads the trace again at each call, so that a long list of events is never in memory. */
static void fill_events(struct table *table, void *context)
{
	struct explanation *explanation = *(struct explanation **)context;
	struct explained_path *path = &explanation->path;
	bool summarized = path->paths;
	const struct instance *instance = explanation->instance;
	struct replay replay = { .first = explanation->first,
				 .instance = instance,
				 .thread = thread_identity(instance->thread),
				 .events = table,
				 .competitors = g_ptr_array_new_with_free_func(free),
				 .competitor_index = g_hash_table_new(NULL, NULL),
				 .limit = explanation->limit };
	static const struct pass pass = { .on_step = on_step, .on_state_change = on_state_change };
	struct analysis_options options = { .last_event = instance->last_id };
	struct analysis *second = analysis_open(explanation->first->folder, &options);

	if (second) {
		reader_keep_details(second->reader, instance->begin, instance->end);
		analysis_add_pass(second, &pass, &replay);
		replay.second = second;
	}
	if (second && !summarized)
		path->paths = critical_paths_subscribe(second, explanation->first, &instance, 1);
	/*
	 * The trace has changed since the first reading. exit() removes a half-written output file.
	 */
	if (!second || !analysis_run(second))
		exit(STATUS_ERROR);
	if (!summarized) {
		describe(explanation->document, &replay);
		fill_cost(explanation->cost, &replay);
		fill_states(explanation->states, &replay);
		fill_competitors(explanation->interrupts, explanation->threads, &replay);
	}
	free(replay.woken_by);
	g_hash_table_unref(replay.competitor_index);
	g_ptr_array_unref(replay.competitors);
	analysis_destroy(second);
}

struct explanation *explain_instance(struct document *document, const struct analysis *first,
				     const struct instance *instance, size_t limit)
{
	struct explanation *explanation = g_new(struct explanation, 1);
	struct table *events, *waits;

	*explanation = (struct explanation){
		.document = document,
		.first = first,
		.instance = instance,
		.limit = limit,
		.path = { .analysis = first, .instance = instance, .limit = limit },
	};
	explanation->path.sums = document_table(
		document, "path",
		g_strdup("Critical path (each wait is replaced by what its waker was doing)"));
	waits = document_table(document, "wait_stacks",
			       g_strdup("Where each wait began, the longest first"));
	explanation->cost =
		document_table(document, "cost",
			       g_strdup("Cost (record --when tests the figure with interrupts)"));
	explanation->states = document_table(document, "states", g_strdup("Elapsed time"));
	explanation->interrupts = document_table(document, "interrupts",
						 g_strdup("Interrupted by"));
	explanation->threads = document_table(document, "preemptions", g_strdup("Preempted by"));
	explanation->path.pieces = document_table(document, "pieces",
						  g_strdup("The critical path, piece by piece"));
	events = document_table(
		document, "events",
		g_strdup("Events (each with what was counted since the one before)"));
	table_fill(events, fill_events, &explanation, sizeof(struct explanation *));
	show_path(document, &explanation->path);
	show_wait_stacks(document, waits, &explanation->path);
	return explanation;
}

void explanation_destroy(struct explanation *explanation)
{
	if (explanation)
		critical_paths_destroy(explanation->path.paths);
	free(explanation);
}
