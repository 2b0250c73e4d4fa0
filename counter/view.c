// SPDX-License-Identifier: GPL-2.0-only
/* Opens a view with all that it rests on: a call view needs a thread view, and that a counter. */
#include "base/refusal.h"
#include "counter/call-view.h"
#include "counter/view.h"

/* A counter that is read at switches needs a thread view, whose hook reads it at each one. */
static bool needs_thread_view(const struct lttng_spec *spec, enum tallytrace_abi_view kind)
{
	return kind != TALLYTRACE_ABI_VIEW_CPU || spec->flags & TALLYTRACE_ABI_AT_SWITCH;
}

int lttng_view_open(struct lttng_view *view, const struct lttng_spec *spec,
		    enum tallytrace_abi_view kind, const char *name)
{
	int slot, index = 0, ret;

	if (kind == TALLYTRACE_ABI_VIEW_CALL && spec->flags & TALLYTRACE_ABI_AT_SWITCH)
		return lttng_refuse(-EINVAL,
				    "%.64s is read only at switches, so it has no call view", name);
	slot = lttng_counter_get(spec, name);
	if (slot < 0)
		return slot;
	if (needs_thread_view(spec, kind))
		index = lttng_thread_view_get(slot);
	ret = min(index, 0);
	if (ret)
		goto put_counter;
	ret = kind == TALLYTRACE_ABI_VIEW_CALL ? lttng_call_view_get(index) : 0;
	if (ret)
		goto put_thread_view;
	*view = (struct lttng_view){ kind, slot, index };
	return 0;

put_thread_view:
	lttng_thread_view_put(index);
put_counter:
	lttng_counter_put(slot);
	return ret;
}

void lttng_view_close(const struct lttng_view *view)
{
	if (view->kind == TALLYTRACE_ABI_VIEW_CALL)
		lttng_call_view_put(view->index);
	if (needs_thread_view(lttng_counter_spec(view->slot), view->kind))
		lttng_thread_view_put(view->index);
	lttng_counter_put(view->slot);
}

void lttng_views_derive(struct lttng_frame *frame, u64 wanted)
{
	lttng_counters_read(frame, wanted & LTTNG_CPU_VALUE_BITS);
	if (wanted > LTTNG_CPU_VALUE_BITS)
		lttng_thread_and_call_derive(frame, wanted);
}
