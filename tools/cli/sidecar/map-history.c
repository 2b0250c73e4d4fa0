// SPDX-License-Identifier: MIT
/* A child gets its own lines for what it inherits, so that its parent can be forgotten first. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "sidecar/map-history.h"

/*
 * LINE_BYTES bounds "map TIME PID " and a newline. SPACE_BYTES covers an exec line and its struct.
 */
#define LINE_BYTES  40
#define SPACE_BYTES 128

struct mapping {
	size_t users;
	uint64_t start, length;
	bool is_anonymous;
	char text[];
};

struct line {
	uint64_t time;
	struct mapping *mapping;
	bool saved;
};

/* A process's address space, from a fork or an exec to the next exec or the exit. */
struct space {
	GList link; /* in the queue of its rank */
	uint32_t pid;
	uint64_t begin; /* 0 if it was there before we looked */
	bool followed, ended, saved;
	GArray *lines; /* of struct line, the oldest first */
	size_t bytes;
};

/* Each rank has a queue, from which the oldest space is forgotten first. */
enum rank {
	OTHER_ENDED,
	OTHER_RUNNING,
	FOLLOWED_ENDED,
	FOLLOWED_RUNNING,
	RANKS
};

struct map_history {
	pid_t root;
	GHashTable *newest; /* from each pid to its last space */
	GQueue queues[RANKS];
	size_t bytes[RANKS];
	bool unsure; /* a process may be followed without our knowing it */
	uint64_t now, lost, lost_time;
};

static enum rank rank_of(const struct space *space)
{
	if (space->followed)
		return space->ended ? FOLLOWED_ENDED : FOLLOWED_RUNNING;
	return space->ended ? OTHER_ENDED : OTHER_RUNNING;
}

static struct space *find(const struct map_history *history, uint32_t pid)
{
	return g_hash_table_lookup(history->newest, GUINT_TO_POINTER(pid));
}

static struct line *line_at(const struct space *space, size_t index)
{
	return &g_array_index(space->lines, struct line, index);
}

static bool is_wanted(const struct map_history *history, const struct space *space)
{
	return space->followed || history->unsure;
}

static void enqueue(struct map_history *history, struct space *space)
{
	g_queue_push_tail_link(&history->queues[rank_of(space)], &space->link);
	history->bytes[rank_of(space)] += space->bytes;
}

static void dequeue(struct map_history *history, struct space *space)
{
	g_queue_unlink(&history->queues[rank_of(space)], &space->link);
	history->bytes[rank_of(space)] -= space->bytes;
}

/*
 * This and drop_line() change the space's size, so it must be in no queue, or the queue's total
 * would be wrong.
 */
static void add_line(struct space *space, uint64_t time, struct mapping *mapping)
{
	struct line line = { .time = time, .mapping = mapping };

	g_array_append_val(space->lines, line);
	space->bytes += LINE_BYTES + strlen(mapping->text);
	mapping->users++;
}

static void drop_line(struct map_history *history, struct space *space, size_t index)
{
	struct line *line = line_at(space, index);

	if (!line->saved && is_wanted(history, space)) {
		history->lost++;
		history->lost_time = history->now;
	}
	space->bytes -= LINE_BYTES + strlen(line->mapping->text);
	if (!--line->mapping->users)
		free(line->mapping);
	g_array_remove_index(space->lines, index);
}

static void forget_oldest(struct map_history *history, enum rank rank)
{
	struct space *space = g_queue_peek_head(&history->queues[rank]);

	dequeue(history, space);
	if (find(history, space->pid) == space)
		g_hash_table_remove(history->newest, GUINT_TO_POINTER(space->pid));
	while (space->lines->len)
		drop_line(history, space, space->lines->len - 1);
	history->unsure |= rank == FOLLOWED_RUNNING;
	g_array_unref(space->lines);
	free(space);
}

static void trim(struct map_history *history)
{
	const size_t *bytes = history->bytes;

	while (bytes[OTHER_ENDED] + bytes[OTHER_RUNNING] > MAP_HISTORY_OTHER_BYTES)
		forget_oldest(history, bytes[OTHER_ENDED] ? OTHER_ENDED : OTHER_RUNNING);
	while (bytes[FOLLOWED_ENDED] > MAP_HISTORY_ENDED_BYTES)
		forget_oldest(history, FOLLOWED_ENDED);
	while (bytes[FOLLOWED_ENDED] + bytes[FOLLOWED_RUNNING] > MAP_HISTORY_BYTES)
		forget_oldest(history, bytes[FOLLOWED_ENDED] ? FOLLOWED_ENDED : FOLLOWED_RUNNING);
}

static void end_space(struct map_history *history, struct space *space)
{
	if (!space || space->ended)
		return;
	dequeue(history, space);
	space->ended = true;
	enqueue(history, space);
}

