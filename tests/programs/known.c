// SPDX-License-Identifier: GPL-2.0-only
/* Work of known cost. The arguments are steps, done in order; see the table at the end. */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timex.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE	    4096
#define MAX_THREADS 64

static pthread_t threads[MAX_THREADS];
static int nr_threads;
static __thread int own_counter = -1;

static void *run(void *steps);

/* Traces are cut at this call, which nothing else makes. */
static void mark(long count)
{
	for (long i = 0; i < (count ?: 1); i++)
		syscall(SYS_getppid);
}

static void pin(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cpu %ld", cpu);
}

static char *fresh(long pages)
{
	char *memory = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static void touch_and(long pages, void (*between)(long page))
{
	volatile char *memory = fresh(pages);

	for (long page = 0; page < pages; page++) {
		memory[page * PAGE] = 1;
		if (between)
			between(page);
	}
	munmap((void *)memory, pages * PAGE);
}

static void mark_once(long page)
{
	mark(1);
}

static void yield(long page)
{
	sched_yield();
}

static void hop(long page)
{
	if (page % 50 == 0)
		pin(page / 50 % 2);
}

static void touch(long pages)
{
	touch_and(pages, NULL);
}

static void touch_marking(long pages)
{
	touch_and(pages, mark_once);
}

static void touch_yielding(long pages)
{
	touch_and(pages, yield);
}

static void touch_hopping(long pages)
{
	touch_and(pages, hop);
}

static __attribute__((noinline)) void spin(long instructions)
{
	long rounds = instructions / 2;

#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(rounds) : : "cc");
#else
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#endif
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void busy(long ms)
{
	for (long end = now_ms() + ms; now_ms() < end;)
		spin(200000);
}

static void nap(long ms)
{
	usleep(ms * 1000);
}

/* The kernel takes a fault for each page. */
static void read_pages(long pages)
{
	int fd = open("/dev/zero", O_RDONLY);
	char *memory = fresh(pages);

	if (read(fd, memory, pages * PAGE) != pages * PAGE)
		err(1, "read");
	munmap(memory, pages * PAGE);
	close(fd);
}

static void open_counter(uint32_t type, uint64_t config)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = type, .config = config };

	own_counter = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (own_counter < 0)
		err(1, "perf_event_open");
}

static void count_software(long config)
{
	open_counter(PERF_TYPE_SOFTWARE, config);
}

static void count_hardware(long config)
{
	open_counter(PERF_TYPE_HARDWARE, config);
}

/* Shows the thread's own perf event in the trace, as the count of a write that fails. */
static void show_counter(long unused)
{
	uint64_t value;

	if (read(own_counter, &value, sizeof(value)) != sizeof(value))
		err(1, "reading the counter");
	syscall(SYS_write, -1, NULL, value);
}

static void *sleep_forever(void *unused)
{
	pause();
	return NULL;
}

static void crowd(long count)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&attr, 0);
	while (count--)
		if (pthread_create(&thread, &attr, sleep_forever, NULL))
			errx(1, "no more threads, with %ld to go", count + 1);
}

static void join(long unused)
{
	while (nr_threads)
		pthread_join(threads[--nr_threads], NULL);
	while (wait(NULL) > 0)
		;
}

/* So that no step but those that mean to takes a fault. */
static void settle(long unused)
{
	if (mlockall(MCL_CURRENT) || munlockall())
		err(1, "mlockall");
}

static void forks(long count)
{
	while (count--) {
		if (!fork())
			_exit(0);
		wait(NULL);
	}
}

static __attribute__((noinline)) void nest(long depth)
{
	if (depth)
		nest(depth - 1);
	else
		mark(1);
	/* Not a tail call. */
	__asm__ volatile("");
}

/* The remaining steps are done by a child with this id. */
static void become(long id)
{
	pid_t wanted = id;
	struct clone_args args = {
		.exit_signal = SIGCHLD,
		.set_tid = (uintptr_t)&wanted,
		.set_tid_size = 1,
	};
	long child = syscall(SYS_clone3, &args, sizeof(args));

	if (child < 0)
		err(1, "clone3");
	if (child)
		_exit(wait(NULL) != child);
}

static void be_nice(long amount)
{
	if (nice(amount) != amount)
		err(1, "nice");
}

/* Makes two known calls in each period, and never ends. */
static void pulse(long ms)
{
	for (;;) {
		mark(1);
		nap(ms);
	}
}

static void enter_cgroup(const char *folder)
{
	int fd = openat(open(folder, O_PATH | O_CLOEXEC), "cgroup.procs", O_WRONLY);

	if (write(fd, "0", 1) != 1)
		err(1, "cannot enter the cgroup %s", folder);
	close(fd);
}

static void show_nest(long unused)
{
	printf("%p\n", nest);
}

/* Makes calls of lseek() whose offset is the time just before. */
static void stamp(long count)
{
	struct timespec now;

	while (count--) {
		clock_gettime(CLOCK_MONOTONIC, &now);
		syscall(SYS_lseek, -1, now.tv_sec * 1000000000L + now.tv_nsec, SEEK_SET);
	}
}

/* Sets the microseconds that the clocks gain in a hundredth of a second. */
static void set_tick(long length)
{
	struct timex request = { .modes = ADJ_TICK, .tick = length };

	if (adjtimex(&request) < 0)
		err(1, "adjtimex");
}

static const struct {
	const char *name;
	void (*act)(long value);
} actions[] = {
	{ "cpu", pin },
	{ "mark", mark },
	{ "touch", touch },
	{ "touch-marking", touch_marking },
	{ "touch-yielding", touch_yielding },
	{ "touch-hopping", touch_hopping },
	{ "spin", spin },
	{ "busy", busy },
	{ "sleep", nap },
	{ "read", read_pages },
	{ "software", count_software },
	{ "hardware", count_hardware },
	{ "show", show_counter },
	{ "crowd", crowd },
	{ "join", join },
	{ "forks", forks },
	{ "nest", nest },
	{ "where", show_nest },
	{ "nice", be_nice },
	{ "become", become },
	{ "pulse", pulse },
	{ "stamp", stamp },
	{ "tick", set_tick },
};

static void act(const char *step)
{
	size_t length = strcspn(step, "=");

	for (size_t i = 0; i < sizeof(actions) / sizeof(*actions); i++)
		if (!strncmp(step, actions[i].name, length) && !actions[i].name[length])
			return actions[i].act(step[length] ? atol(step + length + 1) : 0);
	errx(1, "no such step: %s", step);
}

/* "thread" and "child" do the steps up to "end" beside the rest. "exec" starts this program anew. */
static void *run(void *steps)
{
	for (char **step = steps; *step && strcmp(*step, "end"); step++) {
		if (!strncmp(*step, "name=", 5)) {
			prctl(PR_SET_NAME, *step + 5);
		} else if (!strncmp(*step, "cgroup=", 7)) {
			enter_cgroup(*step + 7);
		} else if (!strcmp(*step, "exec")) {
			execv("/proc/self/exe", step);
		} else if (!strcmp(*step, "thread") || !strcmp(*step, "child")) {
			if (**step == 't' &&
			    pthread_create(&threads[nr_threads++], NULL, run, step + 1))
				errx(1, "no thread");
			if (**step == 'c' && !fork()) {
				settle(0);
				run(step + 1);
				_exit(0);
			}
			while (step[1] && strcmp(*step, "end"))
				step++;
		} else {
			act(*step);
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	settle(0);
	run(argv + 1);
	return 0;
}
