/* SPDX-License-Identifier: GPL-2.0-only */
/* An enabler's filter, and any other bytecode that its sink runs. These take lttng_lock. */
#ifndef TALLYTRACE_EVENT_ENABLER_FILTER_H
#define TALLYTRACE_EVENT_ENABLER_FILTER_H

#include "event/enabler.h"

/* Takes over @code if it succeeds. */
int lttng_enabler_set_filter(struct lttng_enabler *enabler, struct filter_code *code);
/* Opens the counters that @code names, calls @add under the lock, and keeps them if that succeeds. */
int lttng_enabler_add_code(struct lttng_enabler *enabler, struct filter_code *code,
			   int (*add)(struct lttng_enabler *enabler, struct filter_code *code));
/* Refuses an enabler that matches no event, or whose filter fits none of them. */
int lttng_enabler_check(const struct lttng_enabler *enabler);
/* Lets a filter at the exit of a system call test the call's arguments. */
void lttng_enabler_show_arguments(struct lttng_enabler *enabler);

#endif
