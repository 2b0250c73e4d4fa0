/* SPDX-License-Identifier: GPL-2.0-only */
/* Ending a snapshot of an idle ring with a packet that takes no room in it. */
#ifndef TALLYTRACE_RING_IDLE_H
#define TALLYTRACE_RING_IDLE_H

#include "ring/set.h"

/*
 * Flushes @stream, which then has a packet to read if it was ever started. If it is recording and
 * had nothing to flush, this fills @packet with the header of an empty one, to follow its last, and
 * returns the position at which that last one ends. Otherwise it returns 0.
 */
unsigned long ring_stream_flush_or_describe(struct ring_stream *stream,
					    struct tallytrace_packet *packet);

#endif
