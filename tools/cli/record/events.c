// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <tallytrace.h>

#include "machine/names.h"
#include "record/events.h"
#include "record/stacks.h"
#include "util/message.h"
#include "util/text.h"

static const char *const default_events[] = {
	"sched_switch",
	"sched_waking",
	/* This tells which CPU a runnable thread waits for, and so whom it is behind. */
	"sched_migrate_task",
	"sched_process_fork",
	"sched_process_exec",
	"sched_process_exit",
	"lttng_statedump_process_state",
	"irq_handler_entry",
	"irq_handler_exit",
	"irq_softirq_entry",
	"irq_softirq_exit",
#ifdef __x86_64__
	/* x86's timer and IPIs have no irq_handler events, so they need these. */
	"x86_irq_vectors_*_entry",
	"x86_irq_vectors_*_exit",
#endif
	/* This tells that an interrupt, and so a wake-up in it, is a disk's. */
	"block_rq_complete",
	/* These name the cgroups that are gone when the manifest lists them. */
	"cgroup_mkdir",
	"cgroup_rmdir",
	"tallytrace_mark",
	"tallytrace_span_begin",
	"tallytrace_span_end",
};

/* Returns the kernel's name for a default event, which lacks the prefix that LTTng gives some. */
static const char *kernel_name(const char *event)
{
	static const char vectors[] = "x86_irq_vectors_";

	if (g_str_has_prefix(event, vectors))
		return event + strlen(vectors);
	return !g_str_has_prefix(event, "irq_softirq_") ? event : event + strlen("irq_");
}

static char *perf_name_hint(const char *what)
{
	GPtrArray *names;

	if (g_str_has_prefix(what, "probe"))
		return g_strdup(
			"in place of perf probe, use --probe SYMBOL or --probe PATH:SYMBOL");
	names = g_ptr_array_new_with_free_func(free);
	if (names_collect_perf(names))
		return names_hint(what, names, "events");
	g_ptr_array_unref(names);
	return g_strdup("perf's names need tracefs at " TRACEFS
			"; see tallytrace list events for ours");
}

static char *name_hint(bool is_event, const char *what)
{
	GPtrArray *names;

	if (is_event && strchr(what, ':'))
		return perf_name_hint(what);
	names = g_ptr_array_new_with_free_func(free);
	names_collect(TALLYTRACE_LIST_SYSCALLS, names);
	if (!is_event)
		return names_hint(what, names, "syscalls");
	if (has_text(names, what)) {
		g_ptr_array_unref(names);
		return g_strdup_printf("did you mean --syscall %s?", what);
	}
	g_ptr_array_set_size(names, 0);
	names_collect(TALLYTRACE_LIST_TRACEPOINTS, names);
	names_collect(TALLYTRACE_LIST_GENERIC_COUNTERS, names);
	return names_hint(what, names, "events");
}

void events_complain(enum tallytrace_source source, const char *what, int error)
{
	char *reason = g_strdup(tallytrace_error()), *hint = NULL;

	if (error == -ENOENT && source <= TALLYTRACE_SYSCALL_EXIT)
		hint = name_hint(source == TALLYTRACE_TRACEPOINT, what);
	else if (strstr(reason, "pid' is not a field"))
		hint = g_strdup(
			"a thread's id is tid here, as in prev_tid, and the running process is $ctx.pid");
	complain("%s%s%s", reason, hint ? "; " : "", hint ?: "");
	free(hint);
	free(reason);
}

/* Adds the names or patterns that the module knows a rule's tracepoints by. */
static void expand(const char *what, GPtrArray *events)
{
	size_t length = strcspn(what, ":");
	const char *name = what + length + 1;
	GPtrArray *known;

	if (!what[length]) {
		g_ptr_array_add(events, g_strdup(what));
		return;
	}
	known = g_ptr_array_new_with_free_func(free);
	names_collect_perf(known);
	for (size_t i = 0; i < known->len; i++) {
		if (!fnmatch(what, known->pdata[i], 0))
			g_ptr_array_add(events, g_strdup(strchr(known->pdata[i], ':') + 1));
	}
	g_ptr_array_unref(known);
	if (events->len)
		return;
	/*
	 * tracefs does not list the module's own events. Guess the name, since most begin with that
	 * of their system.
	 */
	if (!strncmp(name, what, length) && (name[length] == '_' || name[length] == '*'))
		g_ptr_array_add(events, g_strdup(name));
	else
		g_ptr_array_add(events, g_strdup_printf("%.*s_%s", (int)length, what, name));
}

static bool enable(struct tallytrace_channel *channel, enum tallytrace_source source,
		   const char *what, const struct tallytrace_filter *filter)
{
	int error = tallytrace_channel_enable(channel, source, what, filter);

	if (error)
		events_complain(source, what, error);
	return !error;
}

/* As with a pattern, it is enough that one event exists and fits the filter. */
static bool enable_tracepoints(struct tallytrace_channel *channel, const struct rule *rule)
{
	GPtrArray *events = g_ptr_array_new_with_free_func(free);
	bool any = false, failed = false;
	const char *rejected = NULL;

	expand(rule->what, events);
	for (size_t i = 0; !failed && i < events->len; i++) {
		int error = tallytrace_channel_enable(channel, rule->source, events->pdata[i],
						      rule->filter);

		any |= !error;
		if (error == -EINVAL && rule->filter)
			rejected = rejected ?: events->pdata[i];
		else if (error && error != -ENOENT)
			failed = true;
	}
	if (failed) {
		complain("%s", tallytrace_error());
	} else if (!any && rejected) {
		/*
		 * Enable it again to get its error message back, which later calls may have
		 * replaced.
		 */
		any = enable(channel, rule->source, rejected, rule->filter);
	} else if (!any) {
		char *hint = name_hint(true, rule->what);

		complain("no event matches '%s'; %s", rule->what, hint);
		free(hint);
	}
	g_ptr_array_unref(events);
	return any && !failed;
}

