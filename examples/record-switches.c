// SPDX-License-Identifier: MIT
/*
 * Records a second of context switches, each with its CPU's page faults, by ioctls alone:
 *
 *	insmod lttng-tracer.ko && record-switches DIR && babeltrace2 DIR
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <tallytrace/lttng-abi.h>
#include <unistd.h>

static char packet[1 << 20];

static int must(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

/* Moves the stream's finished packets to a new file. A longer recording would poll(2) and repeat. */
static void save(int stream, const char *name)
{
	int file = must(open(name, O_WRONLY | O_CREAT | O_EXCL, 0600), name);
	unsigned long size;

	while (!ioctl(stream, LTTNG_GET_NEXT)) {
		must(ioctl(stream, LTTNG_PADDED_SIZE, &size), "the packet's size");
		if (pread(stream, packet, size, 0) != (ssize_t)size ||
		    write(file, packet, size) != (ssize_t)size)
			err(1, "copying a packet to %s", name);
		must(ioctl(stream, LTTNG_PUT_NEXT), "giving the packet back");
	}
	if (errno != EAGAIN && errno != ENODATA)
		err(1, "reading %s", name);
	must(close(file), name);
}

int main(int argc, char **argv)
{
	const struct lttng_abi_channel buffers = { .subbuf_size = sizeof(packet),
						   .subbuf_count = 4 };
	const struct lttng_abi_event switches = { .name = "sched_switch" };
	const struct lttng_abi_context faults = {
		.type = LTTNG_CONTEXT_PERF_COUNTER,
		.perf = { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, "perf_cpu_page_fault" },
	};
	int root, session, metadata, channel, stream;
	char name[32];

	if (argc != 2)
		errx(2, "usage: record-switches DIR");
	root = must(open("/proc/lttng", O_RDWR), "/proc/lttng");
	session = must(ioctl(root, LTTNG_SESSION), "making a session");
	metadata = must(ioctl(session, LTTNG_METADATA, &buffers), "making the metadata");
	channel = must(ioctl(session, LTTNG_CHANNEL, &buffers), "making a channel");
	must(ioctl(channel, LTTNG_CONTEXT, &faults), "adding the counter");
	must(ioctl(must(ioctl(channel, LTTNG_EVENT, &switches), "adding the event"), LTTNG_ENABLE),
	     "enabling the event");
	must(mkdir(argv[1], 0700) ?: chdir(argv[1]), argv[1]);

	must(ioctl(session, LTTNG_START), "starting");
	sleep(1);
	must(ioctl(session, LTTNG_STOP), "stopping");

	save(must(ioctl(metadata, LTTNG_STREAM), "opening the metadata"), "metadata");
	for (int i = 0; (stream = ioctl(channel, LTTNG_STREAM)) >= 0; i++) {
		snprintf(name, sizeof(name), "stream_%d", i);
		save(stream, name);
	}
	if (errno != ENOENT)
		err(1, "opening a stream");
	return 0;
}
