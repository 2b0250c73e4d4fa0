/* SPDX-License-Identifier: MIT */
/* Runs tallytrace serve. */
#ifndef TALLYTRACE_LIVE_SERVE_H
#define TALLYTRACE_LIVE_SERVE_H

#include <stdbool.h>
#include <stdint.h>

#include "live/request.h"

struct serve_plan {
	struct request request;
	const char *address, *user;
	uint64_t max_cgroups;
	uint64_t keep_ns; /* how long a removed cgroup's series stay after they last grew */
};

/* Serves until a signal comes. Returns false after an error message. */
bool serve_run(struct serve_plan *plan);

#endif
