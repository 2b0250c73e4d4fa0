// SPDX-License-Identifier: MIT
/*
 * show-sums [OPTION...] SCRIPT: counts while sh runs SCRIPT, and prints each row as a line of JSON.
 *
 * -b KEYS   the keys, as TALLYTRACE_BY_ bits     -g KEYS    also print the rows by these
 * -d        measure delay                        -r ROWS    the limit of rows
 * -e NAME   add a counter                        -C MASK    only these CPUs
 * -G PATH   only this cgroup                     -p PID     only this process
 * -x        only the script, from its exec on    -u         give up root before the start
 * -I MS     also read this often, and add up     -i MS      the same, but print each interval
 * -s COUNT  afterwards, time this many scrapes while the script runs again before each
 */
#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <tallytrace.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define OPTIONS		  "b:g:dr:e:C:G:p:xuI:i:s:"
#define NOBODY		  65534

static struct tallytrace_sums *sums;
static const char *counters[TALLYTRACE_SUMS_COUNTERS_MAX];
static unsigned int groupings[8], nr_groupings = 1, interval;

static int check(int result)
{
	if (result < 0)
		errx(1, "%s: %s", strerrorname_np(-result), tallytrace_error());
	return result;
}

static void print_name(const char *key, const char *name)
{
	if (!name)
		return;
	printf(", \"%s\": \"", key);
	for (; *name; name++)
		printf("\\u%04x", (unsigned char)*name);
	putchar('"');
}

static void print_histogram(const struct tallytrace_row *row, const char *key,
			    enum tallytrace_histogram histogram)
{
	const uint64_t *buckets;
	uint64_t sum;
	int count = tallytrace_row_histogram(row, histogram, &buckets, &sum);

	if (!count)
		return;
	printf(", \"%s\": %" PRIu64 ", \"%s-buckets\": [", key, sum, key);
	for (int i = 0, shown = 0; i < count; i++)
		if (buckets[i])
			printf("%s[%" PRIu64 ", %" PRIu64 "]", shown++ ? ", " : "",
			       tallytrace_bucket_limit(i), buckets[i]);
	putchar(']');
}

static void print_counter(const struct tallytrace_row *row, unsigned int index)
{
	uint64_t value;
	int gaps = check(tallytrace_row_counter(row, index, &value));

	printf(", \"%s\": %" PRIu64 ", \"%s-gaps\": \"", counters[index], value, counters[index]);
	for (unsigned int reason = 0; tallytrace_gap_name(reason); reason++)
		if (gaps & 1 << reason)
			printf("%s ", tallytrace_gap_name(reason));
	putchar('"');
}

static int print_row(const struct tallytrace_row *row, void *by)
{
	static const char *const kinds[] = { "total", "idle", "outside", "overflow",
					     "task",  "irq",  "softirq" };
	static const char *const values[] = { "time",	     "switches",  "calls",  "errors",
					      "instances",   "tid",	  "pid",    "thread-key",
					      "process-key", "cgroup-id", "number", "cpu",
					      "ended" };
	static const char *const names[] = { "thread", "process", "cgroup", "call", "irq", "span" };
	static const char *const histograms[] = { "call-elapsed", "span-elapsed", "own", "other",
						  "throttled" };

	printf("{\"interval\": %u, \"by\": %u, \"kind\": \"%s\"", interval, *(unsigned int *)by,
	       kinds[tallytrace_row_kind(row)]);
	for (unsigned int i = 0; i < ARRAY_SIZE(values); i++)
		printf(", \"%s\": %" PRIu64, values[i], tallytrace_row_value(row, i));
	for (unsigned int i = 0; i < ARRAY_SIZE(names); i++)
		print_name(names[i], tallytrace_row_name(row, 1U << i));
	for (unsigned int i = 0; i < ARRAY_SIZE(counters) && counters[i]; i++)
		print_counter(row, i);
	for (unsigned int i = 0; i < ARRAY_SIZE(histograms); i++)
		print_histogram(row, histograms[i], i);
	puts("}");
	return 0;
}

static void print_rows(void)
{
	static const char *const stats[] = { "elapsed", "lost", "memory" };
	uint64_t value;

	printf("{\"interval\": %u, \"by\": -1, \"kind\": \"stats\"", interval);
	for (unsigned int i = 0; i < ARRAY_SIZE(stats); i++) {
		check(tallytrace_sums_stat(sums, i, &value));
		printf(", \"%s\": %" PRIu64, stats[i], value);
	}
	puts("}");
	for (unsigned int i = 0; i < nr_groupings; i++)
		check(tallytrace_sums_rows(sums, groupings[i], print_row, &groupings[i]));
	interval++;
}

