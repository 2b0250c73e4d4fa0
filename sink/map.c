// SPDX-License-Identifier: GPL-2.0-only
/*
 * An event of a map is one source with one key, so a probe only has to add to a known slot. In a
 * map that coalesces, the rules that give a source the same key share an event, which gets each
 * occurrence once. In any other, each rule has events of its own.
 */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "base/refusal.h"
#include "event/batch.h"
#include "lttng-events.h"
#include "ring/budget.h"
#include "sink/map.h"

struct map_event {
	struct lttng_event event;
	u32 slot; /* LTTNG_NO_SLOT until its key is in the table */
	/*
	 * Its key while that is not in the table. Keys cannot be taken out again, so they go in
	 * only when their rule is sure to exist. A key that is too long is NULL from the start.
	 */
	struct lttng_key *key;
};

#define own_event(pointer) container_of(pointer, struct map_event, event)
#define map_of(pointer)	   container_of(pointer, struct lttng_map, sink)

static bool is_counting(const struct lttng_map *map)
{
	/* Partner: set_session_recording(). Once one hit is counted, all events are live. */
	if (!smp_load_acquire(&map->session->recording))
		return false;
	/* Partner: lttng_map_enable(), for the same reason. */
	return smp_load_acquire(&map->counting);
}

static void count_hit(const struct lttng_event *event, struct lttng_frame *frame, size_t size)
{
	const struct lttng_map *map = map_of(event->sink);
	u32 slot = own_event(event)->slot;

	if (!is_counting(map))
		return;
	if (likely(slot != LTTNG_NO_SLOT))
		lttng_slots_add(map->slots, slot, 1);
	else
		lttng_slots_add(map->misses, LTTNG_MAP_NO_KEY, 1);
}

static void count_lost(const struct lttng_event *event, long count, bool here)
{
	lttng_slots_add(map_of(event->sink)->misses, LTTNG_MAP_LOST, count);
}

static const char *name_of(const struct lttng_event *event)
{
	return event->source->desc->name;
}

static bool may_share(const struct lttng_event *event, const struct lttng_enabler *enabler)
{
	const struct lttng_map_rule *rule = enabler->selector.data;
	const struct map_event *own = own_event(event);
	const struct lttng_map *map = rule->map;
	const struct lttng_key *key = own->slot == LTTNG_NO_SLOT ? own->key :
								   map->keys.by_slot[own->slot];
	char text[LTTNG_KEY_LEN];

	return map->coalesce && key && lttng_key_make(&rule->format, name_of(event), text) &&
	       !strcmp(text, key->text);
}

static int init_event(struct lttng_event *event, struct lttng_enabler *enabler)
{
	const struct lttng_map_rule *rule = enabler->selector.data;
	struct map_event *own = own_event(event);
	char text[LTTNG_KEY_LEN];
	struct mem_cgroup *outer;

	own->slot = LTTNG_NO_SLOT;
	if (!lttng_key_make(&rule->format, name_of(event), text))
		return 0;
	outer = set_active_memcg(rule->map->memcg);
	own->key = lttng_key_create(text, rule->token);
	set_active_memcg(outer);
	return own->key ? 0 : -ENOMEM;
}

static void free_event(struct lttng_event *event)
{
	kvfree(own_event(event)->key);
}

/* An event's slot is chosen before it first goes live, and never changes, so probes may read it. */
static int find_slot(struct lttng_event *event)
{
	struct lttng_map *map = map_of(event->sink);
	struct map_event *own = own_event(event);
	const struct lttng_key *key;

	if (own->slot != LTTNG_NO_SLOT)
		return 0;
	key = own->key ? lttng_keys_add(&map->keys, own->key) : NULL;
	if (key) {
		own->slot = key->slot;
		if (key != own->key)
			kvfree(own->key);
		own->key = NULL;
	} else if (!map->has_warned) {
		map->has_warned = true;
		pr_warn("a map will not count %s, and perhaps other events: %s\n", name_of(event),
			own->key ? "it is full" : "the key is too long");
	}
	return 0;
}

static bool is_active(const struct lttng_sink *sink)
{
	return map_of(sink)->enabled && map_of(sink)->session->active;
}

static const struct lttng_sink_ops map_ops = {
	.deliver = count_hit,
	.count_lost = count_lost,
	.ignores_payload = true,
	.event_size = sizeof(struct map_event),
	.init_event = init_event,
	.free_event = free_event,
	.may_share = may_share,
	.prepare_event = find_slot,
	.is_active = is_active,
};

static void free_map(struct lttng_map *map)
{
	lttng_keys_free(&map->keys);
	lttng_slots_free(map->slots);
	lttng_slots_free(map->misses);
	mem_cgroup_put(map->memcg);
	kfree(map);
}

static int make_slots(struct lttng_slots **slots, const struct lttng_slots_config *config)
{
	struct lttng_slots *made = lttng_slots_create(config);

	if (!IS_ERR(made))
		*slots = made;
	return PTR_ERR_OR_ZERO(made);
}

/* The table is as large as one more CPU's counts, and the budget is for them all. */
static int make_keys(struct lttng_map *map)
{
	size_t bytes = map->slots->size * sizeof(u64) * (num_possible_cpus() + 1);

	if (!lttng_keys_init(&map->keys, map->slots->size) && ring_budget_kept(map->memcg, bytes))
		return 0;
	return ring_budget_refuse(map->memcg, bytes);
}

