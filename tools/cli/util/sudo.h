/* SPDX-License-Identifier: MIT */
/*
 * What is recorded under sudo is given to the user who ran sudo, who could not read it otherwise.
 */
#ifndef TALLYTRACE_UTIL_SUDO_H
#define TALLYTRACE_UTIL_SUDO_H

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* @fd may be an O_PATH descriptor. Some file systems have no owners, so a failure is no error. */
static inline void give_to_sudo_user(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");

	if (user && group)
		(void)!fchownat(fd, "", strtoul(user, NULL, 10), strtoul(group, NULL, 10),
				AT_EMPTY_PATH);
}

#endif
