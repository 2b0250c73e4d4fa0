// SPDX-License-Identifier: MIT
#include <glib.h>

#include "live/ticker.h"
#include "util/clock.h"

static void schedule(struct ticker *ticker, uint64_t now)
{
	ticker->read_at = MIN(ticker->ends_at, now + READ_INTERVAL_NS);
}

void ticker_start(struct ticker *ticker, struct tallytrace_sums *sums, uint64_t interval_ns,
		  uint64_t first_ns)
{
	uint64_t now = now_ns();

	*ticker = (struct ticker){ .sums = sums,
				   .interval_ns = interval_ns,
				   .ends_at = interval_ns ? now + first_ns : UINT64_MAX };
	schedule(ticker, now);
}

int ticker_read(struct ticker *ticker)
{
	uint64_t now = now_ns(), interval = ticker->interval_ns;
	int error = tallytrace_sums_read(ticker->sums, ticker->continues ? TALLYTRACE_READ_ADD : 0);

	ticker->continues = now < ticker->ends_at;
	/* Intervals keep in step with the first, and those that we slept through are one. */
	if (!ticker->continues)
		ticker->ends_at += ((now - ticker->ends_at) / interval + 1) * interval;
	schedule(ticker, now);
	return error ?: !ticker->continues;
}
