// SPDX-License-Identifier: GPL-2.0-only
/* Spends its time in one known place, or calls functions a known number of times. */
#include <err.h>
#include <glob.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT  __attribute__((__noipa__))
#define BATCH 100000

static jmp_buf top;

static KEPT void spin_here(long count)
{
	while (count--)
		__asm__ volatile("");
}

static KEPT void read_clock(long count)
{
	struct timespec now;

	for (count /= 100; count; count--)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

/* Returns a copy of a loop in anonymous memory, which it names as a JIT compiler does. */
static void *compile_loop(void)
{
#ifdef __x86_64__
	static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 }; /* dec, jnz, ret */
#else
	static const uint32_t loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 }; /* subs, b.ne, ret */
#endif
	char *code = mmap(NULL, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char name[32];
	FILE *map;

	snprintf(name, sizeof(name), "/tmp/perf-%d.map", getpid());
	map = fopen(name, "w");
	if (code == MAP_FAILED || !map)
		err(1, "%s", name);
	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	fprintf(map, "%lx %zx JS:*hot loop\n", (unsigned long)code, sizeof(loop));
	fclose(map);
	return code;
}

static void run_for(long ms, void (*work)(long count))
{
	for (clock_t start = clock(); clock() - start < ms * (CLOCKS_PER_SEC / 1000);)
		work(BATCH);
}

static KEPT void descend(long depth, int jumps)
{
	if (depth)
		descend(depth - 1, jumps);
	else if (jumps)
		longjmp(top, 1);
	__asm__ volatile("");
}

static void call_libc(long count)
{
	static char text[8] = "/absent", copy[8];
	size_t (*volatile length)(const char *) = strlen;
	void *(*volatile move)(void *, const void *, size_t) = memcpy;
	glob_t found;

	/* A trace is cut at these two calls, since libc calls the same functions as it starts. */
	getppid();
	for (long i = 0; i < count; i++)
		move(copy, text, length(text));
	getppid();
	for (long i = 0; i < count; i++)
		glob(text, 0, NULL, &found);
}

int main(int count, char **words)
{
	long number = count == 3 ? strtol(words[2], NULL, 10) : 0;

	if (!number)
		errx(2, "usage: named-work spin|clock|jit MS, or libc|descend COUNT");
	if (!strcmp(words[1], "spin"))
		run_for(number, spin_here);
	else if (!strcmp(words[1], "clock"))
		run_for(number, read_clock);
	else if (!strcmp(words[1], "jit"))
		run_for(number, compile_loop());
	else if (!strcmp(words[1], "libc"))
		call_libc(number);
	else if (!setjmp(top))
		descend(number, 1);
	else
		descend(strtol(words[2], NULL, 10), 0);
	return 0;
}
