// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "record/events.h"
#include "record/user-probe.h"

static const char *const default_events[] = {
	"sched_switch",
	"sched_waking",
	"sched_process_fork",
	"sched_process_exec",
	"sched_process_exit",
	"lttng_statedump_process_state",
	"irq_handler_entry",
	"irq_handler_exit",
	"irq_softirq_entry",
	"irq_softirq_exit",
#ifdef __x86_64__
	/* Its timer and its IPIs have no irq_handler events. */
	"x86_irq_vectors_*_entry",
	"x86_irq_vectors_*_exit",
#endif
	"tallytrace_mark",
	"tallytrace_span_begin",
	"tallytrace_span_end",
};

/* Where the name of a default event has more in front than the kernel's. */
static const char *kernel_name(const char *event)
{
	static const char vectors[] = "x86_irq_vectors_";

	if (!strncmp(event, vectors, strlen(vectors)))
		return event + strlen(vectors);
	return strncmp(event, "irq_softirq_", strlen("irq_softirq_")) ? event :
									event + strlen("irq_");
}

static char *perf_name_hint(const char *what)
{
	struct list names = {};

	if (!strncmp(what, "probe", strlen("probe")))
		return copy_text(
			"in place of perf probe, use --probe SYMBOL or --probe PATH:SYMBOL");
	if (!names_collect_perf(&names))
		return copy_text("perf's names need tracefs at " TRACEFS
				 "; see tallytrace list events for ours");
	return names_hint(what, &names, "events");
}

static char *name_hint(bool is_event, const char *what)
{
	struct list names = {};

	if (is_event && strchr(what, ':'))
		return perf_name_hint(what);
	names_collect(TALLYTRACE_LIST_SYSCALLS, &names);
	if (!is_event)
		return names_hint(what, &names, "syscalls");
	if (names_have(&names, what)) {
		list_clear(&names, free);
		return format_text("did you mean --syscall %s?", what);
	}
	list_clear(&names, free);
	names_collect(TALLYTRACE_LIST_TRACEPOINTS, &names);
	names_collect(TALLYTRACE_LIST_GENERIC_COUNTERS, &names);
	return names_hint(what, &names, "events");
}

void events_complain(enum tallytrace_source source, const char *what, int error)
{
	char *reason = copy_text(tallytrace_error()), *hint = NULL;

	if (error == -ENOENT && source <= TALLYTRACE_SYSCALL_EXIT)
		hint = name_hint(source == TALLYTRACE_TRACEPOINT, what);
	else if (strstr(reason, "pid' is not a field"))
		hint = copy_text(
			"a thread's id is tid here, as in prev_tid, and the running process is $ctx.pid");
	complain("%s%s%s", reason, hint ? "; " : "", hint ?: "");
	free(hint);
	free(reason);
}

/* Adds the names or patterns that the module knows a rule's tracepoints by. */
static void expand(const char *what, struct list *events)
{
	size_t length = strcspn(what, ":");
	const char *name = what + length + 1;
	struct list known = {};

	if (!what[length]) {
		list_add(events, copy_text(what));
		return;
	}
	names_collect_perf(&known);
	for (size_t i = 0; i < known.count; i++) {
		if (!fnmatch(what, known.items[i], 0))
			list_add(events, copy_text(strchr(known.items[i], ':') + 1));
	}
	list_clear(&known, free);
	if (events->count)
		return;
	/* Our own events are not in tracefs, and most names begin with their system's. */
	if (!strncmp(name, what, length) && (name[length] == '_' || name[length] == '*'))
		list_add(events, copy_text(name));
	else
		list_add(events, format_text("%.*s_%s", (int)length, what, name));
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
	struct list events = {};
	bool any = false, failed = false;
	const char *misfit = NULL;

	expand(rule->what, &events);
	for (size_t i = 0; !failed && i < events.count; i++) {
		int error = tallytrace_channel_enable(channel, rule->source, events.items[i],
						      rule->filter);

		any |= !error;
		if (error == -EINVAL && rule->filter)
			misfit = misfit ?: events.items[i];
		else if (error && error != -ENOENT)
			failed = true;
	}
	if (failed) {
		complain("%s", tallytrace_error());
	} else if (!any && misfit) {
		/* Later events may have replaced the text of its error. */
		any = enable(channel, rule->source, misfit, rule->filter);
	} else if (!any) {
		char *hint = name_hint(true, rule->what);

		complain("no event matches '%s'; %s", rule->what, hint);
		free(hint);
	}
	list_clear(&events, free);
	return any && !failed;
}

static bool enable_rule(struct tallytrace_channel *channel, const struct rule *rule)
{
	char *what;
	bool good;

	if (rule->source == TALLYTRACE_TRACEPOINT)
		return enable_tracepoints(channel, rule);
	what = rule->source == TALLYTRACE_UPROBE ? user_probe_resolve(rule->what) :
						   copy_text(rule->what);
	good = what && enable(channel, rule->source, what, rule->filter);
	free(what);
	return good;
}

