// SPDX-License-Identifier: MIT
/*
 * A dummy perf event on each CPU gives a record for each executable mapping, fork and exec, on the
 * trace's clock. Events bound to the traced tasks would do too, but they make each of their context
 * switches dearer, which the trace would then count.
 */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/netlink.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "build-id.h"
#include "map-watch.h"

#define RING_BYTES ((size_t)256 << 10)
/* How much a recorder that is killed can lose, and how stale a flight snapshot's mappings are. */
#define DRAIN_MS   250
#define CPU_ONLINE "online@/devices/system/cpu/cpu"

enum {
	POLL_STOP,
	POLL_HOTPLUG,
	POLL_CPUS
};

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	uint8_t id_size, reserved[3], id[BUILD_ID_MAX];
	uint32_t protection, flags;
	char path[];
};

union record {
	struct perf_event_header header;
	struct mmap_record mmap;
	struct {
		struct perf_event_header header;
		uint32_t pid, parent;
	} task;
	struct {
		struct perf_event_header header;
		uint64_t id, count;
	} lost;
	char bytes[UINT16_MAX + 1];
};

struct map_watch {
	FILE *file;
	pthread_t thread;
	int error;
	int cpus;
	size_t page_size;
	struct pollfd *polls; /* POLL_CPUS + cpus of them */
	struct perf_event_mmap_page **rings;
	union record record;
};

static void note(struct map_watch *watch, int error)
{
	if (!watch->error)
		watch->error = error;
}

static void write_mapping(struct map_watch *watch, uint64_t time, const struct mmap_record *map,
			  const char *id, const char *path)
{
	fprintf(watch->file, "map %" PRIu64 " %" PRIu32 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %s ",
		time, map->pid, map->start, map->length, map->offset, id);
	/* The same escape as in /proc/PID/maps. */
	for (; *path; path++) {
		if (*path == '\n')
			fputs("\\012", watch->file);
		else
			fputc(*path, watch->file);
	}
	fputc('\n', watch->file);
}

static void read_build_id(const char *path, char id[BUILD_ID_TEXT_SIZE])
{
	Elf *elf = elf_open(path);

	build_id_of(elf, id);
	elf_end(elf);
}

static void write_record(struct map_watch *watch)
{
	const union record *record = &watch->record;
	char id[BUILD_ID_TEXT_SIZE];
	uint64_t time;

	memcpy(&time, record->bytes + record->header.size - sizeof(time), sizeof(time));
	switch (record->header.type) {
	case PERF_RECORD_MMAP2:
		/* The kernel gives an id only if the file's first page is in memory. */
		if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			build_id_format(record->mmap.id, record->mmap.id_size, id);
		else
			read_build_id(record->mmap.path, id);
		write_mapping(watch, time, &record->mmap, id, record->mmap.path);
		break;
	case PERF_RECORD_FORK:
		if (record->task.pid != record->task.parent)
			fprintf(watch->file, "fork %" PRIu64 " %" PRIu32 " %" PRIu32 "\n", time,
				record->task.pid, record->task.parent);
		break;
	case PERF_RECORD_COMM:
		if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			fprintf(watch->file, "exec %" PRIu64 " %" PRIu32 "\n", time,
				record->task.pid);
		break;
	case PERF_RECORD_LOST:
		fprintf(watch->file, "lost %" PRIu64 " %" PRIu64 "\n", time, record->lost.count);
		break;
	}
}

static void drain(struct map_watch *watch, struct perf_event_mmap_page *ring)
{
	const char *data = (const char *)ring + watch->page_size;
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->data_tail;

	while (tail < head) {
		/* Records are aligned to the size of their header, so a header never wraps. */
		size_t at = tail % RING_BYTES;
		size_t size = ((const struct perf_event_header *)(data + at))->size;
		size_t first = size < RING_BYTES - at ? size : RING_BYTES - at;

		memcpy(watch->record.bytes, data + at, first);
		memcpy(watch->record.bytes + first, data, size - first);
		write_record(watch);
		tail += size;
	}
	__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
}

static void drain_all(struct map_watch *watch)
{
	for (int cpu = 0; cpu < watch->cpus; cpu++) {
		if (watch->rings[cpu])
			drain(watch, watch->rings[cpu]);
	}
	if (fflush(watch->file))
		note(watch, -errno);
}

static void close_cpu(struct map_watch *watch, int cpu)
{
	if (!watch->rings[cpu])
		return;
	munmap(watch->rings[cpu], watch->page_size + RING_BYTES);
	close(watch->polls[POLL_CPUS + cpu].fd);
	watch->rings[cpu] = NULL;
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
		.wakeup_watermark = RING_BYTES / 4,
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
	watch->rings[cpu] = ring;
	watch->polls[POLL_CPUS + cpu].fd = fd;
	return 0;
}

/* Returns -1 on failure, after which only CPUs that come online go unwatched. */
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

