// SPDX-License-Identifier: MIT
/*
 * each-cpu COUNTER COMMAND: runs a loop on CPU 0, then the command, then the loop on CPU 1. For each
 * loop it prints what libtallytrace's counter gained for an instruction, and whether it has missed
 * any of the thread's time so far; or else the error.
 */
#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tallytrace.h>

#define INSTRUCTIONS 10000000

static void move_to(int cpu)
{
	const cpu_set_t set = { .__bits = { 1UL << cpu } };

	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %d", cpu);
}

static void measure(struct tallytrace_counter *counter)
{
	uint64_t before, after, missed, rounds = INSTRUCTIONS / 2;
	int error = tallytrace_counter_read(counter, &before);

#ifdef __x86_64__
	asm volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#else
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#endif
	error = error ?: tallytrace_counter_read(counter, &after);
	error = error ?: tallytrace_counter_missed(counter, &missed);
	if (error)
		puts(strerrorname_np(-error));
	else
		printf("%" PRIu64 " %s\n", (after - before) / INSTRUCTIONS,
		       missed ? "missed" : "whole");
}

int main(int argc, char **argv)
{
	struct tallytrace_counter *counter;

	if (argc != 3)
		errx(2, "usage: each-cpu COUNTER COMMAND");
	move_to(0);
	if (tallytrace_counter_open(argv[1], &counter))
		errx(1, "%s", tallytrace_error());
	measure(counter);
	if (system(argv[2]))
		errx(1, "the command failed");
	move_to(1);
	measure(counter);
	return 0;
}
