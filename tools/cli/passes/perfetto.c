// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <json-c/json.h>

#include "analysis/pass.h"
#include "analysis/wakeups.h"
#include "passes/perfetto-sched.h"
#include "passes/perfetto-tracks.h"
#include "passes/perfetto.h"
#include "util/json-put.h"
#include "util/memory.h"
#include "util/message.h"
#include "util/text.h"

/*
 * A counter's track has about this many points, to keep the file small. Events that are closer
 * together share one.
 */
#define COUNTER_POINTS 10000

/* What a CPU has counted since some time. */
struct stretch {
	uint64_t begin, end;
	uint64_t counts[METRICS_MAX];
};

/* A counter's track can have a point only where the counter is read. */
enum reading {
	AT_EVENTS,
	AT_SWITCHES,
	READINGS
};

struct cpu_state {
	const struct thread *thread; /* of @slice; NULL if it is not known */
	struct stretch slice;
	bool switched; /* @slice ends with a switch, and not with its CPU's first */
	bool left_out; /* its last step was not chosen by a narrowing */
	uint64_t lacking;
	struct stretch points[READINGS];
};

struct timeline {
	FILE *out;
	const struct analysis *first;
	struct cpu_state *cpus;
	int64_t *tids; /* from assign_tids() */
	uint64_t origin; /* the time that is written as 0 */
	uint64_t records;
};

static struct json_object *json_text(const char *text)
{
	char *safe = printable(text);
	struct json_object *value = json_object_new_string(safe);

	free(safe);
	return value;
}

/* The format's unit is the microsecond. */
static struct json_object *json_time(uint64_t time)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%" PRIu64 ".%03" PRIu64, time / 1000, time % 1000);
	return json_object_new_double_s((double)time / 1000, digits);
}

/* @arguments receives the record's object of arguments. */
static struct json_object *new_record(const char *phase, const char *name, struct track track,
				      struct json_object **arguments)
{
	struct json_object *record = must(json_object_new_object());

	*arguments = json_object_new_object();
	json_put(record, "ph", json_object_new_string(phase));
	json_put(record, "name", json_text(name));
	json_put(record, "pid", json_object_new_int64(track.pid));
	json_put(record, "tid", json_object_new_int64(track.tid));
	json_put(record, "args", *arguments);
	return record;
}

static void write_record(struct timeline *timeline, struct json_object *record)
{
	fputs(timeline->records++ ? ",\n" : "\n", timeline->out);
	fputs(must((void *)json_object_to_json_string_ext(record, JSON_C_TO_STRING_PLAIN)),
	      timeline->out);
	json_object_put(record);
}

static void write_timed(struct timeline *timeline, struct json_object *record, const char *category,
			uint64_t time)
{
	json_put(record, "cat", json_object_new_string(category));
	json_put(record, "ts", json_time(time - timeline->origin));
	write_record(timeline, record);
}

static void write_name(struct timeline *timeline, const char *what, struct track track,
		       const char *name)
{
	struct json_object *arguments, *record = new_record("M", what, track, &arguments);

	json_put(arguments, "name", json_text(name));
	write_record(timeline, record);
}

static void put_counts(const struct timeline *timeline, struct json_object *arguments,
		       const uint64_t *counts, uint64_t unknown)
{
	for (size_t i = 0; i < timeline->first->width; i++) {
		if (i != METRIC_EVENTS && !(unknown & METRIC_BIT(i)))
			json_put(arguments, timeline->first->facts.metrics.names[i],
				 json_object_new_uint64(counts[i]));
	}
}

static void name_tracks(struct timeline *timeline)
{
	const struct analysis *analysis = timeline->first;

	for (size_t i = 0; i < analysis->threads->len; i++) {
		const struct thread *thread = analysis->threads->pdata[i];

		if (!thread_is_listed(thread))
			continue;
		write_name(timeline, "thread_name", thread_track(timeline->tids, thread),
			   thread->name);
		write_name(timeline, "process_name", thread_track(timeline->tids, thread),
			   thread->process->main->name);
	}
	for (size_t cpu = 0; cpu < analysis->cpus->len; cpu++) {
		char name[32];

		if (!analysis->cpus->pdata[cpu])
			continue;
		snprintf(name, sizeof(name), "CPU %zu", cpu);
		write_name(timeline, "process_name", cpu_track(cpu, TRACK_THREADS), name);
		for (enum cpu_track which = TRACK_THREADS; which < TRACK_UNKNOWN; which++)
			write_name(timeline, "thread_name", cpu_track(cpu, which),
				   cpu_track_names[which]);
	}
}

/*
 * A span begins and ends inside calls, so it cannot nest with them on its thread's track. Nor need a
 * probed function, which is written in the same way.
 */
