// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads whose costs are known by construction, for tests of the reports. All run at once, and
 * all exit before the process does. The argument, 100 by default, scales spin-long, in percent.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <tallytrace.h>
#include <time.h>
#include <unistd.h>

#define STACK_SIZE  ((size_t)256 << 10)
#define HUGE_READ   ((size_t)20 << 20)
#define SMALL_READS 200

struct job {
	const char *name;
	void (*work)(uint64_t amount);
	uint64_t amount;
	char *stack;
	pthread_t thread;
};

static int zero;

static char *map(size_t size, int flags)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags,
			    -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static void spin(uint64_t instructions)
{
	uint64_t turns = instructions / 2;

#ifdef __aarch64__
	asm volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(turns) : : "cc");
#else
	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
}

static void touch(uint64_t pages)
{
	size_t page_size = (size_t)getpagesize();
	volatile char *memory = map(pages * page_size, 0);

	tallytrace_span_begin("touch", pages);
	for (uint64_t i = 0; i < pages; i++) {
		memory[i * page_size] = 1;
		if (i % 100 == 0)
			sched_yield();
	}
	tallytrace_span_end("touch", 0);
}

/* The first small read faults one page in, and the huge one all the others. */
static void read_zeros(uint64_t size)
{
	char *buffer = map(size, 0);

	for (int i = 0; i <= SMALL_READS; i++) {
		size_t wanted = i == SMALL_READS / 2 ? size : 1;

		if (read(zero, buffer, wanted) != (ssize_t)wanted)
			err(1, "read");
	}
}

static void nap(uint64_t nanoseconds)
{
	nanosleep(&(struct timespec){ .tv_nsec = (long)nanoseconds }, NULL);
}

static void *run(void *argument)
{
	const struct job *job = argument;

	prctl(PR_SET_NAME, job->name);
	job->work(job->amount);
	return NULL;
}

static void start(struct job *job)
{
	pthread_attr_t attributes;

	if (pthread_attr_init(&attributes) ||
	    pthread_attr_setstack(&attributes, job->stack, STACK_SIZE) ||
	    pthread_create(&job->thread, &attributes, run, job))
		errx(1, "no thread for %s", job->name);
	pthread_attr_destroy(&attributes);
}

int main(int argc, char **argv)
{
	uint64_t percent = argc > 1 ? strtoull(argv[1], NULL, 10) : 100;
	struct job jobs[] = {
		{ .name = "touch-1000", .work = touch, .amount = 1000 },
		{ .name = "touch-3000", .work = touch, .amount = 3000 },
		{ .name = "spin-short", .work = spin, .amount = 40000000 },
		{ .name = "spin-long", .work = spin, .amount = 1200000 * percent },
		{ .name = "reader", .work = read_zeros, .amount = HUGE_READ },
		{ .name = "sleeper", .work = nap, .amount = 500000000 },
		{ .name = "=\"<b>\033[1m\xff\n", .work = touch, .amount = 7 },
	};
	const size_t count = sizeof(jobs) / sizeof(*jobs);

	zero = open("/dev/zero", O_RDONLY);
	if (zero < 0 || !percent || prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0))
		errx(1, "usage: known-cost [PERCENT]");
	for (size_t i = 0; i < count; i++)
		jobs[i].stack = map(STACK_SIZE, MAP_POPULATE);
	/* After these two, a thread meets no page for the first time but those that it maps. */
	tallytrace_mark("ready", 0);
	if (mlockall(MCL_CURRENT))
		err(1, "mlockall");
	for (size_t i = 0; i < count; i++)
		start(&jobs[i]);
	for (size_t i = 0; i < count; i++)
		pthread_join(jobs[i].thread, NULL);
	return 0;
}
