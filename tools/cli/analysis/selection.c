// SPDX-License-Identifier: MIT
/*
 * Finds what the narrowing options mean in one trace. That takes a first reading, because a trace
 * tells its length, and a thread's last name, only at the end.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/narrowing.h"
#include "analysis/selection.h"
#include "util/message.h"
#include "util/order.h"
#include "util/suggest.h"
#include "util/text.h"

#define COMM_LENGTH 15
#define SECOND	    UINT64_C(1000000000)

/* Returns what must be added to the numbers of a range to give times of the trace's clock. */
static uint64_t origin_of(const struct time_range *range, const struct analysis *first)
{
	uint64_t latest = range->to == UINT64_MAX ? range->from : range->to;
	uint64_t epoch = first->facts.clock_offset;

	if (range->base == TIME_FROM_START || latest < first->begin)
		return first->begin;
	/* babeltrace2 --clock-seconds counts from 1970. */
	return epoch > first->now && latest >= epoch ? -epoch : 0;
}

static uint64_t time_at_share(const struct analysis *first, uint64_t share)
{
	return first->begin +
	       (uint64_t)((__uint128_t)(first->now - first->begin) * share / WHOLE_TRACE);
}

static struct window window_of(const struct time_range *range, const struct analysis *first)
{
	uint64_t origin = origin_of(range, first);
	struct window window;

	/* Slices of a trace share their ends, so an event there belongs to the later one. */
	if (range->base == TIME_IN_SHARES) {
		window.from = time_at_share(first, range->from);
		window.to = time_at_share(first, range->to);
		window.last = range->to == WHOLE_TRACE ? UINT64_MAX : window.to - 1;
		return window;
	}
	window.from = range->from ? range->from + origin : 0;
	window.to = range->to == UINT64_MAX ? range->to : range->to + origin;
	window.last = window.to;
	return window;
}

static int compare_windows(const void *a, const void *b)
{
	return order(((const struct window *)a)->from, ((const struct window *)b)->from);
}

static void join_windows(GArray *windows)
{
	g_array_sort(windows, compare_windows);
	for (size_t i = windows->len - 1; i; i--) {
		struct window *before = &g_array_index(windows, struct window, i - 1);

		while (i < windows->len && before[1].from <= before->to) {
			before->to = MAX(before->to, before[1].to);
			before->last = MAX(before->last, before[1].last);
			g_array_remove_index(windows, i);
		}
	}
}

static bool select_times(struct selection *selection, const GArray *times,
			 const struct analysis *first)
{
	uint64_t duration = first->now - first->begin;

	selection->windows = g_array_new(false, false, sizeof(struct window));
	for (size_t i = 0; i < times->len; i++) {
		struct window window = window_of(&g_array_index(times, struct time_range, i),
						 first);

		g_array_append_val(selection->windows, window);
		if (window.from <= first->now && window.to >= first->begin)
			continue;
		complain("--time has a range outside %s, which lasts %" PRIu64 ".%09" PRIu64
			 " s from %" PRIu64 ".%09" PRIu64 " on CLOCK_MONOTONIC",
			 first->folder, duration / SECOND, duration % SECOND, first->begin / SECOND,
			 first->begin % SECOND);
		return false;
	}
	join_windows(selection->windows);
	return true;
}

static int32_t id_of(const struct thread *thread, bool process)
{
	return process && thread->process ? thread->process->pid : thread->tid;
}

/* Takes the threads that have none of the @ids out of @chosen. */
static bool select_ids(GByteArray *chosen, const GArray *ids, bool process,
		       const struct analysis *first)
{
	GHashTable *found = g_hash_table_new(NULL, NULL);
	bool good = true;

	for (size_t i = 0; i < ids->len; i++)
		g_hash_table_insert(found, GINT_TO_POINTER(g_array_index(ids, int32_t, i)), NULL);
	for (size_t i = 0; i < first->threads->len; i++) {
		void *id =
			GINT_TO_POINTER(id_of(thread_identity(first->threads->pdata[i]), process));

		if (g_hash_table_contains(found, id))
			g_hash_table_insert(found, id, found);
		else
			chosen->data[i] = false;
	}
	for (size_t i = 0; good && i < ids->len; i++) {
		int32_t id = g_array_index(ids, int32_t, i);

		good = g_hash_table_lookup(found, GINT_TO_POINTER(id));
		if (!good)
			complain("%s has no %s %d; tallytrace report --table %s lists them",
				 first->folder, process ? "process" : "thread", id,
				 process ? "processes" : "threads");
	}
	g_hash_table_unref(found);
	return good;
}

/* @names is a set of those that exist. */
static void complain_of_name(const struct analysis *first, const char *what, const char *wanted,
			     GHashTable *names)
{
	GPtrArray *list = g_ptr_array_new();
	GHashTableIter at;
	void *name;
	char *hint;

	for (g_hash_table_iter_init(&at, names); g_hash_table_iter_next(&at, &name, NULL);)
		g_ptr_array_add(list, name);
	hint = suggestion(wanted, list);
	complain("%s has no %s \"%s\"; %s", first->folder, what, wanted, hint);
	free(hint);
	g_ptr_array_unref(list);
}

