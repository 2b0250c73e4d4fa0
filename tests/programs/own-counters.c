// SPDX-License-Identifier: MIT
/*
 * own-counters SCENARIO [COUNTER]: puts libtallytrace's thread counters through one scenario, and
 * prints what it measured. Anything that must never happen ends it with a message.
 */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tallytrace.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PAGES		  1000
#define MAX_REGISTERS	  32

static const char *name;
static struct tallytrace_counter *counter;

static struct tallytrace_counter *open_counter(void)
{
	struct tallytrace_counter *opened;
	int error = tallytrace_counter_open(name, &opened);

	if (error)
		errx(1, "%s: %s", strerrorname_np(-error), tallytrace_error());
	return opened;
}

static uint64_t read_counter(struct tallytrace_counter *which)
{
	uint64_t value;
	int error = tallytrace_counter_read(which, &value);

	if (error)
		errx(1, "read: %s", strerrorname_np(-error));
	return value;
}

static const char *read_outcome(void)
{
	uint64_t value;
	int error = tallytrace_counter_read(counter, &value);

	return error ? strerrorname_np(-error) : "ok";
}

static char *fresh_pages(size_t count)
{
	char *pages = mmap(NULL, count * getpagesize(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		err(1, "mmap");
	madvise(pages, count * getpagesize(), MADV_NOHUGEPAGE);
	return pages;
}

static __attribute__((noinline)) uint64_t cost_of_touching(size_t count)
{
	size_t size = getpagesize();
	volatile char *pages = fresh_pages(count);
	uint64_t before = read_counter(counter), after;

	for (size_t i = 0; i < count; i++)
		pages[i * size] = 1;
	after = read_counter(counter);
	munmap((void *)pages, count * size);
	return after - before;
}

/* The first round takes the faults of the code and the stack. */
static uint64_t warm_cost_of_touching(size_t count)
{
	cost_of_touching(1);
	return cost_of_touching(count);
}

static pthread_t start(void *(*run)(void *), uintptr_t argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, run, (void *)argument);
	if (errno)
		err(1, "pthread_create");
	return thread;
}

static uintptr_t finish(pthread_t thread)
{
	void *result;

	pthread_join(thread, &result);
	return (uintptr_t)result;
}

/* Returns how many are open. @last gets the highest. */
static int perf_descriptors(int *last)
{
	DIR *folder = opendir("/proc/self/fd");
	const struct dirent *entry;
	int count = 0;

	while (folder && (entry = readdir(folder))) {
		char target[64] = "";

		if (readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) > 0 &&
		    strstr(target, "perf_event")) {
			count++;
			if (last)
				*last = atoi(entry->d_name);
		}
	}
	closedir(folder);
	return count;
}

/* Neighbouring mappings merge, so their size says more than their number. */
static long mapped_pages(void)
{
	char text[64] = "";
	int fd = open("/proc/self/statm", O_RDONLY);

	if (read(fd, text, sizeof(text) - 1) < 0)
		err(1, "statm");
	close(fd);
	return atol(text);
}

static uint64_t read_descriptor(int fd)
{
	uint64_t count_and_times[3];

	if (read(fd, count_and_times, sizeof(count_and_times)) != sizeof(count_and_times))
		err(1, "read(2)");
	return count_and_times[0];
}

/* With a useless descriptor in the place of its event, a read can only work by the register. */
static bool uses_register(struct tallytrace_counter *which, int fd)
{
	int saved = dup(fd), useless = open("/dev/null", O_WRONLY), error;
	uint64_t value;

	dup2(useless, fd);
	error = tallytrace_counter_read(which, &value);
	dup2(saved, fd);
	close(saved);
	close(useless);
	return !error;
}

static void *touch(void *count)
{
	return (void *)(uintptr_t)warm_cost_of_touching((uintptr_t)count);
}

static void threads(void)
{
	pthread_t workers[3];

	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		workers[i] = start(touch, (i + 1) * PAGES);
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		printf("%" PRIuPTR "\n", finish(workers[i]));
}

static void unprivileged(void)
{
	if (setuid(65534))
		err(1, "setuid");
	counter = open_counter();
	printf("%" PRIu64 "\n", warm_cost_of_touching(PAGES));
}

/* The faults are the kernel's, as it fills the pages. */
static void in_kernel(void)
{
	int zero = open("/dev/zero", O_RDONLY);
	uint64_t cost = 0;

	for (int round = 0; round < 2; round++) {
		char *pages = fresh_pages(PAGES);
		uint64_t before = read_counter(counter);

		if (read(zero, pages, (size_t)PAGES * getpagesize()) < 0)
			err(1, "read");
		cost = read_counter(counter) - before;
	}
	printf("%" PRIu64 "\n", cost);
}

