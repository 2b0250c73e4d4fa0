// SPDX-License-Identifier: GPL-2.0-only
/* Functions of known cost, for return probes. Each page that one touches is one fault. */
#include <err.h>
#include <sched.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define PAGES 2000
/* The compiler may neither inline nor clone these. */
#define PROBED __attribute__((noipa))

static volatile char *next_page;
static size_t page_size;
static jmp_buf way_out;

static PROBED void touch(int pages)
{
	for (int i = 0; i < pages; i++, next_page += page_size)
		*next_page = 1;
}

static PROBED void nothing(void)
{
	volatile int local = 0;

	(void)local;
}

static PROBED void hundred(void)
{
	touch(100);
}

static PROBED void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	touch(10);
}

static PROBED void escape(int jumps)
{
	touch(20);
	if (jumps)
		longjmp(way_out, 1);
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu % sysconf(_SC_NPROCESSORS_ONLN), &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cpu %d", cpu);
}

static PROBED void wander(void)
{
	touch(30);
	move_to(1);
	usleep(60000);
	touch(30);
}

int main(void)
{
	page_size = (size_t)getpagesize();
	next_page = mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (next_page == MAP_FAILED || prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0))
		err(1, "cannot get pages");
	/* These bring in the library's code. */
	move_to(0);
	usleep(1);
	for (int i = 0; i < 5; i++)
		hundred();
	for (int i = 0; i < 50; i++)
		nothing();
	descend(4);
	if (!setjmp(way_out))
		escape(1);
	touch(300);
	escape(0);
	wander();
	return 0;
}
