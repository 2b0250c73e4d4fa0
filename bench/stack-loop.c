// SPDX-License-Identifier: GPL-2.0-only
/*
 * stack-loop STEPS: spins under 16 frames that fill more than 8 KiB of stack, and prints the
 * nanoseconds that this took. Under -icount shift=0 these are instructions.
 */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define FRAMES	   16
#define FRAME_SIZE 512

static __attribute__((noipa)) void spin(int depth, long steps)
{
	char room[FRAME_SIZE] = {};

	if (depth > 1)
		spin(depth - 1, steps);
	while (depth == 1 && steps--)
		__asm__ volatile("");
	__asm__ volatile("" : : "r"(room) : "memory");
}

int main(int argc, char **argv)
{
	const struct sched_param priority = { .sched_priority = 1 };
	struct timespec start, end;

	if (argc != 2)
		errx(2, "usage: stack-loop STEPS");
	/* Keeps the recorder out of the loop. */
	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "sched_setscheduler");
	spin(FRAMES, 0);
	clock_gettime(CLOCK_MONOTONIC, &start);
	spin(FRAMES, atol(argv[1]));
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%lld\n", (end.tv_sec - start.tv_sec) * 1000000000LL + end.tv_nsec - start.tv_nsec);
	return 0;
}
