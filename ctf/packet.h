/* SPDX-License-Identifier: GPL-2.0-only */
/* Sizes and writes the headers in a packet. The metadata describes them to readers. */
#ifndef TALLYTRACE_CTF_PACKET_H
#define TALLYTRACE_CTF_PACKET_H

#include <linux/compiler.h>
#include <linux/types.h>
#include <tallytrace/packet.h>

#ifdef __BIG_ENDIAN__
#error "The record headers are laid out for little-endian machines"
#endif

static inline size_t ctf_packet_header_size(bool has_counters)
{
	return has_counters ? sizeof(struct tallytrace_packet) :
			      offsetof(struct tallytrace_packet, counter_gaps);
}

/*
 * A record's header has a short form, with the low bits of the time, and an
 * extended one for when the id or the time since the last record does not fit.
 * A channel uses the compact or the large pair throughout. The values are the
 * sizes of the short forms.
 */
enum ctf_header {
	CTF_HEADER_COMPACT = 4,
	CTF_HEADER_LARGE = 6,
};

#define CTF_COMPACT_ID_BITS 5
#define CTF_COMPACT_ESCAPE  31
#define CTF_LARGE_ESCAPE    65535

struct ctf_large_header {
	u16 id;
	u32 time;
} __packed;

struct ctf_extension {
	u32 id;
	u64 time;
} __packed;

/* The short form serves event @id for time differences below this. */
static inline u64 ctf_header_span(enum ctf_header form, u32 id)
{
	if (form == CTF_HEADER_COMPACT)
		return id < CTF_COMPACT_ESCAPE ? 1ULL << (32 - CTF_COMPACT_ID_BITS) : 0;
	return id < CTF_LARGE_ESCAPE ? 1ULL << 32 : 0;
}

static inline size_t ctf_header_size(enum ctf_header form, bool extended)
{
	if (!extended)
		return form;
	return (form == CTF_HEADER_COMPACT ? 1 : 2) + sizeof(struct ctf_extension);
}

static __always_inline u8 *ctf_put_header(u8 *out, enum ctf_header form, bool extended, u32 id,
					  u64 time)
{
	if (unlikely(extended)) {
		if (form == CTF_HEADER_COMPACT) {
			*out++ = CTF_COMPACT_ESCAPE;
		} else {
			*out++ = CTF_LARGE_ESCAPE & 0xff;
			*out++ = CTF_LARGE_ESCAPE >> 8;
		}
		*(struct ctf_extension *)out = (struct ctf_extension){ id, time };
		return out + sizeof(struct ctf_extension);
	}
	if (likely(form == CTF_HEADER_COMPACT)) {
		u32 word = id | (u32)time << CTF_COMPACT_ID_BITS;

		__builtin_memcpy(out, &word, sizeof(word));
	} else {
		*(struct ctf_large_header *)out = (struct ctf_large_header){ id, time };
	}
	return out + form;
}

#endif
