// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "passes/path-summary.h"
#include "table/cell.h"
#include "util/order.h"

/* There can be a sum for each pair of threads, which would not fit in memory without a limit. */
#define SUMS_MAX 100000

struct summary {
	size_t width;
	GPtrArray *sums;
	GHashTable *index;
	const struct thread *via;
};

static guint hash_activity(const void *item)
{
	const struct path_activity *activity = item;

	return (g_direct_hash(activity->thread) * 31 + g_direct_hash(activity->via)) * 31 +
	       g_direct_hash(activity->behind) + activity->state;
}

static gboolean same_activity(const void *a, const void *b)
{
	const struct path_activity *first = a, *second = b;

	return first->thread == second->thread && first->via == second->via &&
	       first->behind == second->behind && first->interrupt == second->interrupt &&
	       first->state == second->state && first->cause == second->cause;
}

static void summary_init(struct summary *summary, size_t width)
{
	*summary = (struct summary){ .width = width,
				     .sums = g_ptr_array_new_with_free_func(free),
				     .index = g_hash_table_new(hash_activity, same_activity) };
}

static int compare_sums(const void *a, const void *b)
{
	const struct path_sum *first = *(void *const *)a, *second = *(void *const *)b;

	return order(second->counts[METRIC_TIME], first->counts[METRIC_TIME]);
}

static GPtrArray *summary_finish(struct summary *summary)
{
	g_hash_table_unref(summary->index);
	g_ptr_array_sort(summary->sums, compare_sums);
	return summary->sums;
}

static struct path_sum *sum_of(struct summary *summary, const struct path_activity *activity)
{
	static const struct path_activity others = { .cause = CAUSE_UNKNOWN };
	struct path_sum *sum = g_hash_table_lookup(summary->index, activity);

	if (!sum && summary->sums->len >= SUMS_MAX) {
		activity = &others;
		sum = g_hash_table_lookup(summary->index, activity);
	}
	if (!sum) {
		sum = g_malloc0(sizeof(*sum) + summary->width * sizeof(uint64_t));
		sum->activity = *activity;
		g_ptr_array_add(summary->sums, sum);
		g_hash_table_insert(summary->index, &sum->activity, sum);
	}
	return sum;
}

struct path_activity piece_activity(const struct path_piece *piece)
{
	return (struct path_activity){
		.thread = piece->thread,
		.behind = piece->behind,
		.interrupt = piece->cause == CAUSE_INTERRUPT ? piece->interrupt : NULL,
		.state = piece->state,
		.cause = piece->cause,
	};
}

static void add_piece(const struct path_piece *piece, void *context)
{
	struct path_activity activity = piece_activity(piece);
	struct summary *summary = context;
	struct path_sum *sum;

	if (!piece->depth)
		summary->via = piece->waker;
	if (piece->waker)
		return;
	activity.via = summary->via;
	sum = sum_of(summary, &activity);
	sum->depth = MAX(sum->depth, piece->depth);
	sum->pieces++;
	sum->partial += piece->partial;
	sum->missing |= piece->missing;
	counts_add(sum->counts, piece->counts, summary->width);
}

GPtrArray *path_summarize(struct critical_paths *paths, size_t index, size_t width)
{
	struct summary summary;

	summary_init(&summary, width);
	critical_path_walk(paths, index, add_piece, &summary);
	return summary_finish(&summary);
}

char *cause_text(enum wake_cause cause, const struct group *interrupt)
{
	static const char *const texts[CAUSES] = {
		[CAUSE_THREAD] = "a thread",	    [CAUSE_TIMER] = "a timer",
		[CAUSE_DISK] = "the disk",	    [CAUSE_NETWORK] = "the network",
		[CAUSE_INTERRUPT] = "an interrupt", [CAUSE_UNKNOWN] = "something unknown",
	};

	if (interrupt)
		return g_strdup_printf("%s %s", group_kind_names[interrupt->kind], interrupt->name);
	return g_strdup(texts[cause]);
}

