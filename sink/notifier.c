// SPDX-License-Identifier: GPL-2.0-only
/*
 * The queue is an array of slots. A writer, on any CPU and in any context, claims
 * the next by moving the head, and stamps it when it is full. The one reader takes
 * them in order.
 *
 *   [stamp]  notify()    -> oldest()        a slot's contents
 *   [free]   the reader  -> claim()         a slot may be reused
 *   [sleep]  notify()   <-> oldest()        no wake-up is missed
 */
#include <linux/slab.h>

#include "base/refusal.h"
#include "event/bind.h"
#include "event/enabler-filter.h"
#include "sink/notifier.h"

#define QUEUE_SLOTS  1600
#define CAPTURE_ROOM 974 /* makes a slot 1 KiB */

struct lttng_notification {
	unsigned long stamp; /* its number in the queue, plus one */
	struct {
		struct lttng_abi_notification header;
		u8 captures[CAPTURE_ROOM];
	} record;
};

struct notifier_event {
	struct lttng_event event;
	struct filter_program **captures; /* the notifier's, each as it fits this event */
};

#define own_event(pointer) container_of(pointer, struct notifier_event, event)
#define notifier_of(event) container_of((event)->sink, struct lttng_notifier, sink)

static void wake_readers(struct lttng_deferred *call)
{
	wake_up_all(&container_of(call, struct lttng_notifier_group, wake)->readers);
}

struct lttng_notifier_group *lttng_notifier_group_create(void)
{
	struct lttng_notifier_group *group = kzalloc(sizeof(*group), GFP_KERNEL);

	if (!group)
		return NULL;
	kref_init(&group->kref);
	mutex_init(&group->lock);
	init_waitqueue_head(&group->readers);
	lttng_deferred_init(&group->wake, wake_readers);
	return group;
}

static void free_group(struct kref *kref)
{
	struct lttng_notifier_group *group = container_of(kref, struct lttng_notifier_group, kref);

	lttng_deferred_sync(&group->wake);
	kvfree(group->queue);
	lttng_slots_free(group->errors);
	kfree(group);
}

void lttng_notifier_group_put(struct lttng_notifier_group *group)
{
	kref_put(&group->kref, free_group);
}

int lttng_notifier_group_count_errors(struct lttng_notifier_group *group,
				      const struct lttng_slots_config *config)
{
	struct lttng_slots *errors = lttng_slots_create(config);

	if (IS_ERR(errors))
		return PTR_ERR(errors);
	/* Partner: count_lost(). The slots are there before the pointer is. */
	if (cmpxchg(&group->errors, NULL, errors)) {
		lttng_slots_free(errors);
		return -EBUSY;
	}
	return 0;
}

static void count_lost(const struct lttng_event *event, long count, bool here)
{
	const struct lttng_notifier *notifier = notifier_of(event);
	const struct lttng_slots *errors = READ_ONCE(notifier->group->errors);

	if (errors && notifier->error_index < errors->size)
		lttng_slots_add(errors, notifier->error_index, count);
}

static bool claim(struct lttng_notifier_group *group, long *number)
{
	*number = atomic_long_read(&group->head);
	do {
		/* [free] Partner: lttng_notifier_group_read(). Else we could write under it. */
		if (*number - (long)smp_load_acquire(&group->tail) >= QUEUE_SLOTS)
			return false;
	} while (!atomic_long_try_cmpxchg(&group->head, number, *number + 1));
	return true;
}

