// SPDX-License-Identifier: MIT
/*
 * multiples ROUNDS COUNTER N [COMMAND]: checks libtallytrace's reads of a counter that gains N for
 * each instruction, on a thread that moves between two CPUs while the command runs. Prints how many
 * times it called read(2).
 */
#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include <tallytrace.h>

#define ROUNDS_ON_A_CPU 50

static struct tallytrace_counter *instructions, *other;

/* The other counter is read between two readings of the instructions. */
struct reading {
	uint64_t before, other, after;
};

static struct reading take_reading(void)
{
	struct reading now;
	int error = tallytrace_counter_read(instructions, &now.before);

	error = error ?: tallytrace_counter_read(other, &now.other);
	error = error ?: tallytrace_counter_read(instructions, &now.after);
	if (error)
		errx(1, "read: error %d", error);
	return now;
}

static void spin(void)
{
	for (volatile int i = 0; i < 20000; i++)
		;
}

/* The CPU may be offline just now. */
static void try_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static long count_read_calls(void)
{
	FILE *file = fopen("/proc/self/io", "r");
	long calls;

	if (!file || fscanf(file, "rchar: %*d wchar: %*d syscr: %ld", &calls) != 1)
		errx(1, "cannot read /proc/self/io");
	fclose(file);
	return calls;
}

int main(int argc, char **argv)
{
	struct reading last;
	uint64_t multiple;
	FILE *command;
	long calls;

	if (argc < 4)
		errx(2, "usage: multiples ROUNDS COUNTER N [COMMAND]");
	if (tallytrace_counter_open("instructions", &instructions) ||
	    tallytrace_counter_open(argv[2], &other))
		errx(1, "%s", tallytrace_error());
	multiple = strtoull(argv[3], NULL, 10);
	last = take_reading();
	command = popen(argv[4] ?: "true", "w");
	if (!command)
		err(1, "popen");
	calls = count_read_calls();
	for (long round = atol(argv[1]); round; round--) {
		struct reading now;
		uint64_t gain;

		if (round % ROUNDS_ON_A_CPU == 0)
			try_cpu(round / ROUNDS_ON_A_CPU % 2);
		spin();
		now = take_reading();
		gain = now.other - last.other;
		if (gain % multiple || gain / multiple < now.before - last.after ||
		    gain / multiple > now.after - last.before)
			errx(1, "a gain of %" PRIu64 " in %" PRIu64 " instructions", gain,
			     now.after - last.after);
		last = now;
	}
	printf("%ld\n", count_read_calls() - calls);
	return pclose(command) != 0;
}
