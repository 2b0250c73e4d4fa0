/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * LTTng's maps, which came with its ABI 2.8. These numbers and layouts are fixed by that project.
 *
 * A map counts the hits of its rules on each CPU. It has one slot for each key, and a key is a
 * string that a rule makes from an event's name. A structure's @size may be up to a page, if the
 * bytes past the fields below are zero. Addresses are __u64, for 32-bit callers too.
 */
#ifndef _UAPI_TALLYTRACE_LTTNG_MAP_H
#define _UAPI_TALLYTRACE_LTTNG_MAP_H

#include <tallytrace/lttng-abi.h>

#define LTTNG_KEY_LEN	     256 /* with the NUL */
#define LTTNG_MAX_KEY_TOKENS 16

#pragma pack(push, 1)

enum lttng_abi_key_type {
	LTTNG_KEY_TOKENS = 0,
	LTTNG_KEY_INTEGER = 1, /* only a notifier group's error counter has these */
};

struct lttng_abi_map_dimension {
	__u32 key_type; /* enum lttng_abi_key_type */
	__u32 flags; /* must be 0: no slot is set aside for underflows or overflows */
	__u64 nr_slots;
	__u64 underflow_index;
	__u64 overflow_index;
};

/* One hit adds 1 to a key, however many of the rules with that key match it. */
#define LTTNG_MAP_COALESCE 1

struct lttng_abi_map {
	__u32 size;
	__u32 flags;
	__u32 arithmetic; /* 0: modular */
	__u32 width; /* 0: 32 bits, 1: 64 bits */
	__s64 sum_step; /* ignored: counts stay with their CPU */
	__u32 nr_dimensions; /* 1 */
	__u32 dimension_size;
	__u64 dimensions; /* the address of a struct lttng_abi_map_dimension */
};

/* With too little room for the key or the index, ENOSPC comes with both sizes filled in. */
struct lttng_abi_map_key {
	__u32 size;
	__u64 number; /* keys are numbered from 0, in the order in which they were made */
	__u32 dimension; /* out: 0 */
	__u64 token; /* out: that of the rule which made the key */
	__u64 text; /* an address */
	__u32 text_size; /* in: the room there; out: the key's length with its NUL */
	__u64 indexes; /* the address of a __u64, which gets the key's slot */
	__u32 nr_indexes; /* in: the room there; out: 1 */
};

/* At @size follows a struct lttng_abi_key_format, and at the end of that its tokens. */
struct lttng_abi_map_rule {
	__u32 size;
	__u32 action; /* 0: add one */
	struct lttng_abi_event event;
	__u32 nr_dimensions; /* 1 */
};

struct lttng_abi_key_format {
	__u32 size;
	__u32 key_type; /* LTTNG_KEY_TOKENS */
	__u32 nr_tokens;
};

enum lttng_abi_key_token_type {
	LTTNG_KEY_TEXT = 0,
	LTTNG_KEY_EVENT_NAME = 1,
	LTTNG_KEY_PROVIDER_NAME = 2, /* refused: only events in user space have a provider */
};

/* Only LTTNG_KEY_TEXT has @text_size. Its text follows at @size, and then the next token. */
struct lttng_abi_key_token {
	__u32 size;
	__u32 type; /* enum lttng_abi_key_token_type */
	__u32 text_size; /* with the NUL */
};

struct lttng_abi_slot {
	__u32 size; /* of the whole argument, which may only start with this structure */
	__u32 nr_indexes; /* 1 */
	__u64 indexes; /* the address of a __u64 */
};

#define LTTNG_SLOT_UNDERFLOW 1
#define LTTNG_SLOT_OVERFLOW  2

struct lttng_abi_slot_value {
	__s64 value;
	__u32 flags;
};

struct lttng_abi_slot_read {
	struct lttng_abi_slot slot;
	__s32 cpu;
	struct lttng_abi_slot_value value; /* out */
};

struct lttng_abi_slot_sum {
	struct lttng_abi_slot slot;
	struct lttng_abi_slot_value value; /* out */
};

#pragma pack(pop)

/* Session, for a map; notifier group, for its error counter in place of LTTNG_COUNTER. */
#define LTTNG_MAP _IOW(LTTNG_IOC, 0x85, struct lttng_abi_map)

/*
 * Map. It starts disabled, as does a rule, and both take LTTNG_ENABLE and LTTNG_DISABLE. A rule
 * takes an event's other commands too, and ends when its descriptor is closed.
 */
#define LTTNG_MAP_NR_KEYS _IOR(LTTNG_IOC, 0xC3, __u64)
#define LTTNG_MAP_KEY	  _IOWR(LTTNG_IOC, 0xC4, struct lttng_abi_map_key)
#define LTTNG_MAP_RULE	  _IOW(LTTNG_IOC, 0xC5, struct lttng_abi_map_rule)

/* Map and error counter */
#define LTTNG_SLOT_READ	 _IOWR(LTTNG_IOC, 0xC6, struct lttng_abi_slot_read)
#define LTTNG_SLOT_SUM	 _IOWR(LTTNG_IOC, 0xC7, struct lttng_abi_slot_sum)
#define LTTNG_SLOT_CLEAR _IOW(LTTNG_IOC, 0xC8, struct lttng_abi_slot)

#endif
