/* SPDX-License-Identifier: MIT */
/* Watches for the system calls that --when asks for. */
#ifndef TALLYTRACE_RECORD_TRIGGER_H
#define TALLYTRACE_RECORD_TRIGGER_H

#include "plan.h"

#define TRIGGER_FDS 2

struct trigger;

/*
 * Takes the calls of @followed and its descendants, or with 0 of every process but ours. NULL
 * after a complaint.
 */
struct trigger *trigger_create(const struct plan *plan, pid_t followed);
/* Call trigger_read() whenever one of these is readable. Either may be -1. */
void trigger_fds(const struct trigger *trigger, int fds[TRIGGER_FDS]);
/*
 * Returns how many calls have met the condition since the last time, or -1 after a complaint. If
 * there is one, and *@first is NULL, that becomes a description of it, to be freed.
 */
int trigger_read(struct trigger *trigger, char **first);
/* Tells of what went unheard. Accepts NULL. */
void trigger_destroy(struct trigger *trigger);

#endif
