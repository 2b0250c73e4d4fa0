// SPDX-License-Identifier: MIT
/* count-own [COUNTER]: what sorting an array costs this thread. It needs no module and no root. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tallytrace.h>

#define COUNT 100000

static uint32_t numbers[COUNT];

static int compare(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

static uint64_t now(struct tallytrace_counter *counter)
{
	uint64_t value;
	int error = tallytrace_counter_read(counter, &value);

	if (error)
		errx(1, "cannot read the counter: %s", strerror(-error));
	return value;
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "instructions";
	struct tallytrace_counter *counter;
	uint64_t before;

	if (tallytrace_counter_open(name, &counter))
		errx(1, "%s", tallytrace_error());
	for (uint32_t i = 0; i < COUNT; i++)
		numbers[i] = i * 2654435761U;

	before = now(counter);
	qsort(numbers, COUNT, sizeof(*numbers), compare);
	printf("%" PRIu64 " %s\n", now(counter) - before, name);

	tallytrace_counter_close(counter);
	return 0;
}
