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
	/*
	 * Set if a kind of core was wholly offline at the open. It has no event, so a thread that
	 * runs there gets an error.
	 */
	bool cores_offline;
	unsigned int nr_events;
	struct perf_event_attr events[TT_MAX_CORE_KINDS];
};

static int open_event(const struct perf_event_attr *wanted)
{
	/* The kernel writes to it if it dislikes the size. */
	struct perf_event_attr attr = *wanted;

	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* What read(2) gives. */
struct reading {
	uint64_t count;
	uint64_t enabled_ns, running_ns;
};

/* Also gives the time that the thread has run on cores where none of the events counts. */
static int add_events(const struct tt_slot *slot, uint64_t *sum, uint64_t *missed_ns)
{
	uint64_t enabled_ns = 0, running_ns = 0;

	*sum = 0;
	/* The last that was opened is read first, so its time lies within that of the others. */
	for (unsigned int i = slot->nr_events; i--;) {
		struct reading reading;
		long length = syscall(SYS_read, slot->fds[i], &reading, sizeof(reading));

		if (length < 0)
			return tt_errno();
		/* This is how a pinned event says that it has lost its place on the PMU. */
		if (length != sizeof(reading))
			return -EBUSY;
		*sum += reading.count;
		running_ns += reading.running_ns;
		if (i == slot->nr_events - 1)
			enabled_ns = reading.enabled_ns;
	}
	*missed_ns = enabled_ns > running_ns ? enabled_ns - running_ns : 0;
	return 0;
}

static int read_events(const struct tallytrace_counter *counter, struct tt_slot *slot,
		       uint64_t *value, uint64_t *missed_ns)
{
	uint64_t sum;
	int error = add_events(slot, &sum, missed_ns);

	if (error)
		return error;
	if (*missed_ns && (counter->cores_offline || slot->nr_events < counter->nr_events))
		return -ENODEV;
	*value = slot->last = sum;
	return 0;
}

static int fill_slot(const struct tallytrace_counter *counter, struct tt_slot *slot)
{
	uint64_t first, missed_ns;
	void *page;

	for (unsigned int i = 0; i < counter->nr_events; i++) {
		int fd = open_event(&counter->events[i]);

		/* ENOMEM is also x86's error for a kind of core that has gone wholly offline. */
		if (fd < 0 && errno != ENOMEM)
			return tt_errno();
		if (fd >= 0)
			slot->fds[slot->nr_events++] = fd;
	}
	if (!slot->nr_events)
		return -ENOMEM;
	if (counter->may_use_register) {
		/* It counts as locked memory. A thread that gets none can still use read(2). */
		page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, slot->fds[0], 0);
		slot->page = page == MAP_FAILED ? NULL : page;
	}
	return read_events(counter, slot, &first, &missed_ns);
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

static int read_slowly(const struct tallytrace_counter *counter, uint64_t *value,
		       uint64_t *missed_ns)
{
	const struct tt_slot *slot = tt_own_slot(counter->index);
	int saved_errno = errno;
	int error = slot && slot->nr_events ? 0 : open_own_slot(counter);

	if (!error)
		error = read_events(counter, &tt_self->slots[counter->index], value, missed_ns);
	errno = saved_errno;
	return error;
}

static __attribute__((noinline)) int read_count(const struct tallytrace_counter *counter,
						uint64_t *value)
{
	uint64_t missed_ns;

	return read_slowly(counter, value, &missed_ns);
}

int tallytrace_counter_missed(struct tallytrace_counter *counter, uint64_t *ns)
{
	uint64_t value;

	return read_slowly(counter, &value, ns);
}

int tallytrace_counter_read(struct tallytrace_counter *counter, uint64_t *value)
{
	struct tt_slot *slot = tt_own_slot(counter->index);

	if (!slot || !slot->page || !tt_page_read(slot->page, tt_read_register, slot->last, value))
		return read_count(counter, value);
	slot->last = *value;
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
	/* x86 has a second error for a cache event that a core lacks. */
	if (errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV ||
	    (errno == EINVAL && attr->type == PERF_TYPE_HW_CACHE))
		return tt_fail(-EOPNOTSUPP, "this machine cannot count '%s'", name);
	if (errno == EINVAL && strstr(name, "topdown-"))
		return tt_fail(-EINVAL, "'%s' counts only in a group that slots leads", name);
	if (errno == EACCES || errno == EPERM)
		return tt_fail(
			-EACCES,
			"counting '%s' needs CAP_PERFMON, or kernel.perf_event_paranoid at %d or less",
			name, attr->exclude_kernel ? 2 : 1);
	return tt_fail_errno("cannot count '%s' for one thread", name);
}

static int add_event(struct tallytrace_counter *counter, struct perf_event_attr attr,
		     const char *name)
{
	int error = try_event(&attr, name);

	if (!error)
		counter->events[counter->nr_events++] = attr;
	return error;
}

/* With several kinds of core, one event would stand still on all but one of them. */
static int spread_over_cores(struct tallytrace_counter *counter, const struct perf_event_attr *attr,
			     const struct tt_cores *cores, const char *name)
{
	if (cores->too_many)
		return tt_fail(-EOPNOTSUPP, "counter '%s': there are more than %d kinds of core",
			       name, TT_MAX_CORE_KINDS);
	for (unsigned int i = 0; i < cores->count; i++) {
		struct perf_event_attr own = *attr;
		int error;

		/* x86 opens no event for a kind of core while all of them are offline. */
		if (!cores->kinds[i].cpus[0]) {
			counter->cores_offline = true;
			continue;
		}
		tt_attr_set_core(&own, cores->kinds[i].type);
		error = add_event(counter, own, name);
		if (error && error != -EOPNOTSUPP)
			return error;
	}
	return counter->nr_events ? 0 :
				    tt_fail(-EOPNOTSUPP, "this machine cannot count '%s'", name);
}

static bool registers_are_wanted(void)
{
	const char *setting = secure_getenv("TALLYTRACE_RDPMC");

	return !setting || strcmp(setting, "0") != 0;
}

static int plan_events(struct tallytrace_counter *counter, const char *name)
{
	struct perf_event_attr attr;
	struct tt_cores cores;
	struct tt_spec spec;
	int error = tt_spec_parse(name, &spec);

	if (error)
		return error;
	if (!spec.user && !spec.kernel && !tt_spec_is_kernel_only(&spec))
		spec.user = true;
	tt_spec_to_attr(&spec, &attr);
	/* An event that is not pinned would count part-time, unnoticed, when the PMU is crowded. */
	attr.pinned = 1;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	tt_pmu_find_cores(&cores);
	if (cores.count > 1 && tt_spec_is_for_any_core(&spec))
		return spread_over_cores(counter, &attr, &cores, name);
	/* The kinds of core differ in their registers, so a thread that migrated could fault. */
	counter->may_use_register = spec.type != PERF_TYPE_SOFTWARE && cores.count <= 1 &&
				    registers_are_wanted();
	if (counter->may_use_register && (!spec.pmu[0] || tt_pmu_has_term(spec.pmu, "rdpmc")))
		attr.config1 |= TT_CONFIG1_USER_ACCESS;
	return add_event(counter, attr, name);
}

int tallytrace_counter_open(const char *name, struct tallytrace_counter **result)
{
	struct tallytrace_counter *counter = calloc(1, sizeof(*counter));
	int error, index;

	if (!counter)
		return tt_no_memory();
	error = plan_events(counter, name);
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
