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

struct paired_reader {
	const char *counter;
	struct tallytrace_notifier *notifier;
	struct tallytrace_counter *own;
	int zero;
	unsigned int cpu;
	int cpu_fds[CPUS_MAX]; /* 0 until that CPU is visited */
};

static int open_notifier(struct paired_reader *reader)
{
	char names[NR_VIEWS][TALLYTRACE_NAME_SIZE + 8], field[TALLYTRACE_NAME_SIZE];
	char *condition = g_strdup_printf("$ctx.vtid == %d && $ctx.pid_ns == %" PRIu64, gettid(),
					  own_pid_namespace());
	struct tallytrace_filter *filter = NULL;
	const char *captures[NR_VIEWS];
	int error = 0;

	for (int view = 0; !error && view < NR_VIEWS; view++) {
		error = tallytrace_counter_field(reader->counter, view, field, sizeof(field));
		snprintf(names[view], sizeof(names[view]), "$ctx.%s", field);
		captures[view] = names[view];
	}
	error = error ?: tallytrace_filter_create(condition, &filter);
	error = error ?: tallytrace_notifier_create(captures, NR_VIEWS, &reader->notifier);
	error = error ?:
			tallytrace_notifier_add(reader->notifier, TALLYTRACE_SYSCALL_EXIT,
						"pread64", filter, 0);
	tallytrace_filter_destroy(filter);
	free(condition);
	return error;
}

int paired_open(const char *counter, struct paired_reader **result)
{
	struct paired_reader *reader = g_malloc0(sizeof(*reader));
	char *both_modes = g_strdup_printf("%s:uk", counter);
	int error;

	raise_file_limit();
	/*
	 * Make the library use read(2), or we would compare our use of the registers with itself.
	 */
	setenv("TALLYTRACE_RDPMC", "0", 1);
	reader->counter = counter;
	reader->zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	error = tallytrace_counter_open(both_modes, &reader->own) ?: open_notifier(reader);
	free(both_modes);
	if (error)
		paired_close(reader);
	else
		*result = reader;
	return error;
}

void paired_close(struct paired_reader *reader)
{
	for (size_t cpu = 0; cpu < CPUS_MAX; cpu++) {
		if (reader->cpu_fds[cpu] > 0)
			close(reader->cpu_fds[cpu]);
	}
	tallytrace_notifier_destroy(reader->notifier);
	tallytrace_counter_close(reader->own);
	close(reader->zero);
	free(reader);
}

int paired_visit(struct paired_reader *reader, unsigned int cpu)
{
	if (!move_to_cpu(cpu))
		return -errno;
	reader->cpu = cpu;
	if (!reader->cpu_fds[cpu])
		reader->cpu_fds[cpu] = meter_open(reader->counter);
	return reader->cpu_fds[cpu] < 0 ? reader->cpu_fds[cpu] : 0;
}

static int ask_perf(struct paired_reader *reader, uint64_t values[NR_VIEWS])
{
	int error = tallytrace_counter_read(reader->own, &values[TALLYTRACE_VIEW_THREAD]);

	values[TALLYTRACE_VIEW_CALL] = values[TALLYTRACE_VIEW_THREAD];
	if (!error && !meter_read(reader->cpu_fds[reader->cpu], &values[TALLYTRACE_VIEW_CPU]))
		return -EBUSY;
	return error;
}

int paired_read(struct paired_reader *reader, unsigned int pages, struct reading *reading)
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
	error = ask_perf(reader, reading->perf_before);
	if (!error && pread(reader->zero, memory, size, 0) != (ssize_t)size)
		error = -EIO;
	error = error ?: ask_perf(reader, reading->perf_after);
	munmap(memory, size + 1);
	if (error)
		return error;
	error = tallytrace_notifier_read(reader->notifier, &token, (int64_t *)reading->ours,
					 &present);
	return error < 0 ? error : present == (1U << NR_VIEWS) - 1 ? 0 : -ENODATA;
}
