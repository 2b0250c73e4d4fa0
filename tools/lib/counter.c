// SPDX-License-Identifier: MIT
/* The calling thread's counters. A read uses raw system calls, as libc's are cancellation points. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pmu.h"
#include "register.h"
#include "threads.h"
#include "user-page.h"

struct tallytrace_counter {
	unsigned int index; /* of its slot in each thread */
	bool may_use_register;
	unsigned int nr_events;
	struct perf_event_attr events[TT_MAX_CORE_KINDS];
};

static int open_event(const struct perf_event_attr *wanted)
{
	/* The kernel writes to it if it dislikes the size. */
	struct perf_event_attr attr = *wanted;

	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static int read_events(struct tt_slot *slot, uint64_t *value)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < slot->nr_events; i++) {
		uint64_t count;
		long length = syscall(SYS_read, slot->fds[i], &count, sizeof(count));

		if (length < 0)
			return tt_errno();
		/* This is how a pinned event says that it has lost its place on the PMU. */
		if (length != sizeof(count))
			return -EBUSY;
		sum += count;
	}
	*value = slot->last = sum;
	return 0;
}

static int fill_slot(const struct tallytrace_counter *counter, struct tt_slot *slot)
{
	uint64_t first;
	void *page;

	while (slot->nr_events < counter->nr_events) {
		int fd = open_event(&counter->events[slot->nr_events]);

		if (fd < 0)
			return tt_errno();
		slot->fds[slot->nr_events++] = fd;
	}
	if (counter->may_use_register) {
		/* It counts as locked memory. A thread that gets none can still use read(2). */
		page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, slot->fds[0], 0);
		slot->page = page == MAP_FAILED ? NULL : page;
	}
	return read_events(slot, &first);
}

/* A failure leaves nothing, so the next read tries again. */
static int open_own_slot(const struct tallytrace_counter *counter)
{
	struct tt_slot *slot;
	sigset_t saved;
	int error;

	tt_threads_lock(&saved);
	error = tt_thread_register();
	slot = tt_own_slot(counter->index);
	/* A signal handler may have come first. */
	if (slot && !slot->nr_events) {
		error = fill_slot(counter, slot);
		if (error)
			tt_slot_empty(slot);
	}
	tt_threads_unlock(&saved);
	return error;
}

static __attribute__((noinline)) int read_slowly(const struct tallytrace_counter *counter,
						 uint64_t *value)
{
	const struct tt_slot *slot = tt_own_slot(counter->index);
	int saved_errno = errno;
	int error = slot && slot->nr_events ? 0 : open_own_slot(counter);

	if (!error)
		error = read_events(&tt_self->slots[counter->index], value);
	errno = saved_errno;
	return error;
}

int tallytrace_counter_read(struct tallytrace_counter *counter, uint64_t *value)
{
	struct tt_slot *slot = tt_own_slot(counter->index);

	if (!slot || !slot->page || !tt_page_read(slot->page, tt_read_register, slot->last, value))
		return read_slowly(counter, value);
	slot->last = *value;
	return 0;
}

/*
 * With several kinds of core, one event would stand still on all but one of them. Their
 * registers differ too, and a thread that migrated in mid-read would fault, so none is used.
 */
static int spread_over_cores(struct tallytrace_counter *counter, const char *name,
			     const uint32_t *types, unsigned int nr_kinds)
{
	const struct perf_event_attr attr = counter->events[0];

	if (attr.type == PERF_TYPE_RAW)
		return tt_fail(-EINVAL, "counter '%s': the cores differ, so write PMU/TERMS/",
			       name);
	if (nr_kinds > TT_MAX_CORE_KINDS)
		return tt_fail(-EOPNOTSUPP, "counter '%s': there are more than %d kinds of core",
			       name, TT_MAX_CORE_KINDS);
	for (unsigned int i = 0; i < nr_kinds; i++) {
		counter->events[i] = attr;
		counter->events[i].config |= (uint64_t)types[i] << PERF_PMU_TYPE_SHIFT;
	}
	counter->nr_events = nr_kinds;
	return 0;
}

static int plan_events(struct tallytrace_counter *counter, const char *name)
{
	struct perf_event_attr *attr = &counter->events[0];
	uint32_t types[TT_MAX_CORE_KINDS];
	unsigned int nr_kinds;
	struct tt_spec spec;
	int error = tt_spec_parse(name, &spec);

	if (error)
		return error;
	if (!spec.user && !spec.kernel && !tt_spec_is_kernel_only(&spec))
		spec.user = true;
	tt_spec_to_attr(&spec, attr);
	/* Or else it would count part-time, unnoticed, when the PMU is crowded. */
	attr->pinned = 1;
	counter->nr_events = 1;
	if (spec.type == PERF_TYPE_SOFTWARE)
		return 0;

	nr_kinds = tt_pmu_core_types(types, ARRAY_SIZE(types));
	if (nr_kinds > 1)
		return spec.pmu[0] ? 0 : spread_over_cores(counter, name, types, nr_kinds);
	counter->may_use_register = true;
	if (!spec.pmu[0] || tt_pmu_has_term(spec.pmu, "rdpmc"))
		attr->config1 |= TT_CONFIG1_USER_ACCESS;
	return 0;
}

/* Most failures are the same for every thread, and here there can be a text for them. */
static int try_event(struct perf_event_attr *attr, const char *name)
{
	struct perf_event_attr trial = *attr;
	int fd;

	trial.disabled = 1;
	fd = open_event(&trial);
	if (fd < 0 && errno == EOPNOTSUPP && (attr->config1 & TT_CONFIG1_USER_ACCESS)) {
		/* A counter made of two chained registers works, but not from user space. */
		attr->config1 &= ~(uint64_t)TT_CONFIG1_USER_ACCESS;
		trial.config1 = attr->config1;
		fd = open_event(&trial);
	}
	if (fd >= 0) {
		close(fd);
		return 0;
	}
	if (errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV)
		return tt_fail(-EOPNOTSUPP, "this machine cannot count '%s'", name);
	if (errno == EACCES || errno == EPERM)
		return tt_fail(
			-EACCES,
			"counting '%s' needs CAP_PERFMON, or kernel.perf_event_paranoid at %d or less",
			name, attr->exclude_kernel ? 2 : 1);
	return tt_fail_errno("cannot count '%s' for one thread", name);
}

int tallytrace_counter_open(const char *name, struct tallytrace_counter **result)
{
	struct tallytrace_counter *counter = calloc(1, sizeof(*counter));
	int error, index;

	if (!counter)
		return tt_no_memory();
	error = plan_events(counter, name);
	for (unsigned int i = 0; !error && i < counter->nr_events; i++)
		error = try_event(&counter->events[i], name);
	index = error ?: tt_index_take();
	if (index < 0) {
		free(counter);
		return index;
	}
	counter->index = index;
	*result = counter;
	return 0;
}

void tallytrace_counter_close(struct tallytrace_counter *counter)
{
	if (!counter)
		return;
	tt_index_release(counter->index);
	free(counter);
}