static void notify(const struct lttng_event *event, struct lttng_frame *frame, size_t size)
{
	const struct lttng_notifier *notifier = notifier_of(event);
	struct lttng_notifier_group *group = notifier->group;
	struct lttng_notification *slot;
	size_t captured = 0;
	long number;

	if (!claim(group, &number)) {
		count_lost(event, 1, true);
		return;
	}
	slot = &group->queue[number % QUEUE_SLOTS];
	if (notifier->nr_captures)
		captured = filter_capture(own_event(event)->captures, notifier->nr_captures,
					  frame->payload, size, frame, slot->record.captures,
					  CAPTURE_ROOM);
	slot->record.header.token = notifier->token;
	slot->record.header.capture_size = captured;
	/* [stamp] Partner: oldest(). Else the reader could copy half a record. */
	smp_store_release(&slot->stamp, number + 1);

	/*
	 * A reader sleeps only while the oldest slot is unstamped, so the writers of later slots
	 * wake nobody. If every record woke it, a notifier on the wake-up's own interrupt would
	 * fire for ever. We also wake it if our slot has been read already, because a later writer
	 * may have left the wake-up to us.
	 */
	smp_mb(); /* [sleep] Partner: oldest(). It sees the stamp, or we see its place. */
	if (number - (long)READ_ONCE(group->tail) > 0)
		return;
	lttng_defer_from_frame(&group->wake, frame);
}

static const struct lttng_notification *oldest(const struct lttng_notifier_group *group)
{
	const struct lttng_notification *queue = READ_ONCE(group->queue);
	unsigned long tail = READ_ONCE(group->tail);

	smp_mb(); /* [sleep] Partner: notify(). */
	/* [stamp] Partner: notify(). */
	if (!queue || smp_load_acquire(&queue[tail % QUEUE_SLOTS].stamp) != tail + 1)
		return NULL;
	return &queue[tail % QUEUE_SLOTS];
}

bool lttng_notifier_group_readable(const struct lttng_notifier_group *group)
{
	return oldest(group);
}

/* Reads the queue as a stream of bytes. Gives -EAGAIN if it is empty. */
ssize_t lttng_notifier_group_read(struct lttng_notifier_group *group, struct iov_iter *to)
{
	const struct lttng_notification *slot;
	ssize_t error = iov_iter_count(to) ? -EAGAIN : 0;
	size_t done = 0;

	mutex_lock(&group->lock);
	while (iov_iter_count(to) && (slot = oldest(group))) {
		size_t size = sizeof(slot->record.header) + slot->record.header.capture_size;
		size_t copied = copy_to_iter((const u8 *)&slot->record + group->tail_offset,
					     size - group->tail_offset, to);

		done += copied;
		group->tail_offset += copied;
		if (group->tail_offset < size) {
			error = -EFAULT;
			break;
		}
		group->tail_offset = 0;
		/* [free] Partner: claim(). Our copy is done before the slot is written again. */
		smp_store_release(&group->tail, group->tail + 1);
	}
	mutex_unlock(&group->lock);
	return done ?: error;
}

static int bind_captures(struct lttng_event *event, struct lttng_enabler *enabler)
{
	const struct lttng_notifier *notifier = notifier_of(event);
	struct notifier_event *own = own_event(event);
	int ret = 0;

	if (notifier->nr_captures && !own->captures) {
		own->captures = kcalloc(LTTNG_MAX_CAPTURES, sizeof(*own->captures), GFP_KERNEL);
		if (!own->captures)
			return -ENOMEM;
	}
	for (unsigned int i = 0; i < notifier->nr_captures && !ret; i++)
		if (!own->captures[i])
			ret = lttng_try_bind(notifier->captures[i], enabler, event,
					     &own->captures[i]);
	return ret;
}

static void unbind_captures_from(struct lttng_event *event, unsigned int first)
{
	struct filter_program **captures = own_event(event)->captures;

	for (unsigned int i = first; captures && i < LTTNG_MAX_CAPTURES; i++) {
		filter_program_destroy(captures[i]);
		captures[i] = NULL;
	}
}

static void free_event(struct lttng_event *event)
{
	unbind_captures_from(event, 0);
	kfree(own_event(event)->captures);
}

static const struct lttng_sink_ops notifier_ops = {
	.deliver = notify,
	.count_lost = count_lost,
	.event_size = sizeof(struct notifier_event),
	.init_event = bind_captures,
	.free_event = free_event,
};

