// SPDX-License-Identifier: MIT
/*
 * A dummy perf event on each CPU gives a record for each executable mapping, fork and exec, on the
 * trace's clock. Events bound to the traced tasks would do too, but they make each of their context
 * switches more expensive, which the trace would then count.
 */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/netlink.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <glib.h>

#include "sidecar/file-watch.h"
#include "sidecar/kernel-watch.h"
#include "sidecar/map-history.h"
#include "sidecar/map-scan.h"
#include "sidecar/map-watch.h"
#include "util/clock.h"

#define RING_BYTES ((size_t)256 << 10)
/* This is room for a mapping's three numbers and its build id. */
#define TEXT_HEAD 128
/* The rings are drained this often, which bounds what a recorder that is killed can lose. */
#define DRAIN_MS 250
/* Where each record wakes the thread, it rests this long, so that a flood comes in batches. */
#define REST_US	       1000
#define CPU_ONLINE     "online@/devices/system/cpu/cpu"
#define MODULE_ADDED   "add@/module/"
#define MODULE_REMOVED "remove@/module/"

enum {
	POLL_STOP,
	POLL_HOTPLUG,
	POLL_CPUS
};

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	union {
		struct {
			uint8_t id_size, reserved[3], id[BUILD_ID_MAX];
		};
		struct {
			uint64_t device, inode;
		};
	};
	uint32_t protection, flags;
	char path[];
};

union record {
	struct perf_event_header header;
	struct mmap_record mmap;
	struct {
		struct perf_event_header header;
		uint32_t pid, parent, tid;
	} task;
	struct {
		struct perf_event_header header;
		uint64_t id, count;
	} lost;
	struct {
		struct perf_event_header header;
		uint64_t address;
		uint32_t length;
		uint16_t type, flags;
		char name[1]; /* it goes on to a NUL */
	} symbol;
	char bytes[UINT16_MAX + 1];
};

struct ring {
	struct perf_event_mmap_page *page; /* NULL while its CPU is offline */
	uint64_t due, head; /* the first and the second reading of the head; see drain_all() */
};

struct map_watch {
	FILE *file;
	struct map_history *history; /* NULL if changes go straight to the file */
	/* These three are NULL unless copies are made. */
	struct copier *copier;
	struct file_watch *files;
	struct kernel_watch *kernel;
	uint64_t polled; /* when those last looked for changes that have no record */
	pthread_t thread;
	pthread_mutex_t lock; /* over all that the thread changes */
	pthread_mutex_t turn; /* held while waiting for @lock */
	int error;
	int cpus;
	size_t page_size;
	struct pollfd *polls; /* POLL_CPUS + cpus of them */
	struct ring *rings;
	union record record;
	char text[TEXT_HEAD + 4 * PATH_MAX]; /* of a mapping */
};

static void note(struct map_watch *watch, int error)
{
	if (!watch->error)
		watch->error = error;
}

/* The kernel gives the pid 0 to the processes outside our PID namespace. */
static void take_mapping(void *data, uint64_t time, const struct found_mapping *map)
{
	struct map_watch *watch = data;
	char *end = watch->text;
	const struct map_change change = { .time = time,
					   .pid = map->pid,
					   .start = map->start,
					   .length = map->length,
					   .is_anonymous = !strcmp(map->path, "//anon"),
					   .text = watch->text };

	if (!map->pid)
		return;
	end += snprintf(end, TEXT_HEAD, "%" PRIx64 " %" PRIx64 " %" PRIx64 " %s ", map->start,
			map->length, map->offset, map->id);
	/* A newline is escaped as in /proc/PID/maps, so that both sources give the same path. */
	for (size_t i = 0; map->path[i] && i < PATH_MAX; i++)
		end = map->path[i] == '\n' ? mempcpy(end, "\\012", 4) :
					     mempcpy(end, &map->path[i], 1);
	*end = '\0';
	if (watch->history)
		map_history_map(watch->history, &change);
	else
		fprintf(watch->file, "map %" PRIu64 " %" PRIu32 " %s\n", time, map->pid,
			watch->text);
	if (watch->files)
		file_watch_map(watch->files, map, time);
}

static void take_mmap_record(struct map_watch *watch, uint64_t time)
{
	const struct mmap_record *record = &watch->record.mmap;
	struct found_mapping map = { .pid = record->pid,
				     .entry = record->pid,
				     .inode = record->inode,
				     .start = record->start,
				     .length = record->length,
				     .offset = record->offset,
				     .path = record->path };

	map.parent_entry = watch->files ? file_watch_parent(watch->files, map.pid) : 0;
	/* The kernel gives an id only if the file's first page is in memory. */
	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		build_id_format(record->id, record->id_size, map.id);
	else
		mapped_file_identify(&map);
	take_mapping(watch, time, &map);
}

