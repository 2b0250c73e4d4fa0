// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/critical-path.h"
#include "analysis/history.h"

struct critical_paths {
	const struct analysis *first;
	const struct instance **instances;
	struct history history;
};

/*
 * A frame follows one thread back from @end to @begin. A chain of wakers can be as long as there
 * are threads, which is too deep for recursion.
 */
struct frame {
	const struct thread *thread;
	uint64_t begin, end;
	uint64_t next; /* the number of the thread's state that comes next */
	struct past_state wait; /* the one that this frame replaces, unless it is the first */
};

struct walk {
	struct history *history;
	size_t width;
	GArray *frames;
	struct path_piece *piece; /* the one that is being made */
	struct spool *pieces; /* the latest first */
};

static size_t piece_size(size_t width)
{
	return sizeof(struct path_piece) + width * sizeof(uint64_t);
}

static struct frame *top_frame(const struct walk *walk)
{
	return &g_array_index(walk->frames, struct frame, walk->frames->len - 1);
}

static struct path_piece *start_piece(struct walk *walk, const struct past_state *past,
				      uint64_t begin, uint64_t end)
{
	bool waits = past->state == THREAD_BLOCKED || state_is_runnable(past->state);

	memset(walk->piece, 0, piece_size(walk->width));
	*walk->piece = (struct path_piece){
		.begin = begin,
		.end = end,
		.thread = top_frame(walk)->thread,
		.state = past->state == THREAD_DEAD ? THREAD_UNKNOWN : past->state,
		.depth = walk->frames->len - 1,
		.cpu = past->cpu,
		.switch_id = waits ? past->switch_id : 0,
		.cause = past->state == THREAD_BLOCKED ? past->cause : CAUSE_UNKNOWN,
		.interrupt = past->state == THREAD_BLOCKED ? past->interrupt : NULL,
	};
	return walk->piece;
}

static void add_piece(struct walk *walk)
{
	struct path_piece *piece = walk->piece;
	uint64_t time = piece->end - piece->begin;
	bool counted = piece->state == THREAD_RUNNING || piece->behind;

	piece->partial = counted && piece->counts[METRIC_TIME] != time;
	piece->missing = (counted ? piece->missing : ALL_METRICS) & ~METRIC_BIT(METRIC_TIME);
	piece->counts[METRIC_TIME] = time;
	if (time)
		spool_add(walk->pieces, piece);
}

static void add_slice(struct walk *walk, const struct past_slice *slice, uint64_t begin,
		      uint64_t end)
{
	walk->piece->missing |= slice->missing;
	if (slice->begin >= begin && slice->end <= end)
		counts_add(walk->piece->counts, slice->counts, walk->width);
}

/* Moves *@number back, and returns the next of a CPU's slices that reaches into the given time. */
static const struct past_slice *next_slice(struct walk *walk, uint64_t *number, uint64_t begin,
					   uint64_t end)
{
	while (*number) {
		const struct past_slice *slice = spool_get(walk->history->slices, *number);

		*number = slice->previous;
		if (slice->end <= begin)
			break;
		if (slice->begin < end || slice->end == end)
			return slice;
	}
	return NULL;
}

static void add_running(struct walk *walk, const struct past_state *past, uint64_t begin,
			uint64_t end)
{
	const struct past_slice *slice;
	uint64_t number = past->slice;

	start_piece(walk, past, begin, end);
	while ((slice = next_slice(walk, &number, begin, end))) {
		if (slice->thread == past->thread)
			add_slice(walk, slice, begin, end);
	}
	add_piece(walk);
}

/* Ends the runnable piece at @time, and starts the one before it, unless it has the same @thread. */
static void change_behind(struct walk *walk, const struct past_state *past,
			  const struct thread *thread, uint64_t time)
{
	/* The idle task keeps no one waiting: that time is the latency of the wake-up itself. */
	const struct thread *behind = thread && thread->tid > 0 ? thread : NULL;
	uint64_t begin = walk->piece->begin;

	if (behind == walk->piece->behind)
		return;
	walk->piece->begin = time;
	add_piece(walk);
	start_piece(walk, past, begin, time)->behind = behind;
}

