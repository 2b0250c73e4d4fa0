// SPDX-License-Identifier: MIT
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/scratch.h"
#include "util/util.h"

/* It changes only while signals are blocked. */
static struct list paths;
static const char *volatile excuse;

static void remove_all(void)
{
	for (size_t i = paths.count; i-- > 0;) {
		if (unlink(paths.items[i]))
			rmdir(paths.items[i]);
	}
}

static void on_signal(int number)
{
	bool crash = number == SIGABRT || number == SIGSEGV || number == SIGBUS || number == SIGFPE;

	remove_all();
	if (crash && excuse && write(STDERR_FILENO, excuse, strlen(excuse)) > 0)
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
	for (size_t i = 0; i < COUNT_OF(fatal); i++) {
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
	list_add(&paths, (void *)path);
	sigprocmask(SIG_SETMASK, &old, NULL);
}

void scratch_drop(const char *path, bool keep)
{
	size_t kept = 0;
	sigset_t old;

	block_signals(&old);
	if (!keep)
		remove(path);
	for (size_t i = 0; i < paths.count; i++) {
		if (paths.items[i] != path)
			paths.items[kept++] = paths.items[i];
	}
	paths.count = kept;
	sigprocmask(SIG_SETMASK, &old, NULL);
}

void scratch_excuse_crash(const char *message)
{
	catch_endings();
	excuse = message;
}
