// SPDX-License-Identifier: MIT
/* The table that splits the elapsed time of each span, call and thread by what it waited for. */
#include <stdlib.h>

#include <glib.h>

#include "analysis/narrowing.h"
#include "analysis/states.h"
#include "analysis/wakeups.h"
#include "passes/behind.h"
#include "passes/costs.h"
#include "util/order.h"

/* This is the time for which a thread existed in the trace. */
struct life {
	uint64_t elapsed, waits[WAITS];
};

struct waits {
	const struct analysis *analysis;
	struct queues *queues;
	/* A narrowed report has here the chosen part of each life, by serial. Else it is NULL. */
	GArray *chosen;
};

static void *create(struct analysis *analysis)
{
	struct waits *waits = g_new0(struct waits, 1);

	waits->analysis = analysis;
	waits->queues = queues_create(analysis);
	if (narrowing_text(analysis))
		waits->chosen = g_array_new(false, true, sizeof(struct life));
	return waits;
}

static void destroy(void *state)
{
	struct waits *waits = state;

	queues_destroy(waits->queues);
	g_clear_pointer(&waits->chosen, g_array_unref);
	free(waits);
}

static void add_chosen(struct waits *waits, const struct state_change *change)
{
	uint64_t time = chosen_state_time(waits->analysis, change->thread, change->cpu,
					  change->since, change->time);
	struct life *life;

	g_array_set_size(waits->chosen, waits->analysis->threads->len);
	life = &g_array_index(waits->chosen, struct life, change->thread->serial);
	life->elapsed += time;
	add_wait(life->waits, change->from, change->cause, time);
}

static void on_state_change(void *state, const struct state_change *change)
{
	struct waits *waits = state;

	queues_on_state_change(waits->queues, change);
	if (waits->chosen)
		add_chosen(waits, change);
}

static void on_instance(void *state, const struct instance *instance)
{
	queues_on_instance(((struct waits *)state)->queues, instance);
}

static uint64_t end_of_life(const struct analysis *analysis, const struct thread *thread)
{
	return thread->state == THREAD_DEAD ? thread->state_since : analysis->now;
}

/* Adds the state that each thread is still in at the end of the trace. */
static void finish(void *state)
{
	struct waits *waits = state;
	const struct analysis *analysis = waits->analysis;

	for (size_t i = 0; i < analysis->threads->len; i++) {
		const struct thread *thread = analysis->threads->pdata[i];
		const struct state_change last = {
			.thread = thread,
			.from = thread_known_state(analysis, thread),
			.since = MAX(thread->state_since, analysis->begin),
			.time = end_of_life(analysis, thread),
			.cpu = thread->cpu				 ?:
				       thread->state == THREAD_PREEMPTED ? thread->queue :
									   NULL,
			.cause = CAUSE_UNKNOWN
		};

		if (state_is_runnable(last.from))
			queues_on_state_change(waits->queues, &last);
		if (waits->chosen)
			add_chosen(waits, &last);
	}
}

/* People are spared the zeros, and with them the columns that have nothing else. */
static void put_time(struct table *table, const struct table_request *request, unsigned int flags,
		     uint64_t time, const char *key)
{
	table_put(table, STYLE_TIME | SUMS | flags,
		  time || !request->for_people ? count_cell(time) : NO_CELL, "%s", key);
}

static void put_behind(struct table *table, const struct table_request *request, const void *row)
{
	struct behind behind = behind_whom(((struct waits *)request->state)->queues, row);
	const struct thread *thread = behind.thread;

	table_put(table, STYLE_TEXT, thread ? text_cell(thread->name) : NO_CELL, "behind");
	table_put(table, STYLE_ID | DETAIL, thread ? id_cell(thread->tid) : NO_CELL, "behind.tid");
	table_put(table, STYLE_TIME | WHOLE_KEY,
		  thread && !behind.partial ? count_cell(behind.time) : NO_CELL, "behind.time");
	table_put(table, STYLE_TIME | WHOLE_KEY, behind.partial ? count_cell(behind.time) : NO_CELL,
		  "behind.at-least");
}

static uint64_t running_time(uint64_t elapsed, const uint64_t *waits)
{
	return elapsed - waiting_time(waits) - waits[WAIT_UNKNOWN];
}

static void put_waits(struct table *table, const struct table_request *request, const void *row,
		      uint64_t elapsed, const uint64_t *waits)
{
	put_time(table, request, 0, elapsed, "elapsed");
	put_time(table, request, 0, running_time(elapsed, waits), "running");
	put_time(table, request, 0, waits[WAIT_RUNNABLE], "runnable");
	put_behind(table, request, row);
	put_time(table, request, DETAIL, waiting_time(waits) - waits[WAIT_RUNNABLE], "blocked");
	for (size_t cause = 0; cause < CAUSES; cause++) {
		g_autofree char *key = g_strconcat("blocked.", cause_names[cause], NULL);

		put_time(table, request, cause == CAUSE_UNKNOWN ? WHOLE_KEY : 0, waits[cause], key);
	}
	put_time(table, request, 0, waits[WAIT_UNKNOWN], "unknown");
}

