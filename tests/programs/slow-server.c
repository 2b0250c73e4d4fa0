// SPDX-License-Identifier: GPL-2.0-only
/*
 * A server in which one request in 200 needs a mutex that the thread "flusher" holds.
 *
 *	slow-server preempted		flusher is preempted by "hog", a real-time thread, for 20 ms
 *	slow-server fsync FILE		flusher is in fsync()
 *
 * Each request is a span. The server runs on the first CPU that it may use, and the other two
 * threads on the last. For each request that needed the mutex, it prints the request's number and
 * the nanoseconds that it took by the program's own clock. It needs root for its priorities.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <tallytrace.h>
#include <time.h>
#include <unistd.h>

#define REQUESTS   400
#define SLOW_EVERY 200
#define WORK_NS	   300000
#define PAUSE_US   100
#define HOG_NS	   20000000

/* The server outranks hog, so that it can ask for the mutex even if there is only one CPU. */
enum priority {
	FLUSHER_PRIORITY,
	HOG_PRIORITY,
	SERVER_PRIORITY
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t flush, preempt, held;
static atomic_bool wanted;
static int first_cpu = -1, last_cpu, file = -1;

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void spin(uint64_t nanoseconds)
{
	for (uint64_t end = now() + nanoseconds; now() < end;)
		;
}

static void become(const char *name, int cpu, enum priority priority)
{
	struct sched_param parameters = { .sched_priority = (int)priority };
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (prctl(PR_SET_NAME, name) || sched_setaffinity(0, sizeof(cpus), &cpus) ||
	    sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER, &parameters))
		err(1, "cannot set up %s", name);
	sem_post(&held);
}

static void *hog(void *unused)
{
	become("hog", last_cpu, HOG_PRIORITY);
	while (!sem_wait(&preempt)) {
		sem_post(&held);
		while (!atomic_exchange(&wanted, false))
			;
		spin(HOG_NS);
	}
	return unused;
}

static void *flusher(void *unused)
{
	static char data[256 << 10];

	become("flusher", last_cpu, FLUSHER_PRIORITY);
	while (!sem_wait(&flush)) {
		if (file >= 0 && write(file, data, sizeof(data)) != sizeof(data))
			err(1, "write");
		pthread_mutex_lock(&mutex);
		sem_post(file >= 0 ? &held : &preempt);
		if (file >= 0 && fsync(file))
			err(1, "fsync");
		pthread_mutex_unlock(&mutex);
	}
	return unused;
}

static void serve(uint64_t number)
{
	bool slow = number % SLOW_EVERY == SLOW_EVERY / 2;
	uint64_t begin;

	if (slow) {
		sem_post(&flush);
		sem_wait(&held);
	}
	begin = now();
	tallytrace_span_begin("request", number);
	if (slow) {
		atomic_store(&wanted, true);
		pthread_mutex_lock(&mutex);
		pthread_mutex_unlock(&mutex);
	}
	spin(WORK_NS);
	tallytrace_span_end("request", 0);
	if (slow)
		printf("%" PRIu64 " %" PRIu64 "\n", number, now() - begin);
}

static void find_cpus(void)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		err(1, "sched_getaffinity");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &cpus))
			continue;
		first_cpu = first_cpu < 0 ? cpu : first_cpu;
		last_cpu = cpu;
	}
}

int main(int argc, char **argv)
{
	bool preempted = argc == 2 && !strcmp(argv[1], "preempted");
	size_t count = preempted ? 2 : 1;
	pthread_t thread;

	if (!preempted && (argc != 3 || strcmp(argv[1], "fsync") != 0))
		errx(2, "usage: slow-server preempted | fsync FILE");
	file = preempted ? -1 : open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (!preempted && file < 0)
		err(1, "%s", argv[2]);
	/* A page that had to be read from the disk would be one more wait. */
	if (mlockall(MCL_CURRENT))
		err(1, "mlockall");
	find_cpus();
	sem_init(&flush, 0, 0);
	sem_init(&preempt, 0, 0);
	sem_init(&held, 0, 0);
	for (size_t i = 0; i < count; i++) {
		if (pthread_create(&thread, NULL, i ? hog : flusher, NULL))
			errx(1, "cannot start a thread");
	}
	/* Each thread, this one included, posts once when it has its name and its priority. */
	become("server", first_cpu, SERVER_PRIORITY);
	for (size_t i = 0; i <= count; i++)
		sem_wait(&held);
	for (uint64_t number = 0; number < REQUESTS; number++) {
		serve(number);
		usleep(PAUSE_US);
	}
	return 0;
}
