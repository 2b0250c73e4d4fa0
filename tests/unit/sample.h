/* SPDX-License-Identifier: GPL-2.0-only */
/* An event with a field of every kind, and a few context variables. */
#ifndef SAMPLE_H
#define SAMPLE_H

#include "filter/filter.h"

/* The payload of sample_event. */
struct sample {
	s8 tiny;
	u8 byte;
	s16 half;
	u16 port; /* big-endian */
	s32 prev_tid;
	u32 flags;
	s64 wide;
	u64 address;
	s32 state;
	s16 v[3];
	char comm[4];
	char s[6]; /* a string that fills it */
	u8 list_length;
	s32 list[2];
	u16 note_length;
	char note[3];
	s32 last;
} __packed;

struct lttng_frame {
	s32 tid;
	char procname[16];
	unsigned int nr_reads;
};

extern const struct sample sample_event;
extern const struct filter_symbols sample_symbols;

#endif
