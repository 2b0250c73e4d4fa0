/* SPDX-License-Identifier: MIT */
/* The limit on open files. */
#ifndef TALLYTRACE_UTIL_FILE_LIMIT_H
#define TALLYTRACE_UTIL_FILE_LIMIT_H

#include <sys/resource.h>

/* We hold descriptors for each CPU, so a large machine needs more than the usual soft limit. */
static inline void raise_file_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

#endif
