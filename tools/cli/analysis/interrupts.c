// SPDX-License-Identifier: MIT
#include <glib.h>

#include "analysis/functions.h"
#include "analysis/instances.h"
#include "analysis/interrupts.h"

/* Without a limit on nesting, entries whose exits are missing would use up the memory. */
#define INTERRUPTS_MAX 16

/* This softirq was called BLOCK_IOPOLL before Linux 4.5. */
#define IRQ_POLL 5

static const char *const softirq_names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

static enum group_kind interrupt_kind(const struct event *event)
{
	return event->kind >= EVENT_SOFTIRQ_ENTRY ? GROUP_SOFTIRQ : GROUP_IRQ;
}

static void close_interrupt(struct analysis *analysis, struct thread *thread, bool whole)
{
	functions_cut(analysis, &thread->interrupt->functions);
	close_instance(analysis, &thread->interrupt, whole);
	thread->interrupts--;
}

void interrupts_cut(struct analysis *analysis, struct thread *thread, bool all)
{
	while (thread->interrupt && (all || thread->interrupt->group->kind == GROUP_IRQ))
		close_interrupt(analysis, thread, false);
}

void interrupt_enter(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	int64_t number = event_number(event, IRQ_NUMBER);
	enum group_kind kind = interrupt_kind(event);
	const char *name = event->type->subject ?: event_text(event, IRQ_NAME);

	if (kind == GROUP_SOFTIRQ && number == IRQ_POLL &&
	    analysis->facts.kernel_version < LINUX_VERSION(4, 5))
		name = "BLOCK_IOPOLL";
	else if (kind == GROUP_SOFTIRQ)
		name = (uint64_t)number < G_N_ELEMENTS(softirq_names) ? softirq_names[number] :
									"softirq";
	/*
	 * A softirq never runs inside another interrupt, nor an interrupt inside itself. If that
	 * seems to happen, exits are missing, and the open ones must be closed.
	 */
	if (kind == GROUP_SOFTIRQ || thread->interrupts == INTERRUPTS_MAX)
		interrupts_cut(analysis, thread, true);
	else if (interrupt_matches(thread, event))
		interrupts_cut(analysis, thread, false);
	open_instance(analysis, thread, &thread->interrupt, group_of(analysis, kind, name, number),
		      NULL);
	thread->interrupts++;
}

static bool is_ended_by(const struct instance *interrupt, const struct event *event)
{
	return interrupt->group->kind == interrupt_kind(event) &&
	       interrupt->group->number == event_number(event, IRQ_NUMBER);
}

bool interrupt_matches(const struct thread *thread, const struct event *event)
{
	return thread->interrupt && is_ended_by(thread->interrupt, event);
}

void interrupt_exit(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	const struct instance *ended = thread->interrupt;
	bool last = false;

	while (ended && !is_ended_by(ended, event))
		ended = ended->outer;
	while (ended && !last) {
		last = thread->interrupt == ended;
		close_interrupt(analysis, thread, last);
	}
}
