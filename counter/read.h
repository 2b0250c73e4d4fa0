/* SPDX-License-Identifier: GPL-2.0-only */
/* What the owner of a counter asks of counter/read.c, on the counter's CPU with interrupts off. */
#ifndef TALLYTRACE_COUNTER_READ_H
#define TALLYTRACE_COUNTER_READ_H

#include "counter/counter.h"

/* Finds the fastest true way to read @event, times it, and goes on from the total so far. */
void lttng_counter_start(struct lttng_counter_cpu *counter, struct perf_event *event);
/* Takes a last reading, and opens a gap. */
void lttng_counter_stop(struct lttng_counter_cpu *counter, enum lttng_gap_reason reason, int error);
/* Has perf add the register to the event's count. */
void lttng_counter_update(struct lttng_counter_cpu *counter);

#endif