/* The script starts once *@go is closed. Its output goes to the standard error. */
static pid_t fork_script(const char *script, int *go)
{
	int ends[2];
	pid_t child;
	char byte;

	child = pipe(ends) ? -1 : fork();
	if (child < 0)
		err(1, "fork");
	*go = ends[1];
	if (child) {
		close(ends[0]);
		return child;
	}
	close(ends[1]);
	if (!read(ends[0], &byte, 1) && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
		execl("/bin/sh", "sh", "-ec", script, NULL);
	_exit(127);
}

static int count_row(const struct tallytrace_row *row, void *count)
{
	*(unsigned int *)count += tallytrace_row_name(row, groupings[0]) != NULL;
	return 0;
}

/* Prints the CPU time of the fastest read and walk, and how many rows with a name that had. */
static void time_scrapes(const char *script, long count)
{
	unsigned int rows = 0;
	long long best = 0;

	while (count--) {
		struct timespec from, to;
		long long spent;
		int go;
		pid_t child = fork_script(script, &go);

		close(go);
		waitpid(child, NULL, 0);
		rows = 0;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &from);
		check(tallytrace_sums_read(sums, 0));
		check(tallytrace_sums_rows(sums, groupings[0], count_row, &rows));
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &to);
		spent = (to.tv_sec - from.tv_sec) * 1000000000LL + to.tv_nsec - from.tv_nsec;
		/* The first two have no interval before them to clear. */
		best = !best || spent < best || interval++ < 2 ? spent : best;
	}
	printf("%lld %u\n", best, rows);
}

static void create(int argc, char **argv)
{
	unsigned long cpus = 0, rows = 0;
	unsigned int flags = 0;
	int option;

	while ((option = getopt(argc, argv, OPTIONS)) > 0) {
		if (option == 'b')
			groupings[0] = strtoul(optarg, NULL, 0);
		else if (option == 'g' && nr_groupings < ARRAY_SIZE(groupings))
			groupings[nr_groupings++] = strtoul(optarg, NULL, 0);
		else if (option == 'd')
			flags = TALLYTRACE_SUMS_DELAY;
		else if (option == 'r')
			rows = strtoul(optarg, NULL, 0);
		else if (option == 'C')
			cpus = strtoul(optarg, NULL, 0);
	}
	if (optind != argc - 1)
		errx(2, "usage: show-sums [OPTION...] SCRIPT");
	check(tallytrace_sums_create(groupings[0], flags, rows, cpus ? &cpus : NULL, sizeof(cpus),
				     &sums));
}

int main(int argc, char **argv)
{
	unsigned int read_flags = TALLYTRACE_READ_ADD;
	long period_ms = 0, scrapes = 0;
	bool from_exec = false, drop = false;
	int option, go, status = 0;
	pid_t child;

	create(argc, argv);
	for (optind = 1; (option = getopt(argc, argv, OPTIONS)) > 0;) {
		if (option == 'e')
			counters[check(tallytrace_sums_add_counter(sums, optarg))] = optarg;
		else if (option == 'G')
			check(tallytrace_sums_add_cgroup(sums, optarg));
		else if (option == 'p')
			check(tallytrace_sums_follow(sums, atoi(optarg), 0));
		else if (option == 'I' || option == 'i')
			period_ms = atol(optarg);
		else if (option == 's')
			scrapes = atol(optarg);
		read_flags = option == 'i' ? 0 : read_flags;
		from_exec |= option == 'x';
		drop |= option == 'u';
	}
	if (scrapes) {
		check(tallytrace_sums_start(sums));
		time_scrapes(argv[optind], scrapes);
		return 0;
	}
	child = fork_script(argv[optind], &go);
	if (from_exec)
		check(tallytrace_sums_follow(sums, child, TALLYTRACE_FOLLOW_FROM_EXEC));
	if (drop && setuid(NOBODY))
		err(1, "setuid");
	check(tallytrace_sums_start(sums));
	close(go);
	while (!waitpid(child, &status, period_ms ? WNOHANG : 0)) {
		usleep(period_ms * 1000);
		check(tallytrace_sums_read(sums, read_flags));
		if (!read_flags)
			print_rows();
	}
	check(tallytrace_sums_stop(sums));
	check(tallytrace_sums_read(sums, read_flags));
	print_rows();
	tallytrace_sums_destroy(sums);
	return status ? 3 : 0;
}
