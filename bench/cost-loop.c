// SPDX-License-Identifier: GPL-2.0-only
/*
 * cost-loop OPERATION COUNT LOOPS: repeats an operation COUNT times, and prints the nanoseconds
 * per operation of the best of LOOPS such loops. Under -icount shift=0 these are instructions.
 *
 * cost-loop paced COUNT PAUSE: COUNT calls of getppid() as an ordinary task, so that a reader can
 * run beside it, with about PAUSE instructions between them.
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <tallytrace.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* lttng-modules pays for each character of a task's name, so the shortest is its best case. */
#define TASK_NAME "c"

static long switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* With a partner that does the same, each yield is two switches: away and back. */
static void loop_switch(long count)
{
	long before = switches_so_far();

	for (long i = 0; i < count / 2; i++)
		sched_yield();
	if (switches_so_far() - before < count / 2)
		errx(1, "yielding did not switch: the guest must have one CPU");
}

static void loop_getppid(long count)
{
	for (long i = 0; i < count; i++)
		syscall(SYS_getppid);
}

static void loop_rename(long count)
{
	for (long i = 0; i < count; i++)
		prctl(PR_SET_NAME, TASK_NAME);
}

static void loop_span(long count)
{
	for (long i = 0; i < count; i++) {
		if (tallytrace_span_begin("request", i) != 1 ||
		    tallytrace_span_end("request", i) != 1)
			errx(1, "nobody listens to spans");
	}
}

static int paced(long count, long pause)
{
	while (count-- > 0) {
		syscall(SYS_getppid);
		for (long left = pause / 2; left > 0; left--)
			__asm__ volatile("");
	}
	return 0;
}

static const struct operation {
	const char *name;
	void (*loop)(long count);
} operations[] = {
	{ "switch", loop_switch },
	{ "getppid", loop_getppid },
	{ "rename", loop_rename },
	{ "span", loop_span },
};

static const struct operation *find_operation(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		if (!strcmp(operations[i].name, name))
			return &operations[i];
	}
	errx(2, "no operation is called %s", name);
}

static pid_t start_partner(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		sched_yield();
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long time_loop(const struct operation *operation, long count)
{
	long long start, spent;
	pid_t partner = 0;

	if (operation->loop == loop_switch)
		partner = start_partner();
	start = now();
	operation->loop(count);
	spent = now() - start;
	if (partner) {
		kill(partner, SIGKILL);
		waitpid(partner, NULL, 0);
	}
	return spent;
}

int main(int argc, char **argv)
{
	const struct sched_param priority = { .sched_priority = 1 };
	const struct operation *operation;
	long long best = 0;
	long count, loops;

	if (argc != 4)
		errx(2, "usage: cost-loop switch|getppid|rename|span COUNT LOOPS");
	count = strtol(argv[2], NULL, 10);
	loops = strtol(argv[3], NULL, 10);
	if (!strcmp(argv[1], "paced"))
		return paced(count, loops);
	operation = find_operation(argv[1]);
	if (count <= 0 || count % 2 || loops <= 0)
		errx(2, "COUNT must be positive and even, and LOOPS positive");

	prctl(PR_SET_NAME, TASK_NAME);
	/* Keeps the tracers' daemons out of the loops, and makes every yield a switch. */
	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "sched_setscheduler");
	while (loops--) {
		long long spent = time_loop(operation, count);

		if (!best || spent < best)
			best = spent;
	}
	/* Gives the case that traces some other system call something to record. */
	syscall(SYS_getsid, 0);
	printf("%.2f\n", (double)best / (double)count);
	return 0;
}