/* A perf event does not come back with its CPU. */
static void follow_hotplug(struct map_watch *watch)
{
	char message[sizeof(CPU_ONLINE) + 16] = "";
	long cpu;

	if (recv(watch->polls[POLL_HOTPLUG].fd, message, sizeof(message) - 1, 0) <= 0 ||
	    strncmp(message, CPU_ONLINE, strlen(CPU_ONLINE)) != 0)
		return;
	cpu = strtol(message + strlen(CPU_ONLINE), NULL, 10);
	if (cpu >= 0 && cpu < watch->cpus) {
		close_cpu(watch, (int)cpu);
		note(watch, open_cpu(watch, (int)cpu));
	}
}

static void *run(void *argument)
{
	struct map_watch *watch = argument;

	do {
		poll(watch->polls, (nfds_t)POLL_CPUS + watch->cpus, DRAIN_MS);
		drain_all(watch);
		if (watch->polls[POLL_HOTPLUG].revents)
			follow_hotplug(watch);
		for (int cpu = 0; cpu < watch->cpus; cpu++) {
			if (watch->polls[POLL_CPUS + cpu].revents & (POLLHUP | POLLERR))
				close_cpu(watch, cpu);
		}
	} while (!watch->polls[POLL_STOP].revents);
	return NULL;
}

static char *skip_word(char *text)
{
	text += strspn(text, " ");
	text += strcspn(text, " ");
	return text + strspn(text, " ");
}

/* @line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static void store_maps_line(struct map_watch *watch, uint32_t pid, char *line)
{
	char *permissions = skip_word(line);
	char *offset = skip_word(permissions);
	char *path = skip_word(skip_word(skip_word(offset)));
	struct mmap_record map = { .pid = pid };
	char id[BUILD_ID_TEXT_SIZE];
	char link[80];
	uint64_t end;

	if (strlen(permissions) < 3 || permissions[2] != 'x')
		return;
	map.start = strtoull(line, &line, 16);
	end = strtoull(line + 1, NULL, 16);
	map.length = end - map.start;
	map.offset = strtoull(offset, NULL, 16);
	path[strcspn(path, "\n")] = '\0';

	/* The link reaches files that are deleted or in a container, but needs privilege. */
	snprintf(link, sizeof(link), "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, pid,
		 map.start, end);
	read_build_id(access(link, R_OK) ? path : link, id);
	write_mapping(watch, 0, &map, id, *path ? path : "//anon");
}

/* A process may be gone by now, which is no error. */
static void store_process(struct map_watch *watch, uint32_t pid)
{
	char *line = NULL;
	size_t size = 0;
	char path[32];
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/maps", pid);
	maps = fopen(path, "re");
	if (!maps)
		return;
	while (getline(&line, &size, maps) > 0)
		store_maps_line(watch, pid, line);
	free(line);
	fclose(maps);
}

static int store_processes(struct map_watch *watch)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;

	if (!proc)
		return -errno;
	while ((entry = readdir(proc))) {
		uint32_t pid = (uint32_t)strtoul(entry->d_name, NULL, 10);

		if (pid)
			store_process(watch, pid);
	}
	closedir(proc);
	return 0;
}

static int start_thread(struct map_watch *watch)
{
	sigset_t all, old;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	error = -pthread_create(&watch->thread, NULL, run, watch);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return error;
}

static void destroy(struct map_watch *watch)
{
	for (int cpu = 0; cpu < watch->cpus; cpu++)
		close_cpu(watch, cpu);
	for (int i = 0; i < POLL_CPUS; i++) {
		if (watch->polls[i].fd >= 0)
			close(watch->polls[i].fd);
	}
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
	watch->rings = calloc(watch->cpus, sizeof(struct perf_event_mmap_page *));
	if (!watch->polls || !watch->rings) {
		free(watch->rings);
		free(watch->polls);
		free(watch);
		return NULL;
	}
	for (int i = 0; i < POLL_CPUS + watch->cpus; i++)
		watch->polls[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	return watch;
}

int map_watch_start(FILE *file, pid_t pid, struct map_watch **result)
{
	struct map_watch *watch = create(file);
	int error = 0;

	if (!watch)
		return -ENOMEM;
	watch->polls[POLL_STOP].fd = eventfd(0, EFD_CLOEXEC);
	if (watch->polls[POLL_STOP].fd < 0)
		error = -errno;
	watch->polls[POLL_HOTPLUG].fd = listen_for_hotplug();
	/* The events come before /proc, so that no mapping falls between the two. */
	for (int cpu = 0; !error && cpu < watch->cpus; cpu++)
		error = open_cpu(watch, cpu);
	if (!error && pid < 0)
		error = store_processes(watch);
	else if (!error)
		store_process(watch, (uint32_t)pid);
	if (!error)
		error = fflush(file) ? -errno : start_thread(watch);
	if (error) {
		destroy(watch);
		return error;
	}
	*result = watch;
	return 0;
}

int map_watch_stop(struct map_watch *watch)
{
	int error;

	eventfd_write(watch->polls[POLL_STOP].fd, 1);
	pthread_join(watch->thread, NULL);
	if (ferror(watch->file))
		note(watch, -EIO);
	if (fclose(watch->file))
		note(watch, -errno);
	error = watch->error;
	destroy(watch);
	return error;
}
