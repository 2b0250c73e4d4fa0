/* SPDX-License-Identifier: MIT */
/* Finds which threads had the CPU while each thread, call and span was runnable. */
#ifndef TALLYTRACE_PASSES_BEHIND_H
#define TALLYTRACE_PASSES_BEHIND_H

#include <stdbool.h>
#include <stdint.h>

#include "analysis/pass.h"

struct behind {
	const struct thread *thread; /* NULL if it was behind none */
	uint64_t time;
	bool partial; /* there were too many threads to keep, so @time may be too low */
};

struct queues;

struct queues *queues_create(const struct analysis *analysis);
void queues_destroy(struct queues *queues);
/* A pass hands these two all that it gets. */
void queues_on_state_change(struct queues *queues, const struct state_change *change);
void queues_on_instance(struct queues *queues, const struct instance *instance);

/* Returns the thread that @row was behind for longest. @row is a struct thread or a struct group. */
struct behind behind_whom(const struct queues *queues, const void *row);

#endif
