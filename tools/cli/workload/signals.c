// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include <glib.h>

#include "util/message.h"
#include "workload/signals.h"

static struct {
	int number;
	sighandler_t ours, before;
} actions[] = { { SIGPIPE, SIG_IGN, NULL },
		{ SIGXFSZ, SIG_IGN, NULL },
		{ SIGCHLD, SIG_DFL, NULL } };
static sigset_t blocked_before;
static bool is_open;

static void choose_signals(sigset_t *set)
{
	static const int harmless[] = { SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH, SIGURG };
	static const int always[] = { SIGINT, SIGTERM, SIGQUIT, SIGUSR2, SIGCHLD };
	struct sigaction action;

	sigfillset(set);
	/*
	 * Leave out the ignored signals, as under nohup: once blocked, they would reach the
	 * signalfd.
	 */
	for (int number = 1; number < NSIG; number++) {
		if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN)
			sigdelset(set, number);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
		sigdelset(set, harmless[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
		sigaddset(set, always[i]);
}

int signals_open(void)
{
	sigset_t set;
	int fd;

	for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
		actions[i].before = signal(actions[i].number, actions[i].ours);
	choose_signals(&set);
	sigprocmask(SIG_BLOCK, &set, &blocked_before);
	is_open = true;
	fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		complain("cannot wait for signals: %s", strerror(errno));
	return fd;
}

void signals_restore(void)
{
	if (!is_open)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
		signal(actions[i].number, actions[i].before);
	sigprocmask(SIG_SETMASK, &blocked_before, NULL);
}

bool signals_ask_to_end(int fd)
{
	struct signalfd_siginfo info;
	bool asked = false;

	while (read(fd, &info, sizeof(info)) == sizeof(info))
		asked |= info.ssi_signo != SIGCHLD;
	return asked;
}

/*
 * A terminal's keys signal our whole process group, so a command in that group has had the signal
 * already. The kernel's other signals, such as SIGXCPU, concern only us, except for a hangup.
 */
static bool is_to_pass_on(pid_t child, const struct signalfd_siginfo *info)
{
	if (info->ssi_code != SI_KERNEL || info->ssi_signo == SIGHUP)
		return true;
	return (info->ssi_signo == SIGINT || info->ssi_signo == SIGQUIT) &&
	       getpgid(child) != getpgrp();
}

void signals_pass_on(const struct child *child, const struct signalfd_siginfo *info)
{
	if (child->pid && is_to_pass_on(child->pid, info))
		kill(child->pid, (int)info->ssi_signo);
}
