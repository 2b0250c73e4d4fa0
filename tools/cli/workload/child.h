/* SPDX-License-Identifier: MIT */
/* The command that is measured. It is forked first, and waits until measuring has started. */
#ifndef TALLYTRACE_WORKLOAD_CHILD_H
#define TALLYTRACE_WORKLOAD_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

struct child {
	const char *name;
	pid_t pid; /* 0 if there is none, or once it has been reaped */
	int line; /* a socket that releases it, and brings back exec's errno; -1 afterwards */
	int status; /* as a shell gives it */
};

/* These two return false after an error message. */
bool child_fork(struct child *child, char **command);
/* If the command cannot be run, @status is 126 or 127. */
bool child_release(struct child *child);
/* Ends a child that was never released. */
void child_cancel(struct child *child);
/* Returns true if it has ended. */
bool child_reap(struct child *child, bool wait);

#endif
