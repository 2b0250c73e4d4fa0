/* SPDX-License-Identifier: GPL-2.0-only */
/* What the rest of the tracer asks of its probes. */
#ifndef TALLYTRACE_PROBES_PROBES_H
#define TALLYTRACE_PROBES_PROBES_H

#include "event/enabler.h"

struct ctf_text;

int lttng_typed_init(void);
void lttng_typed_exit(void);
int lttng_statedump_init(void);
void lttng_statedump_exit(void);
int lttng_syscalls_init(void);
void lttng_syscalls_exit(void);
int lttng_trace_events_init(void);
void lttng_trace_events_exit(void);
int lttng_logger_init(void);
void lttng_logger_exit(void);
int lttng_marks_init(void);
void lttng_marks_exit(void);

/* Records the state of the system in @session alone. It sleeps, and must not hold lttng_lock. */
int lttng_statedump(const struct lttng_session *session);
void lttng_syscalls_list(struct ctf_text *text);

/* The request's name must end with a NUL. These return an error pointer if they fail. */
struct lttng_probe *lttng_kprobe_create(const struct lttng_abi_event *request);
struct lttng_probe *lttng_function_create(const struct lttng_abi_event *request);
struct lttng_probe *lttng_uprobe_create(const struct lttng_abi_event *request);
struct lttng_probe *lttng_sampler_create(const struct tallytrace_abi_sampler *request);

#endif