static void write_span_end(struct timeline *timeline, struct json_object *record,
			   const struct instance *span, uint64_t time)
{
	struct json_object *id = json_object_new_object();
	char digits[24];

	snprintf(digits, sizeof(digits), "0x%" PRIx64, span->id);
	json_put(record, "id2", id);
	json_put(id, "local", json_object_new_string(digits));
	write_timed(timeline, record, group_kind_names[span->group->kind], time);
}

static void on_instance(void *context, const struct instance *instance)
{
	struct timeline *timeline = context;
	const struct thread *thread = thread_in_first_reading(timeline->first, instance->thread);
	const struct group *group = instance->group;
	bool span = group->kind == GROUP_SPAN || group->kind == GROUP_FUNCTION;
	struct json_object *record, *arguments;
	struct track track;

	if (!thread)
		return;
	track = span || group->kind == GROUP_CALL ? thread_track(timeline->tids, thread) :
						    cpu_track(instance->cpu, TRACK_INTERRUPTS);
	record = new_record(span ? "b" : "X", group->name, track, &arguments);
	json_put(arguments, "instance", json_object_new_uint64(instance->id));
	put_counts(timeline, arguments, instance->counts,
		   timeline->first->facts.at_switch | (instance->missing & thread->lacked));
	if (instance->partial)
		json_put(arguments, "partial", json_object_new_boolean(1));
	if (instance->resumed)
		json_put(arguments, "resumed", json_object_new_boolean(1));
	if (!span) {
		if (group->kind == GROUP_CALL)
			json_put(arguments, "result", json_object_new_int64(instance->value));
		json_put(record, "dur", json_time(instance->end - instance->begin));
		write_timed(timeline, record, group_kind_names[group->kind], instance->begin);
		return;
	}
	if (group->kind == GROUP_SPAN)
		json_put(arguments, "value", json_object_new_uint64((uint64_t)instance->value));
	json_put(arguments, "thread", json_text(thread->name));
	write_span_end(timeline, record, instance, instance->begin);
	write_span_end(timeline, new_record("e", group->name, track, &arguments), instance,
		       instance->end);
}

static void restart(struct stretch *stretch)
{
	memset(stretch->counts, 0, sizeof(stretch->counts));
	stretch->begin = stretch->end;
}

static void end_slice(struct timeline *timeline, size_t cpu)
{
	struct cpu_state *state = &timeline->cpus[cpu];
	const struct thread *thread = state->thread;
	struct json_object *record, *arguments;

	if (state->slice.end > state->slice.begin && (!thread || thread->tid)) {
		record = new_record("X", thread ? thread->name : "[unattributed]",
				    cpu_track(cpu, TRACK_THREADS), &arguments);
		if (thread)
			json_put(arguments, "tid", json_object_new_int(thread->tid));
		put_counts(timeline, arguments, state->slice.counts,
			   state->lacking |
				   (state->switched ? 0 : timeline->first->facts.at_switch));
		json_put(record, "dur", json_time(state->slice.end - state->slice.begin));
		write_timed(timeline, record, "thread", state->slice.begin);
	}
	restart(&state->slice);
}

/* Perfetto shows a value until the next point, so a point goes at the beginning of its stretch. */
static void write_point(struct timeline *timeline, size_t cpu, enum reading reading)
{
	const struct stretch *point = &timeline->cpus[cpu].points[reading];
	double length = (double)(point->end - point->begin ?: 1);
	uint64_t at_switch = timeline->first->facts.at_switch;
	uint64_t metrics = (reading == AT_SWITCHES ? at_switch : ~at_switch) &
			   ~timeline->cpus[cpu].lacking;
	struct json_object *record, *arguments;

	for (size_t i = METRIC_COUNTERS; i < timeline->first->width; i++) {
		if (!(metrics & METRIC_BIT(i)))
			continue;
		record = new_record("C", timeline->first->facts.metrics.names[i],
				    cpu_track(cpu, TRACK_THREADS), &arguments);
		json_put(arguments, "per second",
			 json_object_new_double(1e9 * (double)point->counts[i] / length));
		write_timed(timeline, record, "counter", point->begin);
	}
}

static void end_point(struct timeline *timeline, size_t cpu, enum reading reading)
{
	struct stretch *point = &timeline->cpus[cpu].points[reading];

	if (point->end == point->begin)
		return;
	write_point(timeline, cpu, reading);
	restart(point);
}

/*
 * Ends each track with a rate of 0, or the last rate would seem to go on after the CPU's last
 * event.
 */
static void end_cpu(struct timeline *timeline, size_t cpu)
{
	end_slice(timeline, cpu);
	for (enum reading reading = AT_EVENTS; reading < READINGS; reading++) {
		struct stretch *point = &timeline->cpus[cpu].points[reading];

		end_point(timeline, cpu, reading);
		restart(point);
		if (point->end)
			write_point(timeline, cpu, reading);
	}
}

