// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "user-probe.h"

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

void events_complain(enum tallytrace_source source, const char *what, int error)
{
	bool is_event = source == TALLYTRACE_TRACEPOINT;
	char *reason = copy_text(tallytrace_error()), *hint;
	struct list names = {};

	if (error != -ENOENT || source > TALLYTRACE_SYSCALL_EXIT) {
		complain("%s", reason);
		free(reason);
		return;
	}
	names_collect(TALLYTRACE_LIST_SYSCALLS, &names);
	if (is_event && names_have(&names, what)) {
		hint = format_text("did you mean --syscall %s?", what);
	} else {
		if (is_event) {
			list_clear(&names, free);
			names_collect(TALLYTRACE_LIST_TRACEPOINTS, &names);
			names_collect(TALLYTRACE_LIST_GENERIC_COUNTERS, &names);
		}
		hint = names_hint(what, &names, is_event ? "events" : "syscalls");
	}
	complain("%s; %s", reason, hint);
	list_clear(&names, free);
	free(hint);
	free(reason);
}

/* perf's SYSTEM:NAME is SYSTEM_NAME here, unless NAME begins with the system's name already. */
static char *event_name(const char *what)
{
	size_t length = strcspn(what, ":");
	const char *name = what + length + 1;

	if (!what[length])
		return copy_text(what);
	if (!strncmp(name, what, length) && (name[length] == '_' || name[length] == '*'))
		return copy_text(name);
	return format_text("%.*s_%s", (int)length, what, name);
}

static bool enable(struct tallytrace_channel *channel, enum tallytrace_source source,
		   const char *what, const struct tallytrace_filter *filter)
{
	int error = tallytrace_channel_enable(channel, source, what, filter);

	if (error)
		events_complain(source, what, error);
	return !error;
}

static bool enable_rule(struct tallytrace_channel *channel, const struct rule *rule)
{
	char *what = rule->source == TALLYTRACE_TRACEPOINT ? event_name(rule->what) :
		     rule->source == TALLYTRACE_UPROBE	   ? user_probe_resolve(rule->what) :
							     copy_text(rule->what);
	bool good = what && enable(channel, rule->source, what, rule->filter);

	free(what);
	return good;
}

/* An event is recorded if any rule takes it, so the default rule would undo the user's filter. */
static bool is_filtered(const struct plan *plan, const char *event)
{
	bool found = false;

	for (size_t i = 0; !found && i < plan->rules.count; i++) {
		const struct rule *rule = plan->rules.items[i];
		char *name;

		if (rule->source != TALLYTRACE_TRACEPOINT || !rule->filter)
			continue;
		name = event_name(rule->what);
		found = !fnmatch(name, event, 0) || !fnmatch(event, name, 0);
		free(name);
	}
	return found;
}

static void enable_default(struct tallytrace_channel *channel, const char *what)
{
	if (tallytrace_channel_enable(channel, TALLYTRACE_TRACEPOINT, what, NULL))
		complain("%s; recording without it", tallytrace_error());
}

/* A filter on some of a pattern's events leaves the others as they were. */
static void enable_unfiltered(struct tallytrace_channel *channel, const struct plan *plan,
			      const char *pattern)
{
	struct list names = {};

	names_collect(TALLYTRACE_LIST_TRACEPOINTS, &names);
	for (size_t i = 0; i < names.count; i++) {
		if (!fnmatch(pattern, names.items[i], 0) && !is_filtered(plan, names.items[i]))
			enable_default(channel, names.items[i]);
	}
	list_clear(&names, free);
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
	for (size_t i = 0; !plan->no_defaults && i < COUNT_OF(default_events); i++) {
		if (!is_filtered(plan, default_events[i]))
			enable_default(channel, default_events[i]);
		else if (strchr(default_events[i], '*'))
			enable_unfiltered(channel, plan, default_events[i]);
	}
	return !events_have_all_calls(plan) || enable(channel, TALLYTRACE_SYSCALL, "*", NULL);
}

char *sample_event_name(const struct counter *sampler)
{
	return format_text("sample_%s", sampler->field + strlen("perf_cpu_"));
}

bool events_sample(struct tallytrace_channel *channel, struct plan *plan, bool follows)
{
	unsigned int flags = (plan->sample_period ? 0 : TALLYTRACE_SAMPLE_FREQUENCY) |
			     (follows ? TALLYTRACE_SAMPLE_FOLLOWED : 0);
	int error = 0;

	if (plan->samples && !plan->samplers.count)
		plan_add_counter(&plan->samplers, meter_probe("cycles") ? "cpu-clock" : "cycles");
	for (size_t i = 0; !error && i < plan->samplers.count; i++) {
		const struct counter *sampler = plan->samplers.items[i];
		char *event = sample_event_name(sampler);

		error = tallytrace_channel_sample(channel, event, sampler->spelling,
						  plan->sample_period ?: plan->sample_frequency,
						  flags);
		free(event);
	}
	if (error)
		complain("%s", tallytrace_error());
	return !error;
}
