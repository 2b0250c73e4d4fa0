/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One small ring, with a writer that follows the steps of sink/record.c and a
 * reader that checks every byte of each packet.
 */
#ifndef RIG_H
#define RIG_H

#include "ring/ring.h"

#define RIG_ORDER	8
#define RIG_PACKET_SIZE (1UL << RIG_ORDER)
#define RIG_MAX_PACKETS 4
#define RIG_ROOM	(RIG_PACKET_SIZE - sizeof(struct tallytrace_packet))

/* Sizes of records, with the short form of their header. */
#define RIG_SMALL 32
#define RIG_LARGE 120 /* two do not fit in a packet */

struct rig {
	struct ring ring;
	struct ring_shape shape;
	u64 clock;
	bool irqs_off;
	u32 emitted;
	u32 accepted;

	/* Records at or after this position must be later than this time. */
	unsigned long promised_position;
	u64 promised_time;

	/* What the reader has seen. */
	u32 recorded;
	u64 discarded;
	u64 next_sequence;
	u64 skipped_packets;
	u64 time;
	u8 held_copy[RIG_PACKET_SIZE];

	unsigned long slots[RIG_MAX_PACKETS];
	u8 memory[(RIG_MAX_PACKETS + 1) * RIG_PACKET_SIZE] __aligned(8);
};

extern struct rig rig;

void rig_start(bool overwrite, unsigned int count);
/* Returns false if the record was lost. Any @gap_bits must show in its packet. */
bool rig_write(size_t size, u64 gap_bits);
/* As a live session does, it promises that no earlier record is still to come. */
void rig_flush(unsigned int flags);
/* Ends a chunk, as a rotation does. */
void rig_cut(void);

/* Returns false if there is no packet. */
bool rig_hold(void);
/* Checks and consumes the held packet. */
void rig_consume(void);
/* Returns the number of packets. */
unsigned int rig_drain(void);
/* Stops as a session does, and checks that every record is accounted for. */
void rig_finish(void);

#endif