static void loop(void)
{
	uint64_t before = read_counter(counter), rounds = 1000000;

#ifdef __aarch64__
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#else
	asm volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#endif
	printf("%" PRIu64 "\n", read_counter(counter) - before);
}

static void move_to(pid_t thread, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(thread, sizeof(set), &set))
		err(1, "sched_setaffinity");
}

static atomic_bool done;

static void *migrate_main_thread(void *unused)
{
	uintptr_t moves = 0;

	(void)unused;
	for (; !done; usleep(5000))
		move_to(getpid(), moves++ & 1);
	return (void *)moves;
}

/* Fills the PMU, so that every register is read: the wide one, and narrow ones that wrap. */
static void bracket(void)
{
	struct tallytrace_counter *counters[MAX_REGISTERS];
	uint64_t last[MAX_REGISTERS], reads = 0;
	int fds[MAX_REGISTERS], count = 0, probes = 0, by_register = 0;
	pthread_t mover;

	for (; count < MAX_REGISTERS; count++) {
		counters[count] = open_counter();
		if (tallytrace_counter_read(counters[count], &last[count]))
			break;
		perf_descriptors(&fds[count]);
	}
	mover = start(migrate_main_thread, 0);
	for (; reads < 10000000 || last[count - 1] >> 32 == 0; reads++) {
		int i = reads % count;
		bool bracketed = reads % 1009 == 0;
		uint64_t low = bracketed ? read_descriptor(fds[i]) : last[i];
		uint64_t value = read_counter(counters[i]);

		if (low < last[i] || value < low || (bracketed && value > read_descriptor(fds[i])))
			errx(1, "register %d: %" PRIu64 " after %" PRIu64, i, value, low);
		last[i] = value;
		if (reads % 100003 == 0) {
			probes++;
			by_register += uses_register(counters[i], fds[i]);
		}
	}
	done = true;
	printf("%d %d %d %" PRIuPTR "\n", count, probes, by_register, finish(mover));
}

static void allow_registers(const char *setting)
{
	int fd = open("/proc/sys/kernel/perf_user_access", O_WRONLY);

	if (write(fd, setting, 1) != 1)
		err(1, "perf_user_access");
	close(fd);
}

static void withdrawn(void)
{
	uint64_t last = 0;
	int fd = -1;

	for (const char *setting = "0101"; *setting; setting++) {
		uint64_t value;

		allow_registers(setting);
		/* The kernel grants access at the next switch, but takes it away at once. */
		if (*setting == '1')
			usleep(1000);
		value = read_counter(counter);
		if (value <= last)
			errx(1, "%" PRIu64 " after %" PRIu64, value, last);
		last = value;
		perf_descriptors(&fd);
		printf("%d\n", uses_register(counter, fd));
	}
}

static void *print_outcome(void *unused)
{
	(void)unused;
	puts(read_outcome());
	return NULL;
}

/* Pinned events of a CPU come before a thread's. */
static void evicted(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .pinned = 1 };
	int fds[MAX_REGISTERS];

	move_to(0, 0);
	print_outcome(NULL);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	usleep(1000);
	print_outcome(NULL);
	finish(start(print_outcome, 0));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		close(fds[i]);
	print_outcome(NULL);
	finish(start(print_outcome, 0));
}

/* Each child prints the events that it inherited, whether it began anew, and what it counted. */
static void forked(void)
{
	pid_t (*const forks[])(void) = { fork, _Fork };

	setbuf(stdout, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(forks); i++) {
		uint64_t in_parent;
		int status;

		cost_of_touching(20 * PAGES);
		in_parent = read_counter(counter);
		if (!forks[i]()) {
			printf("%d ", perf_descriptors(NULL));
			printf("%d ", read_counter(counter) < in_parent);
			printf("%" PRIu64 "\n", warm_cost_of_touching(PAGES));
			tallytrace_counter_close(counter);
			_exit(0);
		}
		if (wait(&status) < 0 || status || read_counter(counter) < in_parent)
			errx(1, "the child failed, or disturbed its parent");
	}
}

static bool reads_before_fork;

/* Registered before the library's handler, and so run after it. */
static void before_fork(void)
{
	if (reads_before_fork)
		print_outcome(NULL);
}

static void first_read_in_fork(void)
{
	int status = -1;

	reads_before_fork = true;
	if (!fork())
		_exit(warm_cost_of_touching(PAGES) != PAGES);
	wait(&status);
	printf("%d\n", status);
}

static _Thread_local volatile uint64_t seen_in_handler;
static _Thread_local volatile sig_atomic_t signals;

static void read_in_handler(int number)
{
	int before = errno;

	(void)number;
	errno = EDOM;
	seen_in_handler = read_counter(counter);
	if (errno != EDOM)
		errx(1, "a read changed errno");
	errno = before;
	signals++;
}

static void mask_alarm(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGALRM);
	pthread_sigmask(how, &set, NULL);
}

