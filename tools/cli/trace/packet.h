/* SPDX-License-Identifier: MIT */
/* Reads the headers of a stream file's packets, for what libbabeltrace2 does not tell. */
#ifndef TALLYTRACE_TRACE_PACKET_H
#define TALLYTRACE_TRACE_PACKET_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <tallytrace/packet.h>

/* A header with all its context is no longer than this. */
#define PACKET_HEADER_MAX ((off_t)sizeof(struct tallytrace_packet))

struct packet {
	uint32_t stream_id;
	uint64_t begin, end;
	uint64_t content_bits, packet_bits;
	uint64_t sequence; /* 0 before LTTng 2.8 */
};

/* Returns false if no packet of Tallytrace or lttng-modules starts at @offset. */
bool packet_read(int fd, off_t offset, struct packet *packet);
/* Does the same for the first packet of a file. */
bool packet_read_first(const char *path, struct packet *packet);

/* Both tracers end a stream file's name with its CPU's number. Returns those digits, or NULL. */
const char *stream_name_cpu(const char *name);

#endif