static void take_record(struct map_watch *watch, uint64_t time)
{
	const union record *record = &watch->record;
	struct map_history *history = watch->history;
	uint32_t pid = record->task.pid;

	switch (record->header.type) {
	case PERF_RECORD_MMAP2:
		take_mmap_record(watch, time);
		break;
	case PERF_RECORD_FORK:
		if (!pid || pid == record->task.parent)
			break;
		if (watch->files)
			file_watch_fork(watch->files, pid, record->task.parent);
		if (history)
			map_history_fork(history, time, pid, record->task.parent);
		else
			fprintf(watch->file, "fork %" PRIu64 " %" PRIu32 " %" PRIu32 "\n", time,
				pid, record->task.parent);
		break;
	case PERF_RECORD_COMM:
		if (!pid || !(record->header.misc & PERF_RECORD_MISC_COMM_EXEC))
			break;
		if (history)
			map_history_exec(history, time, pid);
		else
			fprintf(watch->file, "exec %" PRIu64 " %" PRIu32 "\n", time, pid);
		break;
	case PERF_RECORD_EXIT:
		if (history && pid == record->task.tid)
			map_history_exit(history, pid);
		if (watch->files && pid == record->task.tid)
			file_watch_exit(watch->files, pid);
		break;
	case PERF_RECORD_KSYMBOL:
		if (!(record->symbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
			kernel_watch_add(watch->kernel, time, record->symbol.address,
					 record->symbol.length,
					 record->bytes + offsetof(union record, symbol.name),
					 record->symbol.type == PERF_RECORD_KSYMBOL_TYPE_BPF);
		break;
	case PERF_RECORD_LOST:
		if (history)
			map_history_lose(history, time, record->lost.count);
		else
			fprintf(watch->file, "lost %" PRIu64 " %" PRIu64 "\n", time,
				record->lost.count);
		break;
	}
}

/* Records are aligned to 8 bytes, so neither a header nor a time ever wraps. */
static const char *ring_at(const struct map_watch *watch, const struct ring *ring,
			   uint64_t position)
{
	return (const char *)ring->page + watch->page_size + position % RING_BYTES;
}

static size_t next_size(const struct map_watch *watch, const struct ring *ring)
{
	return ((const struct perf_event_header *)ring_at(watch, ring, ring->page->data_tail))
		->size;
}

/* A record ends with its time. */
static uint64_t next_time(const struct map_watch *watch, const struct ring *ring)
{
	return *(const uint64_t *)ring_at(
		watch, ring, ring->page->data_tail + next_size(watch, ring) - sizeof(uint64_t));
}

static void take_next(struct map_watch *watch, struct ring *ring)
{
	uint64_t tail = ring->page->data_tail, time = next_time(watch, ring);
	size_t size = next_size(watch, ring), first = MIN(size, RING_BYTES - tail % RING_BYTES);

	memcpy(watch->record.bytes, ring_at(watch, ring, tail), first);
	memcpy(watch->record.bytes + first, ring_at(watch, ring, 0), size - first);
	/* Partner: the kernel's read of the tail. Our copy is done before it writes there again. */
	__atomic_store_n(&ring->page->data_tail, tail + size, __ATOMIC_RELEASE);
	take_record(watch, time);
}

static uint64_t head_of(const struct ring *ring)
{
	/* Partner: the kernel's store of the head. The records below it are whole. */
	return ring->page ? __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) : 0;
}

/* Returns the ring with the earliest record, or NULL once all that were due have been taken. */
static struct ring *earliest(const struct map_watch *watch)
{
	struct ring *found = NULL;
	bool any_due = false;

	for (struct ring *ring = watch->rings; ring < watch->rings + watch->cpus; ring++) {
		if (!ring->page || ring->page->data_tail >= ring->head)
			continue;
		any_due |= ring->page->data_tail < ring->due;
		if (!found || next_time(watch, ring) < next_time(watch, found))
			found = ring;
	}
	return any_due ? found : NULL;
}

/*
 * Takes the records in the order of their times. A child's mapping may show on one CPU just after
 * we missed its fork on another, so the heads are read twice: whatever led to a record of the first
 * reading is within the second.
 */
static void drain_all(struct map_watch *watch)
{
	struct ring *ring;

	for (int cpu = 0; cpu < watch->cpus; cpu++)
		watch->rings[cpu].due = head_of(&watch->rings[cpu]);
	for (int cpu = 0; cpu < watch->cpus; cpu++)
		watch->rings[cpu].head = head_of(&watch->rings[cpu]);
	while ((ring = earliest(watch)))
		take_next(watch, ring);
	if (fflush(watch->file))
		note(watch, -errno);
}

static void close_cpu(struct map_watch *watch, int cpu)
{
	if (!watch->rings[cpu].page)
		return;
	munmap(watch->rings[cpu].page, watch->page_size + RING_BYTES);
	close(watch->polls[POLL_CPUS + cpu].fd);
	watch->rings[cpu].page = NULL;
	watch->polls[POLL_CPUS + cpu].fd = -1;
}

static int open_cpu(struct map_watch *watch, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.ksymbol = !!watch->kernel,
		/* A file must be opened while its process lives, which may be a few milliseconds. */
		.wakeup_watermark = watch->files ? 1 : RING_BYTES / 4,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	void *ring;

	if (fd < 0)
		return errno == ENODEV ? 0 : -errno; /* ENODEV: the CPU is offline */
	ring = mmap(NULL, watch->page_size + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED) {
		int error = -errno;

		close(fd);
		return error;
	}
	watch->rings[cpu].page = ring;
	watch->polls[POLL_CPUS + cpu].fd = fd;
	return 0;
}

/*
 * Returns -1 on failure, which is no error: CPUs that come online later then go unwatched, and
 * modules are noticed later.
 */
static int listen_for_hotplug(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);

	if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof(address))) {
		close(fd);
		return -1;
	}
	return fd;
}

