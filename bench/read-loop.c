// SPDX-License-Identifier: MIT
/*
 * read-loop library|read|mark: prints the nanoseconds per operation of the best of three loops.
 * Under -icount shift=0 these are instructions.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <tallytrace.h>

#define OPERATIONS 20000
#define LOOPS	   3

/* A stale value would be cheaper than a true one. */
static void check_growth(uint64_t value, uint64_t *last)
{
	if (value <= *last)
		errx(1, "the counter stands still");
	*last = value;
}

static void loop_library(void)
{
	static struct tallytrace_counter *counter;
	uint64_t value, last = 0;

	if (!counter && tallytrace_counter_open("instructions", &counter))
		errx(1, "%s", tallytrace_error());
	for (int i = 0; i < OPERATIONS; i++) {
		if (tallytrace_counter_read(counter, &value))
			errx(1, "cannot read the counter");
		check_growth(value, &last);
	}
}

static void loop_read(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.exclude_kernel = 1,
	};
	static int fd = -1;
	uint64_t value, last = 0;

	if (fd < 0)
		fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	for (int i = 0; i < OPERATIONS; i++) {
		if (read(fd, &value, sizeof(value)) != sizeof(value))
			err(1, "read");
		check_growth(value, &last);
	}
}

static void loop_mark(void)
{
	for (int i = 0; i < OPERATIONS; i++) {
		if (tallytrace_mark("bench", i))
			errx(1, "someone listens to marks");
	}
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
	void (*loop)(void);
	double best = 0;

	if (argc == 2 && !strcmp(argv[1], "library"))
		loop = loop_library;
	else if (argc == 2 && !strcmp(argv[1], "read"))
		loop = loop_read;
	else if (argc == 2 && !strcmp(argv[1], "mark"))
		loop = loop_mark;
	else
		errx(2, "usage: read-loop library|read|mark");

	for (int i = 0; i < LOOPS; i++) {
		double start = now(), spent;

		loop();
		spent = now() - start;
		if (!i || spent < best)
			best = spent;
	}
	printf("%.2f\n", best / OPERATIONS);
	return 0;
}
