// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/notes.h"
#include "util/message.h"
#include "util/text.h"

/*
 * A complete manifest has already been checked against the files, so the events' hints at missing
 * streams are needed only without one.
 */
void note_streamless(struct analysis *analysis)
{
	const struct trace_facts *facts = &analysis->facts;
	char *cpus;

	for (size_t cpu = 0; cpu < CPUS_MAX; cpu++)
		analysis->streamless[cpu] &= !facts->has_stream[cpu] && !facts->manifest.complete;
	if (!memchr(analysis->streamless, true, CPUS_MAX))
		return;
	cpus = cpus_text(analysis->streamless, CPUS_MAX);
	add_note(
		analysis->notes,
		"The trace mentions %s but has no stream from there: a file is gone or empty, or only some CPUs were recorded. What ran there is not counted.",
		cpus);
	free(cpus);
}

void note_events(struct analysis *analysis)
{
	const struct trace_facts *facts = &analysis->facts;
	GPtrArray *notes = analysis->notes;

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
	if (facts->losses_fell)
		add_note(
			notes,
			"A stream's count of lost events or packets falls, so more may be lost than it says. The counts of that packet are unattributed.");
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
	if (analysis->stray_exits)
		add_note(
			notes,
			"Exits of calls have no entry (%" PRIu64
			"), as with a filter. They are counted, but their cost is under unsplit: user or kernel, not known.",
			analysis->stray_exits);
	if (analysis->stray_span_ends)
		add_note(
			notes,
			"Ends of spans with no beginning in the same thread were left out (%" PRIu64
			").",
			analysis->stray_span_ends);
}

static void note_lacking(struct analysis *analysis, size_t metric)
{
	bool *lacks = g_malloc0_n(analysis->cpus->len, sizeof(*lacks));
	bool explained = true;
	char *cpus;

	for (size_t i = 0; i < analysis->cpus->len; i++) {
		const struct cpu *cpu = analysis->cpus->pdata[i];

		lacks[i] = cpu && (cpu->lacked & METRIC_BIT(metric));
		explained &= !lacks[i] || (cpu->other_pmu & METRIC_BIT(metric));
	}
	cpus = cpus_text(lacks, analysis->cpus->len);
	add_note(analysis->notes, "%s %s on %s (%s), so its figures cover only the other CPUs.",
		 analysis->facts.metrics.names[metric],
		 explained ? "does not exist" : "was never counted", cpus,
		 explained ? "another kind of core" :
			     "the event with the reason is older than this trace");
	free(cpus);
	free(lacks);
}

static void note_gaps(struct analysis *analysis, size_t metric)
{
	const GPtrArray *reasons = analysis->gap_reasons[metric];
	char *named = join_texts(reasons, ", ");
	bool delayed = reasons->len && !(analysis->uncounted & METRIC_BIT(metric));

	analysis->uncounted |= delayed ? 0 : METRIC_BIT(metric);
	add_note(
		analysis->notes, "%s had gaps%s%s%s, over %.6f s of CPU time. %s",
		analysis->facts.metrics.names[metric], *named ? " (" : "", named, *named ? ")" : "",
		(double)analysis->gap_time[metric] / 1e9,
		delayed ?
			"What was counted in them came in a later record, and is unattributed." :
			"What was counted around them is unattributed, and the rest was not counted.");
	free(named);
}

static void note_at_switch(struct analysis *analysis)
{
	GPtrArray *names = g_ptr_array_new();
	char *text;

	for (size_t i = METRIC_COUNTERS; i < analysis->width; i++) {
		if (analysis->facts.at_switch & METRIC_BIT(i))
			g_ptr_array_add(names, analysis->facts.metrics.names[i]);
	}
	text = join_texts(names, ", ");
	add_note(
		analysis->notes,
		"Read only at context switches (record --at-switch): %s. Threads, processes and CPUs have exact figures from each CPU's first switch to its last, with the interrupts that hit them. Nothing tells what was counted in between, so calls, spans, interrupts, user code and the tracer's share have none.",
		text);
	free(text);
	g_ptr_array_unref(names);
}

void note_counters(struct analysis *analysis)
{
	if (analysis->width == METRIC_COUNTERS)
		add_note(analysis->notes, "The trace has no counters, so only time is charged.");
	if (analysis->facts.at_switch)
		note_at_switch(analysis);
	for (size_t i = METRIC_COUNTERS; i < analysis->width; i++) {
		if (analysis->lacked & METRIC_BIT(i))
			note_lacking(analysis, i);
		if (analysis->gap_reasons[i]->len || analysis->gap_time[i] ||
		    (analysis->uncounted & METRIC_BIT(i)))
			note_gaps(analysis, i);
	}
	if (analysis->restarts)
		add_note(analysis->notes,
			 "Counters started again from 0 (%" PRIu64
			 "), as those of lttng-modules do after a CPU hotplug.",
			 analysis->restarts);
}
