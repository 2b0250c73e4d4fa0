// SPDX-License-Identifier: MIT
/* tallytrace top, which is the program tallytrace-top. */
#include <getopt.h>
#include <stdio.h>

#include "live/top.h"
#include "syntax/values.h"
#include "util/memory.h"
#include "util/message.h"
#include "util/next-option.h"
#include "util/status.h"

#define PLAIN_ROWS 20

static const char usage[] =
	"Usage: tallytrace top [OPTION...]\n"
	"\n"
	"Shows who is using the CPUs now, and who is kept waiting for one.\n"
	"\n"
	"      --by WHAT          begin with a row for each cgroup, process, thread, syscall, irq,\n"
	"                         cpu or span\n"
	"  -s, --sort COLUMN      rank by this (cpu)\n"
	"  -e, --event NAME,...   counters, in place of cycles, instructions and page-faults\n"
	"  -p, --pid PID,...      only these processes, and their new children\n"
	"  -u, --uid USER         the same for the processes that USER has now\n"
	"  -C, --cpu LIST         only these CPUs, such as 0,4-7\n"
	"  -G, --cgroup PATH,...  only these cgroups, and those below them\n"
	"  -d, --delay TIME       between updates (1s)\n"
	"  -n, --iterations N     stop after N of them\n"
	"  -b, --batch            print plain text, as when the output is no terminal\n"
	"      --limit N          rows of plain text, with the rest added up (20); 0 for all\n"
	"      --max-rows N       keys that each CPU can hold for a second (4096)\n"
	"\n"
	"Keys: c, p, t, s, i, u and n choose the grouping, and < and > the column that sorts.\n"
	"Enter goes from a cgroup to its threads and on to their calls, Esc goes back, and q quits.\n";

static const struct option options[] = { { "by", required_argument, NULL, REQUEST_BY },
					 { "sort", required_argument, NULL, 's' },
					 { "event", required_argument, NULL, 'e' },
					 { "pid", required_argument, NULL, 'p' },
					 { "uid", required_argument, NULL, 'u' },
					 { "cpu", required_argument, NULL, 'C' },
					 { "cgroup", required_argument, NULL, 'G' },
					 { "delay", required_argument, NULL, 'd' },
					 { "iterations", required_argument, NULL, 'n' },
					 { "batch", no_argument, NULL, 'b' },
					 { "limit", required_argument, NULL, REQUEST_LIMIT },
					 { "max-rows", required_argument, NULL, REQUEST_MAX_ROWS },
					 { "help", no_argument, NULL, 'h' },
					 {} };

static const char no_samples[] =
	"top counts, and takes no samples; for functions, use tallytrace record -g -d 5 and tallytrace report";

static const struct perf_option perf_options[] = {
	{ 'a', "all-cpus", .as = 'a' },
	{ 'E', "entries", required_argument, .as = REQUEST_LIMIT },
	{ .name = "stdio", .as = 'b' },
	{ .name = "tui" },
	{ 'z', .name = "zero" },
	{ 'F', "freq", .refusal = no_samples },
	{ 'c', "count", .refusal = no_samples },
	{ 'g', "call-graph", .refusal = no_samples },
	{ 'K', "hide_kernel_symbols", .refusal = "use -e with counters such as cycles:u" },
	{ 'U', "hide_user_symbols", .refusal = "use -e with counters such as cycles:k" },
	{ 't', "tid", .refusal = "whole processes are followed; use -p PID" },
	{}
};

static bool take_option(struct top_plan *plan, int option, const char *text)
{
	if (option == 'd')
		return parse_time("--delay", text, 1, &plan->interval_ns);
	if (option == 'n')
		return parse_count("--iterations", text, 1, UINT32_MAX, &plan->iterations);
	if (option == 'b')
		return plan->plain = true;
	return request_take(&plan->request, option, text);
}

static int run(struct top_plan *plan, int argc, char **argv)
{
	struct request *request = &plan->request;
	int option;

	request->limit = PLAIN_ROWS;
	while ((option = next_option(argc, argv, '+', options, perf_options)) != -1) {
		if (option == 'h')
			return fputs(usage, stdout) == EOF || fflush(stdout) ? STATUS_ERROR : 0;
		if (!take_option(plan, option, optarg))
			return STATUS_ERROR;
	}
	if (optind < argc)
		complain("top runs no command; use -p PID, or tallytrace stat -I 1000 %s",
			 argv[optind]);
	else if (request->by & (request->by - 1))
		complain("top shows one table at a time, so --by takes one word");
	else if (request_check(request) && top_run(plan))
		return 0;
	return STATUS_ERROR;
}

int main(int argc, char **argv)
{
	struct top_plan plan = { .interval_ns = 1000000000 };
	int status;

	memory_catch_exhaustion();
	request_init(&plan.request);
	status = run(&plan, argc, argv);
	request_clear(&plan.request);
	return status;
}
