/* SPDX-License-Identifier: GPL-2.0-only */
/* The state dump: events that tell one session what existed before it started. */
#ifndef TALLYTRACE_PROBES_STATEDUMP_STATEDUMP_H
#define TALLYTRACE_PROBES_STATEDUMP_STATEDUMP_H

#include "base/task.h"
#include "lttng-events.h"

enum lttng_dump_event {
	LTTNG_DUMP_START,
	LTTNG_DUMP_END,
	LTTNG_DUMP_PROCESS,
	LTTNG_DUMP_PID_NS,
	LTTNG_DUMP_USER_NS,
	LTTNG_DUMP_NAMESPACE, /* and one more for each enum lttng_namespace */
	LTTNG_DUMP_FILE = LTTNG_DUMP_NAMESPACE + LTTNG_NS_TIME + 1,
	LTTNG_DUMP_INTERRUPT,
	LTTNG_DUMP_INTERFACE,
	LTTNG_DUMP_BLOCK_DEVICE,
#ifdef CONFIG_X86
	LTTNG_DUMP_CPU,
#endif
	LTTNG_NR_DUMP_EVENTS,
};

extern struct lttng_source lttng_dump_sources[LTTNG_NR_DUMP_EVENTS];

static inline const struct lttng_scope *lttng_scope_of(const struct lttng_session *session)
{
	return &session->scope;
}

#define lttng_dump(session, event, ...)                                     \
	lttng_trace_to(lttng_scope_of(session), &lttng_dump_sources[event], \
		       LTTNG_VALUES(__VA_ARGS__))

static inline bool lttng_dump_wanted(enum lttng_dump_event event)
{
	return lttng_source_wanted(&lttng_dump_sources[event]);
}

int lttng_dump_tasks(const struct lttng_session *session);
int lttng_dump_devices(const struct lttng_session *session);

#endif
