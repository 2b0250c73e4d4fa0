/* SPDX-License-Identifier: MIT */
/* The standard descriptors. */
#ifndef TALLYTRACE_UTIL_DESCRIPTORS_H
#define TALLYTRACE_UTIL_DESCRIPTORS_H

#include <fcntl.h>
#include <unistd.h>

/*
 * If descriptor 0, 1 or 2 is closed, a file of ours could take its number and receive our messages.
 * These close on exec, so the command still finds them closed.
 */
static inline void fill_standard_descriptors(void)
{
	int fd;

	do {
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	} while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

#endif
