// SPDX-License-Identifier: MIT
/* Setting sums up, starting and stopping them. */
/* checkpatch: ignore CONSTANT_COMPARISON: both sides of the assertion are constants */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cgroup-mount.h"
#include "counter-name.h"
#include "sums.h"
#include "tracer.h"

#define DEFAULT_ROWS 4096

_Static_assert(TALLYTRACE_SUMS_COUNTERS_MAX == TALLYTRACE_ABI_SUMS_COUNTERS &&
		       TALLYTRACE_BY_SPAN == TALLYTRACE_ABI_BY_SPAN &&
		       TALLYTRACE_SUMS_DELAY == TALLYTRACE_ABI_SUMS_DELAY &&
		       TALLYTRACE_FOLLOW_FROM_EXEC == TALLYTRACE_ABI_FROM_EXEC,
	       "these are passed on as they are");

static int read_call_names(struct tallytrace_sums *sums, FILE *list)
{
	char name[TALLYTRACE_NAME_SIZE], index[16];
	uint64_t number;

	while (fscanf(list, " syscall { index = %15[0-9]; name = %255[^;];%*[^\n]", index, name) ==
	       2) {
		if (!tt_parse_u64(index, 10, &number) || number >= TT_SUMS_CALLS ||
		    sums->call_names[number])
			continue;
		if (asprintf(&sums->call_names[number], "%s%s",
			     number > TALLYTRACE_ABI_UNKNOWN_CALL ? "compat_" : "", name) < 0) {
			sums->call_names[number] = NULL;
			return tt_no_memory();
		}
	}
	return ferror(list) ? tt_fail_errno("cannot read the list of system calls") : 0;
}

/* Calls are named as in reports, also those that the kernel does not describe. */
static int name_calls(struct tallytrace_sums *sums, int root)
{
	int fd = tt_command(root, root, LTTNG_SYSCALL_LIST, NULL, "cannot list the system calls");
	FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
	int error;

	if (!list) {
		tt_close(fd);
		return fd < 0 ? fd : tt_no_memory();
	}
	error = read_call_names(sums, list);
	fclose(list);
	for (unsigned int i = 0; i < TT_SUMS_CALLS && !error; i++) {
		unsigned int number = i % (TALLYTRACE_ABI_UNKNOWN_CALL + 1);

		if (sums->call_names[i] || number == TALLYTRACE_ABI_UNKNOWN_CALL)
			continue;
		if (asprintf(&sums->call_names[i], "syscall_%u", number) < 0) {
			sums->call_names[i] = NULL;
			error = tt_no_memory();
		}
	}
	return error;
}

/* The root descriptor could start a trace, so it is not kept for a reader that gives up root. */
static int open_sums(struct tallytrace_sums *sums, const struct tallytrace_abi_sums *request)
{
	int root = tt_tracer_open(), error;

	if (root < 0)
		return root;
	sums->fd = tt_command(root, root, TALLYTRACE_IOC_SUMS, request, "cannot create sums");
	error = sums->fd < 0 ? sums->fd : 0;
	if (error == -ENOTTY)
		error = tt_fail(-EPROTO, "the module that is loaded is too old to have sums");
	if (!error && sums->by & TALLYTRACE_BY_SYSCALL)
		error = name_calls(sums, root);
	close(root);
	return error;
}

int tallytrace_sums_create(unsigned int by, unsigned int flags, unsigned int max_rows,
			   const void *cpus, size_t cpus_size, struct tallytrace_sums **result)
{
	const struct tallytrace_abi_sums request = {
		.size = sizeof(request),
		.by = by & ~TALLYTRACE_BY_CPU,
		.flags = flags,
		.max_rows = max_rows ?: DEFAULT_ROWS,
		.cpus_size = cpus ? cpus_size : 0,
		.cpus = (uintptr_t)cpus,
	};
	int error = by & TALLYTRACE_BY_CGROUP ? tt_cgroups_check() : 0;
	struct tallytrace_sums *sums;

	if (error)
		return error;
	if (cpus && (!cpus_size || cpus_size > UINT32_MAX))
		return tt_fail(-EINVAL, "a mask of CPUs cannot have %zu bytes", cpus_size);
	sums = malloc(sizeof(*sums));
	if (!sums)
		return tt_no_memory();
	*sums = (struct tallytrace_sums){
		.fd = -1,
		.by = by,
		.rows.key_words = sizeof(struct tt_key) / sizeof(uint64_t),
		.names.key_words = offsetof(struct tt_name, named_at) / sizeof(uint64_t),
	};
	error = open_sums(sums, &request);
	if (error)
		tallytrace_sums_destroy(sums);
	else
		*result = sums;
	return error;
}

int tallytrace_sums_add_counter(struct tallytrace_sums *sums, const char *counter)
{
	struct tallytrace_abi_sums_counter request = { .size = sizeof(request) };
	struct tt_spec spec;
	int error = tt_spec_parse(counter, &spec);

	if (error)
		return error;
	tt_spec_to_abi(&spec, &request.counter);
	snprintf(request.name, sizeof(request.name), "%s", spec.label);
	error = tt_command(sums->fd, sums->fd, TALLYTRACE_IOC_SUMS_COUNTER, &request,
			   "cannot count '%s'", counter);
	return error ? tt_counter_error(error) : (int)sums->nr_counters++;
}

int tallytrace_sums_follow(struct tallytrace_sums *sums, pid_t pid, unsigned int flags)
{
	const struct tallytrace_abi_sums_process request = { sizeof(request), flags, pid };

	return tt_command(sums->fd, sums->fd, TALLYTRACE_IOC_SUMS_FOLLOW, &request,
			  "cannot follow process %d", pid);
}

int tallytrace_sums_add_cgroup(struct tallytrace_sums *sums, const char *path)
{
	const struct tallytrace_abi_sums_cgroup request = { sizeof(request), tt_cgroup_open(path) };
	int error;

	if (request.fd < 0)
		return request.fd;
	error = tt_command(sums->fd, sums->fd, TALLYTRACE_IOC_SUMS_CGROUP, &request,
			   "cannot count the cgroup '%s'", path);
	close(request.fd);
	return error;
}

int tallytrace_sums_start(struct tallytrace_sums *sums)
{
	return tt_command(sums->fd, sums->fd, TALLYTRACE_IOC_SUMS_START, NULL,
			  "cannot start counting");
}

int tallytrace_sums_stop(struct tallytrace_sums *sums)
{
	return tt_command(sums->fd, sums->fd, TALLYTRACE_IOC_SUMS_STOP, NULL,
			  "cannot stop counting");
}

int tallytrace_sums_stat(const struct tallytrace_sums *sums, enum tallytrace_sums_stat stat,
			 uint64_t *value)
{
	switch (stat) {
	case TALLYTRACE_SUMS_ELAPSED:
		*value = sums->elapsed;
		return 0;
	case TALLYTRACE_SUMS_LOST:
		*value = sums->lost;
		return 0;
	case TALLYTRACE_SUMS_MEMORY:
		*value = sums->interval.memory;
		return 0;
	}
	return tt_fail(-EINVAL, "no figure of sums has the number %d", (int)stat);
}

void tallytrace_sums_destroy(struct tallytrace_sums *sums)
{
	if (!sums)
		return;
	tt_close(sums->fd);
	for (size_t i = 0; i < ARRAY_SIZE(sums->call_names); i++)
		free(sums->call_names[i]);
	tt_set_clear(&sums->rows);
	tt_set_clear(&sums->names);
	free(sums);
}
