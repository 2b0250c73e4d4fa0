// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/analysis.h"
#include "analysis/calls.h"
#include "analysis/cgroups.h"
#include "analysis/functions.h"
#include "analysis/instances.h"
#include "analysis/interrupts.h"
#include "analysis/narrowing.h"
#include "analysis/notes.h"
#include "analysis/pass.h"
#include "analysis/readings.h"
#include "analysis/spans.h"
#include "analysis/thread-totals.h"
#include "analysis/threads.h"
#include "analysis/wakeups.h"
#include "sidecar/format.h"
#include "util/message.h"

const char *const part_names[PARTS] = { "user", "syscall", "unsplit", "kernel-worker",
					"irq",	"softirq", "idle",    "unattributed" };

static const char *const fault_names[] = { "page-faults", "page-faults:u", "minor-faults",
					   "minor-faults:u", NULL };

static struct cpu *cpu_of(struct analysis *analysis, uint32_t number)
{
	if (analysis->cpus->len <= number)
		g_ptr_array_set_size(analysis->cpus, (int)number + 1);
	if (!analysis->cpus->pdata[number]) {
		struct cpu *cpu = g_malloc0(sizeof(*cpu));

		cpu->number = number;
		cpu->gaps_unknown = ALL_METRICS;
		analysis->cpus->pdata[number] = cpu;
	}
	return analysis->cpus->pdata[number];
}

/*
 * A trace does not say where in a packet events were lost, so none of that packet's counts can be
 * charged to a thread.
 */
static void note_loss(struct analysis *analysis, struct cpu *cpu, const struct event *event)
{
	threads_lose(analysis, cpu);
	cpu->lossy = true;
	cpu->timer_depth = 0;
	cpu->gaps_unknown = ALL_METRICS;
	if (event->until > cpu->lossy_until)
		cpu->lossy_until = event->until;
	if (event->until > analysis->incomplete_until)
		analysis->incomplete_until = event->until;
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
	if (thread) {
		if (!thread->unassigned_id) {
			thread->unassigned_id = step->id;
			thread->unassigned_at = analysis->now - (step->missing == ALL_METRICS ?
									 0 :
									 step->counts[METRIC_TIME]);
		}
		thread->lacked |= step->lacking;
		if (step->missing & ~analysis->facts.at_switch & metrics_below(analysis->width))
			thread->cut_at = step->id;
	}
	for (size_t i = 0; i < analysis->width; i++) {
		if (thread && ((step->missing | step->lacking) & METRIC_BIT(i))) {
			thread->invalid_at = thread->invalid_at ?:
						     g_malloc0_n(analysis->width, sizeof(uint64_t));
			thread->invalid_at[i] = step->id;
		}
		if (!thread || (step->missing & METRIC_BIT(i))) {
			analysis->parts[PART_UNATTRIBUTED][i] += step->counts[i];
		} else if (analysis->facts.at_switch & METRIC_BIT(i)) {
			thread->own[i] += step->counts[i];
		} else {
			to[i] += step->counts[i];
			if (also)
				also[i] += step->counts[i];
		}
	}
}

static void apply(struct analysis *analysis, struct cpu *cpu, const struct event *event)
{
	struct thread *thread = cpu->current;

	switch (event->kind) {
	case EVENT_SWITCH:
		threads_switch(analysis, cpu, event);
		break;
	case EVENT_WAKEUP:
		threads_wake(analysis, event);
		break;
	case EVENT_MIGRATE:
		threads_migrate(analysis, event);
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
	case EVENT_FUNCTION_ENTRY:
		function_enter(analysis, thread, event);
		break;
	case EVENT_FUNCTION_EXIT:
		function_exit(analysis, thread, event);
		break;
	case EVENT_MARK:
		call_mark(analysis, thread);
		break;
	case EVENT_SPAN_BEGIN:
		call_mark(analysis, thread);
		span_begin(analysis, thread, event);
		break;
	case EVENT_SPAN_END:
		call_mark(analysis, thread);
		span_end(analysis, thread, event);
		break;
	default:
		break;
	}
	wakeups_observe(analysis, cpu, event);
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
	readings_measure(analysis, step);
	cpu->lossy = cpu->lossy && event->time <= cpu->lossy_until;
	if (cpu->lossy || !threads_observe(analysis, cpu, event) ||
	    !analysis->facts.has[EVENT_SWITCH] ||
	    (is_exit && !interrupt_matches(cpu->current, event)))
		step->missing = ALL_METRICS;
	readings_defer(analysis, step);
	step->thread = cpu->current;
	cgroups_observe(analysis, step);
	narrow_step(analysis, step);
	step->chosen = analysis->chosen;
	counts_add(cpu->totals, step->counts, analysis->width);
	cpu->steps++;
	charge(analysis, step);
	if (step->thread)
		apply(analysis, cpu, event);
	cpu->observed_at = event->time;
	passes_on_step(analysis, step);
}