/* The kernel keeps only the start of a program's name, so its whole name matches that too. */
static bool has_comm(const struct thread *thread, const char *comm)
{
	return strlen(thread->name) == COMM_LENGTH ? g_str_has_prefix(comm, thread->name) :
						     !strcmp(comm, thread->name);
}

static bool select_comms(GByteArray *chosen, const GPtrArray *comms, const struct analysis *first)
{
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
	bool *found = g_new0(bool, comms->len), good = true;

	for (size_t i = 0; i < first->threads->len; i++) {
		const struct thread *thread = thread_identity(first->threads->pdata[i]);
		bool matches = false;

		for (size_t at = 0; at < comms->len; at++) {
			if (has_comm(thread, comms->pdata[at]))
				matches = found[at] = true;
		}
		chosen->data[i] &= matches;
		g_hash_table_add(names, thread->name);
	}
	for (size_t at = 0; good && at < comms->len; at++) {
		good = found[at];
		if (!good)
			complain_of_name(first, "thread called", comms->pdata[at], names);
	}
	free(found);
	g_hash_table_unref(names);
	return good;
}

static bool select_threads(struct selection *selection, const struct narrowing *narrowing,
			   const struct analysis *first)
{
	GByteArray *chosen = g_byte_array_set_size(g_byte_array_new(), first->threads->len);

	selection->threads = chosen;
	for (size_t i = 0; i < chosen->len; i++)
		chosen->data[i] = true;
	return (!narrowing->pids || select_ids(chosen, narrowing->pids, true, first)) &&
	       (!narrowing->tids || select_ids(chosen, narrowing->tids, false, first)) &&
	       (!narrowing->comms || select_comms(chosen, narrowing->comms, first));
}

static bool is_within(const char *path, const char *top)
{
	size_t length = top[1] ? strlen(top) : 0;

	return !strncmp(path, top, length) && (!path[length] || path[length] == '/');
}

/* As in perf, a cgroup stands for those below it too. */
static bool select_cgroup(struct selection *selection, const char *top,
			  const struct analysis *first)
{
	GHashTable *paths = g_hash_table_new(g_str_hash, g_str_equal);
	bool found = false;
	GHashTableIter at;
	void *id, *path;

	for (g_hash_table_iter_init(&at, first->cgroup_paths);
	     g_hash_table_iter_next(&at, &id, &path);) {
		g_hash_table_add(paths, path);
		if (!is_within(path, top))
			continue;
		g_hash_table_add(selection->cgroups, id);
		found = true;
	}
	/* Even a cgroup whose path the trace lacks is below the root. */
	for (size_t i = 0; !top[1] && i < first->cgroups->len; i++)
		g_hash_table_add(selection->cgroups,
				 GUINT_TO_POINTER(((struct cgroup *)first->cgroups->pdata[i])->id));
	if (!found)
		complain_of_name(first, "cgroup", top, paths);
	g_hash_table_unref(paths);
	return found;
}

static bool select_cgroups(struct selection *selection, const GPtrArray *tops,
			   const struct analysis *first)
{
	bool good = first->facts.has_cgroups;

	if (!good)
		complain("--cgroup: %s has no " CGROUP_NEEDS, first->folder);
	selection->cgroups = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; good && i < tops->len; i++)
		good = select_cgroup(selection, tops->pdata[i], first);
	return good;
}

static bool check_cpus(const struct cpus *cpus, const struct analysis *first)
{
	char *recorded;

	for (unsigned int cpu = 0; cpu < CPUS_MAX; cpu++) {
		if (first->facts.has_stream[cpu] && cpus_have(cpus, cpu))
			return true;
	}
	recorded = cpus_text(first->facts.has_stream, CPUS_MAX);
	complain("--cpu: %s has only %s", first->folder, recorded);
	free(recorded);
	return false;
}

struct selection *selection_create(const struct narrowing *narrowing, const char *folder)
{
	struct analysis *first = analysis_open(folder, &(struct analysis_options){});
	bool of_threads = narrowing->pids || narrowing->tids || narrowing->comms;
	struct selection *selection = g_rc_box_new0(struct selection);
	bool good = first && analysis_run(first);

	selection->text = g_strdup(narrowing->text->str);
	if (narrowing->cpus)
		selection->cpus = g_memdup2(narrowing->cpus, sizeof(*narrowing->cpus));
	good = good && (!narrowing->cpus || check_cpus(narrowing->cpus, first)) &&
	       (!narrowing->times || select_times(selection, narrowing->times, first)) &&
	       (!of_threads || select_threads(selection, narrowing, first)) &&
	       (!narrowing->cgroups || select_cgroups(selection, narrowing->cgroups, first));
	analysis_destroy(first);
	if (good)
		return selection;
	selection_unref(selection);
	return NULL;
}

struct selection *selection_ref(struct selection *selection)
{
	return selection ? g_rc_box_acquire(selection) : NULL;
}

static void clear_selection(void *item)
{
	struct selection *selection = item;

	g_clear_pointer(&selection->windows, g_array_unref);
	g_clear_pointer(&selection->threads, g_byte_array_unref);
	g_clear_pointer(&selection->cgroups, g_hash_table_unref);
	free(selection->cpus);
	free(selection->text);
}

void selection_unref(struct selection *selection)
{
	if (selection)
		g_rc_box_release_full(selection, clear_selection);
}
