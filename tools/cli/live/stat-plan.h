/* SPDX-License-Identifier: MIT */
/* What the command line of tallytrace stat asks for. Making it needs no module. */
#ifndef TALLYTRACE_LIVE_STAT_PLAN_H
#define TALLYTRACE_LIVE_STAT_PLAN_H

#include <stdbool.h>
#include <stdint.h>

#include "live/request.h"
#include "render/render.h"

/* stat passes on its command's status, so its own failure has a rare one, as with env(1). */
#define STATUS_STAT_FAILED 125

struct stat_plan {
	struct request request;
	char **command; /* or NULL */
	bool follows_command; /* otherwise the command only sets how long */
	uint64_t runs; /* or 0 until a signal */
	uint64_t delay_ns, timeout_ns, interval_ns, interval_count; /* each may be 0 */
	bool summary; /* of all intervals, after the last */
	bool histograms;
	enum format format;
	const char *output; /* or NULL */
	bool append;
};

/* Returns KEEP_GOING, or the status to exit with after the help or an error message. */
int stat_plan_parse(struct stat_plan *plan, int argc, char **argv);

#endif
