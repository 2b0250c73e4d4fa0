// SPDX-License-Identifier: MIT
/* The module's values come as the captures of a notifier on our own calls of pread64. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <glib.h>
#include <tallytrace.h>

#include "doctor/paired-read.h"
#include "machine/affinity.h"
#include "machine/meter.h"
#include "machine/namespace.h"
#include "util/cpus.h"
#include "util/file-limit.h"

struct witness {
	const char *counter;
	struct tallytrace_notifier *notifier;
	struct tallytrace_counter *own;
	int zero;
	unsigned int cpu;
	int cpu_fds[CPUS_MAX]; /* 0 until that CPU is visited */
};

static int open_notifier(struct witness *witness)
{
	char names[NR_VIEWS][TALLYTRACE_NAME_SIZE + 8], field[TALLYTRACE_NAME_SIZE];
	char *condition = g_strdup_printf("$ctx.vtid == %d && $ctx.pid_ns == %" PRIu64, gettid(),
					  own_pid_namespace());
	struct tallytrace_filter *filter = NULL;
	const char *captures[NR_VIEWS];
	int error = 0;

	for (int view = 0; !error && view < NR_VIEWS; view++) {
		error = tallytrace_counter_field(witness->counter, view, field, sizeof(field));
		snprintf(names[view], sizeof(names[view]), "$ctx.%s", field);
		captures[view] = names[view];
	}
	error = error ?: tallytrace_filter_create(condition, &filter);
	error = error ?: tallytrace_notifier_create(captures, NR_VIEWS, &witness->notifier);
	error = error ?:
			tallytrace_notifier_add(witness->notifier, TALLYTRACE_SYSCALL_EXIT,
						"pread64", filter, 0);
	tallytrace_filter_destroy(filter);
	free(condition);
	return error;
}

int witness_open(const char *counter, struct witness **result)
{
	struct witness *witness = g_malloc0(sizeof(*witness));
	char *both_modes = g_strdup_printf("%s:uk", counter);
	int error;

	raise_file_limit();
	/* The comparison is with read(2), and not with our own use of the registers. */
	setenv("TALLYTRACE_RDPMC", "0", 1);
	witness->counter = counter;
	witness->zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	error = tallytrace_counter_open(both_modes, &witness->own) ?: open_notifier(witness);
	free(both_modes);
	if (error)
		witness_close(witness);
	else
		*result = witness;
	return error;
}

void witness_close(struct witness *witness)
{
	for (size_t cpu = 0; cpu < CPUS_MAX; cpu++) {
		if (witness->cpu_fds[cpu] > 0)
			close(witness->cpu_fds[cpu]);
	}
	tallytrace_notifier_destroy(witness->notifier);
	tallytrace_counter_close(witness->own);
	close(witness->zero);
	free(witness);
}

int witness_visit(struct witness *witness, unsigned int cpu)
{
	if (!move_to_cpu(cpu))
		return -errno;
	witness->cpu = cpu;
	if (!witness->cpu_fds[cpu])
		witness->cpu_fds[cpu] = meter_open(witness->counter);
	return witness->cpu_fds[cpu] < 0 ? witness->cpu_fds[cpu] : 0;
}

static int ask_perf(struct witness *witness, uint64_t values[NR_VIEWS])
{
	int error = tallytrace_counter_read(witness->own, &values[TALLYTRACE_VIEW_THREAD]);

	values[TALLYTRACE_VIEW_CALL] = values[TALLYTRACE_VIEW_THREAD];
	if (!error && !meter_read(witness->cpu_fds[witness->cpu], &values[TALLYTRACE_VIEW_CPU]))
		return -EBUSY;
	return error;
}

int witness_read(struct witness *witness, unsigned int pages, struct reading *reading)
{
	size_t size = (size_t)pages * getpagesize();
	char *memory = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			    0);
	uint32_t present = 0;
	uint64_t token;
	int error;

	if (memory == MAP_FAILED)
		return -errno;
	madvise(memory, size, MADV_NOHUGEPAGE);
	*reading = (struct reading){};
	error = ask_perf(witness, reading->perf_before);
	if (!error && pread(witness->zero, memory, size, 0) != (ssize_t)size)
		error = -EIO;
	error = error ?: ask_perf(witness, reading->perf_after);
	munmap(memory, size + 1);
	if (error)
		return error;
	error = tallytrace_notifier_read(witness->notifier, &token, (int64_t *)reading->ours,
					 &present);
	return error < 0 ? error : present == (1U << NR_VIEWS) - 1 ? 0 : -ENODATA;
}
