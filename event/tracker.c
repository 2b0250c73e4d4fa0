// SPDX-License-Identifier: GPL-2.0-only
/* Changes a session's trackers, and tests the current task against them. */
#include "base/lock.h"
#include "base/refusal.h"
#include "base/task.h"
#include "event/tracker.h"

#define EVERY_ID (-1)

void lttng_trackers_init(struct lttng_trackers *trackers)
{
	for (int type = 0; type < LTTNG_NR_TRACKERS; type++)
		xa_init(&trackers->ids[type]);
}

void lttng_trackers_free(struct lttng_trackers *trackers)
{
	for (int type = 0; type < LTTNG_NR_TRACKERS; type++)
		xa_destroy(&trackers->ids[type]);
}

static int add_id(struct lttng_trackers *trackers, int type, int id)
{
	int ret;

	if (xa_load(&trackers->ids[type], id))
		return -EEXIST;
	if (trackers->nr_ids[type] == LTTNG_MAX_TRACKED_IDS)
		return lttng_refuse(-ENOSPC, "a tracker can have %d ids at most",
				    LTTNG_MAX_TRACKED_IDS);
	ret = xa_insert(&trackers->ids[type], id, xa_mk_value(1), GFP_KERNEL);
	if (ret)
		return ret;
	trackers->nr_ids[type]++;
	WRITE_ONCE(trackers->active, trackers->active | BIT(type));
	return 0;
}

int lttng_trackers_change(struct lttng_trackers *trackers, int type, int id, bool add)
{
	lockdep_assert_held(&lttng_lock);
	if (type < 0 || type >= LTTNG_NR_TRACKERS || id < EVERY_ID)
		return -EINVAL;
	if (id == EVERY_ID) {
		WRITE_ONCE(trackers->active,
			   add ? trackers->active & ~BIT(type) : trackers->active | BIT(type));
		/* Probes may still be searching it, which is safe because RCU frees its nodes. */
		xa_destroy(&trackers->ids[type]);
		trackers->nr_ids[type] = 0;
		return 0;
	}
	if (add)
		return add_id(trackers, type, id);
	if (!xa_erase(&trackers->ids[type], id))
		return -ENOENT;
	trackers->nr_ids[type]--;
	return 0;
}

static u32 current_id(enum lttng_abi_tracker_type type)
{
	const struct cred *cred = current_cred();

	switch (type) {
	case LTTNG_TRACKER_PID:
		return current->tgid;
	case LTTNG_TRACKER_VPID:
		return lttng_task_vpid(current, PIDTYPE_TGID);
	case LTTNG_TRACKER_UID:
		return from_kuid_munged(&init_user_ns, cred->uid);
	case LTTNG_TRACKER_VUID:
		return from_kuid_munged(cred->user_ns, cred->uid);
	case LTTNG_TRACKER_GID:
		return from_kgid_munged(&init_user_ns, cred->gid);
	default:
		return from_kgid_munged(cred->user_ns, cred->gid);
	}
}

/* In any context: an xarray look-up takes no lock. */
bool lttng_trackers_pass(struct lttng_trackers *trackers)
{
	for (unsigned int left = READ_ONCE(trackers->active); left; left &= left - 1) {
		unsigned int type = __ffs(left);

		if (!xa_load(&trackers->ids[type], current_id(type)))
			return false;
	}
	return true;
}