static int join_session(struct lttng_map *map)
{
	struct lttng_session *session = map->session;
	int ret = 0;

	mutex_lock(&lttng_lock);
	if (session->nr_maps == LTTNG_MAX_MAPS) {
		ret = lttng_refuse(-ENOSPC, "a session can have %d maps at most", LTTNG_MAX_MAPS);
	} else {
		session->nr_maps++;
		list_add_tail(&map->node, &session->maps);
		lttng_session_get(session);
	}
	mutex_unlock(&lttng_lock);
	return ret;
}

struct lttng_map *lttng_map_create(struct lttng_session *session,
				   const struct lttng_slots_config *config, bool coalesce)
{
	static const struct lttng_slots_config misses = { .size = LTTNG_NR_MAP_MISSES };
	struct lttng_map *map = kzalloc(sizeof(*map), GFP_KERNEL);
	int ret;

	if (!map)
		return ERR_PTR(-ENOMEM);
	kref_init(&map->kref);
	lttng_sink_init(&map->sink, &map_ops, &session->scope);
	map->session = session;
	map->coalesce = coalesce;
	map->memcg = get_mem_cgroup_from_mm(current->mm);
	ret = make_slots(&map->slots, config) ?: make_slots(&map->misses, &misses);
	ret = ret ?: make_keys(map);
	ret = ret ?: join_session(map);
	if (!ret)
		return map;
	free_map(map);
	return ERR_PTR(ret);
}

/* Its rules are gone, and each of them has waited for the probes that could see it. */
static void destroy_map(struct kref *kref)
{
	struct lttng_map *map = container_of(kref, struct lttng_map, kref);

	mutex_lock(&lttng_lock);
	list_del(&map->node);
	map->session->nr_maps--;
	mutex_unlock(&lttng_lock);
	lttng_session_put(map->session);
	free_map(map);
}

void lttng_map_put(struct lttng_map *map)
{
	kref_put(&map->kref, destroy_map);
}

int lttng_map_enable(struct lttng_map *map, bool enable)
{
	LIST_HEAD(batch);
	int ret = -EEXIST;

	mutex_lock(&lttng_lock);
	if (map->enabled != enable) {
		WRITE_ONCE(map->counting, false);
		map->enabled = enable;
		lttng_batch_add_sink(&batch, &map->sink);
		ret = lttng_batch_prepare(&batch);
		if (ret)
			map->enabled = !enable;
		lttng_batch_commit(&batch);
		/* Partner: is_counting(). A probe that sees true finds all events live. */
		smp_store_release(&map->counting, map->enabled);
	}
	mutex_unlock(&lttng_lock);
	return ret;
}

u32 lttng_map_nr_keys(const struct lttng_map *map)
{
	u32 count;

	mutex_lock(&lttng_lock);
	count = map->keys.count;
	mutex_unlock(&lttng_lock);
	return count;
}

const struct lttng_key *lttng_map_key(const struct lttng_map *map, u64 slot)
{
	return slot < lttng_map_nr_keys(map) ? map->keys.by_slot[slot] : NULL;
}

/* Gives a new rule's keys their slots, unless one is too long. */
static int add_keys(const struct lttng_enabler *enabler)
{
	const struct lttng_match *match;

	lockdep_assert_held(&lttng_lock);
	list_for_each_entry(match, &enabler->matches, enabler_node) {
		const struct map_event *own = own_event(match->event);

		if (own->slot == LTTNG_NO_SLOT && !own->key)
			return lttng_refuse(-EINVAL, "the key for %.64s would have over %d bytes",
					    name_of(match->event), LTTNG_KEY_LEN - 1);
	}
	list_for_each_entry(match, &enabler->matches, enabler_node)
		find_slot(match->event);
	return 0;
}

struct lttng_map_rule *lttng_map_rule_create(struct lttng_map *map, struct lttng_selector *selector,
					     const struct lttng_key_format *format, u64 token)
{
	struct lttng_map_rule *rule = kmalloc(sizeof(*rule), GFP_KERNEL);
	int ret;

	if (!rule) {
		if (selector->probe)
			selector->probe->destroy(selector->probe);
		return ERR_PTR(-ENOMEM);
	}
	*rule = (struct lttng_map_rule){ .map = map, .format = *format, .token = token };
	selector->data = rule;
	rule->enabler = lttng_enabler_create(selector, &map->sink);
	ret = PTR_ERR_OR_ZERO(rule->enabler);
	if (ret) {
		kfree(rule);
		return ERR_PTR(ret);
	}
	kref_get(&map->kref);
	mutex_lock(&lttng_lock);
	ret = add_keys(rule->enabler);
	mutex_unlock(&lttng_lock);
	if (!ret)
		return rule;
	lttng_map_rule_destroy(rule);
	return ERR_PTR(ret);
}

void lttng_map_rule_destroy(struct lttng_map_rule *rule)
{
	mutex_lock(&lttng_lock);
	lttng_enabler_remove(rule->enabler);
	lttng_enablers_reap();
	mutex_unlock(&lttng_lock);
	lttng_map_put(rule->map);
	kfree(rule);
}
