// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records any TRACE_EVENT with no code of ours for it. The event's own perf probe builds the
 * record, and the perf tap hands it to us.
 */
#include <linux/idr.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "base/part.h"
#include "probes/probes.h"
#include "probes/trace_event/names.h"
#include "probes/trace_event/payload.h"
#include "probes/trace_event/perf-tap.h"
#include "probes/tracefs.h"
#include "probes/typed/typed.h"
#include "sink/record.h"

#define MAX_TRACE_EVENTS 8192

struct traced_event {
	struct lttng_source source;
	struct lttng_layout layout;
	struct lttng_event_desc desc;
	const struct trace_event_call *real;
	/* Its type is ours alone, or perf's users of the real event would get our records too. */
	struct trace_event_call private;
	struct list_head node;
};

static LIST_HEAD(traced_events);
/* The kernel numbers its types from the bottom; ours are U16_MAX less an index here. */
static struct traced_event *by_index[MAX_TRACE_EVENTS];
static DEFINE_IDA(indexes);
/* The kernel's types that we have added, because a module that loads while we do is met twice. */
static DECLARE_BITMAP(offered, U16_MAX + 1);
/*
 * Guards that bitmap, and keeps a module from leaving while its events are added. It is taken
 * before lttng_lock.
 */
static DEFINE_MUTEX(modules_lock);

static unsigned int index_of(u16 type)
{
	return (U16_MAX - type) % MAX_TRACE_EVENTS;
}

static void on_record(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	const struct trace_entry *entry = data->raw->frag.data;
	const struct traced_event *traced = by_index[index_of(entry->type)];
	struct lttng_taker taker;
	struct lttng_frame *frame;
	u8 *end;

	frame = traced ? lttng_take_frame(&traced->source) : NULL;
	if (!frame)
		return;
	frame->regs = regs;
	/* Newer kernels turn interrupts off before they call us. */
	if (!(entry->flags & TRACE_FLAG_IRQS_OFF) && !(frame->cpu->state & LTTNG_STATE_IRQS_ON))
		WRITE_ONCE(frame->cpu->state, frame->cpu->state | LTTNG_STATE_IRQS_HELD);
	if (!lttng_offer_inline(&traced->source, frame, &taker))
		return;
	end = lttng_payload_from_record(frame, &traced->layout, (const u8 *)entry,
					data->raw->frag.size);
	if (end)
		return lttng_emit_inline(taker, frame, end - frame->payload);
	/* lttng_lose() goes on from there, and only lttng_offer() leaves it in the frame. */
	frame->event = taker.event;
	lttng_lose(&traced->source, frame);
}

static int attach(struct lttng_source *source)
{
	struct traced_event *traced = container_of(source, struct traced_event, source);
	const struct trace_event_call *real = traced->real;
	int ret = lttng_perf_tap_get(&traced->private, on_record);

	if (ret)
		return ret;
	ret = lttng_tracepoint_attach(real->tp, real->class->perf_probe, &traced->private);
	if (ret)
		lttng_perf_tap_put();
	return ret;
}

static void detach(struct lttng_source *source)
{
	struct traced_event *traced = container_of(source, struct traced_event, source);
	const struct trace_event_call *real = traced->real;

	lttng_tracepoint_detach(real->tp, real->class->perf_probe, &traced->private);
	lttng_perf_tap_put();
}

static const struct lttng_source_ops traced_ops = { attach, detach };

static unsigned int flags_of(const char *system)
{
	static const char *const system_wide[] = { "sched", "irq", "irq_vectors", "ipi", "nmi" };
	unsigned int flags = LTTNG_SOURCE_TRACEPOINT | LTTNG_SOURCE_PINNED |
			     LTTNG_SOURCE_TRACE_EVENT;

	if (match_string(system_wide, ARRAY_SIZE(system_wide), system) >= 0)
		flags |= LTTNG_SOURCE_SYSTEM_WIDE;
	return flags;
}

static void free_traced(struct traced_event *traced)
{
	lttng_layout_free(&traced->layout);
	kfree(traced->desc.name);
	kfree(traced);
}