static bool enable_rule(struct tallytrace_channel *channel, const struct rule *rule)
{
	if (rule->source == TALLYTRACE_TRACEPOINT)
		return enable_tracepoints(channel, rule);
	return enable(channel, rule->source, rule->what, rule->filter);
}

static void collect_filtered(const struct plan *plan, GPtrArray *filtered)
{
	for (size_t i = 0; i < plan->rules->len; i++) {
		const struct rule *rule = plan->rules->pdata[i];
		GPtrArray *events = g_ptr_array_new();

		if (rule->source == TALLYTRACE_TRACEPOINT && rule->filter)
			expand(rule->what, events);
		for (size_t j = 0; j < events->len; j++)
			g_ptr_array_add(filtered, events->pdata[j]);
		g_ptr_array_unref(events);
	}
}

static bool overlap(const char *a, const char *b)
{
	return !fnmatch(a, b, 0) || !fnmatch(b, a, 0);
}

/*
 * An event is recorded if any rule takes it, so a default rule for an event that the user has
 * filtered would undo that filter.
 */
static bool is_filtered(const GPtrArray *filtered, const char *event)
{
	for (size_t i = 0; i < filtered->len; i++) {
		if (overlap(filtered->pdata[i], event) ||
		    overlap(filtered->pdata[i], kernel_name(event)))
			return true;
	}
	return false;
}

static void enable_default(struct tallytrace_channel *channel, const char *what)
{
	if (tallytrace_channel_enable(channel, TALLYTRACE_TRACEPOINT, what, NULL))
		complain("%s; recording without it", tallytrace_error());
}

/* Enables those events of a default pattern that the user has not filtered. */
static void enable_unfiltered(struct tallytrace_channel *channel, const GPtrArray *filtered,
			      const char *pattern)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(free);

	names_collect(TALLYTRACE_LIST_TRACEPOINTS, names);
	for (size_t i = 0; i < names->len; i++) {
		if (!fnmatch(pattern, names->pdata[i], 0) &&
		    !is_filtered(filtered, names->pdata[i]))
			enable_default(channel, names->pdata[i]);
	}
	g_ptr_array_unref(names);
}

static void enable_defaults(struct tallytrace_channel *channel, const struct plan *plan)
{
	GPtrArray *filtered = g_ptr_array_new_with_free_func(free);

	collect_filtered(plan, filtered);
	for (size_t i = 0; i < G_N_ELEMENTS(default_events); i++) {
		bool is_switch = !strcmp(default_events[i], "sched_switch");

		if (plan->default_stacks)
			stacks_choose(channel, plan, &plan->call_graph, 0);
		else
			stacks_choose(channel, plan, is_switch ? &plan->call_graph : NULL,
				      TALLYTRACE_STACK_IF_BLOCKING);
		if (!is_filtered(filtered, default_events[i]))
			enable_default(channel, default_events[i]);
		else if (strchr(default_events[i], '*'))
			enable_unfiltered(channel, filtered, default_events[i]);
	}
	g_ptr_array_unref(filtered);
}

/* A rule that is a pattern matches one of these as text only if all of its events do. */
bool events_may_hold_addresses(const struct rule *rule)
{
	static const char *const without[] = {
		"sched_switch", "sched_wak*",	 "sched_migrate_task", "sched_process_*",
		"sched_stat_*", "irq_handler_*", "irq_softirq_*",      "softirq_*",
		"block_rq_*",	"tallytrace_*",
	};
	const char *colon = strchr(rule->what, ':');

	if (rule->source != TALLYTRACE_TRACEPOINT)
		return !rule_is_syscall(rule);
	for (size_t i = 0; i < G_N_ELEMENTS(without); i++) {
		if (!fnmatch(without[i], colon ? colon + 1 : rule->what, 0))
			return false;
	}
	return true;
}

bool events_have_all_calls(const struct plan *plan)
{
	return !plan->no_defaults && !plan_names_calls(plan);
}

/* A call's exit has the stack of its entry, so it goes without, unless a filter chooses among them. */
static bool enable_with_stacks(struct tallytrace_channel *channel, const struct plan *plan,
			       const struct rule *rule)
{
	if (stacks_choose(channel, plan, &rule->call_graph, 0) &&
	    rule->source == TALLYTRACE_SYSCALL && !rule->filter && !plan->default_stacks) {
		if (!enable(channel, TALLYTRACE_SYSCALL_ENTRY, rule->what, NULL))
			return false;
		stacks_choose(channel, plan, NULL, 0);
	}
	return enable_rule(channel, rule);
}

bool events_enable(struct tallytrace_channel *channel, const struct plan *plan)
{
	for (size_t i = 0; i < plan->rules->len; i++) {
		if (!enable_with_stacks(channel, plan, plan->rules->pdata[i]))
			return false;
	}
	if (!plan->no_defaults)
		enable_defaults(channel, plan);
	stacks_choose(channel, plan, plan->default_stacks ? &plan->call_graph : NULL, 0);
	return !events_have_all_calls(plan) || enable(channel, TALLYTRACE_SYSCALL, "*", NULL);
}
