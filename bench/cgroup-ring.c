// SPDX-License-Identifier: GPL-2.0-only
/*
 * cgroup-ring FOLDER TASKS COUNT LOOPS: keeps TASKS real-time processes, each in a new cgroup below
 * FOLDER. For each line of its input it has them do about COUNT operations, LOOPS times, and prints
 * the nanoseconds per operation of the best loop. Under -icount shift=0 these are instructions.
 *
 * switch    each in turn yields to the next
 * wake      each in turn wakes the next, and goes to sleep
 * getppid   the first makes that system call
 */
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct ring {
	bool yielding;
	int turns[];
};

static volatile struct ring *shared;
static long tasks;

static void wake_next(long task)
{
	long next = (task + 1) % tasks;

	shared->turns[next] = 1;
	syscall(SYS_futex, &shared->turns[next], FUTEX_WAKE, 1, NULL, NULL, 0);
}

static void await_turn(long task)
{
	while (!shared->turns[task])
		syscall(SYS_futex, &shared->turns[task], FUTEX_WAIT, 0, NULL, NULL, 0);
	shared->turns[task] = 0;
}

static int make_cgroup(const char *folder, long task)
{
	char path[256];
	int fd;

	snprintf(path, sizeof(path), "%s/task%ld", folder, task);
	mkdir(path, 0755);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

/* Each child is born in its cgroup, since a move has to wait for an RCU grace period. */
static void start_tasks(const char *folder)
{
	for (long task = 1; task < tasks; task++) {
		struct clone_args how = { .flags = CLONE_INTO_CGROUP,
					  .exit_signal = SIGCHLD,
					  .cgroup = make_cgroup(folder, task) };
		long pid = syscall(SYS_clone3, &how, sizeof(how));

		if (pid < 0)
			err(1, "clone3");
		close(how.cgroup);
		if (pid)
			continue;
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;) {
			await_turn(task);
			if (!shared->yielding)
				wake_next(task);
			while (shared->yielding)
				sched_yield();
		}
	}
	if (write(openat(make_cgroup(folder, 0), "cgroup.procs", O_WRONLY), "0", 1) != 1)
		err(1, "cannot enter a cgroup");
}

static void pass_round(void)
{
	wake_next(0);
	await_turn(0);
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static double time_loop(const char *operation, long count)
{
	bool calls = !strcmp(operation, "getppid\n"), yields = shared->yielding;
	long rounds = calls ? count : count / tasks, switches = switches_so_far();
	long long start = now(), spent;

	for (long i = 0; i < rounds; i++) {
		if (calls)
			syscall(SYS_getppid);
		else if (yields)
			sched_yield();
		else
			pass_round();
	}
	spent = now() - start;
	if (!calls && switches_so_far() - switches < rounds)
		errx(1, "the tasks did not take turns: the guest must have one CPU");
	return (double)spent / (double)(calls ? rounds : rounds * tasks);
}

static double measure(const char *operation, long count, long loops)
{
	double best = 0;

	shared->yielding = !strcmp(operation, "switch\n");
	/* If each woke the next, all the earlier ones would yield once more for every task. */
	for (long task = 0; shared->yielding && task < tasks - 1; task++)
		wake_next(task);
	if (shared->yielding)
		sched_yield();
	else
		pass_round();
	while (loops--) {
		double spent = time_loop(operation, count);

		if (!best || spent < best)
			best = spent;
	}
	shared->yielding = false;
	sched_yield();
	return best;
}

int main(int argc, char **argv)
{
	const struct sched_param priority = { .sched_priority = 1 };
	char operation[16];

	tasks = argc == 5 ? strtol(argv[2], NULL, 10) : 0;
	if (tasks < 2)
		errx(2, "usage: cgroup-ring FOLDER TASKS COUNT LOOPS");
	shared = mmap(NULL, sizeof(*shared) + tasks * sizeof(int), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED || sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "cannot set up");
	start_tasks(argv[1]);
	while (fgets(operation, sizeof(operation), stdin)) {
		printf("%.2f\n",
		       measure(operation, strtol(argv[3], NULL, 10), strtol(argv[4], NULL, 10)));
		fflush(stdout);
	}
	return 0;
}
