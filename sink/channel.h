/* SPDX-License-Identifier: GPL-2.0-only */
/* What a session asks of its channels, under lttng_lock. */
#ifndef TALLYTRACE_SINK_CHANNEL_H
#define TALLYTRACE_SINK_CHANNEL_H

#include "lttng-events.h"

/* At the first start: appends the channel and its live events to an update of the metadata. */
void lttng_channel_declare(struct lttng_channel *channel);
/* Once that update has succeeded. */
void lttng_channel_freeze(struct lttng_channel *channel);
/* Its enablers must have been reaped. */
void lttng_channel_free(struct lttng_channel *channel);

#endif