static void extend(const struct timeline *timeline, struct stretch *stretch,
		   const struct step *step)
{
	if (!stretch->end)
		stretch->begin = step->event->time;
	stretch->end = step->event->time;
	counts_add(stretch->counts, step->counts, timeline->first->width);
}

/* The step's counts were made over @length. */
static void add_to_point(struct timeline *timeline, const struct step *step, enum reading reading,
			 uint64_t length)
{
	uint64_t spacing = (timeline->first->now - timeline->first->begin) / COUNTER_POINTS;
	size_t cpu = step->cpu->number;
	struct stretch *point = &timeline->cpus[cpu].points[reading];

	/*
	 * End the point before a long step, or a burst would be spread over the quiet that follows
	 * it.
	 */
	if (length > spacing)
		end_point(timeline, cpu, reading);
	extend(timeline, point, step);
	if (point->end - point->begin > spacing)
		end_point(timeline, cpu, reading);
}

static void write_mark(struct timeline *timeline, const struct event *event,
		       const struct thread *thread)
{
	struct json_object *arguments;
	struct json_object *record = new_record("i", event_text(event, MARK_NAME),
						thread_track(timeline->tids, thread), &arguments);

	json_put(record, "s", json_object_new_string("t"));
	json_put(arguments, "value",
		 json_object_new_uint64((uint64_t)event_number(event, MARK_VALUE)));
	write_timed(timeline, record, "mark", event->time);
}

/* Ends the CPU's tracks where the time that a narrowing has chosen ends. */
static void leave_out(struct timeline *timeline, const struct step *step)
{
	struct cpu_state *state = &timeline->cpus[step->cpu->number];

	if (state->left_out)
		return;
	if (state->slice.end) {
		state->slice.end += step->counts[METRIC_TIME];
		state->slice.counts[METRIC_TIME] += step->counts[METRIC_TIME];
	}
	end_cpu(timeline, step->cpu->number);
	state->left_out = true;
}

static void resume(struct cpu_state *state, const struct step *step)
{
	uint64_t time = step->event->time - step->counts[METRIC_TIME];

	state->left_out = false;
	state->slice = (struct stretch){ .begin = time, .end = time };
	for (enum reading reading = AT_EVENTS; reading < READINGS; reading++)
		state->points[reading] = state->slice;
}

static void on_step(void *context, const struct step *step)
{
	struct timeline *timeline = context;
	const struct thread *thread = thread_in_first_reading(timeline->first, step->thread);
	const struct thread *owner = step->missing == ALL_METRICS ? NULL : thread;
	size_t cpu = step->cpu->number;
	struct cpu_state *state;

	if (cpu >= timeline->first->cpus->len)
		return;
	state = &timeline->cpus[cpu];
	if (owner != state->thread)
		end_slice(timeline, cpu);
	state->thread = owner;
	if (!step->chosen) {
		leave_out(timeline, step);
		return;
	}
	if (state->left_out)
		resume(state, step);
	state->switched = step->event->kind == EVENT_SWITCH && step->slice_time;
	state->lacking = step->lacking;
	extend(timeline, &state->slice, step);
	add_to_point(timeline, step, AT_EVENTS, step->counts[METRIC_TIME]);
	if (step->event->kind == EVENT_SWITCH)
		add_to_point(timeline, step, AT_SWITCHES, step->slice_time);
	if (thread && step->event->kind == EVENT_MARK)
		write_mark(timeline, step->event, thread);
}

bool perfetto_write(FILE *out, const struct analysis *first, bool keep_clock)
{
	struct timeline timeline = { .out = out,
				     .first = first,
				     .cpus = g_malloc0_n(first->cpus->len,
							 sizeof(struct cpu_state)),
				     .tids = assign_tids(first),
				     .origin = keep_clock ? 0 : first->begin };
	static const struct pass pass = { .on_step = on_step, .on_instance = on_instance };
	struct analysis_options settings = { .selection = first->options.selection };
	struct analysis *second = analysis_open(first->folder, &settings);
	struct sched_text *sched =
		second ? sched_text_subscribe(second, first, timeline.tids, timeline.origin) : NULL;
	g_autofree char *lack = wakeups_lack(first);
	bool good = sched;

	if (lack)
		complain("note: %s", lack);
	if (good) {
		fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
		name_tracks(&timeline);
		analysis_add_pass(second, &pass, &timeline);
		good = analysis_run(second);
		for (size_t cpu = 0; cpu < first->cpus->len; cpu++) {
			if (!timeline.cpus[cpu].left_out)
				end_cpu(&timeline, cpu);
		}
		fputs("\n],\"systemTraceEvents\":", out);
		good = good && sched_text_write(sched, out);
		fputs("}\n", out);
	}
	analysis_destroy(second);
	free(timeline.tids);
	free(timeline.cpus);
	return good;
}
