// SPDX-License-Identifier: MIT
#include "trace/event-copy.h"
#include "trace/event.h"
#include "trace/schema.h"

int64_t event_number(const struct event *event, unsigned int slot)
{
	return event->copy->slots[slot].number;
}

const char *event_text(const struct event *event, unsigned int slot)
{
	return event->copy->slots[slot].text ?: "";
}

int event_gap_metric(const struct event *event)
{
	return channel_metric(event->type->channel, event_text(event, GAP_COUNTER));
}

int32_t event_tid(const struct event *event)
{
	return event->copy->tid;
}

int32_t event_pid(const struct event *event)
{
	return event->copy->pid;
}

uint32_t event_cgroup(const struct event *event)
{
	return event->copy->cgroup;
}

int32_t event_pid_in(const struct event *event, uint64_t namespace)
{
	return event->copy->pid_ns == namespace ? event->copy->vpid : NO_TID;
}

const char *event_procname(const struct event *event)
{
	return event->copy->procname;
}

bool event_call_value(const struct event *event, size_t width, size_t metric, uint64_t *value)
{
	if (!event->counted || !event->copy->details ||
	    event->type->channel->call_views[metric] < 0)
		return false;
	*value = event->values[width + metric];
	return true;
}

const struct event_stacks *event_stacks(const struct event *event)
{
	return event->copy->stacks;
}

const char *event_fields(const struct event *event)
{
	return event->copy->details ?: "";
}