/* The first read is in a handler that interrupts malloc(), or else is itself interrupted. */
static void *be_interrupted(void *handler_first)
{
	mask_alarm(SIG_UNBLOCK);
	while (handler_first && !signals) {
		void *volatile block = malloc(5000);

		free(block);
	}
	while (signals < 3) {
		uint64_t earlier = seen_in_handler;

		if (read_counter(counter) < earlier)
			errx(1, "the thread and its handler disagree");
	}
	mask_alarm(SIG_BLOCK);
	return NULL;
}

static void signalled(void)
{
	const struct itimerval often = { { 0, 3000 }, { 0, 3000 } };

	signal(SIGALRM, read_in_handler);
	mask_alarm(SIG_BLOCK);
	setitimer(ITIMER_REAL, &often, NULL);
	for (uintptr_t i = 0; i < 100; i++)
		finish(start(be_interrupted, i & 1));
	printf("%d\n", perf_descriptors(NULL));
}

static pthread_barrier_t have_read;

static void *read_and_exit(void *which)
{
	read_counter(counter);
	read_counter(which);
	pthread_barrier_wait(&have_read);
	return NULL;
}

/* Each handle is closed just as the threads that used it exit. */
static void churn_rounds(int rounds)
{
	pthread_t workers[4];

	pthread_barrier_init(&have_read, NULL, ARRAY_SIZE(workers) + 1);
	while (rounds--) {
		struct tallytrace_counter *brief = open_counter();

		for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
			workers[i] = start(read_and_exit, (uintptr_t)brief);
		tallytrace_counter_close(open_counter());
		pthread_barrier_wait(&have_read);
		tallytrace_counter_close(brief);
		for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
			finish(workers[i]);
	}
}

static void churn(void)
{
	long pages;

	/* libc keeps the threads' stacks. */
	churn_rounds(2);
	pages = mapped_pages();
	churn_rounds(250);
	printf("%d ", perf_descriptors(NULL));
	printf("%ld\n", mapped_pages() - pages);
}

static pthread_key_t key;
static _Thread_local int exit_round;

/* The key's value is the round of destructors in which to read. */
static void read_at_exit(void *wanted_round)
{
	if (++exit_round == (intptr_t)wanted_round)
		puts(read_outcome());
	else
		pthread_setspecific(key, wanted_round);
}

static void *exit_unread(void *wanted_round)
{
	pthread_setspecific(key, wanted_round);
	return NULL;
}

static void *exit_read(void *wanted_round)
{
	read_counter(counter);
	return exit_unread(wanted_round);
}

static void destructors(void)
{
	pthread_key_create(&key, read_at_exit);
	finish(start(exit_read, 1));
	finish(start(exit_read, 3));
	for (int i = 0; i < 100; i++)
		finish(start(exit_unread, PTHREAD_DESTRUCTOR_ITERATIONS));
	printf("%d\n", perf_descriptors(NULL));
	tallytrace_counter_close(counter);
	printf("%d\n", perf_descriptors(NULL));
}

static void limits(void)
{
	struct tallytrace_counter *another;
	int handles = 1, fd, last = -1;

	while (!tallytrace_counter_open(name, &another))
		handles++;
	printf("%d %s\n", handles, tallytrace_error());
	while ((fd = dup(STDOUT_FILENO)) >= 0)
		last = fd;
	print_outcome(NULL);
	close(last);
	print_outcome(NULL);
}

static void count_events(void)
{
	uint64_t before = read_counter(counter);
	int fd = -1, count = perf_descriptors(&fd);
	uint64_t low = read_descriptor(fd) + read_descriptor(fd - 1);
	uint64_t value = read_counter(counter);

	if (value <= before || value < low || value > read_descriptor(fd) + read_descriptor(fd - 1))
		errx(1, "%" PRIu64 " is not the sum of two events", value);
	printf("%d\n", count);
}

static const struct scenario {
	const char *name;
	void (*run)(void);
} scenarios[] = {
	{ "threads", threads },		{ "unprivileged", unprivileged },
	{ "in-kernel", in_kernel },	{ "loop", loop },
	{ "bracket", bracket },		{ "withdrawn", withdrawn },
	{ "evicted", evicted },		{ "fork", forked },
	{ "signals", signalled },	{ "churn", churn },
	{ "destructors", destructors }, { "limits", limits },
	{ "two-kinds", count_events },	{ "in-fork", first_read_in_fork },
};

int main(int argc, char **argv)
{
	pthread_atfork(before_fork, NULL, NULL);
	name = argc > 2 ? argv[2] : "page-faults";
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(scenarios); i++) {
		if (!strcmp(argv[1], scenarios[i].name)) {
			counter = open_counter();
			scenarios[i].run();
			return 0;
		}
	}
	errx(2, "usage: own-counters SCENARIO [COUNTER]");
}
