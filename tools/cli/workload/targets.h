/* SPDX-License-Identifier: MIT */
/* The running processes that are followed: those of -p and -u. */
#ifndef TALLYTRACE_WORKLOAD_TARGETS_H
#define TALLYTRACE_WORKLOAD_TARGETS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* A struct of zeros is an empty set. */
struct targets {
	pid_t *pids;
	size_t count;
	bool by_user; /* then some may have ended since they were found */
	int *fds; /* of the first @watched, which have not been seen to end */
	size_t watched;
};

/* These return false after an error message. Ids have commas or white space between them. */
bool targets_add_pids(struct targets *targets, const char *text);
/* Adds the processes of a user, who is given by name or by number. */
bool targets_add_user(struct targets *targets, const char *user);
/* Always refuses, and tells which processes to follow in place of the threads. */
bool targets_refuse_threads(const char *text);

/* Opens a descriptor for each, and drops those of a user that have ended. */
bool targets_watch(struct targets *targets);
/*
 * The processes are awaited one by one. Returns a descriptor that is readable once the next has
 * ended, or -1 if none is left.
 */
int targets_fd(const struct targets *targets);
/* Call it when that is readable. Returns false if it was the last. */
bool targets_drop_ended(struct targets *targets);
/* Calls @follow with @follower and each process, and returns the library's error. */
int targets_follow(const struct targets *targets, int (*follow)(void *follower, pid_t pid),
		   void *follower);

bool targets_have(const struct targets *targets, pid_t pid);
void targets_clear(struct targets *targets);

#endif
