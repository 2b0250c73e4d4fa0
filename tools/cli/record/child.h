/* SPDX-License-Identifier: MIT */
/* The command that is recorded. It is forked first, and waits until tracing has started. */
#ifndef TALLYTRACE_RECORD_CHILD_H
#define TALLYTRACE_RECORD_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

struct child {
	const char *name;
	pid_t pid; /* 0 if there is none, or once it has been reaped */
	int line; /* takes the word to go, and brings back exec's errno; -1 afterwards */
	int status; /* as a shell gives it */
};

/* These two are false after a complaint. */
bool child_fork(struct child *child, char **command);
/* If the command cannot be run, @status is 126 or 127. */
bool child_release(struct child *child);
/* Ends one that was never released. */
void child_cancel(struct child *child);
/* True if it has ended. */
bool child_reap(struct child *child, bool wait);

#endif
