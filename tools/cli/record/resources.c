// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "record/resources.h"
#include "syntax/values.h"
#include "util/message.h"

/*
 * Every recording needs three descriptors for folders, four for the session and its channel, four
 * for the trace, and three that are open briefly.
 */
#define FILES_ALWAYS 14
/* Each CPU has a buffer and a stream file. */
#define FILES_FOR_CPU 2
/* These are the side file, its thread's eventfd and the hotplug socket. Each CPU adds one more. */
#define FILES_FOR_MAPPINGS 3
/* These are for two notifiers with a rule each. Each further rule adds one more. */
#define FILES_FOR_TRIGGER 10

static uint64_t files_needed(const struct plan *plan, uint64_t cpus, bool has_mappings)
{
	uint64_t count = FILES_ALWAYS + FILES_FOR_CPU * cpus;

	if (has_mappings)
		count += FILES_FOR_MAPPINGS + (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	return plan->when ? count + FILES_FOR_TRIGGER + plan->rules->len : count;
}

static bool check_open_files(uint64_t needed)
{
	struct rlimit limit;
	uint64_t fd = 0;

	/* The limit is on descriptor numbers, so count past those that are already in use. */
	for (uint64_t found = 0; found < needed; fd++)
		found += fcntl((int)fd, F_GETFD) < 0;
	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= fd)
		return true;
	complain("this recording needs %" PRIu64 " open files, and the limit is %" PRIu64
		 "; raise it with ulimit -n, or record fewer CPUs with --cpu",
		 fd, (uint64_t)limit.rlim_cur);
	return false;
}

static bool check_file_size(const struct plan *plan)
{
	struct rlimit limit;
	char *size;

	if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur == RLIM_INFINITY ||
	    (plan->flight && limit.rlim_cur >= plan->buffer_size))
		return true;
	size = size_text(limit.rlim_cur);
	if (plan->flight)
		complain(
			"ulimit -f limits a file to %s, so a full buffer could not be saved; raise it, or lower --flight",
			size);
	else if (!plan->quiet)
		complain("ulimit -f will end the recording when a CPU has written %s", size);
	free(size);
	return !plan->flight;
}

bool resources_check(const struct plan *plan, uint64_t cpus, bool has_mappings)
{
	return check_open_files(files_needed(plan, cpus, has_mappings)) && check_file_size(plan);
}

void resources_check_disk(const struct plan *plan, uint64_t cpus, int folder)
{
	struct statvfs disk;
	char *room, *needed;

	/* Some file systems report no size, and then there is nothing to check. */
	if (!plan->flight || fstatvfs(folder, &disk) || !disk.f_blocks ||
	    (uint64_t)disk.f_bfree * disk.f_frsize >= plan->buffer_size * cpus)
		return;
	room = size_text((uint64_t)disk.f_bfree * disk.f_frsize);
	needed = size_text(plan->buffer_size * cpus);
	complain("a snapshot may take %s, and the disk has %s free", needed, room);
	free(needed);
	free(room);
}