/* The new space is in no queue yet. It is followed if @origin, which may be NULL, is. */
static struct space *begin_space(struct map_history *history, uint64_t time, uint32_t pid,
				 const struct space *origin)
{
	struct space *space = g_malloc0(sizeof(*space));

	*space = (struct space){
		.link.data = space,
		.lines = g_array_new(false, false, sizeof(struct line)),
		.pid = pid,
		.begin = time,
		.followed = history->root < 0 || (pid_t)pid == history->root ||
			    (origin && origin->followed),
		.bytes = SPACE_BYTES,
	};
	end_space(history, find(history, pid));
	g_hash_table_insert(history->newest, GUINT_TO_POINTER(pid), space);
	return space;
}

/*
 * Finds a repeat, so that a program that keeps making one range executable cannot fill the history.
 */
static bool has_already(const struct space *space, const struct map_change *change)
{
	for (size_t i = space->lines->len; i--;) {
		const struct mapping *old = line_at(space, i)->mapping;

		if (old->start < change->start + change->length &&
		    change->start < old->start + old->length)
			return !strcmp(old->text, change->text);
	}
	return false;
}

static size_t least_useful(const struct space *space)
{
	for (size_t i = 0; i < space->lines->len; i++) {
		if (line_at(space, i)->mapping->is_anonymous)
			return i;
	}
	return 0;
}

void map_history_map(struct map_history *history, const struct map_change *change)
{
	struct space *space = find(history, change->pid);
	size_t size = strlen(change->text) + 1;
	struct mapping *mapping;

	history->now = change->time;
	if (space && has_already(space, change))
		return;
	if (space)
		dequeue(history, space);
	else
		space = begin_space(history, 0, change->pid, NULL);
	if (space->lines->len == MAP_HISTORY_MAPPINGS)
		drop_line(history, space, least_useful(space));
	mapping = g_malloc0(sizeof(*mapping) + size);
	mapping->start = change->start;
	mapping->length = change->length;
	mapping->is_anonymous = change->is_anonymous;
	memcpy(mapping->text, change->text, size);
	add_line(space, change->time, mapping);
	enqueue(history, space);
	trim(history);
}

void map_history_fork(struct map_history *history, uint64_t time, uint32_t pid, uint32_t parent)
{
	const struct space *origin = find(history, parent);
	struct space *space = begin_space(history, time, pid, origin);

	history->now = time;
	for (size_t i = 0; origin && i < origin->lines->len; i++)
		add_line(space, time, line_at(origin, i)->mapping);
	enqueue(history, space);
	trim(history);
}

void map_history_exec(struct map_history *history, uint64_t time, uint32_t pid)
{
	history->now = time;
	enqueue(history, begin_space(history, time, pid, find(history, pid)));
	trim(history);
}

void map_history_exit(struct map_history *history, uint32_t pid)
{
	end_space(history, find(history, pid));
	trim(history);
}

void map_history_lose(struct map_history *history, uint64_t time, uint64_t count)
{
	history->unsure = true;
	history->lost += count;
	history->lost_time = time;
}

static void print_space(const struct space *space, FILE *file)
{
	if (space->begin && !space->saved)
		fprintf(file, "exec %" PRIu64 " %" PRIu32 "\n", space->begin, space->pid);
	for (size_t i = 0; i < space->lines->len; i++) {
		const struct line *line = line_at(space, i);

		if (!line->saved)
			fprintf(file, "map %" PRIu64 " %" PRIu32 " %s\n", line->time, space->pid,
				line->mapping->text);
	}
}

void map_history_print(const struct map_history *history, FILE *file)
{
	for (enum rank rank = 0; rank < RANKS; rank++) {
		for (const GList *link = history->queues[rank].head; link; link = link->next) {
			struct space *space = link->data;

			if (is_wanted(history, space))
				print_space(space, file);
		}
	}
	if (history->lost)
		fprintf(file, "lost %" PRIu64 " %" PRIu64 "\n", history->lost_time, history->lost);
}

void map_history_mark_saved(struct map_history *history)
{
	for (enum rank rank = 0; rank < RANKS; rank++) {
		for (const GList *link = history->queues[rank].head; link; link = link->next) {
			struct space *space = link->data;

			space->saved = is_wanted(history, space);
			for (size_t i = 0; i < space->lines->len; i++)
				line_at(space, i)->saved = space->saved;
		}
	}
	history->lost = 0;
}

struct map_history *map_history_create(pid_t root)
{
	struct map_history *history = g_malloc0(sizeof(*history));

	history->root = root;
	history->newest = g_hash_table_new(NULL, NULL);
	return history;
}

void map_history_destroy(struct map_history *history)
{
	if (!history)
		return;
	for (enum rank rank = 0; rank < RANKS; rank++) {
		while (history->bytes[rank])
			forget_oldest(history, rank);
	}
	g_hash_table_unref(history->newest);
	free(history);
}
