// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <glib.h>

#include "syntax/values.h"
#include "util/message.h"
#include "workload/targets.h"

#define SEPARATORS ", \t\r\n"

static int compare_pids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

bool targets_have(const struct targets *targets, pid_t pid)
{
	return targets->count &&
	       bsearch(&pid, targets->pids, targets->count, sizeof(pid), compare_pids);
}

/* Keeps the pids in order. That is cheap, since /proc and pgrep give them in order anyway. */
static void add(struct targets *targets, pid_t pid)
{
	size_t at = targets->count;

	if (targets_have(targets, pid))
		return;
	targets->pids = g_realloc_n(targets->pids, ++targets->count, sizeof(pid));
	for (; at && targets->pids[at - 1] > pid; at--)
		targets->pids[at] = targets->pids[at - 1];
	targets->pids[at] = pid;
}

static bool add_ids(struct targets *targets, const char *option, const char *text)
{
	char *copy = g_strdup(text), *rest;
	const char *word = strtok_r(copy, SEPARATORS, &rest) ?: text;
	uint64_t id;

	for (; word && parse_count(option, word, 1, INT32_MAX, &id);
	     word = strtok_r(NULL, SEPARATORS, &rest))
		add(targets, (pid_t)id);
	free(copy);
	return !word;
}

static bool refuse_both(void)
{
	complain("give --pid or --uid, not both");
	return false;
}

bool targets_add_pids(struct targets *targets, const char *text)
{
	return targets->by_user ? refuse_both() : add_ids(targets, "--pid", text);
}

/* Returns the first number after @key in a thread's status, or -1. */
static long read_status(pid_t tid, const char *key)
{
	char *path = g_strdup_printf("/proc/%d/status", tid), *line = NULL;
	FILE *file = fopen(path, "re");
	long value = -1;
	size_t size = 0;

	while (file && value < 0 && getline(&line, &size, file) > 0) {
		if (g_str_has_prefix(line, key))
			value = strtol(line + strlen(key), NULL, 10);
	}
	if (file)
		fclose(file);
	free(line);
	free(path);
	return value;
}

/* After "unshare --pid" with no new mount, the numbers in /proc would name other processes. */
static bool check_proc(void)
{
	char self[16] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	    strtol(self, NULL, 10) == getpid())
		return true;
	complain("/proc does not show this PID namespace; mount it anew, or use -p");
	return false;
}

static bool find_user(const char *user, uint64_t *uid)
{
	const struct passwd *entry = getpwnam(user);

	if (!entry && *user >= '0' && *user <= '9')
		return parse_count("--uid", user, 0, UINT32_MAX - 1, uid);
	if (entry)
		*uid = entry->pw_uid;
	else
		complain("there is no user \"%s\"", user);
	return entry;
}

bool targets_add_user(struct targets *targets, const char *user)
{
	const struct dirent *entry;
	bool found = false;
	uint64_t uid;
	DIR *folder;

	if (targets->count && !targets->by_user)
		return refuse_both();
	if (!find_user(user, &uid) || !check_proc())
		return false;
	folder = opendir("/proc");
	if (!folder) {
		complain("cannot read /proc: %s", strerror(errno));
		return false;
	}
	while ((entry = readdir(folder))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && pid != getpid() && read_status(pid, "Uid:") == (long)uid) {
			add(targets, pid);
			found = true;
		}
	}
	closedir(folder);
	if (!found)
		complain("the user %s has no process", user);
	targets->by_user = true;
	return found;
}

bool targets_refuse_threads(const char *text)
{
	struct targets threads = {}, processes = {};
	bool good = add_ids(&threads, "--tid", text) && check_proc();
	GString *pids = g_string_new(NULL);

	for (size_t i = 0; good && i < threads.count; i++) {
		long pid = read_status(threads.pids[i], "Tgid:");

		good = pid > 0;
		if (good)
			add(&processes, (pid_t)pid);
		else
			complain("there is no thread %d", threads.pids[i]);
	}
	for (size_t i = 0; i < processes.count; i++)
		g_string_append_printf(pids, "%s%d", i ? "," : "", processes.pids[i]);
	if (good)
		complain(
			"--tid: a recording follows whole processes; use -p %s, and see tallytrace report -t threads",
			pids->str);
	g_string_free(pids, true);
	targets_clear(&processes);
	targets_clear(&threads);
	return false;
}

static void complain_of_process(pid_t pid)
{
	if (errno == ESRCH)
		complain("there is no process %d", pid);
	else if (errno == EINVAL || errno == ENOENT)
		complain("%d is a thread; --pid takes the id of its process", pid);
	else
		complain("cannot watch process %d: %s", pid, strerror(errno));
}

bool targets_watch(struct targets *targets)
{
	if (!targets->count)
		return true;
	targets->fds = g_malloc0_n(targets->count, sizeof(*targets->fds));
	for (size_t i = 0; i < targets->count; i++) {
		pid_t pid = targets->pids[i];
		int fd = (int)syscall(SYS_pidfd_open, pid, 0);

		if (fd >= 0) {
			targets->pids[targets->watched] = pid;
			targets->fds[targets->watched++] = fd;
		} else if (!targets->by_user || (errno != ESRCH && errno != EINVAL)) {
			complain_of_process(pid);
			return false;
		}
	}
	targets->count = targets->watched;
	if (!targets->count)
		complain("the user's processes have all ended");
	return targets->count;
}

int targets_fd(const struct targets *targets)
{
	return targets->watched ? targets->fds[targets->watched - 1] : -1;
}

bool targets_drop_ended(struct targets *targets)
{
	close(targets->fds[--targets->watched]);
	return targets->watched;
}

int targets_follow(const struct targets *targets, int (*follow)(void *follower, pid_t pid),
		   void *follower)
{
	bool any = false;
	int error = 0;

	/* A process that has ended since it was watched is no reason to give up the others. */
	for (size_t i = 0; (!error || error == -ESRCH) && i < targets->count; i++) {
		error = follow(follower, targets->pids[i]);
		any |= !error;
	}
	return any && error == -ESRCH ? 0 : error;
}

void targets_clear(struct targets *targets)
{
	while (targets->watched)
		close(targets->fds[--targets->watched]);
	free(targets->fds);
	free(targets->pids);
	*targets = (struct targets){};
}
