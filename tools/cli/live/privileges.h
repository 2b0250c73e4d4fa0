/* SPDX-License-Identifier: MIT */
/* Gives up root for good. Both functions return false after an error message. */
#ifndef TALLYTRACE_LIVE_PRIVILEGES_H
#define TALLYTRACE_LIVE_PRIVILEGES_H

#include <stdbool.h>
#include <sys/types.h>

struct account {
	uid_t uid;
	gid_t gid;
};

/* @user is a name or a number. */
bool account_find(const char *user, struct account *account);
/* Leaves the process with its open descriptors, no capability, and no way to gain one. */
bool privileges_drop(const struct account *account);

#endif
