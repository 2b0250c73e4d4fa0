/* SPDX-License-Identifier: MIT */
/* Fetches files by build id from the servers in DEBUGINFOD_URLS. */
#ifndef TALLYTRACE_SYMBOLS_DEBUGINFOD_H
#define TALLYTRACE_SYMBOLS_DEBUGINFOD_H

#include <stdbool.h>

enum fetch_kind {
	FETCH_EXECUTABLE,
	FETCH_DEBUG_FILE
};

bool debuginfod_is_wanted(void);
/*
 * Returns the path of the file in debuginfod's cache, to be freed. Otherwise it returns NULL, and
 * sets @problem if a server was to be asked. A download shows its progress on stderr, under @name.
 */
char *debuginfod_fetch(enum fetch_kind kind, const char *id, const char *name,
		       const char **problem);

#endif
