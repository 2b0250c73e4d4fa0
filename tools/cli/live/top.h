/* SPDX-License-Identifier: MIT */
/* Runs tallytrace top. */
#ifndef TALLYTRACE_LIVE_TOP_H
#define TALLYTRACE_LIVE_TOP_H

#include <stdbool.h>
#include <stdint.h>

#include "live/request.h"

struct top_plan {
	struct request request;
	uint64_t interval_ns;
	uint64_t iterations; /* or 0 for no end */
	bool plain; /* even on a terminal */
};

/* Returns false after an error message. */
bool top_run(struct top_plan *plan);

#endif
