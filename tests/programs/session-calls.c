// SPDX-License-Identifier: MIT
/* session-calls SCENARIO FOLDER: puts libtallytrace's sessions and marks through one scenario. */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tallytrace.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

static struct tallytrace_session *session;
static struct tallytrace_channel *channel;

static void check(int result)
{
	if (result < 0)
		errx(1, "%s: %s", strerrorname_np(-result), tallytrace_error());
}

static void show(int result)
{
	printf("%s: %s\n", result < 0 ? strerrorname_np(-result) : "ok",
	       result < 0 ? tallytrace_error() : "");
}

static void show_stat(enum tallytrace_stat stat)
{
	uint64_t value;

	check(tallytrace_session_stat(session, stat, &value));
	printf("%" PRIu64 "\n", value);
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "sched_setaffinity");
}

/* Four packets of a page each, which take marks. */
static void prepare(unsigned int flags, const cpu_set_t *cpus)
{
	check(tallytrace_session_create("test", flags, &session));
	check(tallytrace_channel_create(session, "marks", getpagesize(), 4, cpus, sizeof(*cpus),
					&channel));
	check(tallytrace_channel_enable(channel, TALLYTRACE_TRACEPOINT, "tallytrace_*", NULL));
	if (!flags)
		check(tallytrace_session_set_output(session, "trace"));
	move_to(0);
}

static void mark_range(uint64_t first, uint64_t end)
{
	while (first < end) {
		if (tallytrace_mark("n", first++) != 1)
			errx(1, "a mark was not written");
	}
}

/* Fills the buffer twice, the second time with no packet afterwards to tell of it. */
static void overflow(void)
{
	prepare(0, NULL);
	check(tallytrace_session_start(session));
	mark_range(0, 5000);
	check(tallytrace_session_consume(session, -1));
	mark_range(5000, 10000);
	check(tallytrace_session_stop(session));
	show_stat(TALLYTRACE_STAT_EVENTS_LOST);
	show_stat(TALLYTRACE_STAT_BYTES_WRITTEN);
	show_stat(TALLYTRACE_STAT_BYTES_BUFFERED);
}

/* Ends with no stop, and has an event that is declared while it runs. */
static void restart(void)
{
	prepare(0, NULL);
	check(tallytrace_session_follow(session, getpid()));
	check(tallytrace_session_start(session));
	mark_range(0, 3);
	check(tallytrace_session_stop(session));
	if (tallytrace_mark("unheard", 0))
		errx(1, "a session that has stopped still listens");
	check(tallytrace_session_start(session));
	check(tallytrace_channel_enable(channel, TALLYTRACE_SYSCALL_EXIT, "getppid", NULL));
	syscall(SYS_getppid);
	mark_range(3, 6);
}

static void snapshots(void)
{
	prepare(TALLYTRACE_SESSION_OVERWRITE, NULL);
	check(tallytrace_session_start(session));
	mark_range(0, 100);
	check(tallytrace_session_snapshot(session, "first"));
	check(tallytrace_session_snapshot(session, "again"));
	mark_range(100, 10000);
	check(tallytrace_session_stop(session));
	check(tallytrace_session_snapshot(session, "last"));
	show(tallytrace_session_snapshot(session, "last"));
}

static void one_cpu(void)
{
	cpu_set_t second;

	CPU_ZERO(&second);
	CPU_SET(1, &second);
	prepare(0, &second);
	check(tallytrace_session_start(session));
	mark_range(0, 1);
	move_to(1);
	mark_range(1, 2);
	show_stat(TALLYTRACE_STAT_STREAMS);
}

static void names(void)
{
	char name[257] = "";

	prepare(0, NULL);
	check(tallytrace_session_start(session));
	memset(name, 'x', 256);
	printf("%d %d %d %d\n", tallytrace_mark(name, 0), tallytrace_mark("", 0),
	       tallytrace_mark(NULL, 0), tallytrace_mark(name + 1, UINT64_MAX));
}

