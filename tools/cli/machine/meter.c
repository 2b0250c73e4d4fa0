// SPDX-License-Identifier: MIT
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <tallytrace.h>

#include "machine/affinity.h"
#include "machine/meter.h"
#include "util/clock.h"
#include "util/cpus.h"

#define RUNS	  5
#define SLOTS_MAX 64
/* Together these wait longer than perf takes to give each of a few unpinned events its turn. */
#define TURN_WAITS   20
#define TURN_WAIT_US 4000

enum placement {
	PINNED,
	DISABLED,
	IN_GROUP,
};

static int open_counter(const char *counter, enum placement placement, int leader)
{
	struct perf_event_attr attr;
	int fd = tallytrace_counter_describe_on(counter, sched_getcpu(), &attr, sizeof(attr));

	if (fd)
		return fd;
	attr.pinned = placement == PINNED;
	attr.disabled = placement == DISABLED;
	fd = (int)syscall(SYS_perf_event_open, &attr, -1, sched_getcpu(), leader,
			  PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0)
		return fd;
	/* x86 gives EINVAL, and not ENOENT, for a cache event that a core lacks. */
	if (errno == EINVAL && attr.type == PERF_TYPE_HW_CACHE)
		return -EOPNOTSUPP;
	return errno == ENOENT || errno == ENODEV ? -EOPNOTSUPP : -errno;
}

int meter_open(const char *counter)
{
	return open_counter(counter, PINNED, -1);
}

/* A pinned event that has no slot reads as the end of a file. */
bool meter_read(int fd, uint64_t *value)
{
	if (fd >= 0)
		return read(fd, value, sizeof(*value)) == sizeof(*value);
	*value = now_ns();
	return true;
}

int meter_measure(const char *counter, void (*work)(void), uint64_t *growth)
{
	int fd = counter ? meter_open(counter) : -1, error = 0;

	if (counter && fd < 0)
		return fd;
	*growth = UINT64_MAX;
	for (int run = 0; run < RUNS && !error; run++) {
		uint64_t before, after;
		bool counting = meter_read(fd, &before);

		work();
		if (!counting || !meter_read(fd, &after))
			error = -EBUSY;
		else if (after - before < *growth)
			*growth = after - before;
	}
	if (fd >= 0)
		close(fd);
	return error;
}

int meter_probe(const char *counter)
{
	int fd = open_counter(counter, DISABLED, -1);

	return fd < 0 ? fd : close(fd);
}

int meter_probe_anywhere(const char *counter)
{
	struct cpus allowed;
	int error = meter_probe(counter);

	cpus_get_own(&allowed);
	for (unsigned int cpu = 0; error == -EOPNOTSUPP && visit_cpu(&cpu); cpu++)
		error = meter_probe(counter);
	cpus_set_own(&allowed);
	return error;
}

bool meter_is_software(const char *counter)
{
	struct perf_event_attr attr;

	return !tallytrace_counter_describe(counter, &attr, sizeof(attr)) &&
	       attr.type == PERF_TYPE_SOFTWARE;
}

/* A group counts only while all of its members have a slot. */
static bool group_runs(int leader, int member)
{
	uint64_t count = 0;

	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	for (int waits = 0; meter_read(member, &count) && !count && waits < TURN_WAITS; waits++)
		usleep(TURN_WAIT_US);
	ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	return count;
}

/*
 * This grows a group until it no longer runs. Pinned events would be simpler, but would push those
 * of other programs into the error state.
 */
int meter_free_slots(void)
{
	int fds[SLOTS_MAX], count = 0;

	for (; count < SLOTS_MAX; count++) {
		int fd = count ? open_counter("cycles", IN_GROUP, fds[0]) :
				 open_counter("cycles", DISABLED, -1);

		if (fd < 0 && !count)
			return fd;
		if (fd < 0)
			break;
		fds[count] = fd;
		if (!group_runs(fds[0], fd)) {
			close(fd);
			break;
		}
	}
	for (int i = count; i--;)
		close(fds[i]);
	return count;
}
