/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Event notifiers, for triggers. They belong to a group, not to a session, and
 * put a short record in the group's queue for each occurrence that they accept.
 */
#ifndef TALLYTRACE_SINK_NOTIFIER_H
#define TALLYTRACE_SINK_NOTIFIER_H

#include <linux/uio.h>
#include <linux/wait.h>

#include "base/deferred.h"
#include "event/enabler.h"
#include "sink/slots.h"

#define LTTNG_MAX_CAPTURES 64

struct lttng_notification;

struct lttng_notifier_group {
	struct kref kref; /* one for each descriptor */
	struct mutex lock; /* the reader's */
	struct lttng_notification *queue; /* made with the first notifier */
	struct lttng_slots *errors; /* notifications lost, by each notifier's @error_index */
	atomic_long_t head; /* notifications claimed */
	unsigned long tail; /* notifications read */
	size_t tail_offset; /* bytes read of the next one */
	atomic_t nr_notifiers;
	wait_queue_head_t readers;
	struct lttng_deferred wake;
};

struct lttng_notifier {
	struct lttng_sink sink;
	struct lttng_notifier_group *group;
	struct lttng_enabler *enabler;
	u64 token;
	u64 error_index;
	unsigned int nr_captures;
	struct filter_code *captures[LTTNG_MAX_CAPTURES];
};

struct lttng_notifier_group *lttng_notifier_group_create(void);
void lttng_notifier_group_put(struct lttng_notifier_group *group);
int lttng_notifier_group_count_errors(struct lttng_notifier_group *group,
				      const struct lttng_slots_config *config);
bool lttng_notifier_group_readable(const struct lttng_notifier_group *group);
ssize_t lttng_notifier_group_read(struct lttng_notifier_group *group, struct iov_iter *to);

/* Takes over selector->probe, even if it fails. */
struct lttng_notifier *lttng_notifier_create(struct lttng_notifier_group *group,
					     const struct lttng_selector *selector, u64 token,
					     u64 error_index);
void lttng_notifier_destroy(struct lttng_notifier *notifier);
/* Takes over @code if it succeeds. */
int lttng_notifier_add_capture(struct lttng_notifier *notifier, struct filter_code *code);
/* NULL if @sink is of another kind. */
struct lttng_notifier *lttng_notifier_of(struct lttng_sink *sink);

#endif
