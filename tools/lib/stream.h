/* SPDX-License-Identifier: MIT */
/* One buffer of the module's, mapped, and the packet that is held in it. */
#ifndef TALLYTRACE_LIB_STREAM_H
#define TALLYTRACE_LIB_STREAM_H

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

/* How every data packet begins. Only a channel with counters has the last field. */
struct tt_packet_header {
	uint32_t magic;
	uint8_t uuid[16];
	uint32_t stream_id;
	uint64_t stream_instance_id;
	uint64_t timestamp_begin, timestamp_end;
	uint64_t content_bits, packet_bits;
	uint64_t sequence;
	uint64_t events_discarded;
	uint32_t cpu_id;
	uint64_t counter_gaps;
} __attribute__((packed));

#define TT_PLAIN_HEADER_SIZE offsetof(struct tt_packet_header, counter_gaps)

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
