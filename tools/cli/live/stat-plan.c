// SPDX-License-Identifier: MIT
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "live/stat-plan.h"
#include "syntax/values.h"
#include "util/message.h"
#include "util/next-option.h"
#include "util/status.h"

#define TEXT_ROWS	 20
#define NS_PER_MS	 UINT64_C(1000000)
#define MILLISECONDS_MAX (UINT64_C(10000) * 3600 * 1000)

enum {
	OPTION_CSV = REQUEST_END,
	OPTION_APPEND,
	OPTION_TIMEOUT,
	OPTION_INTERVAL_COUNT,
	OPTION_SUMMARY,
	OPTION_HISTOGRAM,
	OPTION_PER_THREAD,
	OPTION_EACH_CGROUP,
};

static const char usage[] =
	"Usage: tallytrace stat [OPTION...] [[--] COMMAND [ARGUMENT...]]\n"
	"\n"
	"Counts for COMMAND and its children, or for a process, or else for the whole system until\n"
	"Ctrl-C. The kernel adds the counts up, and no trace is made.\n"
	"\n"
	"      --by WHAT,...        a row for each thread, process, cgroup, syscall, irq, cpu or span\n"
	"  -e, --event NAME,...     counters, in place of cycles, instructions and page-faults\n"
	"  -d, --detailed           also those for branches and caches that fit\n"
	"\n"
	"  -a, --all-cpus           the whole system; with this and the next four, a COMMAND only\n"
	"                           sets how long\n"
	"  -p, --pid PID,...        these processes, and their new children\n"
	"  -u, --uid USER           the same for the processes that USER has now\n"
	"  -C, --cpu LIST           all that runs on these CPUs, such as 0,4-7\n"
	"  -G, --cgroup PATH,...    these cgroups, and those below them\n"
	"\n"
	"  -I, --interval-print MS  show each interval of this length\n"
	"      --interval-count N   stop after N of them\n"
	"      --summary            and then show their total\n"
	"  -r, --repeat N           run COMMAND N times, and show the means; 0 for until Ctrl-C\n"
	"  -D, --delay MS           leave out this much at the start\n"
	"      --timeout MS         stop after this long, and end COMMAND\n"
	"\n"
	"  -s, --sort COLUMN        rank by this; the default is instructions, or cycles, or time\n"
	"      --limit N            rows in a table, with the rest added up; 0 for all\n"
	"      --histogram          also the histograms of delay, and of calls' and spans' times\n"
	"      --json, --csv        all rows and columns, for programs, on the standard output\n"
	"  -o, --output FILE        write to this file; text goes to the standard error otherwise\n"
	"      --append             keep what the file holds\n"
	"      --max-rows N         keys that each CPU can hold for a second (4096)\n"
	"\n"
	"perf stat's other options are understood; see man tallytrace-stat.\n";

static const struct option options[] = { { "by", required_argument, NULL, REQUEST_BY },
					 { "event", required_argument, NULL, 'e' },
					 { "detailed", no_argument, NULL, 'd' },
					 { "all-cpus", no_argument, NULL, 'a' },
					 { "pid", required_argument, NULL, 'p' },
					 { "uid", required_argument, NULL, 'u' },
					 { "cpu", required_argument, NULL, 'C' },
					 { "cgroup", required_argument, NULL, 'G' },
					 { "interval-print", required_argument, NULL, 'I' },
					 { "interval-count", required_argument, NULL,
					   OPTION_INTERVAL_COUNT },
					 { "summary", no_argument, NULL, OPTION_SUMMARY },
					 { "repeat", required_argument, NULL, 'r' },
					 { "delay", required_argument, NULL, 'D' },
					 { "timeout", required_argument, NULL, OPTION_TIMEOUT },
					 { "sort", required_argument, NULL, 's' },
					 { "limit", required_argument, NULL, REQUEST_LIMIT },
					 { "histogram", no_argument, NULL, OPTION_HISTOGRAM },
					 { "json", no_argument, NULL, 'j' },
					 { "csv", no_argument, NULL, OPTION_CSV },
					 { "output", required_argument, NULL, 'o' },
					 { "append", no_argument, NULL, OPTION_APPEND },
					 { "max-rows", required_argument, NULL, REQUEST_MAX_ROWS },
					 { "help", no_argument, NULL, 'h' },
					 {} };

static const char by_cpu[] = "CPUs are not grouped; use --by cpu";
static const char no_metrics[] =
	"there are no metric groups; name counters with -e, and IPC and miss rates follow from them";
static const char no_hooks[] = "run that yourself, and compare saved runs with tallytrace diff";

