// SPDX-License-Identifier: MIT
/*
 * perf is read just before and just after each of our readings. So over a piece of work, our count
 * must lie between perf's count from the inner two readings and that from the outer two.
 */
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <glib.h>
#include <tallytrace.h>

#include "doctor/known-work.h"
#include "doctor/paired-read.h"
#include "doctor/verdict.h"
#include "doctor/verify.h"
#include "machine/affinity.h"
#include "machine/meter.h"
#include "machine/settings.h"
#include "util/clock.h"
#include "util/cpus.h"

/* This many instructions pass 2^31, where perf sets a 32-bit register to overflow. */
#define LONG_LOOP  2300000000UL
#define CALL_PAGES 2048
#define SAMPLE_HZ  1000
#define SAMPLED_NS 10000000
/* Two registers that count the same event need not agree to the last count. */
#define PARTS_ALLOWED 1000
/*
 * perf stops a thread's counter a little way into a context switch, and we stop ours at its start,
 * so allow this much for each switch.
 */
#define SWITCH_ALLOWANCE 200000
/* An interrupt can fall inside perf's readings and outside ours, so a mismatch is tried again. */
#define ATTEMPTS 5

static const char *const view_names[NR_VIEWS] = { "CPU", "thread", "call" };

/* This holds the first comparison that failed, or else the latest one. */
struct result {
	bool made, failed;
	unsigned int cpu;
	uint64_t ours, least, most;
};

struct trial {
	const char *counter;
	const struct known_work *work;
	bool inexact; /* it counts cycles, time or the like, and not whole faults */
	struct paired_reader *reader;
	unsigned int *cpus, nr_cpus; /* those that have the counter */
	struct result results[NR_VIEWS];
};

static long count_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static struct result compare(const struct trial *trial, uint64_t ours, uint64_t least,
			     uint64_t most, long switches)
{
	uint64_t allowed = trial->inexact ? most / PARTS_ALLOWED + switches * SWITCH_ALLOWANCE : 0;

	return (struct result){ .made = true,
				.failed = ours + allowed < least || ours > most + allowed,
				.cpu = sched_getcpu(),
				.ours = ours,
				.least = least,
				.most = most };
}

static struct result compare_growth(const struct trial *trial, enum tallytrace_view view,
				    const struct reading *from, const struct reading *to,
				    long switches)
{
	return compare(trial, to->ours[view] - from->ours[view],
		       to->perf_before[view] - from->perf_after[view],
		       to->perf_after[view] - from->perf_before[view], switches);
}

static void keep(struct trial *trial, enum tallytrace_view view, struct result result)
{
	if (!trial->results[view].failed)
		trial->results[view] = result;
}

/* Runs @work from one CPU to another, which may be the same. */
static int check_work(struct trial *trial, unsigned int first, unsigned int last,
		      void (*work)(const struct trial *trial))
{
	struct result thread = { .failed = true };
	struct reading from, to;

	for (int attempt = 0; thread.failed && attempt < ATTEMPTS; attempt++) {
		int error = paired_visit(trial->reader, first);
		long switches = count_switches();

		error = error ?: paired_read(trial->reader, 0, &from);
		work(trial);
		if (!error && first != last) {
			error = paired_visit(trial->reader, last);
			work(trial);
		}
		error = error ?: paired_read(trial->reader, 0, &to);
		if (error)
			return error;
		if (first == last)
			keep(trial, TALLYTRACE_VIEW_CPU,
			     compare_growth(trial, TALLYTRACE_VIEW_CPU, &from, &to, 0));
		thread = compare_growth(trial, TALLYTRACE_VIEW_THREAD, &from, &to,
					count_switches() - switches);
		/*
		 * A counter that stands still would agree with perf's, so it must also reach the
		 * known least.
		 */
		thread.failed |= thread.ours < trial->work->least;
	}
	keep(trial, TALLYTRACE_VIEW_THREAD, thread);
	return 0;
}

/*
 * perf has no call view, so its count includes the work around the call. An empty call measures how
 * much that is.
 */
static int check_call(struct trial *trial)
{
	const enum tallytrace_view view = TALLYTRACE_VIEW_CALL;
	struct result call = { .failed = true };
	struct reading empty, full;

	for (int attempt = 0; call.failed && attempt < ATTEMPTS; attempt++) {
		long switches = count_switches();
		int error = paired_read(trial->reader, 0, &empty);
		uint64_t around, outside;

		error = error ?: paired_read(trial->reader, CALL_PAGES, &full);
		if (error)
			return error;
		around = full.perf_after[view] - full.perf_before[view];
		outside = empty.perf_after[view] - empty.perf_before[view];
		/*
		 * The long call has emptied the caches, so the work around it costs more than
		 * usual.
		 */
		if (trial->inexact)
			outside = 2 * outside + around / 50;
		call = compare(trial, full.ours[view], around > outside ? around - outside : 0,
			       around, count_switches() - switches);
	}
	keep(trial, view, call);
	return 0;
}

static void known_work(const struct trial *trial)
{
	trial->work->run();
}

static void work_for_samples(const struct trial *trial)
{
	uint64_t end = now_ns() + SAMPLED_NS;

	do {
		trial->work->run();
	} while (now_ns() < end);
}

static int on_each_cpu(struct trial *trial, void (*work)(const struct trial *trial))
{
	int error = 0;

	for (unsigned int i = 0; !error && i < trial->nr_cpus; i++)
		error = check_work(trial, trial->cpus[i], trial->cpus[i], work) ?:
										  check_call(trial);
	return error;
}

