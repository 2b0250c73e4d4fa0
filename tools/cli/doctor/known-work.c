// SPDX-License-Identifier: MIT
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <tallytrace.h>

#include "doctor/known-work.h"
#include "util/memory.h"

#define TURNS 1000000UL
#define PAGES 256UL

#if defined(__x86_64__)
#define LOOP "1: dec %0; jnz 1b"
#elif defined(__aarch64__)
#define LOOP "1: subs %0, %0, #1; b.ne 1b"
#endif

void known_work_loop(unsigned long instructions)
{
	unsigned long turns = instructions / 2;

#ifdef LOOP
	asm volatile(LOOP : "+r"(turns) : : "cc");
#else
	while (--turns)
		asm volatile("" : "+r"(turns));
#endif
}

static void spin(void)
{
	known_work_loop(2 * TURNS);
}

static void touch_pages(void)
{
	size_t page = (size_t)getpagesize(), size = PAGES * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(memory == MAP_FAILED ? NULL : memory);
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page)
		((volatile char *)memory)[offset] = 1;
	munmap(memory, size);
}

#define SPIN  "a loop of 2000000 instructions"
#define TOUCH "256 new pages"

/*
 * The bounds are wide: they assume only that a processor makes at most a few turns of the loop in a
 * cycle, and a few cycles in a nanosecond.
 */
static const struct known_work works[] = {
	{ "perf_cpu_instructions", spin, SPIN, 2 * TURNS * 9 / 10, 2 * TURNS * 2 },
	{ "perf_cpu_branches", spin, SPIN, TURNS * 9 / 10, TURNS * 2 },
	{ "perf_cpu_cycles", spin, SPIN, TURNS / 8, TURNS * 1000 },
	{ "perf_cpu_cpu_clock", spin, SPIN, TURNS / 64, TURNS * 1000 },
	{ "perf_cpu_page_faults", touch_pages, TOUCH, PAGES, PAGES * 2 },
	{ "perf_cpu_minor_faults", touch_pages, TOUCH, PAGES, PAGES * 2 },
	{ NULL, spin, SPIN, 0, UINT64_MAX },
};

const struct known_work *known_work_for(const char *counter)
{
	const struct known_work *work = works;
	char field[TALLYTRACE_NAME_SIZE] = "";
	size_t length;

	tallytrace_counter_field(counter, TALLYTRACE_VIEW_CPU, field, sizeof(field));
	length = strlen(field);
	/* All of the work is done in user mode, so a counter with :u has the same bounds. */
	if (length > 2 && !strcmp(field + length - 2, "_u"))
		field[length - 2] = '\0';
	while (work->field && strcmp(work->field, field) != 0)
		work++;
	return work;
}
