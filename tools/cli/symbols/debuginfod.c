// SPDX-License-Identifier: MIT
/* libdebuginfod needs some 30 libraries, which would slow every start, so it is loaded on demand. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <elfutils/debuginfod.h>
#include <glib.h>

#include "symbols/debuginfod.h"
#include "util/message.h"

#define LIBRARY	     "libdebuginfod.so.1"
#define FUNCTION(f)  ((__typeof__(&(f)))dlsym(library, #f))
#define PROGRESS_GAP (G_USEC_PER_SEC / 5)

static void *library;
static debuginfod_client *client;
/* After one server has timed out or refused, each further file would wait for it again. */
static int lasting_error;

static struct {
	const char *what, *name;
	bool announced, has_meter;
	gint64 shown;
} download;

static int show_progress(debuginfod_client *asking, long done, long total)
{
	gint64 now = g_get_monotonic_time();

	(void)asking;
	if (!download.announced)
		complain("asking debuginfod for the %s of %s", download.what, download.name);
	download.announced = true;
	if (total > 0 && isatty(STDERR_FILENO) && now - download.shown >= PROGRESS_GAP) {
		fprintf(stderr, "\r%ld of %ld KiB\033[K", done >> 10, total >> 10);
		download.shown = now;
		download.has_meter = true;
	}
	return 0;
}

bool debuginfod_is_wanted(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return urls && urls[strspn(urls, " ")];
}

static bool load(void)
{
	library = library ?: dlopen(LIBRARY, RTLD_NOW);
	if (library && !client) {
		client = FUNCTION(debuginfod_begin)();
		if (client)
			FUNCTION(debuginfod_set_progressfn)(client, show_progress);
	}
	return client;
}

static int ask(enum fetch_kind kind, const char *id, char **path)
{
	int fd = (kind == FETCH_EXECUTABLE ? FUNCTION(debuginfod_find_executable) :
					     FUNCTION(debuginfod_find_debuginfo))(
		client, (const unsigned char *)id, 0, path);

	if (download.has_meter)
		fputs("\r\033[K", stderr);
	if (fd == -ETIME || fd == -ECONNREFUSED || fd == -EHOSTUNREACH)
		lasting_error = fd;
	return fd < 0 ? fd : close(fd);
}

char *debuginfod_fetch(enum fetch_kind kind, const char *id, const char *name, const char **problem)
{
	char *path = NULL;
	int error;

	if (!debuginfod_is_wanted())
		return NULL;
	if (!load()) {
		*problem = LIBRARY " is not installed";
		return NULL;
	}
	download = (__typeof__(download)){ .what = kind == FETCH_EXECUTABLE ? "executable" :
									      "debug file",
					   .name = name };
	error = lasting_error ?: ask(kind, id, &path);
	if (error)
		*problem = error == -ENOENT ? "no server has it" : g_strerror(-error);
	return error ? NULL : path;
}
