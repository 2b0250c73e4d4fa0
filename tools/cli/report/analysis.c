// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "instances.h"
#include "samples.h"
#include "threads.h"

const char *const part_names[PARTS] = { "user",	   "syscall", "unsplit",     "irq",
					"softirq", "idle",    "unattributed" };

static struct cpu *cpu_of(struct analysis *analysis, uint32_t number)
{
	while (analysis->cpus.count <= number)
		list_add(&analysis->cpus, NULL);
	if (!analysis->cpus.items[number]) {
		struct cpu *cpu = zeroed(1, sizeof(*cpu));

		cpu->number = number;
		cpu->gaps_unknown = ALL_METRICS;
		analysis->cpus.items[number] = cpu;
	}
	return analysis->cpus.items[number];
}

/*
 * lttng-modules starts a counter again from 0 when its CPU comes back. A small fall is something
 * else: an interrupt came between an event's time stamp and the reading of its counters.
 */
static void read_counter(struct analysis *analysis, struct step *step, size_t metric)
{
	uint64_t *last = &step->cpu->readings[metric];
	uint64_t value = step->event->values[metric];

	/* perf counts a switch after the tracepoint, but it is the leaving thread's. */
	if (step->event->kind == EVENT_SWITCH && (analysis->switch_counters & METRIC_BIT(metric)))
		value++;
	if (!step->cpu->started) {
		*last = value;
	} else if (value < *last / 2 || (!value && *last)) {
		*last = 0;
		step->missing |= METRIC_BIT(metric);
		analysis->restarts++;
	} else if (value < *last) {
		value = *last;
	}
	step->counts[metric] = value - *last;
	*last = value;
}

static void measure(struct analysis *analysis, struct step *step)
{
	struct cpu *cpu = step->cpu;

	step->missing = cpu->in_gap | (cpu->packet_gaps & cpu->gaps_unknown) | cpu->gap_passed;
	cpu->gap_passed = 0;
	step->counts[METRIC_TIME] = cpu->started ? analysis->now - cpu->readings[METRIC_TIME] : 0;
	step->counts[METRIC_EVENTS] = cpu->started;
	cpu->readings[METRIC_TIME] = analysis->now;
	for (size_t metric = METRIC_COUNTERS; metric < analysis->width; metric++)
		read_counter(analysis, step, metric);
	counts_add(cpu->totals, step->counts, analysis->width);
	cpu->started = true;
}

static void note_gap(struct analysis *analysis, struct step *step)
{
	const struct event *event = step->event;
	const char *field = event_text(event, GAP_COUNTER);
	int metric = metric_find(&analysis->facts.metrics, field);
	uint64_t begin = (uint64_t)event_number(event, GAP_BEGIN);
	uint64_t end = (uint64_t)event_number(event, GAP_END);
	struct cpu *cpu = step->cpu;

	/* The other views are not charged, and have gaps of their own when a thread has no state. */
	if (metric < METRIC_COUNTERS || strstr(field, "perf_thread_") ||
	    strstr(field, "perf_call_"))
		return;
	step->missing |= METRIC_BIT(metric);
	cpu->gaps_unknown &= ~METRIC_BIT(metric);
	if (cpu->gap_begins[metric] != begin)
		analysis->gaps[metric]++;
	cpu->gap_begins[metric] = begin;
	if (end)
		cpu->in_gap &= ~METRIC_BIT(metric);
	else
		cpu->in_gap |= METRIC_BIT(metric);
}

static void note_packet(struct analysis *analysis, struct cpu *cpu, const struct event *event)
{
	/* A gap that the last packet ended in may have reached past that packet's last event. */
	cpu->gap_passed |= cpu->in_gap | (cpu->packet_gaps & cpu->gaps_unknown);
	cpu->packet_gaps = event->gaps;
	cpu->in_gap &= event->gaps;
	if (!analysis->facts.has[EVENT_GAP])
		return;
	/* From the start of a whole stream, and from a packet with no gap, events tell of each gap. */
	if (!cpu->started && !cpu->lossy && !analysis->facts.late_start)
		cpu->gaps_unknown = 0;
	else if (!cpu->lossy || event->time >= cpu->lossy_until)
		cpu->gaps_unknown &= event->gaps;
}

/* A trace says only that events were lost somewhere in a packet, so none of it is trusted. */
static void note_loss(struct analysis *analysis, struct cpu *cpu, const struct event *event)
{
	threads_lose(analysis, cpu);
	cpu->lossy = true;
	cpu->gaps_unknown = ALL_METRICS;
	if (event->until > cpu->lossy_until)
		cpu->lossy_until = event->until;
	if (event->until > analysis->blind_until)
		analysis->blind_until = event->until;
}

