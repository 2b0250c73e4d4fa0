// SPDX-License-Identifier: MIT
#include <stdint.h>
#include <string.h>

#include <glib.h>

#include "analysis/readings.h"
#include "util/text.h"

/* A counter that is read at switches has no known beginning before its CPU's first switch. */
static bool has_start_value(const struct analysis *analysis, const struct cpu *cpu, size_t metric)
{
	return analysis->facts.at_switch & METRIC_BIT(metric) ? cpu->switched : cpu->started;
}

/*
 * lttng-modules starts a counter again from 0 when its CPU comes back. A small fall is something
 * else: an interrupt came between an event's time stamp and the reading of its counters.
 */
static void read_counter(struct analysis *analysis, struct step *step, size_t metric)
{
	uint64_t *last = &step->cpu->readings[metric];
	uint64_t value = step->event->values[metric];
	bool is_switch = step->event->kind == EVENT_SWITCH;
	bool is_read = is_switch || !(analysis->facts.at_switch & METRIC_BIT(metric));

	/*
	 * perf counts a switch just after the tracepoint. Add it here, or it would be charged to
	 * the next thread and not to the one that leaves.
	 */
	if (is_switch && (analysis->switch_counters & METRIC_BIT(metric)))
		value++;
	if (!has_start_value(analysis, step->cpu, metric)) {
		*last = value;
	} else if (is_read && (value < *last / 2 || (!value && *last))) {
		*last = 0;
		step->missing |= METRIC_BIT(metric);
		analysis->restarts++;
	} else if (!is_read || value < *last) {
		value = *last;
	}
	step->counts[metric] = value - *last;
	*last = value;
}

static void read_gap(struct analysis *analysis, struct step *step)
{
	const struct event *event = step->event;
	const char *reason = event_text(event, GAP_REASON);
	uint32_t number = (uint32_t)event_number(event, GAP_NUMBER);
	bool open = !event_number(event, GAP_END);
	uint32_t serial = 2 * number - open;
	struct cpu *cpu = step->cpu;
	int metric = event_gap_metric(event);
	uint32_t earlier;
	uint64_t bit;

	/*
	 * Only the CPU view is charged, so a gap in the thread view or the call view does not
	 * matter.
	 */
	if (metric < 0)
		return;
	/* An NMI can repeat such an event, and in traces of older modules, an outdated one too. */
	earlier = cpu->gap_serials[metric];
	if (earlier && (int32_t)(serial - earlier) <= 0)
		return;
	bit = METRIC_BIT(metric);
	cpu->gaps_unknown &= ~bit;
	if (!strcmp(reason, "other_pmu")) {
		cpu->other_pmu |= bit;
		cpu->lacking |= bit;
	} else if (!(cpu->lacking & bit)) {
		/* Gaps are numbered, so a jump shows gaps whose events were never written. */
		bool skips = earlier && number - (earlier + 1) / 2 > 1;
		bool unread = !strcmp(reason, "unread");

		if (!has_text(analysis->gap_reasons[metric], reason))
			g_ptr_array_add(analysis->gap_reasons[metric], g_strdup(reason));
		analysis->uncounted |= unread && !skips ? 0 : bit;
		/*
		 * An "unread" gap only delays counts. If this record does not bring them, a later
		 * one will, and they must not be charged to its thread.
		 */
		if (unread && !open && !((cpu->in_gap & bit) && step->counts[metric]))
			cpu->overdue |= bit;
	}
	step->missing |= bit;
	cpu->gap_serials[metric] = serial;
	cpu->in_gap = open ? cpu->in_gap | bit : cpu->in_gap & ~bit;
	cpu->lacking &= open ? ALL_METRICS : ~bit;
}

void readings_packet(const struct analysis *analysis, struct cpu *cpu, const struct event *event)
{
	/* A gap that the last packet ended in may have reached past that packet's last event. */
	cpu->gap_passed |= cpu->in_gap | (cpu->packet_gaps & cpu->gaps_unknown);
	cpu->packet_gaps = event->gaps;
	cpu->in_gap &= event->gaps;
	cpu->lacking &= event->gaps;
	if (!analysis->facts.has[EVENT_GAP])
		return;
	/*
	 * Each gap has an event. So after the true start of a stream, or after a packet with no
	 * gap, we know exactly when a counter is in one.
	 */
	if (!cpu->started && !cpu->lossy && !analysis->facts.late_start)
		cpu->gaps_unknown = 0;
	else if (!cpu->lossy || event->time >= cpu->lossy_until)
		cpu->gaps_unknown &= event->gaps;
}

/*
 * Finds the counters that a CPU lacks when the event that says so has been overwritten, as is usual
 * in a snapshot. A total of 0 in a packet with a gap shows that the CPU has never counted.
 */
static void find_lacking(const struct analysis *analysis, const struct step *step)
{
	for (size_t i = METRIC_COUNTERS; analysis->facts.late_start && i < analysis->width; i++) {
		if ((step->cpu->packet_gaps & METRIC_BIT(i)) && !step->event->values[i])
			step->cpu->lacking |= METRIC_BIT(i);
	}
}

static void count_gaps(struct analysis *analysis, struct step *step)
{
	struct cpu *cpu = step->cpu;

	for (size_t i = METRIC_COUNTERS; i < analysis->width; i++) {
		if (step->counts[i] && (step->lacking & METRIC_BIT(i))) {
			step->lacking &= ~METRIC_BIT(i);
			cpu->lacking &= ~METRIC_BIT(i);
			analysis->uncounted |= METRIC_BIT(i);
		}
		if (step->missing & ~step->lacking & METRIC_BIT(i))
			analysis->gap_time[i] += step->counts[METRIC_TIME];
	}
	step->missing &= ~step->lacking;
	cpu->lacked |= step->lacking;
	analysis->lacked |= step->lacking;
}

void readings_measure(struct analysis *analysis, struct step *step)
{
	struct cpu *cpu = step->cpu;
	uint64_t unexplained = cpu->packet_gaps & cpu->gaps_unknown;

	if (!cpu->started)
		find_lacking(analysis, step);
	step->missing = cpu->in_gap | unexplained | cpu->gap_passed | cpu->overdue;
	step->lacking = cpu->lacking;
	cpu->gap_passed = 0;
	step->counts[METRIC_TIME] = cpu->started ? analysis->now - cpu->readings[METRIC_TIME] : 0;
	step->counts[METRIC_EVENTS] = cpu->started;
	cpu->readings[METRIC_TIME] = analysis->now;
	for (size_t metric = METRIC_COUNTERS; metric < analysis->width; metric++) {
		read_counter(analysis, step, metric);
		cpu->overdue &= step->counts[metric] ? ~METRIC_BIT(metric) : ALL_METRICS;
	}
	cpu->started = true;
	if (step->event->kind == EVENT_SWITCH) {
		step->slice_time = cpu->switched ? analysis->now - cpu->switched_at : 0;
		cpu->switched = true;
		cpu->switched_at = analysis->now;
	}
	if (step->event->kind == EVENT_GAP)
		read_gap(analysis, step);
	step->lacking |= cpu->lacking;
	analysis->uncounted |= unexplained & ~step->lacking;
	if (step->missing | step->lacking)
		count_gaps(analysis, step);
}

void readings_defer(const struct analysis *analysis, struct step *step)
{
	struct cpu *cpu = step->cpu;

	cpu->slice_missing |= step->missing & analysis->facts.at_switch;
	if (step->event->kind != EVENT_SWITCH)
		return;
	step->missing |= step->slice_time ? cpu->slice_missing : 0;
	cpu->slice_missing = 0;
}
