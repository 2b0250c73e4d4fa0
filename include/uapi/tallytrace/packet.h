/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The headers of the packets that a trace's files are made of. A trace's metadata describes the
 * same layout to CTF readers. All fields are little-endian, and times are in nanoseconds.
 *
 * checkpatch: ignore PREFER_DEFINED_ATTRIBUTE_MACRO: user space has no __packed
 */
#ifndef _UAPI_TALLYTRACE_PACKET_H
#define _UAPI_TALLYTRACE_PACKET_H

#include <linux/types.h>

#define TALLYTRACE_UUID_SIZE	  16
#define TALLYTRACE_PACKET_MAGIC	  0xC1FC1FC1
#define TALLYTRACE_METADATA_MAGIC 0x75D11D57

/* Starts each packet of a stream. The records follow it. */
struct tallytrace_packet {
	__u32 magic;
	__u8 uuid[TALLYTRACE_UUID_SIZE];
	__u32 stream_id;
	__u64 stream_instance_id;
	__u64 timestamp_begin;
	__u64 timestamp_end;
	__u64 content_bits; /* this header and the records */
	__u64 packet_bits; /* the same, and the padding after them */
	__u64 sequence;
	__u64 events_discarded; /* since the stream began */
	__u32 cpu_id;
	__u64 counter_gaps; /* In a channel with no counters, the header ends before this. */
} __attribute__((packed));

/* Starts each packet of the metadata. A piece of its text follows. */
struct tallytrace_metadata_packet {
	__u32 magic;
	__u8 uuid[TALLYTRACE_UUID_SIZE];
	__u32 checksum;
	__u32 content_bits;
	__u32 packet_bits;
	__u8 schemes[3]; /* of compression, encryption and checksum; 0 is none */
	__u8 major;
	__u8 minor;
} __attribute__((packed));

#endif