static void say_activity(GString *text, const struct path_activity *activity)
{
	g_autofree char *cause = cause_text(activity->cause, activity->interrupt);

	if (activity->state == THREAD_RUNNING)
		g_string_append(text, "running");
	else if (activity->state == THREAD_BLOCKED)
		g_string_append_printf(text, "waiting for %s", cause);
	else if (activity->state == THREAD_UNKNOWN)
		g_string_append(text, "doing something that the trace does not show");
	else if (!activity->behind)
		g_string_append(text, "waiting for a CPU");
	else if (activity->state == THREAD_PREEMPTED)
		g_string_append_printf(text, "preempted by %s", activity->behind->name);
	else
		g_string_append_printf(text, "runnable behind %s", activity->behind->name);
}

char *activity_text(const struct path_activity *activity)
{
	GString *text = g_string_new(NULL);

	say_activity(text, activity);
	return g_string_free(text, false);
}

static void say_chain(GString *text, const struct path_sum *sum)
{
	if (sum->activity.via)
		g_string_append_printf(text, "waiting for %s, which was ", sum->activity.via->name);
	if (sum->depth > 1 && sum->activity.thread)
		g_string_append_printf(text, "waiting%s for %s, which was ",
				       sum->depth > 2 ? ", through other threads," : "",
				       sum->activity.thread->name);
	say_activity(text, &sum->activity);
}

/*
 * A thread in fsync() waits for the disk both itself and through the journal's thread. That is one
 * reason, so the reason for a blocked waker leaves out which thread was blocked.
 */
static struct path_activity reason_of(const struct path_sum *sum)
{
	struct path_activity reason = sum->activity;

	if (reason.via && reason.state == THREAD_BLOCKED)
		reason.thread = reason.via;
	return reason;
}

static void say_reason(GString *text, const GPtrArray *sums, const struct path_activity *reason)
{
	const struct path_sum *longest = NULL, *indirect = NULL;
	size_t count = 0, indirects = 0;

	for (size_t i = 0; i < sums->len; i++) {
		const struct path_sum *sum = sums->pdata[i];
		struct path_activity its = reason_of(sum);

		if (!same_activity(&its, reason))
			continue;
		longest = longest ?: sum;
		count++;
		if (sum->activity.thread != reason->thread && !indirects++)
			indirect = sum;
	}
	if (count > 1 && indirect && reason->via) {
		g_string_append_printf(text, "waiting for %s, which was ", reason->via->name);
		say_activity(text, reason);
		g_string_append_printf(text, ", %sthrough %s%s", indirects < count ? "partly " : "",
				       indirect->activity.thread->name,
				       indirects > 1 ? " and others" : "");
	} else if (longest) {
		say_chain(text, longest);
	}
}

static void say_times(GString *text, uint64_t part, uint64_t whole)
{
	g_autofree char *first = time_text(part);
	g_autofree char *second = time_text(whole);
	char *unit = strchr(first, ' ');

	if (g_str_has_suffix(second, unit))
		*unit = '\0';
	g_string_append_printf(text, "%s of %s: ", first, second);
}

char *path_answer(const GPtrArray *sums, const struct instance *instance)
{
	GString *text = g_string_new(NULL);
	struct summary summary;
	GPtrArray *reasons;

	summary_init(&summary, METRIC_COUNTERS);
	for (size_t i = 0; i < sums->len; i++) {
		const struct path_sum *sum = sums->pdata[i];
		struct path_activity reason = reason_of(sum);

		if (reason.thread)
			sum_of(&summary, &reason)->counts[METRIC_TIME] += sum->counts[METRIC_TIME];
	}
	reasons = summary_finish(&summary);
	if (reasons->len) {
		const struct path_sum *greatest = reasons->pdata[0];

		say_times(text, greatest->counts[METRIC_TIME], instance->end - instance->begin);
		say_reason(text, sums, &greatest->activity);
	} else {
		g_string_append(text, "No time passed between its first event and its last");
	}
	if (!instance->whole)
		g_string_append_printf(text, "; the rest is unknown, since the trace lacks its %s",
				       instance->no_entry ? "beginning" : "end");
	g_ptr_array_unref(reasons);
	return g_string_free(text, false);
}
