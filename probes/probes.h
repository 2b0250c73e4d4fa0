/* SPDX-License-Identifier: GPL-2.0-only */
/* What the rest of the tracer asks of its probes. */
#ifndef TALLYTRACE_PROBES_PROBES_H
#define TALLYTRACE_PROBES_PROBES_H

#include "event/enabler.h"
#include "lttng-events.h"

struct ctf_text;

/* Records the state of the system in @session alone. It sleeps, and must not hold lttng_lock. */
int lttng_statedump(const struct lttng_session *session);
void lttng_syscalls_list(struct ctf_text *text);
int lttng_cgroups_list(struct ctf_text *text);

/* The request's name must end with a NUL. These return an error pointer if they fail. */
struct lttng_probe *lttng_kprobe_create(const struct lttng_abi_event *request);
struct lttng_probe *lttng_function_create(const struct lttng_abi_event *request);
struct lttng_probe *lttng_uprobe_create(const struct lttng_abi_event *request);
struct lttng_probe *lttng_sampler_create(const struct tallytrace_abi_sampler *request);

#endif