static void charge(struct analysis *analysis, struct step *step)
{
	struct thread *thread = step->thread;
	uint64_t *to = thread ? thread->own : NULL, *also = NULL;

	if (thread && thread->interrupt) {
		step->interrupt = thread->interrupt->group;
		step->interrupt_id = thread->interrupt->id;
		to = thread->interrupt->counts;
		also = thread->parts[step->interrupt->kind == GROUP_IRQ ? PART_IRQ : PART_SOFTIRQ];
	}
	step->call = thread && thread->call ? thread->call->group : NULL;
	for (size_t i = 0; i < analysis->width; i++) {
		if (!to || (step->missing & METRIC_BIT(i))) {
			analysis->parts[PART_UNATTRIBUTED][i] += step->counts[i];
			if (thread)
				thread->spoiled_at[i] = step->id;
			continue;
		}
		to[i] += step->counts[i];
		if (also)
			also[i] += step->counts[i];
	}
}

static void apply(struct analysis *analysis, struct cpu *cpu, const struct event *event)
{
	struct thread *thread = cpu->current;

	switch (event->kind) {
	case EVENT_SWITCH:
		threads_switch(analysis, cpu, event);
		break;
	case EVENT_EXIT:
		thread->exiting = true;
		break;
	case EVENT_CALL_ENTRY:
		call_enter(analysis, thread, event);
		break;
	case EVENT_CALL_EXIT:
		call_exit(analysis, thread, event);
		break;
	case EVENT_IRQ_ENTRY:
	case EVENT_SOFTIRQ_ENTRY:
		interrupt_enter(analysis, thread, event);
		break;
	case EVENT_IRQ_EXIT:
	case EVENT_SOFTIRQ_EXIT:
		interrupt_exit(analysis, thread, event);
		break;
	case EVENT_SPAN_BEGIN:
		span_begin(analysis, thread, event);
		break;
	case EVENT_SPAN_END:
		span_end(analysis, thread, event);
		break;
	default:
		break;
	}
}

static void account(struct analysis *analysis, struct cpu *cpu, const struct event *event)
{
	bool is_exit = event->kind == EVENT_IRQ_EXIT || event->kind == EVENT_SOFTIRQ_EXIT;
	struct step *step = &analysis->step;

	step->event = event;
	step->id = analysis->events;
	step->cpu = cpu;
	step->thread = NULL;
	step->interrupt = NULL;
	measure(analysis, step);
	if (event->kind == EVENT_GAP)
		note_gap(analysis, step);
	for (size_t i = METRIC_COUNTERS; step->missing && i < analysis->width; i++) {
		if (step->missing & METRIC_BIT(i))
			analysis->gap_time[i] += step->counts[METRIC_TIME];
	}
	cpu->lossy = cpu->lossy && event->time <= cpu->lossy_until;
	if (cpu->lossy || !threads_observe(analysis, cpu, event) ||
	    !analysis->facts.has[EVENT_SWITCH] ||
	    (is_exit && !interrupt_matches(cpu->current, event)))
		step->missing = ALL_METRICS;
	step->thread = cpu->current;
	charge(analysis, step);
	if (step->thread)
		apply(analysis, cpu, event);
	if (analysis->options.on_step)
		analysis->options.on_step(analysis->options.observer, step);
}

static void add_sample(struct analysis *analysis, const struct cpu *cpu, const struct event *event)
{
	int32_t pid = event_pid(event);

	if (pid == NO_TID && cpu->current)
		pid = cpu->current->process ? cpu->current->process->pid : cpu->current->tid;
	samples_add(analysis->samples, event, pid);
}

static void handle(struct analysis *analysis, const struct event *event)
{
	struct cpu *cpu = cpu_of(analysis, event->cpu);

	if (event->kind == EVENT_PACKET) {
		note_packet(analysis, cpu, event);
		return;
	}
	if (event->kind == EVENT_LOSS) {
		note_loss(analysis, cpu, event);
		return;
	}
	if (!analysis->events++)
		analysis->begin = event->time;
	analysis->now = event->time;
	if (event->counted)
		account(analysis, cpu, event);
	else if (event->kind == EVENT_SWITCH || event->kind >= EVENT_CALL_ENTRY)
		analysis->facts.left_out++;
	if (event->kind == EVENT_SAMPLE && !analysis->options.no_symbols)
		add_sample(analysis, cpu, event);
	else
		threads_learn(analysis, event);
}

