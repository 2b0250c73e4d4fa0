// SPDX-License-Identifier: GPL-2.0-only
/* Chooses the events that carry stacks, and at each occurrence whether it needs them. */
#include <linux/slab.h>

#include "base/refusal.h"
#include "context/event-stacks.h"
#include "ctf/names.h"
#include "sink/record.h"
#include "sink/stacks.h"

#define KINDS	   (TALLYTRACE_ABI_STACK_KERNEL | TALLYTRACE_ABI_STACK_USER)
#define CONDITIONS (TALLYTRACE_ABI_STACK_IF_BLOCKING | TALLYTRACE_ABI_STACK_IF_FOLLOWED)

static int check_request(const struct lttng_channel *channel,
			 const struct tallytrace_abi_stacks *request)
{
	if (request->flags & ~(KINDS | CONDITIONS) || !(request->flags & KINDS))
		return lttng_refuse(-EINVAL, "the flags name no stack, or some are unknown");
	if (request->flags & TALLYTRACE_ABI_STACK_KERNEL && !IS_ENABLED(CONFIG_STACKTRACE))
		return lttng_refuse(-ENOSYS, "this kernel cannot unwind its stack");
	if (request->copy_size && !(request->flags & TALLYTRACE_ABI_STACK_USER))
		return lttng_refuse(-EINVAL, "only the user's stack can be copied");
	if (request->copy_size % sizeof(u64) || request->copy_size > TALLYTRACE_STACK_COPY_MAX)
		return lttng_refuse(-EINVAL, "a copy of a stack is a multiple of 8 bytes, up to %d",
				    TALLYTRACE_STACK_COPY_MAX);
	if (request->copy_size > ring_packet_size(&channel->rings->shape) / 2)
		return lttng_refuse(-EINVAL, "a copy of a stack can take half of a packet at most");
	return 0;
}

int lttng_enabler_set_stacks(struct lttng_enabler *enabler,
			     const struct tallytrace_abi_stacks *request)
{
	const struct lttng_channel *channel = lttng_channel_of(enabler->sink);
	int ret = check_request(channel, request);

	if (ret)
		return ret;
	mutex_lock(&lttng_lock);
	if (channel->session->frozen) {
		ret = lttng_refuse(-EPERM, "a started session's events take no more stacks");
	} else {
		enabler->stack_flags = request->flags;
		enabler->stack_copy_size = request->copy_size;
	}
	mutex_unlock(&lttng_lock);
	return ret;
}

/* Another module's tracepoint may name its fields as it likes, and names must not repeat. */
static bool has_clash(const struct lttng_event_desc *desc)
{
	for (unsigned int i = 0; i < LTTNG_NR_EVENT_STACK_FIELDS; i++)
		if (ctf_name_taken(lttng_event_stack_fields[i].name, desc->fields, desc->nr_fields))
			return true;
	return false;
}

bool lttng_choose_stacks(struct lttng_channel_event *event)
{
	u32 kinds = 0, conditions = CONDITIONS;
	const struct lttng_match *match;

	lockdep_assert_held(&lttng_lock);
	event->stack_copy_size = 0;
	list_for_each_entry(match, &event->event.matches, event_node) {
		const struct lttng_enabler *enabler = match->enabler;

		if (!enabler->stack_flags)
			continue;
		kinds |= enabler->stack_flags & KINDS;
		conditions &= enabler->stack_flags;
		event->stack_copy_size = max(event->stack_copy_size, enabler->stack_copy_size);
	}
	event->stack_flags = kinds | conditions;
	return kinds && !has_clash(event->event.source->desc);
}

struct ctf_field *lttng_fields_with_stacks(const struct lttng_event_desc *desc, unsigned int *count)
{
	struct ctf_field *fields;

	*count = desc->nr_fields + LTTNG_NR_EVENT_STACK_FIELDS;
	fields = kmalloc_array(*count, sizeof(*fields), GFP_KERNEL);
	for (unsigned int i = 0; fields && i < *count; i++)
		fields[i] = i < desc->nr_fields ? desc->fields[i] :
						  lttng_event_stack_fields[i - desc->nr_fields];
	return fields;
}

static bool meets_conditions(const struct lttng_channel_event *event)
{
	const unsigned long *followed = READ_ONCE(event->event.sink->scope->followed);
	unsigned int state = READ_ONCE(current->__state);

	if (event->stack_flags & TALLYTRACE_ABI_STACK_IF_BLOCKING &&
	    (state == TASK_RUNNING || state == TASK_DEAD))
		return false;
	return !(event->stack_flags & TALLYTRACE_ABI_STACK_IF_FOLLOWED) || !followed ||
	       lttng_follows_current(followed);
}

void lttng_deliver_with_stacks(const struct lttng_event *event, struct lttng_frame *frame,
			       size_t size)
{
	const struct lttng_channel_event *own = lttng_channel_event_of(event);
	struct lttng_event_stacks stacks = {};

	if (raw_cpu_ptr(own->channel->streams)->excluded)
		return;
	if (meets_conditions(own))
		lttng_event_stacks_take(&stacks, frame, own->stack_flags, own->stack_copy_size);
	lttng_record_with_stacks(own, frame, size, &stacks);
}
