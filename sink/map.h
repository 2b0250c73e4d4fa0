/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A map is a sink that only counts. Each of its rules is an enabler with a format for keys, and
 * each occurrence that a rule accepts, a hit, adds 1 to the slot of its key. A map has its
 * session's scope, and counts while that session runs.
 */
#ifndef TALLYTRACE_SINK_MAP_H
#define TALLYTRACE_SINK_MAP_H

#include <linux/kref.h>

#include "event/enabler.h"
#include "sink/map-key.h"
#include "sink/slots.h"

#define LTTNG_MAX_MAPS 256 /* in a session */

struct lttng_session;
struct mem_cgroup;

struct lttng_map {
	struct lttng_sink sink;
	struct lttng_session *session; /* which the map keeps alive */
	struct lttng_slots *slots;
	/* The hits that are in no slot, by enum lttng_map_miss. */
	struct lttng_slots *misses;
	bool counting; /* all its events are live, so that they start at one instant */

	struct kref kref; /* one for its descriptor, and one for each rule */
	struct list_head node; /* in session->maps */
	struct lttng_keys keys;
	struct mem_cgroup *memcg; /* pays for the keys, whoever causes them */
	bool coalesce;
	bool enabled;
	bool has_warned; /* of a key that was left out */
};

enum lttng_map_miss {
	LTTNG_MAP_NO_KEY, /* the map was full, or the key too long */
	LTTNG_MAP_LOST, /* dropped before the map could see it */
	LTTNG_NR_MAP_MISSES,
};

struct lttng_map_rule {
	struct lttng_map *map;
	struct lttng_enabler *enabler;
	struct lttng_key_format format;
	u64 token;
};

/* These take lttng_lock. */
struct lttng_map *lttng_map_create(struct lttng_session *session,
				   const struct lttng_slots_config *config, bool coalesce);
void lttng_map_put(struct lttng_map *map);
int lttng_map_enable(struct lttng_map *map, bool enable);
u32 lttng_map_nr_keys(const struct lttng_map *map);
/* NULL if there is no such key yet. A key lasts as long as its map. */
const struct lttng_key *lttng_map_key(const struct lttng_map *map, u64 slot);

/* Takes over selector->probe, even if it fails. */
struct lttng_map_rule *lttng_map_rule_create(struct lttng_map *map, struct lttng_selector *selector,
					     const struct lttng_key_format *format, u64 token);
/* No hit of the rule is counted after this returns. Its keys stay. */
void lttng_map_rule_destroy(struct lttng_map_rule *rule);

#endif