/* A perf event does not come back with its CPU, so it is opened again. */
static void follow_hotplug(struct map_watch *watch)
{
	char message[NAME_MAX] = "";
	long cpu;

	if (recv(watch->polls[POLL_HOTPLUG].fd, message, sizeof(message) - 1, 0) <= 0)
		return;
	if (watch->kernel && g_str_has_prefix(message, MODULE_REMOVED))
		kernel_watch_forget(watch->kernel, message + strlen(MODULE_REMOVED));
	if (watch->kernel &&
	    (g_str_has_prefix(message, MODULE_ADDED) || g_str_has_prefix(message, MODULE_REMOVED)))
		kernel_watch_poll(watch->kernel);
	if (!g_str_has_prefix(message, CPU_ONLINE))
		return;
	cpu = strtol(message + strlen(CPU_ONLINE), NULL, 10);
	if (cpu >= 0 && cpu < watch->cpus) {
		close_cpu(watch, (int)cpu);
		note(watch, open_cpu(watch, (int)cpu));
	}
}

/*
 * A mutex is not fair, so in a flood the thread would retake @lock before a snapshot could get it.
 * Waiting with @turn held makes the two take turns.
 */
static void take_lock(struct map_watch *watch)
{
	pthread_mutex_lock(&watch->turn);
	pthread_mutex_lock(&watch->lock);
	pthread_mutex_unlock(&watch->turn);
}

/* No record tells that a process has run, and no message that a module is running its start. */
static void poll_for_changes(struct map_watch *watch)
{
	if (!watch->files || now_ns() - watch->polled < DRAIN_MS * UINT64_C(1000000))
		return;
	watch->polled = now_ns();
	file_watch_poll(watch->files);
	kernel_watch_poll(watch->kernel);
}

static void finish_copies(struct map_watch *watch, GHFunc not_copied, void *data)
{
	if (!watch->files)
		return;
	file_watch_save(watch->files);
	kernel_watch_poll(watch->kernel);
	copier_finish(watch->copier, not_copied, data);
}

static void *run(void *argument)
{
	struct map_watch *watch = argument;

	do {
		poll(watch->polls, (nfds_t)POLL_CPUS + watch->cpus, DRAIN_MS);
		take_lock(watch);
		drain_all(watch);
		if (watch->polls[POLL_HOTPLUG].revents)
			follow_hotplug(watch);
		for (int cpu = 0; cpu < watch->cpus; cpu++) {
			if (watch->polls[POLL_CPUS + cpu].revents & (POLLHUP | POLLERR))
				close_cpu(watch, cpu);
		}
		poll_for_changes(watch);
		pthread_mutex_unlock(&watch->lock);
		if (watch->files)
			usleep(REST_US);
	} while (!watch->polls[POLL_STOP].revents);
	return NULL;
}

