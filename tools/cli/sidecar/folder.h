/* SPDX-License-Identifier: MIT */
/* Makes a file in the folder of side files. */
#ifndef TALLYTRACE_SIDECAR_FOLDER_H
#define TALLYTRACE_SIDECAR_FOLDER_H

#include <stdio.h>

#include "util/sudo.h"

/*
 * The folder may belong to the user by now, so an existing file may be a link to anything. It is
 * replaced and never opened. These set errno if they fail.
 */
static inline int side_file_create(int folder, const char *name)
{
	int fd;

	unlinkat(folder, name, 0);
	fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd >= 0)
		give_to_sudo_user(fd);
	return fd;
}

static inline FILE *side_file_create_stream(int folder, const char *name)
{
	int fd = side_file_create(folder, name);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

	if (!file && fd >= 0)
		close(fd);
	return file;
}

#endif