static void collect_filtered(const struct plan *plan, struct list *filtered)
{
	for (size_t i = 0; i < plan->rules.count; i++) {
		const struct rule *rule = plan->rules.items[i];
		struct list events = {};

		if (rule->source == TALLYTRACE_TRACEPOINT && rule->filter)
			expand(rule->what, &events);
		for (size_t j = 0; j < events.count; j++)
			list_add(filtered, events.items[j]);
		list_clear(&events, NULL);
	}
}

static bool overlap(const char *a, const char *b)
{
	return !fnmatch(a, b, 0) || !fnmatch(b, a, 0);
}

/* An event is recorded if any rule takes it, so the default rule would undo the user's filter. */
static bool is_filtered(const struct list *filtered, const char *event)
{
	for (size_t i = 0; i < filtered->count; i++) {
		if (overlap(filtered->items[i], event) ||
		    overlap(filtered->items[i], kernel_name(event)))
			return true;
	}
	return false;
}

static void enable_default(struct tallytrace_channel *channel, const char *what)
{
	if (tallytrace_channel_enable(channel, TALLYTRACE_TRACEPOINT, what, NULL))
		complain("%s; recording without it", tallytrace_error());
}

/* A filter on some of a pattern's events leaves the others as they were. */
static void enable_unfiltered(struct tallytrace_channel *channel, const struct list *filtered,
			      const char *pattern)
{
	struct list names = {};

	names_collect(TALLYTRACE_LIST_TRACEPOINTS, &names);
	for (size_t i = 0; i < names.count; i++) {
		if (!fnmatch(pattern, names.items[i], 0) && !is_filtered(filtered, names.items[i]))
			enable_default(channel, names.items[i]);
	}
	list_clear(&names, free);
}

static void enable_defaults(struct tallytrace_channel *channel, const struct plan *plan)
{
	struct list filtered = {};

	collect_filtered(plan, &filtered);
	for (size_t i = 0; i < COUNT_OF(default_events); i++) {
		if (!is_filtered(&filtered, default_events[i]))
			enable_default(channel, default_events[i]);
		else if (strchr(default_events[i], '*'))
			enable_unfiltered(channel, &filtered, default_events[i]);
	}
	list_clear(&filtered, free);
}

bool events_have_all_calls(const struct plan *plan)
{
	return !plan->no_defaults && !plan_names_calls(plan);
}

bool events_enable(struct tallytrace_channel *channel, const struct plan *plan)
{
	for (size_t i = 0; i < plan->rules.count; i++) {
		if (!enable_rule(channel, plan->rules.items[i]))
			return false;
	}
	if (!plan->no_defaults)
		enable_defaults(channel, plan);
	return !events_have_all_calls(plan) || enable(channel, TALLYTRACE_SYSCALL, "*", NULL);
}

char *sample_event_name(const struct counter *sampler)
{
	return format_text("sample_%s", sampler->field + strlen("perf_cpu_"));
}

static int sample(struct tallytrace_channel *channel, const struct plan *plan,
		  const struct counter *sampler, bool follows)
{
	bool has_own = sampler->period || sampler->frequency;
	uint64_t period = has_own ? sampler->period : plan->sample_period;
	uint64_t frequency = has_own ? sampler->frequency : plan->sample_frequency;
	unsigned int flags = (period ? 0 : TALLYTRACE_SAMPLE_FREQUENCY) |
			     (follows ? TALLYTRACE_SAMPLE_FOLLOWED : 0);
	char *event = sample_event_name(sampler);
	int error = tallytrace_channel_sample(channel, event, sampler->spelling,
					      period ?: frequency, flags);

	free(event);
	return error;
}

static void add_default_sampler(struct plan *plan)
{
	char *name = format_text("%s%s%s", meter_probe("cycles") ? "cpu-clock" : "cycles",
				 *plan->mode ? ":" : "", plan->mode);

	plan_add_counter(&plan->samplers, name);
	free(name);
}

bool events_sample(struct tallytrace_channel *channel, struct plan *plan, bool follows)
{
	if (plan->samples && !plan->samplers.count)
		add_default_sampler(plan);
	for (size_t i = 0; i < plan->samplers.count; i++) {
		int error = sample(channel, plan, plan->samplers.items[i], follows);

		if (!error)
			continue;
		complain(
			"%s%s", tallytrace_error(),
			plan->samples_optional ?
				"; recording without its samples" :
			error == -EBUSY ?
				"; to count and to sample take a slot each, so choose with --counter and --sample" :
				"");
		if (!plan->samples_optional)
			return false;
	}
	for (size_t i = 0; !plan->quiet && i < plan->notes.count; i++)
		complain("%s", (const char *)plan->notes.items[i]);
	return true;
}
