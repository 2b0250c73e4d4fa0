// SPDX-License-Identifier: GPL-2.0-only
/* Offers the typed probes that fit this kernel. */
/* checkpatch: ignore COMPLEX_MACRO: a loop cannot be put in parentheses */
#include <linux/moduleparam.h>

#include "base/part.h"
#include "compat/sched.h"
#include "counter/hook.h"
#include "probes/probes.h"
#include "probes/typed/typed.h"

static bool typed_probes = true;
module_param(typed_probes, bool, 0444);
MODULE_PARM_DESC(typed_probes, "0 records every tracepoint with the kernel's own fields");

static const struct lttng_typed_group *const groups[] = {
	&lttng_sched_probes, &lttng_irq_probes,	  &lttng_timer_probes,	&lttng_block_probes,
	&lttng_net_probes,   &lttng_power_probes, &lttng_cgroup_probes,
};

#define for_each_typed(typed, i)                                                               \
	for (i = 0; i < ARRAY_SIZE(groups); i++)                                               \
		for (typed = groups[i]->events; typed != groups[i]->events + groups[i]->count; \
		     typed++)

static int attach(struct lttng_source *source)
{
	const struct lttng_typed *typed = container_of(source, struct lttng_typed, source);

	return lttng_tracepoint_attach(typed->tracepoint, typed->probe, source);
}

static void detach(struct lttng_source *source)
{
	const struct lttng_typed *typed = container_of(source, struct lttng_typed, source);

	lttng_tracepoint_detach(typed->tracepoint, typed->probe, source);
}

static const struct lttng_source_ops typed_ops = { attach, detach };

bool lttng_typed_serves(const struct tracepoint *tracepoint)
{
	const struct lttng_typed *typed;
	size_t i;

	for_each_typed(typed, i)
		if (typed->tracepoint == tracepoint)
			return typed_probes;
	return false;
}

static int __init typed_init(void)
{
	struct lttng_typed *typed;
	size_t i;

	mutex_lock(&lttng_lock);
	for_each_typed(typed, i) {
		typed->tracepoint = typed->probe ? lttng_find_tracepoint(typed->desc.alias) : NULL;
		if (!typed->tracepoint)
			continue;
		typed->source.desc = &typed->desc;
		typed->source.ops = &typed_ops;
		typed->source.flags |= LTTNG_SOURCE_TRACEPOINT | groups[i]->flags;
		if (COMPAT_PROBES_PINNED)
			typed->source.flags |= LTTNG_SOURCE_PINNED;
		/* The switch hooks still need sched_switch's probe, but no enabler can name it. */
		if (!typed_probes)
			typed->source.flags = 0;
		lttng_source_add(&typed->source);
		if (!strcmp(typed->desc.name, "sched_switch"))
			lttng_switch_source = &typed->source;
	}
	mutex_unlock(&lttng_lock);
	return 0;
}

static void typed_exit(void)
{
	struct lttng_typed *typed;
	size_t i;

	mutex_lock(&lttng_lock);
	for_each_typed(typed, i)
		if (typed->tracepoint)
			lttng_source_remove(&typed->source);
	lttng_sources_sync();
	mutex_unlock(&lttng_lock);
}

LTTNG_PART(typed, typed_init, typed_exit);