static void start_waits(struct table *table, const char *name, const char *kind, int32_t tid,
			struct cell count)
{
	table_row(table);
	table_put(table, STYLE_TEXT, text_cell(name), "name");
	table_put(table, STYLE_TEXT, text_cell(kind), "kind");
	table_put(table, STYLE_ID, id_cell(tid), "tid");
	table_put(table, STYLE_COUNT | SUMS, count, "count");
}

/* The row that adds up the rest must say of which kind those are. */
static void end_kind(struct table *table, const struct table_request *request, size_t rows,
		     const char *kind)
{
	table_end_limit(table);
	if (request->limit && rows > request->limit)
		table_put(table, STYLE_TEXT, text_cell(kind), "kind");
}

static void add_groups(struct table *table, const struct table_request *request)
{
	GPtrArray *groups = groups_by_elapsed(request->analysis);

	for (size_t i = 0, rows = 0; i < groups->len; i++) {
		const struct group *group = groups->pdata[i];
		const struct group *next = i + 1 < groups->len ? groups->pdata[i + 1] : NULL;
		const char *kind = group_kind_names[group->kind];

		if (!rows++)
			table_begin_limit(table, request->limit);
		start_waits(table, group->name, kind, NO_TID,
			    count_cell(group->elapsed_histogram.count));
		put_waits(table, request, group, group->elapsed, group->waits);
		if (!next || next->kind != group->kind) {
			end_kind(table, request, rows, kind);
			rows = 0;
		}
	}
	g_ptr_array_unref(groups);
}

static struct life life_of(const struct waits *waits, const struct thread *thread)
{
	const struct analysis *analysis = waits->analysis;
	uint64_t end = end_of_life(analysis, thread);
	struct life life = { .elapsed = end - (thread->forked_at ?: analysis->begin) };

	if (waits->chosen)
		return g_array_index(waits->chosen, struct life, thread->serial);
	thread_waits_until(analysis, thread, end, life.waits);
	return life;
}

struct ranked_thread {
	const struct thread *thread;
	uint64_t demand; /* the time for which it had or wanted a CPU */
};

/* Most threads live as long as the trace, so their elapsed time would not rank them. */
static int compare_threads(const void *a, const void *b)
{
	const struct ranked_thread *first = a, *second = b;

	return order(second->thread->followed, first->thread->followed) ?:
		       order(second->demand, first->demand);
}

static void add_threads(struct table *table, const struct table_request *request)
{
	GArray *ranking = g_array_new(false, false, sizeof(struct ranked_thread));
	const GPtrArray *threads = request->analysis->threads;

	for (size_t i = 0; i < threads->len; i++) {
		const struct thread *thread = threads->pdata[i];
		struct life life = life_of(request->state, thread);
		struct ranked_thread ranked = { thread, running_time(life.elapsed, life.waits) +
								life.waits[WAIT_RUNNABLE] };

		/* A thread may have waited through all of a narrowing, and run only outside it. */
		if (thread_is_listed(thread) ||
		    (thread->tid > 0 && thread->left_at && waiting_time(life.waits)))
			g_array_append_val(ranking, ranked);
	}
	g_array_sort(ranking, compare_threads);
	table_begin_limit(table, request->limit);
	for (size_t i = 0; i < ranking->len; i++) {
		const struct thread *thread =
			g_array_index(ranking, struct ranked_thread, i).thread;
		struct life life = life_of(request->state, thread);

		start_waits(table, thread->name, "thread", thread->tid, NO_CELL);
		put_waits(table, request, thread, life.elapsed, life.waits);
	}
	end_kind(table, request, ranking->len, "thread");
	g_array_unref(ranking);
}

static void fill_waits(struct table *table, const struct table_request *request)
{
	g_autofree char *lack = request->named ? NULL : wakeups_lack(request->analysis);

	table_title(
		table,
		g_strdup_printf("Waits: time running, runnable, and blocked, by what woke it%s%s",
				lack ? ". " : "", lack ?: ""));
	add_groups(table, request);
	add_threads(table, request);
}

static const struct pass_table tables[] = {
	{ "waits", fill_waits, "thread that ran" },
	{},
};

const struct pass waits_pass = {
	.create = create,
	.on_instance = on_instance,
	.on_state_change = on_state_change,
	.finish = finish,
	.destroy = destroy,
	.lack = wakeups_lack,
	.tables = tables,
};
