// SPDX-License-Identifier: MIT
#include <fnmatch.h>
#include <string.h>

#include <glib.h>

#include "analysis/thread-totals.h"
#include "analysis/threads.h"
#include "util/message.h"

/* Tells whether a thread's time outside calls is known to be user code. */
static bool calls_are_traced(const struct analysis *analysis, const struct thread *thread)
{
	if (thread->has_call_events)
		return true;
	return analysis->facts.has[EVENT_CALL_ENTRY] && !thread->kernel && thread->followed &&
	       thread->tid != NO_TID;
}

/* The kernel starts these threads inside a process, and only their names set them apart. */
static bool is_kernel_worker(const struct thread *thread)
{
	static const char *const patterns[] = { "iou-wrk-[0-9]*", "iou-sqp-[0-9]*",
						"iou-mgr-[0-9]*", "vhost-[0-9]*",
						"kvm-nx-lpage-re*" };

	for (size_t i = 0;
	     !thread->has_call_events && !thread->kernel && i < G_N_ELEMENTS(patterns); i++) {
		if (!fnmatch(patterns[i], thread->name, 0))
			return true;
	}
	return false;
}

static void move_part(struct thread *thread, enum part from, enum part to, size_t width)
{
	counts_add(thread->parts[to], thread->parts[from], width);
	memset(thread->parts[from], 0, width * sizeof(uint64_t));
}

/* Returns whether its process had to be guessed. */
static bool finish_thread(struct analysis *analysis, struct thread *thread)
{
	bool guessed = !thread->process;
	size_t width = analysis->width;

	thread_set_process(analysis, thread, thread->tid);
	if (!thread->process) {
		thread->process = process_create(analysis, NO_TID);
		thread->process->main = thread;
	}
	thread->process->threads++;
	thread->process->lacked |= thread->lacked;
	counts_add(thread->process->totals, thread->own, width);
	thread->followed = !analysis->side.followed || thread->process->followed ||
			   thread->has_call_events;
	if (is_kernel_worker(thread)) {
		move_part(thread, PART_USER_OR_KERNEL, PART_USER, width);
		thread->parts[PART_WORKER] = thread->parts[PART_USER];
		thread->parts[PART_USER] = analysis->no_counts;
	} else if (!calls_are_traced(analysis, thread)) {
		move_part(thread, PART_USER, PART_USER_OR_KERNEL, width);
	}
	for (size_t part = PART_USER; part <= PART_WORKER; part++)
		counts_add(analysis->parts[part], thread->parts[part], width);
	return guessed && thread->tid != NO_TID;
}

void threads_finish(struct analysis *analysis)
{
	size_t guessed = 0;

	for (size_t i = 0; i < analysis->threads->len; i++) {
		struct thread *thread = analysis->threads->pdata[i];

		if (thread->same_as)
			continue;
		thread_cut(analysis, thread);
		thread->has_run = thread->own[METRIC_EVENTS] || thread->own[METRIC_TIME];
		for (size_t part = PART_IRQ; part <= PART_SOFTIRQ; part++)
			counts_add(analysis->parts[part], thread->parts[part], analysis->width);
		if (!thread->tid)
			counts_add(analysis->parts[PART_IDLE], thread->own, analysis->width);
		else if (thread_is_listed(thread))
			guessed += finish_thread(analysis, thread);
	}
	if (guessed)
		add_note(
			analysis->notes,
			"Threads with no pid context, fork or state dump are shown as processes of their own (%zu).",
			guessed);
}
