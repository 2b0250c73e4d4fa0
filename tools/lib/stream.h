/* SPDX-License-Identifier: MIT */
/* One buffer of the module's, mapped, and the packet that is held in it. */
#ifndef TALLYTRACE_LIB_STREAM_H
#define TALLYTRACE_LIB_STREAM_H

#include <tallytrace/packet.h>

#include "tracer.h"

struct tt_stream {
	int fd;
	const char *mapping;
	unsigned long length;
};

struct tt_packet {
	const char *bytes;
	unsigned long size;
};

/* The header of a packet in a channel that has no counters. */
#define TT_PLAIN_HEADER_SIZE offsetof(struct tallytrace_packet, counter_gaps)

/* Takes the channel's next stream. Gives -ENOENT if there is none. */
int tt_stream_init(struct tt_stream *stream, int root, int channel);
void tt_stream_deinit(struct tt_stream *stream);

int tt_stream_held(const struct tt_stream *stream, struct tt_packet *packet);
/* @how is LTTNG_SNAPSHOT for whole packets, or LTTNG_SAMPLE_POSITIONS for all that is written. */
int tt_stream_positions(const struct tt_stream *stream, unsigned long how, unsigned long *consumed,
			unsigned long *produced);
/* Leaves a text for an @error from a stream, and returns it. 0 passes through. */
int tt_stream_check(int error);

#endif
