// SPDX-License-Identifier: MIT
#include <string.h>

#include "analysis/instances.h"
#include "analysis/spans.h"

/* Without a limit, spans that never end would use up the memory. */
#define SPANS_MAX 256

static void close_span(struct analysis *analysis, struct thread *thread, struct instance **link,
		       bool whole)
{
	close_instance(analysis, link, whole);
	thread->spans--;
}

void span_begin(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	struct group *group = group_of(analysis, GROUP_SPAN, event_text(event, MARK_NAME), 0);
	struct instance **oldest = &thread->span;

	if (thread->spans == SPANS_MAX) {
		while ((*oldest)->outer)
			oldest = &(*oldest)->outer;
		close_span(analysis, thread, oldest, false);
	}
	open_instance(analysis, thread, &thread->span, group, thread->own)->value =
		event_number(event, MARK_VALUE);
	thread->spans++;
}

void span_end(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	const char *name = event_text(event, MARK_NAME);
	struct instance **link = &thread->span;

	while (*link && strcmp((*link)->group->name, name) != 0)
		link = &(*link)->outer;
	if (*link)
		close_span(analysis, thread, link, true);
	else
		analysis->stray_span_ends++;
}

void spans_cut(struct analysis *analysis, struct thread *thread)
{
	while (thread->span)
		close_span(analysis, thread, &thread->span, false);
}