static void destroy(struct map_watch *watch)
{
	for (int cpu = 0; cpu < watch->cpus; cpu++)
		close_cpu(watch, cpu);
	for (int i = 0; i < POLL_CPUS; i++) {
		if (watch->polls[i].fd >= 0)
			close(watch->polls[i].fd);
	}
	map_history_destroy(watch->history);
	g_clear_pointer(&watch->files, file_watch_destroy);
	g_clear_pointer(&watch->copier, copier_destroy);
	g_clear_pointer(&watch->kernel, kernel_watch_destroy);
	pthread_mutex_destroy(&watch->turn);
	pthread_mutex_destroy(&watch->lock);
	free(watch->rings);
	free(watch->polls);
	free(watch);
}

static struct map_watch *create(FILE *file)
{
	struct map_watch *watch = calloc(1, sizeof(*watch));

	if (!watch)
		return NULL;
	watch->file = file;
	watch->cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
	watch->page_size = (size_t)sysconf(_SC_PAGESIZE);
	watch->polls = calloc((size_t)POLL_CPUS + watch->cpus, sizeof(*watch->polls));
	watch->rings = calloc(watch->cpus, sizeof(*watch->rings));
	if (!watch->polls || !watch->rings) {
		free(watch->rings);
		free(watch->polls);
		free(watch);
		return NULL;
	}
	pthread_mutex_init(&watch->lock, NULL);
	pthread_mutex_init(&watch->turn, NULL);
	for (int i = 0; i < POLL_CPUS + watch->cpus; i++)
		watch->polls[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	return watch;
}

static int start(FILE *file, int folder, const struct map_watch_request *request,
		 struct map_watch **result)
{
	struct map_watch *watch = create(file);
	int error = 0;

	if (!watch)
		return -ENOMEM;
	watch->history = request->on_demand ? map_history_create(request->pid) : NULL;
	if (request->copies) {
		watch->copier = copier_create(folder, request->on_demand);
		watch->files = file_watch_create(watch->copier, request->pid, request->will_exec);
		watch->kernel = kernel_watch_create(folder);
	}
	watch->polls[POLL_STOP].fd = eventfd(0, EFD_CLOEXEC);
	if (watch->polls[POLL_STOP].fd < 0)
		error = -errno;
	watch->polls[POLL_HOTPLUG].fd = listen_for_hotplug();
	/* The events are opened before /proc is read, so that no mapping falls between the two. */
	for (int cpu = 0; !error && cpu < watch->cpus; cpu++)
		error = open_cpu(watch, cpu);
	error = error ?: map_scan(request->pid, take_mapping, watch);
	if (!error)
		error = fflush(file) ? -errno : -pthread_create(&watch->thread, NULL, run, watch);
	if (error) {
		destroy(watch);
		return error;
	}
	*result = watch;
	return 0;
}

/* The threads get the mask that they are started with, and must leave signals to the main one. */
int map_watch_start(FILE *file, int folder, const struct map_watch_request *request,
		    struct map_watch **result)
{
	sigset_t all, old;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	error = start(file, folder, request, result);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return error;
}

/* Adds all of @text or none of it. */
static int append(int fd, const char *text, size_t size)
{
	off_t end = lseek(fd, 0, SEEK_END);

	for (size_t done = 0; done < size;) {
		ssize_t length = pwrite(fd, text + done, size - done, end + (off_t)done);

		if (length <= 0) {
			int error = length ? -errno : -EIO;

			return ftruncate(fd, end) ? -errno : error;
		}
		done += (size_t)length;
	}
	return 0;
}

int map_watch_save(struct map_watch *watch, GHFunc not_copied, void *data)
{
	char *text = NULL;
	size_t size = 0;
	FILE *lines = open_memstream(&text, &size);
	int error;

	if (!lines)
		return -ENOMEM;
	take_lock(watch);
	drain_all(watch);
	map_history_print(watch->history, lines);
	error = fclose(lines) ? -ENOMEM : append(fileno(watch->file), text, size);
	if (!error)
		map_history_mark_saved(watch->history);
	finish_copies(watch, not_copied, data);
	if (!error && watch->copier)
		error = copier_save(watch->copier);
	pthread_mutex_unlock(&watch->lock);
	free(text);
	return error;
}

int map_watch_stop(struct map_watch *watch, GHFunc not_copied, void *data)
{
	int error;

	eventfd_write(watch->polls[POLL_STOP].fd, 1);
	pthread_join(watch->thread, NULL);
	finish_copies(watch, not_copied, data);
	if (watch->kernel)
		note(watch, kernel_watch_destroy(g_steal_pointer(&watch->kernel)));
	if (ferror(watch->file))
		note(watch, -EIO);
	if (fclose(watch->file))
		note(watch, -errno);
	error = watch->error;
	destroy(watch);
	return error;
}
