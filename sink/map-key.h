/* SPDX-License-Identifier: GPL-2.0-only */
/* A map's keys: the formats that they are made from, and the table that gives each its slot. */
#ifndef TALLYTRACE_SINK_MAP_KEY_H
#define TALLYTRACE_SINK_MAP_KEY_H

#include <linux/rbtree.h>
#include <tallytrace/lttng-map.h>

#define LTTNG_NO_SLOT U32_MAX

/* A key is @text, with the event's name put in at each of @places. Those are in rising order. */
struct lttng_key_format {
	char text[LTTNG_KEY_LEN];
	u8 places[LTTNG_MAX_KEY_TOKENS];
	unsigned int nr_places;
};

/* Returns false if the key would be too long. */
bool lttng_key_make(const struct lttng_key_format *format, const char *event,
		    char key[LTTNG_KEY_LEN]);

struct lttng_key {
	struct rb_node node;
	u64 token; /* of the rule that made it */
	u32 slot;
	char text[];
};

/* It only grows. lttng_lock guards it, but a key never changes once it is in. */
struct lttng_keys {
	struct rb_root by_text;
	struct lttng_key **by_slot;
	u32 count;
	u32 room;
};

/* These two charge the active memory cgroup. A key that is in no table is freed with kvfree(). */
int lttng_keys_init(struct lttng_keys *keys, u32 room);
struct lttng_key *lttng_key_create(const char *text, u64 token);
void lttng_keys_free(struct lttng_keys *keys);

/* Returns the key in the table that equals @key, which may now be @key itself; NULL if it is full. */
const struct lttng_key *lttng_keys_add(struct lttng_keys *keys, struct lttng_key *key);

#endif
