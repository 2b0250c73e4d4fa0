// SPDX-License-Identifier: GPL-2.0-only
/* Cgroups that are made and removed, and the list of those that exist. They name a cgroup_id. */
#include <linux/slab.h>

#include "base/cgroup.h"
#include "ctf/text.h"
#include "probes/probes.h"
#include "probes/typed/typed.h"

#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>

static const struct ctf_field cgroup_fields[] = {
	CTF_INT(s32, "root"),
	CTF_INT(s32, "level"),
	CTF_INT(u64, "id"),
	CTF_STR("path"),
};

static void on_cgroup(void *source, struct cgroup *cgroup, const char *path)
{
	lttng_trace(source, cgroup->root->hierarchy_id, cgroup->level, cgroup_id(cgroup),
		    LTTNG_POINTER(path));
}

static struct lttng_typed events[] = {
	LTTNG_TYPED(cgroup_mkdir, "cgroup_mkdir", cgroup_fields, on_cgroup),
	LTTNG_TYPED(cgroup_rmdir, "cgroup_rmdir", cgroup_fields, on_cgroup),
};

const struct lttng_typed_group lttng_cgroup_probes = { events, ARRAY_SIZE(events),
						       LTTNG_SOURCE_SYSTEM_WIDE };

/* The kernel allows no newline in a cgroup's name. A path that is too long is left out. */
static void list_one(struct ctf_text *text, struct cgroup *cgroup, char *path)
{
	int length = cgroup_path(cgroup, path, PATH_MAX);

	if (length > 0 && length < PATH_MAX)
		ctf_printf(text, "%llu %s\n", cgroup_id(cgroup), path);
	cond_resched();
}

int lttng_cgroups_list(struct ctf_text *text)
{
	char *path = kmalloc(PATH_MAX, GFP_KERNEL);
	struct cgroup_subsys_state *css;

	if (!path)
		return -ENOMEM;
	rcu_read_lock();
	css_for_each_descendant_pre(css, &cgrp_dfl_root.cgrp.self) {
		/* Printing may sleep. The walk can go on from a cgroup that a reference has kept. */
		if (!css_tryget_online(css))
			continue;
		rcu_read_unlock();
		list_one(text, css->cgroup, path);
		rcu_read_lock();
		css_put(css);
	}
	rcu_read_unlock();
	kfree(path);
	return 0;
}
#else
const struct lttng_typed_group lttng_cgroup_probes;

int lttng_cgroups_list(struct ctf_text *text)
{
	return 0;
}
#endif
