/* SPDX-License-Identifier: MIT */
/* Waits for descriptors or for a time. */
#ifndef TALLYTRACE_UTIL_POLL_UNTIL_H
#define TALLYTRACE_UTIL_POLL_UNTIL_H

#include <poll.h>
#include <stddef.h>
#include <stdint.h>

#include "util/clock.h"

/* @deadline is a time of now_ns(). A signal's handler ends the wait early. */
static inline void poll_until(struct pollfd *polls, size_t count, uint64_t deadline)
{
	uint64_t now = now_ns(), left = deadline > now ? deadline - now : 0;
	const struct timespec timeout = { .tv_sec = (time_t)(left / 1000000000),
					  .tv_nsec = (long)(left % 1000000000) };

	ppoll(polls, count, &timeout, NULL);
}

#endif
