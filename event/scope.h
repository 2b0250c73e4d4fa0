/* SPDX-License-Identifier: GPL-2.0-only */
/* A scope says whose occurrences a sink gets. It is tested before the payload is built. */
#ifndef TALLYTRACE_EVENT_SCOPE_H
#define TALLYTRACE_EVENT_SCOPE_H

#include "event/follow.h"
#include "event/tracker.h"

struct lttng_scope {
	struct lttng_trackers trackers;
	unsigned long *followed; /* see event/follow.h; NULL if it follows no process */
};

#endif
