/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Trackers are what "lttng track" sets. Each lists, for one id of a task such as its pid or uid,
 * the values that a session records.
 */
#ifndef TALLYTRACE_EVENT_TRACKER_H
#define TALLYTRACE_EVENT_TRACKER_H

#include <linux/xarray.h>
#include <tallytrace/lttng-abi.h>

#define LTTNG_NR_TRACKERS     (LTTNG_TRACKER_VGID + 1)
#define LTTNG_MAX_TRACKED_IDS 65536 /* in a tracker */

struct lttng_trackers {
	unsigned int active; /* a bit for each tracker that does not pass every id */
	struct xarray ids[LTTNG_NR_TRACKERS];
	unsigned int nr_ids[LTTNG_NR_TRACKERS];
};

void lttng_trackers_init(struct lttng_trackers *trackers);
void lttng_trackers_free(struct lttng_trackers *trackers);
int lttng_trackers_change(struct lttng_trackers *trackers, int type, int id, bool add);
bool lttng_trackers_pass(struct lttng_trackers *trackers);

#endif
