// SPDX-License-Identifier: GPL-2.0-only
/* Makes keys from formats, and keeps each map's in a tree by text and in an array by slot. */
#include <linux/sched.h>
#include <linux/slab.h>

#include "base/lock.h"
#include "ring/pages.h"
#include "sink/map-key.h"

bool lttng_key_make(const struct lttng_key_format *format, const char *event,
		    char key[LTTNG_KEY_LEN])
{
	size_t name_length = strlen(event), done = 0, length = 0;

	if (strlen(format->text) + format->nr_places * name_length >= LTTNG_KEY_LEN)
		return false;
	for (unsigned int i = 0; i < format->nr_places; i++) {
		length += scnprintf(key + length, LTTNG_KEY_LEN - length, "%.*s%s",
				    (int)(format->places[i] - done), format->text + done, event);
		done = format->places[i];
	}
	strscpy(key + length, format->text + done, LTTNG_KEY_LEN - length);
	return true;
}

struct lttng_key *lttng_key_create(const char *text, u64 token)
{
	size_t size = strlen(text) + 1;
	struct lttng_key *key = ring_table_alloc(1, struct_size(key, text, size), NUMA_NO_NODE);

	if (key) {
		key->token = token;
		memcpy(key->text, text, size);
	}
	return key;
}

int lttng_keys_init(struct lttng_keys *keys, u32 room)
{
	*keys = (struct lttng_keys){ .by_text = RB_ROOT, .room = room };
	keys->by_slot = ring_table_alloc(room, sizeof(*keys->by_slot), NUMA_NO_NODE);
	return keys->by_slot ? 0 : -ENOMEM;
}

void lttng_keys_free(struct lttng_keys *keys)
{
	while (keys->count) {
		kvfree(keys->by_slot[--keys->count]);
		cond_resched();
	}
	kvfree(keys->by_slot);
}

static int compare(const void *text, const struct rb_node *node)
{
	return strcmp(text, rb_entry(node, struct lttng_key, node)->text);
}

static bool is_before(struct rb_node *one, const struct rb_node *other)
{
	return compare(rb_entry(one, struct lttng_key, node)->text, other) < 0;
}

const struct lttng_key *lttng_keys_add(struct lttng_keys *keys, struct lttng_key *key)
{
	const struct rb_node *equal = rb_find(key->text, &keys->by_text, compare);

	lockdep_assert_held(&lttng_lock);
	if (equal)
		return rb_entry(equal, struct lttng_key, node);
	if (keys->count == keys->room)
		return NULL;
	key->slot = keys->count++;
	keys->by_slot[key->slot] = key;
	rb_add(&key->node, &keys->by_text, is_before);
	return key;
}