/* Adds a piece for each thread that had the CPU meanwhile. */
static void add_runnable(struct walk *walk, const struct past_state *past, uint64_t begin,
			 uint64_t end)
{
	uint64_t number = past->slice, reached = end;
	const struct past_slice *slice;

	start_piece(walk, past, begin, end);
	/* If the thread left this queue by a migration, the CPU's last event may be long before. */
	change_behind(walk, past, past->current, end);
	while ((slice = next_slice(walk, &number, begin, end))) {
		change_behind(walk, past, slice->thread, MIN(slice->end, reached));
		add_slice(walk, slice, begin, end);
		reached = MAX(slice->begin, begin);
	}
	if (reached < end)
		change_behind(walk, past, NULL, reached);
	add_piece(walk);
}

static void enter_waker(struct walk *walk, const struct past_state *wait, uint64_t begin)
{
	const struct past_state *waker = spool_get(walk->history->states, wait->waker);
	struct frame frame = { waker->thread, begin, wait->end, wait->waker, *wait };

	g_array_append_val(walk->frames, frame);
}

static void leave_frame(struct walk *walk)
{
	struct frame frame = *top_frame(walk);

	g_array_set_size(walk->frames, walk->frames->len - 1);
	if (!walk->frames->len)
		return;
	start_piece(walk, &frame.wait, frame.begin, frame.wait.end)->waker = frame.thread;
	add_piece(walk);
}

/* Takes the top frame back by one of its thread's states. */
static void go_back(struct walk *walk)
{
	struct frame *frame = top_frame(walk);
	struct past_state past = {};
	uint64_t begin, end = frame->end;

	if (frame->next)
		past = *(const struct past_state *)spool_get(walk->history->states, frame->next);
	if (past.end < end)
		past = (struct past_state){ .begin = past.end, .state = THREAD_UNKNOWN };
	else
		frame->next = past.previous;
	if (past.begin >= end)
		return;
	begin = MAX(past.begin, frame->begin);
	frame->end = begin;
	if (past.state == THREAD_RUNNING) {
		add_running(walk, &past, begin, end);
	} else if (state_is_runnable(past.state)) {
		add_runnable(walk, &past, begin, end);
	} else if (past.waker && past.end == end) {
		enter_waker(walk, &past, begin);
	} else {
		start_piece(walk, &past, begin, end);
		add_piece(walk);
	}
}

void critical_path_walk(struct critical_paths *paths, size_t index, piece_visitor *visit,
			void *context)
{
	const struct instance *instance = paths->instances[index];
	size_t width = paths->first->width;
	struct walk walk = { .history = &paths->history,
			     .width = width,
			     .frames = g_array_new(false, false, sizeof(struct frame)),
			     .piece = g_malloc(piece_size(width)),
			     .pieces = spool_create(piece_size(width)) };
	struct frame first = { .thread = thread_identity(instance->thread),
			       .begin = instance->begin,
			       .end = instance->end,
			       .next = paths->history.last_states[index] };

	g_array_append_val(walk.frames, first);
	while (walk.frames->len) {
		if (top_frame(&walk)->end > top_frame(&walk)->begin)
			go_back(&walk);
		else
			leave_frame(&walk);
	}
	for (uint64_t number = spool_count(walk.pieces); number; number--)
		visit(spool_get(walk.pieces, number), context);
	spool_destroy(walk.pieces);
	free(walk.piece);
	g_array_unref(walk.frames);
}

struct critical_paths *critical_paths_subscribe(struct analysis *second,
						const struct analysis *first,
						const struct instance *const *instances,
						size_t count)
{
	struct critical_paths *paths = g_new0(struct critical_paths, 1);

	paths->first = first;
	paths->instances = g_memdup2(instances, count * sizeof(struct instance *));
	history_record(&paths->history, second, first, paths->instances, count);
	return paths;
}

void critical_paths_destroy(struct critical_paths *paths)
{
	if (!paths)
		return;
	history_clear(&paths->history);
	free(paths->instances);
	free(paths);
}
