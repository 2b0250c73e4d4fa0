// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <glib.h>

#include "util/memory.h"
#include "util/scratch.h"
#include "util/status.h"

/* A signal handler reads this, so it changes only while signals are blocked. */
static GPtrArray *paths;
static const char *volatile crash_message;

static void remove_all(void)
{
	for (size_t i = paths ? paths->len : 0; i-- > 0;) {
		if (unlink(paths->pdata[i]))
			rmdir(paths->pdata[i]);
	}
}

static void on_signal(int number)
{
	bool crash = number == SIGABRT || number == SIGSEGV || number == SIGBUS || number == SIGFPE;
	int error = errno;

	remove_all();
	if (number == SIGABRT)
		memory_check_abort(error);
	if (crash && crash_message &&
	    write(STDERR_FILENO, crash_message, strlen(crash_message)) > 0)
		_exit(STATUS_ERROR);
	raise(number);
}

static void catch_endings(void)
{
	static const int fatal[] = { SIGABRT, SIGSEGV, SIGBUS, SIGFPE,	SIGINT,
				     SIGQUIT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ };
	const struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESETHAND };
	static bool caught;
	struct sigaction old;

	if (caught)
		return;
	caught = true;
	atexit(remove_all);
	for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++) {
		if (!sigaction(fatal[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
	}
}

static void block_signals(sigset_t *old)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, old);
}

void scratch_add(const char *path)
{
	sigset_t old;

	block_signals(&old);
	catch_endings();
	paths = paths ?: g_ptr_array_new();
	g_ptr_array_add(paths, (void *)path);
	sigprocmask(SIG_SETMASK, &old, NULL);
}

void scratch_drop(const char *path, bool keep)
{
	sigset_t old;

	block_signals(&old);
	if (!keep)
		remove(path);
	if (paths)
		g_ptr_array_remove(paths, (void *)path);
	sigprocmask(SIG_SETMASK, &old, NULL);
}

void scratch_set_crash_message(const char *message)
{
	catch_endings();
	crash_message = message;
}
