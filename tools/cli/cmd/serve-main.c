// SPDX-License-Identifier: MIT
/* tallytrace serve, which is the program tallytrace-serve. */
#include <getopt.h>
#include <stdio.h>

#include "live/exposition.h"
#include "live/listen.h"
#include "live/serve.h"
#include "syntax/values.h"
#include "util/memory.h"
#include "util/message.h"
#include "util/next-option.h"
#include "util/status.h"

#define CGROUPS_DEFAULT 2048
#define CGROUPS_MAX	65536
#define KEEP_DEFAULT_NS UINT64_C(300000000000)

enum {
	OPTION_USER = REQUEST_END,
	OPTION_MAX_CGROUPS,
	OPTION_KEEP,
};

static const char usage[] =
	"Usage: tallytrace serve [OPTION...]\n"
	"\n"
	"Serves Prometheus metrics at /metrics: time, counters and delay by cgroup and by CPU, and\n"
	"the same with errors and elapsed time by system call.\n"
	"\n"
	"  -l, --listen [HOST:]PORT  where (" DEFAULT_HOST ":" DEFAULT_PORT ")\n"
	"      --user USER           whom to run as once started (nobody)\n"
	"      --by WHAT,...         only some of cgroup, syscall and cpu\n"
	"  -e, --event NAME,...      counters, in place of cycles, instructions and page-faults\n"
	"  -G, --cgroup PATH,...     only these cgroups, and those below them\n"
	"  -C, --cpu LIST            only these CPUs, such as 0,4-7\n"
	"      --max-cgroups N       how many can have series (2048)\n"
	"      --keep TIME           how long a removed cgroup's series stay (5m)\n"
	"      --max-rows N          keys that each CPU can hold for a second (4096)\n";

static const struct option options[] = { { "listen", required_argument, NULL, 'l' },
					 { "user", required_argument, NULL, OPTION_USER },
					 { "by", required_argument, NULL, REQUEST_BY },
					 { "event", required_argument, NULL, 'e' },
					 { "cgroup", required_argument, NULL, 'G' },
					 { "cpu", required_argument, NULL, 'C' },
					 { "max-cgroups", required_argument, NULL,
					   OPTION_MAX_CGROUPS },
					 { "keep", required_argument, NULL, OPTION_KEEP },
					 { "max-rows", required_argument, NULL, REQUEST_MAX_ROWS },
					 { "help", no_argument, NULL, 'h' },
					 {} };

static bool take_option(struct serve_plan *plan, int option, const char *text)
{
	switch (option) {
	case 'l':
		plan->address = text;
		return true;
	case OPTION_USER:
		plan->user = text;
		return true;
	case OPTION_MAX_CGROUPS:
		return parse_count("--max-cgroups", text, 1, CGROUPS_MAX, &plan->max_cgroups);
	case OPTION_KEEP:
		return parse_time("--keep", text, 1, &plan->keep_ns);
	default:
		return request_take(&plan->request, option, text);
	}
}

static int run(struct serve_plan *plan, int argc, char **argv)
{
	struct request *request = &plan->request;
	int option;

	while ((option = next_option(argc, argv, '+', options, NULL)) != -1) {
		if (option == 'h')
			return fputs(usage, stdout) == EOF || fflush(stdout) ? STATUS_ERROR : 0;
		if (!take_option(plan, option, optarg))
			return STATUS_ERROR;
	}
	request->by = request->by ?: BY_SERVED;
	if (optind < argc)
		complain("serve takes only options; for an address, use --listen %s", argv[optind]);
	else if (request->by & ~BY_SERVED)
		complain(
			"serve has series only by cgroup, syscall and cpu; for the rest, use tallytrace stat");
	else if (request_check(request) && serve_run(plan))
		return 0;
	return STATUS_ERROR;
}

int main(int argc, char **argv)
{
	struct serve_plan plan = { .address = DEFAULT_PORT,
				   .user = "nobody",
				   .max_cgroups = CGROUPS_DEFAULT,
				   .keep_ns = KEEP_DEFAULT_NS };
	int status;

	memory_catch_exhaustion();
	request_init(&plan.request);
	status = run(&plan, argc, argv);
	request_clear(&plan.request);
	return status;
}
