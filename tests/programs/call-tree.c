// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program whose call stacks are known. Like a distribution's, it has no frame pointers.
 *
 *   call-tree ROUNDS	parse() hashes twice as much as insert(), and touch() takes 200 faults.
 *			Then nap() sleeps, and getppid() is called from each kind of stack.
 */
#pragma GCC optimize("omit-frame-pointer", "no-optimize-sibling-calls")
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define OUT_OF_LINE __attribute__((noipa))
#define STEPS	    20000
#define NAP_NS	    300000000
#define PAGES	    200
#define LARGE_FRAME 20000

static OUT_OF_LINE uint64_t hash(uint64_t value, unsigned int steps)
{
	while (steps--)
		value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9 + 1;
	return value;
}

static OUT_OF_LINE uint64_t parse(uint64_t value)
{
	return hash(value, 2 * (STEPS / 2 + value % STEPS));
}

static OUT_OF_LINE uint64_t insert(uint64_t value)
{
	return hash(value, STEPS / 2 + value % STEPS);
}

static OUT_OF_LINE void touch(void)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < PAGES; i++)
		memory[i * page] = 1;
}

static OUT_OF_LINE void nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = NAP_NS }, NULL);
}

static OUT_OF_LINE void ask(void)
{
	getppid();
}

static OUT_OF_LINE void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		ask();
}

/* The pages in the middle of its frame are never touched. */
static OUT_OF_LINE void large(void)
{
	char room[LARGE_FRAME];

	__asm__ volatile("" : : "r"(room) : "memory");
	ask();
}

static OUT_OF_LINE void handler(int number)
{
	ask();
}

static OUT_OF_LINE void interrupted(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
}

static OUT_OF_LINE void *in_thread(void *unused)
{
	recurse(2);
	large();
	return NULL;
}

int main(int argc, char **argv)
{
	uint64_t value = 1;
	pthread_t thread;

	for (int rounds = argc > 1 ? atoi(argv[1]) : 0; rounds--;)
		value = insert(parse(value));
	touch();
	nap();
	interrupted();
	return pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL);
}