static int describe(struct traced_event *traced, const struct trace_event_call *call)
{
	int ret = lttng_layout_create(&traced->layout, call);

	if (ret)
		return ret;
	traced->real = call;
	traced->desc = (struct lttng_event_desc){
		.name = lttng_event_name(call->class->system, call->tp->name),
		.alias = call->tp->name,
		.fields = traced->layout.fields,
		.nr_fields = traced->layout.nr_fields,
	};
	traced->source.desc = &traced->desc;
	traced->source.ops = &traced_ops;
	traced->source.flags = flags_of(call->class->system);
	return traced->desc.name ? 0 : -ENOMEM;
}

static int add(struct trace_event_call *call)
{
	struct traced_event *traced;
	int index;

	lockdep_assert_held(&modules_lock);
	/* The kernel gives no type to the events of a module that it does not trust. */
	if (!call->event.type || test_bit(call->event.type, offered) || call->module == THIS_MODULE)
		return 0;
	if (!(call->flags & TRACE_EVENT_FL_TRACEPOINT) || !call->class->perf_probe ||
	    lttng_typed_serves(call->tp))
		return 0;
	traced = kzalloc(sizeof(*traced), GFP_KERNEL);
	if (!traced)
		return -ENOMEM;
	index = describe(traced, call) ?: ida_alloc_max(&indexes, MAX_TRACE_EVENTS - 1, GFP_KERNEL);
	if (index < 0) {
		free_traced(traced);
		pr_warn("the event %s cannot be offered: %pe\n", call->tp->name, ERR_PTR(index));
		return index == -ENOMEM ? index : 0;
	}
	traced->private.event.type = U16_MAX - index;
	by_index[index] = traced;
	__set_bit(call->event.type, offered);
	mutex_lock(&lttng_lock);
	list_add_tail(&traced->node, &traced_events);
	lttng_source_add(&traced->source);
	mutex_unlock(&lttng_lock);
	return 0;
}

/* Removes the events of @module, or all of them if it is NULL. */
static void remove_events(const struct module *module)
{
	struct traced_event *traced, *next;
	LIST_HEAD(gone);

	mutex_lock(&modules_lock);
	mutex_lock(&lttng_lock);
	list_for_each_entry_safe(traced, next, &traced_events, node) {
		if (module && !within_module((unsigned long)traced->real, module))
			continue;
		lttng_source_remove(&traced->source);
		list_move(&traced->node, &gone);
	}
	if (!list_empty(&gone))
		lttng_sources_sync();
	mutex_unlock(&lttng_lock);

	list_for_each_entry_safe(traced, next, &gone, node) {
		unsigned int index = index_of(traced->private.event.type);

		by_index[index] = NULL;
		__clear_bit(traced->real->event.type, offered);
		ida_free(&indexes, index);
		free_traced(traced);
	}
	mutex_unlock(&modules_lock);
}

static int module_comes(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;

	if (state != MODULE_STATE_COMING || !module->num_trace_events)
		return NOTIFY_DONE;
	mutex_lock(&modules_lock);
	/* Tracing never keeps a module from loading. */
	for (unsigned int i = 0; i < module->num_trace_events; i++)
		add(module->trace_events[i]);
	mutex_unlock(&modules_lock);
	return NOTIFY_OK;
}

static int module_goes(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;

	if (state != MODULE_STATE_GOING || !module->num_trace_events)
		return NOTIFY_DONE;
	remove_events(module);
	return NOTIFY_OK;
}

/*
 * The kernel adds and removes a module's trace events at priority 1. The tracepoints' own
 * notifier will not do: its lock nests inside event_mutex, which we take under lttng_lock.
 */
static struct notifier_block after_coming = { .notifier_call = module_comes };
static struct notifier_block before_going = { .notifier_call = module_goes, .priority = 2 };

static void trace_events_exit(void)
{
	unregister_module_notifier(&after_coming);
	remove_events(NULL);
	unregister_module_notifier(&before_going);
}

static int __init trace_events_init(void)
{
	int ret;

	lttng_perf_tap_init();
	/* These fail only for a block that is registered already. */
	register_module_notifier(&before_going);
	register_module_notifier(&after_coming);
	mutex_lock(&modules_lock);
	ret = lttng_walk_events(false, add);
	mutex_unlock(&modules_lock);
	if (ret == -ENOMEM) {
		trace_events_exit();
		return ret;
	}
	if (ret)
		pr_warn("tracefs cannot be listed (%pe): only typed probes are offered\n",
			ERR_PTR(ret));
	return 0;
}

LTTNG_PART(trace_events, trace_events_init, trace_events_exit);
