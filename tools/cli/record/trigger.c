// SPDX-License-Identifier: MIT
/*
 * A notifier sees every process, so the followed ones are picked out here. Forks have a queue of
 * their own, which a flood of calls cannot fill.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <glib.h>
#include <tallytrace.h>

#include "machine/namespace.h"
#include "record/condition.h"
#include "record/events.h"
#include "record/trigger.h"
#include "table/cell.h"
#include "util/message.h"
#include "util/text.h"

#define PID_LIMIT (4 << 20)
/* Reading stops after this many, so that a flood cannot keep us from signals and deadlines. */
#define READ_AT_ONCE 4096
#define ELAPSED	     "_elapsed"

/*
 * These are the places of the captured values. Notifications of calls and of forks both begin with
 * the process that was running.
 */
enum {
	PID,
	VPID,
	PID_NS,
	SUBJECT, /* the thread that made the call, or the process that was forked */
	CPU, /* calls alone have this and the rest */
	TIME,
	NAME,
	FIRST_VALUE,
};

struct trigger {
	struct tallytrace_notifier *calls, *forks;
	const struct plan *plan;
	GPtrArray *values; /* the counters and the elapsed time that the condition tests */
	pid_t root;
	const struct targets *other_roots;
	uint64_t namespace;
	bool *followed; /* by the pid that the kernel knows; NULL if all are */
};

static bool is_followed(struct trigger *trigger, const int64_t *captures)
{
	if (!trigger->followed)
		return true;
	if ((uint64_t)captures[PID] >= PID_LIMIT)
		return false;
	/*
	 * In a container we know only the namespace's pids, and learn the kernel's from this event.
	 */
	if ((captures[VPID] == trigger->root ||
	     targets_have(trigger->other_roots, (pid_t)captures[VPID])) &&
	    (uint64_t)captures[PID_NS] == trigger->namespace)
		trigger->followed[captures[PID]] = true;
	return trigger->followed[captures[PID]];
}

static bool watch_forks(struct trigger *trigger)
{
	static const char *const captures[] = { "$ctx.pid", "$ctx.vpid", "$ctx.pid_ns",
						"child_pid" };
	struct tallytrace_filter *filter = NULL;
	int error = tallytrace_filter_create("child_pid == child_tid", &filter);

	trigger->followed = g_malloc0_n(PID_LIMIT, sizeof(*trigger->followed));
	if (trigger->namespace == INITIAL_PID_NS && trigger->root < PID_LIMIT)
		trigger->followed[trigger->root] = true;
	for (size_t i = 0; trigger->namespace == INITIAL_PID_NS && i < trigger->other_roots->count;
	     i++)
		trigger->followed[trigger->other_roots->pids[i]] = true;
	error = error ?:
			tallytrace_notifier_create(captures, G_N_ELEMENTS(captures),
						   &trigger->forks);
	error = error ?:
			tallytrace_notifier_add(trigger->forks, TALLYTRACE_TRACEPOINT,
						"sched_process_fork", filter, 0);
	if (error)
		complain("%s", tallytrace_error());
	tallytrace_filter_destroy(filter);
	return !error;
}

static int open_calls(struct trigger *trigger, const struct plan *plan)
{
	const char *captures[TALLYTRACE_CAPTURES_MAX] = { "$ctx.pid",
							  "$ctx.vpid",
							  "$ctx.pid_ns",
							  "$ctx.tid",
							  "$ctx.cpu_id",
							  "$ctx.timestamp",
							  plan->subject == SUBJECT_SPAN ?
								  "span.name" :
								  "call.name" };
	unsigned int count = FIRST_VALUE;
	const char *field;

	for (unsigned int i = 0; (field = tallytrace_filter_context(plan->condition, i)); i++) {
		bool is_figure = g_str_has_prefix(field, "perf_") ||
				 g_str_has_suffix(field, ELAPSED);
		char *value = g_strdup_printf("$ctx.%s", field);

		if (count == G_N_ELEMENTS(captures) || !is_figure ||
		    has_text(trigger->values, value)) {
			free(value);
			continue;
		}
		g_ptr_array_add(trigger->values, value);
		captures[count++] = value;
	}
	return tallytrace_notifier_create(captures, count, &trigger->calls);
}

/* @also must hold besides the condition, unless it is NULL. @token comes with each notification. */
static bool watch(struct trigger *trigger, enum tallytrace_source source, const char *what,
		  const char *also, uint64_t token)
{
	/* Our own calls are left out, or writing a snapshot could fire the next. */
	char *text = g_strdup_printf("(%s) && (%s) && ($ctx.vpid != %d || $ctx.pid_ns != %" PRIu64
				     ")",
				     trigger->plan->when, also ?: "1", (int)getpid(),
				     trigger->namespace);
	struct tallytrace_filter *condition = NULL;
	int error = tallytrace_filter_create(text, &condition);

	error = error ?: tallytrace_notifier_add(trigger->calls, source, what, condition, token);
	if (error)
		events_complain(source, what, error);
	tallytrace_filter_destroy(condition);
	free(text);
	return !error;
}

/* A span or a function whose beginning was not seen has no figures, and so must not fire. */
static bool watch_ends(struct trigger *trigger, const struct plan *plan)
{
	bool good = !open_calls(trigger, plan);

	if (!good) {
		complain("--when: %s", tallytrace_error());
		return false;
	}
	if (plan->subject == SUBJECT_SPAN)
		return watch(trigger, TALLYTRACE_TRACEPOINT, "tallytrace_span_end", "span.elapsed",
			     0);
	for (size_t i = 0; good && i < plan->rules->len; i++) {
		const struct rule *rule = plan->rules->pdata[i];

		if (plan->subject == SUBJECT_CALL && rule_is_syscall(rule))
			good = watch(trigger, TALLYTRACE_SYSCALL_EXIT, rule->what,
				     rule->filter_text, i);
		else if (plan->subject == SUBJECT_FUNCTION && rule_is_return_probe(rule))
			good = watch(trigger, rule->source, rule->what, "function.elapsed", i);
	}
	return good && (plan->subject != SUBJECT_CALL || plan_names_calls(plan) ||
			watch(trigger, TALLYTRACE_SYSCALL_EXIT, "*", NULL, 0));
}