static void note_counters(struct analysis *analysis)
{
	struct list *notes = &analysis->notes;

	if (analysis->width == METRIC_COUNTERS)
		add_note(notes, "The trace has no counters, so only time is charged.");
	for (size_t i = METRIC_COUNTERS; i < analysis->width; i++) {
		if (analysis->gaps[i] || analysis->gap_time[i])
			add_note(
				notes,
				"%s had gaps, over %.6f s of CPU time. What was counted around them is unattributed, and the rest was not counted.",
				analysis->facts.metrics.names[i],
				(double)analysis->gap_time[i] / 1e9);
	}
	if (analysis->restarts)
		add_note(notes,
			 "Counters started again from 0 (%" PRIu64
			 "), as those of lttng-modules do after a CPU hotplug.",
			 analysis->restarts);
}

static void note_events(struct analysis *analysis)
{
	const struct trace_facts *facts = &analysis->facts;
	struct list *notes = &analysis->notes;

	if (!facts->has[EVENT_SWITCH])
		add_note(
			notes,
			"The trace has no sched_switch, so nothing tells whose the counts are: all are unattributed.");
	if (facts->discarded_events || facts->discarded_packets)
		add_note(
			notes,
			"%" PRIu64 " events and %" PRIu64
			" packets were lost. The counts of each packet with a loss are unattributed.",
			facts->discarded_events, facts->discarded_packets);
	if (facts->late_start > analysis->begin)
		add_note(
			notes,
			"Older events were overwritten: only from %.6f s on does the trace cover every CPU.",
			(double)(facts->late_start - analysis->begin) / 1e9);
	if (analysis->missed_switches)
		add_note(
			notes,
			"Context switches are missing (%" PRIu64
			"), as with a filter or a tracker. Counts before each may be charged to the wrong thread.",
			analysis->missed_switches);
	if (facts->left_out)
		add_note(
			notes,
			"%" PRIu64
			" events were not used: only one channel is charged, and they are in another.",
			facts->left_out);
	if (analysis->stray_span_ends)
		add_note(
			notes,
			"Ends of spans with no beginning in the same thread were left out (%" PRIu64
			").",
			analysis->stray_span_ends);
}

bool analysis_run(struct analysis *analysis)
{
	const struct event *event;
	uint64_t last = analysis->options.last_event ?: UINT64_MAX;

	while (analysis->events < last && (event = reader_next(analysis->reader)))
		handle(analysis, event);
	reader_close(analysis->reader);
	analysis->reader = NULL;
	if (!analysis->events) {
		for (size_t i = 0; i < analysis->notes.count; i++)
			complain("%s", (char *)analysis->notes.items[i]);
		complain("%s holds no events", analysis->folder);
		return false;
	}
	for (size_t i = 0; i < analysis->cpus.count; i++) {
		const struct cpu *cpu = analysis->cpus.items[i];

		if (cpu)
			counts_add(analysis->totals, cpu->totals, analysis->width);
	}
	note_events(analysis);
	note_counters(analysis);
	threads_finish(analysis);
	analysis->hits = samples_finish(analysis->samples);
	return true;
}

struct analysis *analysis_open(const char *folder, const struct analysis_options *options)
{
	struct analysis *analysis = zeroed(1, sizeof(*analysis));
	const struct metrics *metrics = &analysis->facts.metrics;
	int sort = -1;

	analysis->options = *options;
	analysis->folder = copy_text(folder);
	analysis->reader = reader_open(folder, &analysis->facts, &analysis->notes);
	if (analysis->reader)
		sort = options->sort ? metric_require(metrics, options->sort, folder) :
				       (int)metric_default(metrics);
	if (sort < 0) {
		analysis_destroy(analysis);
		return NULL;
	}
	analysis->sort = (size_t)sort;
	analysis->width = metrics->count;
	analysis->blind_until = analysis->facts.late_start;
	for (size_t i = METRIC_COUNTERS; i < metrics->count; i++) {
		if (!strcmp(metrics->names[i], "context-switches") ||
		    !strcmp(metrics->names[i], "context-switches:k"))
			analysis->switch_counters |= METRIC_BIT(i);
	}
	side_read(&analysis->side, folder, metrics, &analysis->notes);
	analysis->facts.cut |= analysis->side.unfinished;
	analysis->samples = samples_create(&analysis->side, options->symfs, &analysis->notes);
	return analysis;
}

void analysis_destroy(struct analysis *analysis)
{
	if (!analysis)
		return;
	reader_close(analysis->reader);
	samples_destroy(analysis->samples);
	groups_clear(analysis);
	threads_clear(analysis);
	side_clear(&analysis->side);
	trace_facts_clear(&analysis->facts);
	list_clear(&analysis->cpus, free);
	list_clear(&analysis->notes, free);
	free(analysis->folder);
	free(analysis);
}