/*
 * Marks the CPU that a waking or the state dump names, so that a missing stream can be noticed.
 * Kernel threads in the dump are skipped, because they keep their CPU while it is offline.
 */
static void note_mention(struct analysis *analysis, const struct event *event)
{
	unsigned int slot = event->kind == EVENT_WAKEUP ? WAKEUP_CPU : STATE_CPU;
	uint64_t cpu = (uint64_t)event_number(event, slot);

	if (event->type->slots[slot] >= 0 && cpu < CPUS_MAX &&
	    (event->kind == EVENT_WAKEUP || !event_number(event, STATE_TYPE)))
		analysis->streamless[cpu] = true;
}

static void handle(struct analysis *analysis, const struct event *event)
{
	struct cpu *cpu = cpu_of(analysis, event->cpu);

	if (event->kind == EVENT_PACKET) {
		readings_packet(analysis, cpu, event);
		return;
	}
	if (event->kind == EVENT_LOSS) {
		note_loss(analysis, cpu, event);
		return;
	}
	if (!analysis->events++)
		analysis->begin = event->time;
	analysis->now = event->time;
	if (event->kind == EVENT_WAKEUP || event->kind == EVENT_STATE)
		note_mention(analysis, event);
	if (event->counted) {
		account(analysis, cpu, event);
	} else {
		narrow_uncounted_event(analysis, cpu);
		analysis->facts.left_out += event->kind == EVENT_SWITCH ||
					    event->kind >= EVENT_FUNCTION_ENTRY;
	}
	analysis->chosen_events += analysis->chosen;
	if (event->kind == EVENT_CGROUP)
		cgroups_learn(analysis, event);
	threads_learn(analysis, event);
	passes_on_event(analysis, event);
}

static bool is_within_limits(const struct analysis *analysis)
{
	if (analysis->threads->len > THREADS_MAX)
		complain("%s has more than %d threads, which is the limit; record for less time",
			 analysis->folder, THREADS_MAX);
	else if (analysis->groups->len > GROUPS_MAX)
		complain(
			"%s has more than %d names of spans, calls and interrupts, which is the limit; put an id into a span's value, not its name",
			analysis->folder, GROUPS_MAX);
	else
		return true;
	return false;
}

bool analysis_run(struct analysis *analysis)
{
	const struct event *event;
	uint64_t last = analysis->options.last_event ?: UINT64_MAX;

	while (analysis->events < last && (event = reader_next(analysis->reader))) {
		handle(analysis, event);
		if (!is_within_limits(analysis))
			return false;
	}
	reader_close(analysis->reader);
	analysis->reader = NULL;
	if (!analysis->events) {
		for (size_t i = 0; i < analysis->notes->len; i++)
			complain("%s", (char *)analysis->notes->pdata[i]);
		complain("%s holds no events", analysis->folder);
		return false;
	}
	for (size_t i = 0; i < analysis->cpus->len; i++) {
		const struct cpu *cpu = analysis->cpus->pdata[i];

		if (cpu)
			counts_add(analysis->totals, cpu->totals, analysis->width);
	}
	note_narrowing(analysis);
	note_streamless(analysis);
	note_events(analysis);
	note_counters(analysis);
	threads_finish(analysis);
	cgroups_finish(analysis);
	note_functions(analysis);
	passes_finish(analysis);
	return true;
}