/*
 * A filter on an argument matches only entries, so the call that fires would have no end in the
 * snapshot. This adds a rule for the exits. It adds one for spans too, which --no-defaults drops.
 */
bool trigger_record_exits(struct tallytrace_channel *channel, const struct plan *plan)
{
	int error = 0;

	if (plan->subject == SUBJECT_SPAN && plan->no_defaults)
		error = tallytrace_channel_enable(channel, TALLYTRACE_TRACEPOINT,
						  "tallytrace_span_*", NULL);
	for (size_t i = 0; !error && i < plan->rules->len; i++) {
		const struct rule *rule = plan->rules->pdata[i];

		if (rule->source == TALLYTRACE_SYSCALL && rule->filter)
			error = tallytrace_channel_enable(channel, TALLYTRACE_SYSCALL_EXIT,
							  rule->what, rule->filter);
	}
	if (error)
		complain("%s", tallytrace_error());
	return !error;
}

struct trigger *trigger_create(const struct plan *plan, pid_t followed)
{
	struct trigger *trigger = g_malloc0(sizeof(*trigger));

	trigger->plan = plan;
	trigger->values = g_ptr_array_new_with_free_func(free);
	trigger->root = followed;
	trigger->other_roots = &plan->targets;
	trigger->namespace = own_pid_namespace();
	if ((!followed || watch_forks(trigger)) && watch_ends(trigger, plan))
		return trigger;
	trigger_destroy(trigger);
	return NULL;
}

void trigger_fds(const struct trigger *trigger, int fds[TRIGGER_FDS])
{
	fds[0] = trigger ? tallytrace_notifier_fd(trigger->calls) : -1;
	fds[1] = trigger && trigger->forks ? tallytrace_notifier_fd(trigger->forks) : -1;
}

static int read_forks(struct trigger *trigger)
{
	int64_t captures[FIRST_VALUE];
	uint64_t token;
	int got = 0;

	while (trigger->forks &&
	       (got = tallytrace_notifier_read(trigger->forks, &token, captures, NULL)) > 0) {
		if ((uint64_t)captures[SUBJECT] < PID_LIMIT)
			trigger->followed[captures[SUBJECT]] = is_followed(trigger, captures);
	}
	return got;
}

static void append_value(GString *text, const char *field, int64_t value)
{
	char *time;

	if (!g_str_has_suffix(field, ELAPSED)) {
		g_string_append_printf(text, ", %s = %" PRId64, field, value);
		return;
	}
	time = time_text((uint64_t)value);
	g_string_append_printf(text, ", elapsed = %s", time);
	free(time);
}

static void describe(const struct trigger *trigger, const int64_t *captures, uint64_t token,
		     struct firing *firing)
{
	const struct plan *plan = trigger->plan;
	GString *text = g_string_new(NULL);

	*firing = (struct firing){ .subject = plan->subject,
				   .name = "unknown",
				   .tid = captures[SUBJECT],
				   .cpu = captures[CPU],
				   .time = captures[TIME] };
	if (plan->subject == SUBJECT_FUNCTION)
		g_strlcpy(firing->name, ((const struct rule *)plan->rules->pdata[token])->function,
			  sizeof(firing->name));
	else
		tallytrace_notifier_text(trigger->calls, NAME, firing->name, sizeof(firing->name));
	g_string_printf(text, "a %s %s by thread %" PRId64,
			plan->subject == SUBJECT_SPAN ? "span" : "call of", firing->name,
			firing->tid);
	for (size_t i = 0; i < trigger->values->len; i++)
		append_value(text, (const char *)trigger->values->pdata[i] + strlen("$ctx."),
			     captures[FIRST_VALUE + i]);
	firing->description = g_string_free(text, false);
}

int trigger_read(struct trigger *trigger, struct firing *first)
{
	int64_t captures[TALLYTRACE_CAPTURES_MAX];
	int got = 1, error = 0, count = 0;
	uint64_t token;

	for (int i = 0; got && !error && i < READ_AT_ONCE; i++) {
		got = tallytrace_notifier_read(trigger->calls, &token, captures, NULL);
		/* A process is forked before it makes a call, so by now its fork is queued. */
		error = got < 0 ? got : read_forks(trigger);
		if (error || !got || !is_followed(trigger, captures) ||
		    (trigger->plan->cpus &&
		     !cpus_have(trigger->plan->cpus, (unsigned int)captures[CPU])))
			continue;
		count++;
		if (!first->description)
			describe(trigger, captures, token, first);
	}
	if (error)
		complain("%s", tallytrace_error());
	return error ? -1 : count;
}

static void close_notifier(struct tallytrace_notifier *notifier, const char *what)
{
	uint64_t dropped;

	if (notifier && !tallytrace_notifier_dropped(notifier, &dropped) && dropped)
		complain("%" PRIu64
			 " %s came too fast to be heard, so --when may have missed a call",
			 dropped, what);
	tallytrace_notifier_destroy(notifier);
}

void trigger_destroy(struct trigger *trigger)
{
	if (!trigger)
		return;
	close_notifier(trigger->calls, "matching calls");
	close_notifier(trigger->forks, "forks");
	g_ptr_array_unref(trigger->values);
	free(trigger->followed);
	free(trigger);
}
