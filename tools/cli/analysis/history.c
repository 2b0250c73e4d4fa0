// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/history.h"
#include "analysis/pass.h"
#include "analysis/states.h"
#include "util/order.h"

struct thread_links {
	uint64_t last, switch_id;
};

/* An instance opens at a time, and closes at an event's id. */
struct edge {
	uint64_t at;
	size_t instance;
};

struct recorder {
	struct history *history;
	const struct analysis *first, *second;
	const struct instance *const *instances;
	GArray *openings, *closings; /* of struct edge, in their order */
	size_t opened, closed;
	GArray *threads; /* of struct thread_links, by serial */
	/* By CPU, this has the slice that is being added to. Its @end is 0 while it is empty. */
	GPtrArray *slices;
	/* A change comes before the step that ends in it, so it waits here for that step's counts. */
	GArray *changes;
	uint64_t changed_at;
};

static size_t slice_size(const struct analysis *analysis)
{
	return sizeof(struct past_slice) + analysis->width * sizeof(uint64_t);
}

static struct thread_links *links_of(struct recorder *recorder, const struct thread *thread)
{
	if (recorder->threads->len <= thread->serial)
		g_array_set_size(recorder->threads, thread->serial + 1);
	return &g_array_index(recorder->threads, struct thread_links, thread->serial);
}

static struct past_slice *open_slice(struct recorder *recorder, const struct cpu *cpu)
{
	GPtrArray *slices = recorder->slices;

	if (slices->len <= cpu->number)
		g_ptr_array_set_size(slices, (int)cpu->number + 1);
	if (!slices->pdata[cpu->number])
		slices->pdata[cpu->number] = g_malloc0(slice_size(recorder->first));
	return slices->pdata[cpu->number];
}

/* Returns the number of the CPU's last slice. */
static uint64_t close_slice(struct recorder *recorder, struct past_slice *slice)
{
	if (slice->end) {
		uint64_t number = spool_add(recorder->history->slices, slice);

		memset(slice, 0, slice_size(recorder->first));
		slice->previous = number;
	}
	return slice->previous;
}

static const struct edge *next_edge(const GArray *edges, size_t passed, uint64_t reached)
{
	const struct edge *edge = &g_array_index(edges, struct edge, passed);

	return passed < edges->len && edge->at <= reached ? edge : NULL;
}

static bool is_recording(struct recorder *recorder)
{
	const struct edge *edge;

	while ((edge = next_edge(recorder->openings, recorder->opened, recorder->second->now))) {
		recorder->changed_at = MAX(recorder->changed_at, edge->at);
		recorder->opened++;
	}
	return recorder->opened > recorder->closed;
}

static void on_step(void *state, const struct step *step)
{
	struct recorder *recorder = state;
	uint64_t begin = step->event->time - step->counts[METRIC_TIME];
	const struct thread *thread;
	struct past_slice *slice;

	if (!is_recording(recorder))
		return;
	thread = thread_in_first_reading(recorder->first, step->thread);
	slice = open_slice(recorder, step->cpu);
	if (recorder->changed_at >= begin || slice->thread != thread || slice->end != begin)
		close_slice(recorder, slice);
	if (!slice->end)
		slice->begin = begin;
	slice->end = step->event->time;
	slice->thread = thread;
	slice->missing |= step->missing | step->lacking | recorder->first->facts.at_switch;
	counts_add(slice->counts, step->counts, recorder->first->width);
	if (recorder->changed_at > begin)
		close_slice(recorder, slice);
}

static void on_state_change(void *state, const struct state_change *change)
{
	g_array_append_vals(((struct recorder *)state)->changes, change, 1);
}

static struct past_state past_state(struct recorder *recorder, const struct state_change *change)
{
	const struct thread_links *links = links_of(recorder, change->thread);
	const struct analysis *first = recorder->first;
	struct past_state past = { .begin = change->since,
				   .end = change->time,
				   .previous = links->last,
				   .switch_id = links->switch_id,
				   .thread = thread_in_first_reading(first, change->thread),
				   .state = change->from,
				   .cause = change->cause };

	if (change->cpu) {
		past.cpu = change->cpu->number;
		past.slice = close_slice(recorder, open_slice(recorder, change->cpu));
		past.current = thread_in_first_reading(first, change->cpu->current);
	}
	if (change->interrupt)
		past.interrupt = g_hash_table_lookup(first->group_index, change->interrupt);
	return past;
}

