/* SPDX-License-Identifier: MIT */
/* Watches for the system calls, spans or functions that --when asks for. */
#ifndef TALLYTRACE_RECORD_TRIGGER_H
#define TALLYTRACE_RECORD_TRIGGER_H

#include <stdbool.h>
#include <stdint.h>

#include <tallytrace.h>

#include "record/plan.h"

#define TRIGGER_FDS 2

struct trigger;

/* A call, a span or a function "fires" when it ends with the condition true. */
struct firing {
	enum subject subject;
	char name[TALLYTRACE_NAME_SIZE];
	int64_t tid, cpu;
	int64_t time; /* on the trace's clock, just after its exit was recorded */
	char *description; /* NULL if there is no such call; to be freed */
};

/*
 * Takes the calls of @followed and its descendants, or with 0 of every process but ours. Returns
 * NULL after an error message.
 */
struct trigger *trigger_create(const struct plan *plan, pid_t followed);
/*
 * Adds to @channel what a snapshot needs to show those calls. Returns false after an error message.
 */
bool trigger_record_exits(struct tallytrace_channel *channel, const struct plan *plan);
/* Call trigger_read() whenever one of these is readable. Either may be -1. */
void trigger_fds(const struct trigger *trigger, int fds[TRIGGER_FDS]);
/*
 * Returns how many calls have met the condition since the last time, or -1 after an error message.
 * If there is one, and @first is empty, it is stored there.
 */
int trigger_read(struct trigger *trigger, struct firing *first);
/* Warns of notifications that were dropped. Accepts NULL. */
void trigger_destroy(struct trigger *trigger);

#endif