/* The first mark finds no module. */
static void late_module(void)
{
	if (tallytrace_mark("unheard", 0) || system("modprobe lttng-tracer"))
		errx(1, "the module was there at first, or does not load");
	prepare(0, NULL);
	check(tallytrace_session_start(session));
	usleep(1100000);
	mark_range(0, 1);
}

static void notifications(void)
{
	static const char *const captures[] = { "value", "name", "$ctx.tid", "nothing" };
	uint64_t token, count = 0, dropped;
	struct tallytrace_notifier *notifier;
	struct tallytrace_filter *odd;
	int64_t values[ARRAY_SIZE(captures)];
	uint32_t present;
	int got;

	check(tallytrace_filter_create("value & 1", &odd));
	check(tallytrace_notifier_create(captures, ARRAY_SIZE(captures), &notifier));
	check(tallytrace_notifier_add(notifier, TALLYTRACE_TRACEPOINT, "tallytrace_mark", odd, 77));
	mark_range(0, 10000);
	while ((got = tallytrace_notifier_read(notifier, &token, values, &present)) == 1) {
		if (token != 77 || present != 5 || values[0] != 2 * (int64_t)count++ + 1 ||
		    values[2] != getpid())
			errx(1, "notification %" PRIu64 " is wrong", count);
	}
	check(got);
	check(tallytrace_notifier_dropped(notifier, &dropped));
	printf("%" PRIu64 " %" PRIu64 "\n", count, dropped);
	tallytrace_notifier_destroy(notifier);
	tallytrace_filter_destroy(odd);
}

static void mistakes(void)
{
	struct tallytrace_channel *other;
	struct tallytrace_filter *filter;

	show(tallytrace_session_create("test", 8, &session));
	check(tallytrace_session_create("test", 0, &session));
	show(tallytrace_session_start(session));
	show(tallytrace_channel_create(session, "../up", 1 << 16, 2, NULL, 0, &channel));
	show(tallytrace_channel_create(session, "c", 100000, 2, NULL, 0, &channel));
	show(tallytrace_channel_create(session, "c", 1 << 30, 2, NULL, 0, &channel));
	check(tallytrace_channel_create(session, "c", 1 << 16, 2, NULL, 0, &channel));
	show(tallytrace_channel_create(session, "c", 1 << 16, 2, NULL, 0, &other));
	show(tallytrace_channel_add_context(channel, "tdi"));
	show(tallytrace_channel_add_counter(channel, "node-prefetches", TALLYTRACE_VIEW_CPU));
	show(tallytrace_channel_enable(channel, TALLYTRACE_TRACEPOINT, "sched_swich", NULL));
	check(tallytrace_filter_create("prev_pid == 1", &filter));
	show(tallytrace_channel_enable(channel, TALLYTRACE_TRACEPOINT, "sched_switch", filter));
	tallytrace_filter_destroy(filter);
	show(tallytrace_channel_enable(channel, TALLYTRACE_UPROBE, "/absent:0x10", NULL));
	show(tallytrace_session_follow(session, 1 << 30));
	show(tallytrace_session_start(session));
	show(tallytrace_session_set_output(session, "absent/trace"));
	check(tallytrace_session_set_output(session, "trace"));
	show(tallytrace_session_snapshot(session, "snapshot"));
	show(tallytrace_session_stop(session));
}

static int count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static const struct scenario {
	const char *name;
	void (*run)(void);
} scenarios[] = {
	{ "overflow", overflow },
	{ "restart", restart },
	{ "snapshots", snapshots },
	{ "one-cpu", one_cpu },
	{ "names", names },
	{ "late-module", late_module },
	{ "notifications", notifications },
	{ "mistakes", mistakes },
};

int main(int argc, char **argv)
{
	/* Marks keep theirs. */
	int allowed = count_descriptors() + 1;

	for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name))
			continue;
		if (chdir(argv[2]))
			err(1, "%s", argv[2]);
		scenarios[i].run();
		tallytrace_session_destroy(session);
		tallytrace_listening();
		if (count_descriptors() != allowed)
			errx(1, "descriptors have leaked");
		return 0;
	}
	errx(2, "usage: session-calls SCENARIO FOLDER");
}