static const struct perf_option perf_options[] = {
	{ 'A', "no-aggr", .as = 'A' },
	{ 'n', "null", .as = 'n' },
	{ 'x', "field-separator", required_argument, .as = 'x' },
	{ .name = "json-output", .as = 'j' },
	{ .name = "per-thread", .as = OPTION_PER_THREAD },
	{ 0, "for-each-cgroup", required_argument, .as = OPTION_EACH_CGROUP },
	{ .name = "all-user", .as = REQUEST_ALL_USER },
	{ .name = "all-kernel", .as = REQUEST_ALL_KERNEL },
	{ 'B', .name = "big-num" },
	{ 'g', .name = "group" },
	{ 'v', .name = "verbose" },
	{ .name = "scale" },
	{ .name = "no-scale" },
	{ .name = "hybrid-merge" },
	{ .name = "bpf-counters" },
	{ 't', "tid", .refusal = "whole processes are followed; use -p PID --by thread" },
	{ 'i', "no-inherit",
	  .refusal = "children are always followed; --by process tells them apart" },
	{ .name = "per-core", .refusal = by_cpu },
	{ .name = "per-die", .refusal = by_cpu },
	{ .name = "per-node", .refusal = by_cpu },
	{ .name = "per-socket", .refusal = by_cpu },
	{ 'M', "metrics", .refusal = no_metrics },
	{ 'T', "transaction", .refusal = no_metrics },
	{ .name = "topdown", .refusal = no_metrics },
	{ .name = "metric-only", .refusal = no_metrics },
	{ 'S', "sync", .refusal = no_hooks },
	{ .name = "pre", .refusal = no_hooks },
	{ .name = "post", .refusal = no_hooks },
	{ .name = "table", .refusal = "-r shows the means; for rows, use --by" },
	{ .name = "no-big-num", .refusal = "for plain numbers, use --csv" },
	{ .name = "interval-clear", .refusal = "use tallytrace top" },
	{ .name = "log-fd", .refusal = "use -o /dev/fd/N" },
	{ .name = "filter", .refusal = "counters take no filter; see tallytrace record --filter" },
	{}
};

static bool refuse(const char *reason)
{
	complain("%s", reason);
	return false;
}

/* As in perf, a bare number is milliseconds. */
static bool parse_milliseconds(const char *option, const char *text, uint64_t least, uint64_t *ns)
{
	if (*text && strchr("smh", text[strlen(text) - 1]))
		return parse_time(option, text, least, ns);
	if (!parse_count(option, text, least, MILLISECONDS_MAX, ns))
		return false;
	*ns *= NS_PER_MS;
	return true;
}

static bool take_format(struct stat_plan *plan, enum format format)
{
	if (plan->format != FORMAT_TEXT && plan->format != format)
		return refuse("give only one format");
	plan->format = format;
	return true;
}

static bool take_option(struct stat_plan *plan, int option, const char *text)
{
	struct request *request = &plan->request;

	switch (option) {
	case 'A':
		return request_take(request, REQUEST_BY, "cpu");
	case OPTION_PER_THREAD:
		return request_take(request, REQUEST_BY, "thread");
	case OPTION_EACH_CGROUP:
		return request_take(request, REQUEST_BY, "cgroup") &&
		       request_take(request, 'G', text);
	case 'd':
		return request->detailed = true;
	case 'n':
		return request->no_defaults = true;
	case 'I':
		return parse_milliseconds("--interval-print", text, 1, &plan->interval_ns);
	case OPTION_INTERVAL_COUNT:
		return parse_count("--interval-count", text, 1, UINT32_MAX, &plan->interval_count);
	case OPTION_SUMMARY:
		return plan->summary = true;
	case 'r':
		return parse_count("--repeat", text, 0, UINT32_MAX, &plan->runs);
	case 'D':
		return parse_milliseconds("--delay", text, 0, &plan->delay_ns);
	case OPTION_TIMEOUT:
		return parse_milliseconds("--timeout", text, 1, &plan->timeout_ns);
	case OPTION_HISTOGRAM:
		return plan->histograms = true;
	case 'j':
		return take_format(plan, FORMAT_JSON);
	case 'x':
		return strcmp(text, ",") ? refuse("-x: the separator is a comma; use --csv") :
					   take_format(plan, FORMAT_CSV);
	case OPTION_CSV:
		return take_format(plan, FORMAT_CSV);
	case 'o':
		plan->output = text;
		return *text || refuse("--output needs a value");
	case OPTION_APPEND:
		return plan->append = true;
	default:
		return request_take(request, option, text);
	}
}

static bool check_together(const struct stat_plan *plan)
{
	if (plan->runs != 1 && !plan->command)
		return refuse("--repeat needs a COMMAND");
	if (plan->runs != 1 && plan->interval_ns)
		return refuse("give --repeat or --interval-print, not both");
	if (!plan->interval_ns && (plan->interval_count || plan->summary))
		return refuse("--interval-count and --summary need -I");
	if (plan->histograms && plan->interval_ns && plan->format == FORMAT_CSV)
		return refuse("the histograms of intervals do not fit one CSV header; use --json");
	if (plan->append && !plan->output)
		return refuse("--append needs -o FILE");
	if (plan->request.sort && !plan->request.by)
		return refuse("--sort needs rows; choose them with --by");
	return true;
}

int stat_plan_parse(struct stat_plan *plan, int argc, char **argv)
{
	struct request *request = &plan->request;
	int option;

	*plan = (struct stat_plan){ .runs = 1 };
	request_init(request);
	optind = 0;
	while ((option = next_option(argc, argv, '+', options, perf_options)) != -1) {
		if (option == 'h') {
			fputs(usage, stdout);
			return 0;
		}
		if (!take_option(plan, option, optarg))
			return STATUS_STAT_FAILED;
	}
	if (optind < argc)
		plan->command = &argv[optind];
	plan->follows_command = plan->command && !request->all_processes && !request->cpus &&
				!request_is_narrow(request);
	/* perf shows each cgroup that -G names apart. */
	if (!request->by && request->cgroups->len > 1)
		request->by = TALLYTRACE_BY_CGROUP;
	if (!request->has_limit && plan->format == FORMAT_TEXT)
		request->limit = TEXT_ROWS;
	return check_together(plan) && request_check(request) ? KEEP_GOING : STATUS_STAT_FAILED;
}