struct lttng_notifier *lttng_notifier_of(struct lttng_sink *sink)
{
	return sink->ops == &notifier_ops ? container_of(sink, struct lttng_notifier, sink) : NULL;
}

static int add_capture(struct lttng_enabler *enabler, struct filter_code *code)
{
	struct lttng_notifier *notifier = lttng_notifier_of(enabler->sink);
	struct lttng_event *event;
	int ret = 0;

	/* Probes read the captures with no lock. */
	if (enabler->was_enabled)
		return lttng_refuse(-EBUSY, "captures must come before a notifier is enabled");
	if (notifier->nr_captures == LTTNG_MAX_CAPTURES)
		return lttng_refuse(-ENOSPC, "a notifier can have %d captures at most",
				    LTTNG_MAX_CAPTURES);
	notifier->captures[notifier->nr_captures++] = code;
	list_for_each_entry(event, &notifier->sink.events, sink_node)
		ret = ret ?: bind_captures(event, enabler);
	if (!ret)
		return 0;
	notifier->nr_captures--;
	list_for_each_entry(event, &notifier->sink.events, sink_node)
		unbind_captures_from(event, notifier->nr_captures);
	return ret;
}

int lttng_notifier_add_capture(struct lttng_notifier *notifier, struct filter_code *code)
{
	return lttng_enabler_add_code(notifier->enabler, code, add_capture);
}

static int make_room(struct lttng_notifier_group *group, u64 error_index)
{
	const struct lttng_slots *errors = READ_ONCE(group->errors);
	struct lttng_notification *queue;

	if (errors && error_index >= errors->size)
		return lttng_refuse(-EINVAL, "the error counter has no slot %llu", error_index);
	if (!READ_ONCE(group->queue)) {
		queue = kvcalloc(QUEUE_SLOTS, sizeof(*queue), GFP_KERNEL);
		if (!queue)
			return -ENOMEM;
		/* Partner: oldest(). The stamps are zero before the pointer shows. */
		if (cmpxchg(&group->queue, NULL, queue))
			kvfree(queue);
	}
	if (!atomic_add_unless(&group->nr_notifiers, 1, LTTNG_MAX_ENABLERS))
		return lttng_refuse(-ENOSPC, "a group can have %d notifiers at most",
				    LTTNG_MAX_ENABLERS);
	return 0;
}

struct lttng_notifier *lttng_notifier_create(struct lttng_notifier_group *group,
					     const struct lttng_selector *selector, u64 token,
					     u64 error_index)
{
	struct lttng_notifier *notifier = kzalloc(sizeof(*notifier), GFP_KERNEL);
	int ret = notifier ? make_room(group, error_index) : -ENOMEM;

	if (ret) {
		if (selector->probe)
			selector->probe->destroy(selector->probe);
		goto free;
	}
	notifier->group = group;
	notifier->token = token;
	notifier->error_index = error_index;
	lttng_sink_init(&notifier->sink, &notifier_ops, NULL);
	notifier->enabler = lttng_enabler_create(selector, &notifier->sink);
	if (IS_ERR(notifier->enabler)) {
		ret = PTR_ERR(notifier->enabler);
		atomic_dec(&group->nr_notifiers);
		goto free;
	}
	kref_get(&group->kref);
	return notifier;

free:
	kfree(notifier);
	return ERR_PTR(ret);
}

void lttng_notifier_destroy(struct lttng_notifier *notifier)
{
	mutex_lock(&lttng_lock);
	lttng_enabler_remove(notifier->enabler);
	lttng_enablers_reap();
	mutex_unlock(&lttng_lock);
	for (unsigned int i = 0; i < notifier->nr_captures; i++)
		filter_code_destroy(notifier->captures[i]);
	atomic_dec(&notifier->group->nr_notifiers);
	lttng_notifier_group_put(notifier->group);
	kfree(notifier);
}
