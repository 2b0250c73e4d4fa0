// SPDX-License-Identifier: MIT
#include <fnmatch.h>
#include <string.h>

#include <glib.h>

#include "analysis/wakeups.h"
#include "util/text.h"

const char *const cause_names[CAUSES] = { "thread",  "timer",	  "disk",
					  "network", "interrupt", "unknown" };

/*
 * The names of interrupts that have only one purpose. A disk that is not here is still known by
 * block_rq_complete, and a timer by the events of hrtimers.
 */
static const struct purpose {
	const char *pattern;
	enum group_kind kind;
	enum wake_cause cause;
} purposes[] = {
	{ "*TIMER", GROUP_SOFTIRQ, CAUSE_TIMER },  { "NET_?X", GROUP_SOFTIRQ, CAUSE_NETWORK },
	{ "BLOCK*", GROUP_SOFTIRQ, CAUSE_DISK },   { "IRQ_POLL", GROUP_SOFTIRQ, CAUSE_DISK },
	{ "*timer*", GROUP_IRQ, CAUSE_TIMER },	   { "hpet*", GROUP_IRQ, CAUSE_TIMER },
	{ "nvme[0-9]*", GROUP_IRQ, CAUSE_DISK },   { "ahci*", GROUP_IRQ, CAUSE_DISK },
	{ "virtio*-req*", GROUP_IRQ, CAUSE_DISK },
};

enum wake_cause interrupt_purpose(enum group_kind kind, const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(purposes); i++) {
		if (purposes[i].kind == kind && !fnmatch(purposes[i].pattern, name, 0))
			return purposes[i].cause;
	}
	return CAUSE_INTERRUPT;
}

bool event_is_waking(const struct event *event)
{
	return !strcmp(event->type->name, "sched_waking");
}

static bool has_timer_events(const struct analysis *analysis)
{
	return analysis->facts.has[EVENT_TIMER_ENTRY] && analysis->facts.has[EVENT_TIMER_EXIT];
}

/*
 * x86's timer has no irq_handler events. If the trace has no others for it, then any waking that
 * seems to be a thread's may be a timer's. The metadata does not name the architecture, so the sign
 * is a timer's softirq with no timer's IRQ before it.
 */
static bool timers_are_hidden(const struct analysis *analysis)
{
	return analysis->timer_suspected && !analysis->timer_seen && !has_timer_events(analysis);
}

void wakeups_observe(struct analysis *analysis, struct cpu *cpu, const struct event *event)
{
	struct thread *thread = cpu->current;

	switch (event->kind) {
	case EVENT_IRQ_ENTRY:
		analysis->timer_seen |= thread->interrupt->group->purpose == CAUSE_TIMER;
		break;
	case EVENT_SOFTIRQ_ENTRY:
		analysis->timer_suspected |= thread->interrupt->group->purpose == CAUSE_TIMER;
		break;
	case EVENT_TIMER_ENTRY:
		cpu->timer_depth = has_timer_events(analysis) ? thread->interrupts + 1 : 0;
		break;
	case EVENT_CALL_ENTRY:
	case EVENT_CALL_EXIT:
		/* The thread has gone on, so a waking that found it on its CPU is used up. */
		thread->woken_early = false;
		cpu->timer_depth = 0;
		break;
	case EVENT_TIMER_EXIT:
	case EVENT_SWITCH:
		cpu->timer_depth = 0;
		break;
	case EVENT_DISK_DONE:
		if (thread->interrupt)
			thread->interrupt->served_disk = true;
		break;
	default:
		break;
	}
}

/* The kernel wakes these threads for an interrupt, but only after the exit event of its handler. */
static bool serves_interrupts(const struct thread *thread)
{
	return g_str_has_prefix(thread->name, "irq/") ||
	       g_str_has_prefix(thread->name, "ksoftirqd/") ||
	       g_str_has_prefix(thread->name, "ktimers/");
}

static enum wake_cause cause_in_interrupt(struct analysis *analysis,
					  const struct instance *interrupt)
{
	if (interrupt->group->purpose != CAUSE_INTERRUPT)
		return interrupt->group->purpose;
	if (interrupt->served_disk)
		return CAUSE_DISK;
	/* A sched_wakeup may be in the interrupt by which another CPU passed the wake-up on. */
	if (!event_is_waking(analysis->step.event))
		return CAUSE_UNKNOWN;
	analysis->woken_by_other_interrupt = true;
	return CAUSE_INTERRUPT;
}

static enum wake_cause cause_in_thread(struct analysis *analysis, const struct thread *running,
				       const struct thread *woken)
{
	if (serves_interrupts(woken))
		return CAUSE_INTERRUPT;
	/* The idle task wakes no one, so this is an interrupt that the trace does not show. */
	if (!running->tid)
		analysis->timer_suspected |= event_is_waking(analysis->step.event);
	/* A placeholder may be inside an interrupt whose entry came before the CPU's first event. */
	if (running->tid <= 0 || !analysis->facts.has[EVENT_IRQ_ENTRY] ||
	    !analysis->facts.has[EVENT_SOFTIRQ_ENTRY] || timers_are_hidden(analysis))
		return CAUSE_UNKNOWN;
	return CAUSE_THREAD;
}

void wakeup_find_cause(struct analysis *analysis, struct state_change *change)
{
	const struct cpu *cpu = analysis->step.cpu;
	const struct thread *running = cpu->current;

	analysis->wakeup_seen = true;
	analysis->waking_seen |= event_is_waking(analysis->step.event);
	if (cpu->timer_depth == running->interrupts + 1)
		change->cause = CAUSE_TIMER;
	else if (running->interrupt)
		change->cause = cause_in_interrupt(analysis, running->interrupt);
	else
		change->cause = cause_in_thread(analysis, running, change->thread);
	change->interrupt = running->interrupt ? running->interrupt->group : NULL;
	change->waker = change->cause == CAUSE_THREAD ? running : NULL;
}

char *wakeups_lack(const struct analysis *analysis)
{
	const bool *has = analysis->facts.has;
	const struct {
		bool missing;
		const char *names;
	} needs[] = {
		{ !has[EVENT_SWITCH], "sched_switch" },
		{ !has[EVENT_WAKEUP] || (analysis->wakeup_seen && !analysis->waking_seen),
		  "sched_waking" },
		{ !has[EVENT_IRQ_ENTRY], "irq_handler_*" },
		{ !has[EVENT_SOFTIRQ_ENTRY], "irq_softirq_*" },
		{ timers_are_hidden(analysis), "timer_hrtimer_expire_*" },
		{ !has[EVENT_DISK_DONE] && analysis->woken_by_other_interrupt,
		  "block_rq_complete" },
	};
	GPtrArray *names = g_ptr_array_new();
	g_autofree char *text = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
		if (needs[i].missing)
			g_ptr_array_add(names, (void *)needs[i].names);
	}
	text = join_texts(names, ", ");
	g_ptr_array_unref(names);
	if (!*text)
		return NULL;
	return g_strdup_printf(
		"To tell the cause of every wait, the trace also needs %s.%s", text,
		has[EVENT_WAKEUP] ? "" : " Time runnable after a sleep counts as blocked.");
}
