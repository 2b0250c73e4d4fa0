// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <glib.h>

#include "util/memory.h"
#include "util/status.h"

static const char message[] = "tallytrace: out of memory\n";

void *must(void *allocated)
{
	if (!allocated) {
		fputs(message, stderr);
		exit(STATUS_ERROR);
	}
	return allocated;
}

/* The only fatal errors of the parts of GLib that we use are failed allocations. */
static void on_glib_error(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
			  const char *text G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
	must(NULL);
}

void memory_check_abort(int error)
{
	if (error == ENOMEM && write(STDERR_FILENO, message, sizeof(message) - 1))
		_exit(STATUS_ERROR);
}

/* GLib aborts without logging if it cannot allocate a formatted string or a container's header. */
static void on_abort(int number)
{
	memory_check_abort(errno);
	raise(number);
}

void memory_catch_exhaustion(void)
{
	const struct sigaction action = { .sa_handler = on_abort, .sa_flags = SA_RESETHAND };
	struct sigaction old;

	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
			  on_glib_error, NULL);
	if (!sigaction(SIGABRT, NULL, &old) && old.sa_handler != SIG_IGN)
		sigaction(SIGABRT, &action, NULL);
}