static void read_side_files(struct analysis *analysis)
{
	struct trace_facts *facts = &analysis->facts;
	struct side_files *side = &analysis->side;

	side_files_read(side, analysis->folder, analysis->notes);
	side->mappings_size = facts->manifest.mappings_size;
	side->kernel_symbols_size = facts->manifest.kernel_symbols_size;
	calibration_read(&analysis->calibration, side, &facts->metrics);
	analysis->calibration.metrics &= ~facts->at_switch;
	if (facts->manifest.present && !side->info) {
		add_note(analysis->notes,
			 "The side file " SIDECAR_INFO
			 " is missing or of no use, so nothing tells which process was recorded.");
		facts->cut = true;
	}
	if (side->unfinished || (facts->manifest.present && !facts->manifest.complete)) {
		add_note(analysis->notes,
			 "The recording was cut short, or still runs: its end is missing.");
		facts->cut = true;
	}
}

/* Returns the metric that ranks, or -1 after an error message. */
static int choose_sort(struct analysis *analysis)
{
	static const struct metrics elapsed = { 1, { "elapsed" } };
	struct metrics choices = analysis->facts.metrics;
	const char *name = analysis->options.sort;

	if (!name)
		return (int)metric_default(&choices);
	analysis->by_elapsed = metric_find(&elapsed, name) >= 0;
	if (analysis->by_elapsed)
		return METRIC_TIME;
	/* Elapsed time is no metric, but the message about a wrong name should offer it too. */
	if (choices.count < METRICS_MAX)
		choices.names[choices.count++] = elapsed.names[0];
	return metric_require(&choices, name, analysis->folder);
}

struct analysis *analysis_open(const char *folder, const struct analysis_options *options)
{
	struct analysis *analysis = g_malloc0(sizeof(*analysis));
	const struct metrics *metrics = &analysis->facts.metrics;
	int sort = -1;

	analysis->options = *options;
	selection_ref(options->selection);
	analysis->folder = g_strdup(folder);
	analysis->notes = g_ptr_array_new_with_free_func(free);
	analysis->cpus = g_ptr_array_new_with_free_func(free);
	for (size_t i = 0; i < METRICS_MAX; i++)
		analysis->gap_reasons[i] = g_ptr_array_new_with_free_func(free);
	threads_init(analysis);
	groups_init(analysis);
	passes_init(analysis);
	analysis->reader = reader_open(folder, &analysis->facts, analysis->notes);
	cgroups_init(analysis);
	if (analysis->reader)
		sort = choose_sort(analysis);
	if (sort >= 0 && options->narrowing && !options->selection)
		analysis->options.selection = selection_create(options->narrowing, folder);
	if (sort < 0 || (options->narrowing && !analysis->options.selection)) {
		analysis_destroy(analysis);
		return NULL;
	}
	analysis->sort = (size_t)sort;
	analysis->instance_sort = analysis->facts.at_switch & METRIC_BIT(sort) ? METRIC_TIME :
										 (size_t)sort;
	analysis->width = metrics->count;
	analysis->incomplete_until = analysis->facts.lacks_stream ? UINT64_MAX :
								    analysis->facts.late_start;
	for (size_t i = METRIC_COUNTERS; i < metrics->count; i++) {
		if (!strcmp(metrics->names[i], "context-switches") ||
		    !strcmp(metrics->names[i], "context-switches:k"))
			analysis->switch_counters |= METRIC_BIT(i);
		if (g_strv_contains(fault_names, metrics->names[i]))
			analysis->fault_counters |= METRIC_BIT(i);
	}
	read_side_files(analysis);
	functions_init(analysis);
	return analysis;
}

void analysis_drop_counts(struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->threads->len; i++) {
		struct thread *thread = analysis->threads->pdata[i];

		free(thread->own);
		thread->own = NULL;
		memset(thread->parts, 0, sizeof(thread->parts));
	}
}

void analysis_destroy(struct analysis *analysis)
{
	if (!analysis)
		return;
	reader_close(analysis->reader);
	passes_clear(analysis);
	threads_clear(analysis);
	groups_clear(analysis);
	cgroups_clear(analysis);
	selection_unref(analysis->options.selection);
	side_files_clear(&analysis->side);
	trace_facts_clear(&analysis->facts);
	for (size_t i = 0; i < METRICS_MAX; i++)
		g_ptr_array_unref(analysis->gap_reasons[i]);
	g_ptr_array_unref(analysis->cpus);
	g_ptr_array_unref(analysis->notes);
	free(analysis->folder);
	free(analysis);
}