static int check_plain(struct trial *trial)
{
	return on_each_cpu(trial, known_work);
}

static int check_migration(struct trial *trial)
{
	int error = 0;

	for (unsigned int i = 1; !error && i <= trial->nr_cpus && trial->nr_cpus > 1; i++)
		error = check_work(trial, trial->cpus[i - 1], trial->cpus[i % trial->nr_cpus],
				   known_work);
	return error;
}

static int check_sampler(struct trial *trial)
{
	const unsigned int flags = TALLYTRACE_SAMPLE_FREQUENCY;
	const uint64_t rate = allowed_frequency(SAMPLE_HZ);
	struct tallytrace_session *session = NULL;
	struct tallytrace_channel *channel;
	int error = tallytrace_session_create("verify", TALLYTRACE_SESSION_OVERWRITE, &session);

	error = error ?:
			tallytrace_channel_create(session, "verify", getpagesize(), 2, NULL, 0,
						  &channel);
	if (!error && tallytrace_channel_sample(channel, "sample", "cycles", rate, flags)) {
		print_check(NOTE, trial->counter, "the sampler is cpu-clock: %s",
			    tallytrace_error());
		error = tallytrace_channel_sample(channel, "sample", "cpu-clock", rate, flags);
	}
	error = error ?: tallytrace_session_start(session);
	error = error ?: on_each_cpu(trial, work_for_samples);
	tallytrace_session_destroy(session);
	return error;
}

/*
 * All CPUs run the loop at once, so that many take no longer than one. Children take all but the
 * last CPU, which the caller is on.
 */
static int run_long_loops(const struct trial *trial)
{
	int error = 0;

	for (unsigned int i = 0; !error && i + 1 < trial->nr_cpus; i++) {
		pid_t child = fork();

		if (child < 0)
			error = -errno;
		if (child)
			continue;
		move_to_cpu(trial->cpus[i]);
		known_work_loop(LONG_LOOP);
		_exit(0);
	}
	known_work_loop(LONG_LOOP);
	while (wait(NULL) > 0)
		;
	return error;
}

static int check_overflow(struct trial *trial)
{
	struct reading *from = g_malloc0_n(trial->nr_cpus, sizeof(*from)), to;
	unsigned int last = trial->nr_cpus - 1;
	long switches = count_switches();
	int error = 0;

	for (unsigned int i = 0; !error && i <= last; i++)
		error = paired_visit(trial->reader, trial->cpus[i]) ?:
				paired_read(trial->reader, 0, &from[i]);
	error = error ?: run_long_loops(trial);
	for (unsigned int i = trial->nr_cpus; !error && i--;) {
		error = paired_visit(trial->reader, trial->cpus[i]) ?:
				paired_read(trial->reader, 0, &to);
		if (error)
			break;
		keep(trial, TALLYTRACE_VIEW_CPU,
		     compare_growth(trial, TALLYTRACE_VIEW_CPU, &from[i], &to, 0));
		if (i == last)
			keep(trial, TALLYTRACE_VIEW_THREAD,
			     compare_growth(trial, TALLYTRACE_VIEW_THREAD, &from[i], &to,
					    count_switches() - switches));
	}
	free(from);
	return error;
}

static void run(struct trial *trial, int (*check)(struct trial *trial), const char *title)
{
	int error;

	memset(trial->results, 0, sizeof(trial->results));
	error = check(trial);
	for (int view = 0; view < NR_VIEWS; view++) {
		const struct result *result = &trial->results[view];

		if (result->made)
			print_check(result->failed ? PROBLEM : FINE, trial->counter,
				    "%s view, %s: %" PRIu64 " on CPU %u, and perf has %" PRIu64
				    " to %" PRIu64,
				    view_names[view], title, result->ours, result->cpu,
				    result->least, result->most);
	}
	if (error)
		print_check(PROBLEM, trial->counter, "%s: not checked to the end: %s", title,
			    error == -EBUSY ? "the PMU has too few free slots" : strerror(-error));
}

static int find_cpus(struct trial *trial)
{
	trial->cpus = g_malloc0_n(CPUS_MAX, sizeof(*trial->cpus));
	for (unsigned int cpu = 0; visit_cpu(&cpu); cpu++) {
		int error = paired_visit(trial->reader, cpu);

		if (!error)
			trial->cpus[trial->nr_cpus++] = cpu;
		else if (error != -EOPNOTSUPP)
			return error;
	}
	return trial->nr_cpus ? 0 : -EOPNOTSUPP;
}

void verify_counter(const char *counter, bool asked_for, bool overflow)
{
	struct trial trial = { .counter = counter,
			       .work = known_work_for(counter),
			       .inexact = !meter_is_software(counter) || strstr(counter, "clock") };
	int error = paired_open(counter, &trial.reader);

	if (error) {
		print_check(error == -EOPNOTSUPP && !asked_for ? NOTE : PROBLEM, counter,
			    "not checked: %s", tallytrace_error());
		return;
	}
	error = find_cpus(&trial);
	if (error) {
		print_check(PROBLEM, counter, "not checked: %s", strerror(-error));
	} else {
		run(&trial, check_plain, "known work");
		run(&trial, check_migration, "across a migration");
		run(&trial, check_sampler, "under a sampler");
		if (overflow)
			run(&trial, check_overflow, "across a 32-bit overflow");
	}
	paired_close(trial.reader);
	free(trial.cpus);
}