/* Adds the state that a thread is still in, as far as it has lasted, and returns its number. */
static uint64_t add_present_state(struct recorder *recorder, const struct thread *thread)
{
	const struct state_change so_far = { .thread = thread,
					     .from = thread_known_state(recorder->second, thread),
					     .since = thread->state_since,
					     .time = recorder->second->now,
					     .cpu = thread->cpu,
					     .cause = CAUSE_UNKNOWN };
	struct past_state past = past_state(recorder, &so_far);

	return spool_add(recorder->history->states, &past);
}

static void add_change(struct recorder *recorder, const struct state_change *change)
{
	struct past_state past = past_state(recorder, change);

	/* What comes before a new thread is its parent's work, as if it had waited for that. */
	if (change->waker && change->from == THREAD_UNKNOWN &&
	    change->thread->forked_at == change->time) {
		past.begin = 0;
		past.state = THREAD_BLOCKED;
	}
	if (past.begin == past.end)
		return;
	if (past.state == THREAD_BLOCKED && thread_in_first_reading(recorder->first, change->waker))
		past.waker = add_present_state(recorder, change->waker);
	links_of(recorder, change->thread)->last = spool_add(recorder->history->states, &past);
}

static void on_event(void *state, const struct event *event)
{
	struct recorder *recorder = state;
	const struct analysis *second = recorder->second;
	bool recording = is_recording(recorder);
	const struct edge *edge;

	for (size_t i = 0; i < recorder->changes->len; i++) {
		const struct state_change *change = &g_array_index(recorder->changes,
								   struct state_change, i);

		if (recording)
			add_change(recorder, change);
		if (change->from == THREAD_RUNNING)
			links_of(recorder, change->thread)->switch_id = change->step ?
										second->events :
										0;
		recorder->changed_at = event->time;
	}
	g_array_set_size(recorder->changes, 0);
	while ((edge = next_edge(recorder->closings, recorder->closed, second->events))) {
		size_t serial = recorder->instances[edge->instance]->thread->serial;

		if (serial < second->threads->len)
			recorder->history->last_states[edge->instance] =
				add_present_state(recorder, second->threads->pdata[serial]);
		recorder->closed++;
	}
}

static void destroy(void *state)
{
	struct recorder *recorder = state;

	g_array_unref(recorder->openings);
	g_array_unref(recorder->closings);
	g_array_unref(recorder->threads);
	g_array_unref(recorder->changes);
	g_ptr_array_unref(recorder->slices);
	free(recorder);
}

static const struct pass recorder_pass = {
	.on_event = on_event,
	.on_step = on_step,
	.on_state_change = on_state_change,
	.destroy = destroy,
};

static int compare_edges(const void *a, const void *b)
{
	return order(((const struct edge *)a)->at, ((const struct edge *)b)->at);
}

void history_record(struct history *history, struct analysis *second, const struct analysis *first,
		    const struct instance *const *instances, size_t count)
{
	struct recorder *recorder = g_new(struct recorder, 1);

	*history = (struct history){ .states = spool_create(sizeof(struct past_state)),
				     .slices = spool_create(slice_size(first)),
				     .last_states = g_new0(uint64_t, count) };
	*recorder = (struct recorder){
		.history = history,
		.first = first,
		.second = second,
		.instances = instances,
		.openings = g_array_sized_new(false, false, sizeof(struct edge), count + 1),
		.closings = g_array_sized_new(false, false, sizeof(struct edge), count + 1),
		.threads = g_array_new(false, true, sizeof(struct thread_links)),
		.slices = g_ptr_array_new_with_free_func(free),
		.changes = g_array_new(false, false, sizeof(struct state_change)),
	};
	for (size_t i = 0; i < count; i++) {
		struct edge opening = { instances[i]->begin, i };
		struct edge closing = { instances[i]->last_id, i };

		g_array_append_val(recorder->openings, opening);
		g_array_append_val(recorder->closings, closing);
	}
	g_array_sort(recorder->openings, compare_edges);
	g_array_sort(recorder->closings, compare_edges);
	analysis_add_pass(second, &recorder_pass, recorder);
}

void history_clear(struct history *history)
{
	spool_destroy(history->states);
	spool_destroy(history->slices);
	free(history->last_states);
}
