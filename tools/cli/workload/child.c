// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/message.h"
#include "workload/child.h"
#include "workload/signals.h"

#define STATUS_NOT_RUNNABLE 126
#define STATUS_NOT_FOUND    127

static __attribute__((noreturn)) void run(int line, char **command)
{
	int error;
	char word;

	signals_restore();
	if (TEMP_FAILURE_RETRY(read(line, &word, 1)) != 1)
		_exit(0);
	execvp(command[0], command);
	error = errno;
	send(line, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE);
}

bool child_fork(struct child *child, char **command)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
		complain("cannot start %s: %s", command[0], strerror(errno));
		return false;
	}
	pid = fork();
	if (!pid) {
		close(ends[0]);
		run(ends[1], command);
	}
	if (pid < 0) {
		complain("cannot start %s: %s", command[0], strerror(errno));
		close(ends[0]);
	} else {
		*child = (struct child){ .name = command[0], .pid = pid, .line = ends[0] };
	}
	close(ends[1]);
	return pid > 0;
}

bool child_release(struct child *child)
{
	int error = 0;

	if (send(child->line, "", 1, MSG_NOSIGNAL) < 0 ||
	    TEMP_FAILURE_RETRY(read(child->line, &error, sizeof(error))) < 0)
		error = errno;
	close(child->line);
	child->line = -1;
	if (error) {
		complain("cannot run %s: %s", child->name, strerror(error));
		child_reap(child, true);
	}
	return !error;
}

void child_cancel(struct child *child)
{
	if (!child->pid || child->line < 0)
		return;
	close(child->line);
	child->line = -1;
	child_reap(child, true);
}

bool child_reap(struct child *child, bool wait)
{
	int status;

	if (child->pid &&
	    TEMP_FAILURE_RETRY(waitpid(child->pid, &status, wait ? 0 : WNOHANG)) > 0) {
		child->pid = 0;
		child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	}
	return !child->pid;
}
