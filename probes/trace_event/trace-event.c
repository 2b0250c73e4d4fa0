// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records any TRACE_EVENT with no code of ours for it. The kernel's raw record comes from a probe
 * that classes.c has generated, or else from the event's own perf probe, through the perf tap.
 */
#include <linux/idr.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "base/part.h"
#include "base/refusal.h"
#include "compat/sched.h"
#include "probes/probes.h"
#include "probes/trace_event/generated.h"
#include "probes/trace_event/names.h"
#include "probes/trace_event/payload.h"
#include "probes/trace_event/perf-tap.h"
#include "probes/tracefs.h"
#include "probes/typed/typed.h"

#define MAX_TRACE_EVENTS 8192

static_assert(LTTNG_GENERATED_MAX == LTTNG_MAX_RAW);

enum generated_use {
	GENERATED_UNUSED,
	GENERATED_USED,
	GENERATED_COMPARED,
};

static unsigned int generated_probes = GENERATED_USED;
module_param(generated_probes, uint, 0444);
MODULE_PARM_DESC(
	generated_probes,
	"0 has perf deliver every trace event; 2 offers both ways, perf's as by_perf_NAME");

struct traced_event {
	struct lttng_source source;
	struct lttng_layout layout;
	struct lttng_event_desc desc;
	const struct trace_event_call *real;
	void *generated_probe; /* or NULL */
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

static __always_inline const struct lttng_layout *layout_of(const struct lttng_frame *frame)
{
	return &container_of(frame->source, struct traced_event, source)->layout;
}

/* Goes on from the first dynamic field, so that events with none need no stack frame. */
static noinline void emit_dynamic(struct lttng_frame *frame, const u8 *raw, size_t size,
				  const struct lttng_layout_step *step, u8 *out)
{
	/* What the dynamic fields take leaves room for all the fixed ones. */
	const u8 *end = frame->payload + sizeof(frame->payload) - layout_of(frame)->record_size -
			LTTNG_LAYOUT_SLACK;

	while (step->action) {
		out = lttng_payload_step(out, end, step++, raw, size);
		if (!out)
			return lttng_lose(frame->source, frame);
		out = lttng_put_fixed_fields(out, &step, raw);
	}
	lttng_emit(frame, out - frame->payload);
}

static __always_inline void emit_raw(struct lttng_frame *frame, const u8 *raw, size_t size)
{
	const struct lttng_layout_step *step = layout_of(frame)->steps;
	u8 *out;

	if (unlikely(size < layout_of(frame)->record_size || size > LTTNG_MAX_RAW))
		return lttng_lose(frame->source, frame);
	out = lttng_put_fixed_fields(frame->payload, &step, raw);
	if (step->action)
		emit_dynamic(frame, raw, size, step, out);
	else
		lttng_emit(frame, out - frame->payload);
}

void *lttng_generated_begin(void *source)
{
	struct lttng_frame *frame = lttng_enter(source);

	return frame ? frame->raw : NULL;
}

void lttng_generated_end(void *raw, unsigned int size)
{
	emit_raw(container_of(raw, struct lttng_frame, raw), raw, size);
}

static void on_record(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	const struct trace_entry *entry = data->raw->frag.data;
	const struct traced_event *traced = by_index[index_of(entry->type)];
	struct lttng_frame *frame;

	frame = traced ? lttng_take_frame(&traced->source) : NULL;
	if (!frame)
		return;
	frame->regs = regs;
	/* Newer kernels turn interrupts off before they call us. */
	if (!(entry->flags & TRACE_FLAG_IRQS_OFF) && !(frame->cpu->state & LTTNG_STATE_IRQS_ON))
		WRITE_ONCE(frame->cpu->state, frame->cpu->state | LTTNG_STATE_IRQS_HELD);
	if (lttng_offer(&traced->source, frame))
		emit_raw(frame, (const u8 *)entry, data->raw->frag.size);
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

static int attach_generated(struct lttng_source *source)
{
	const struct traced_event *traced = container_of(source, struct traced_event, source);

	return lttng_tracepoint_attach(traced->real->tp, traced->generated_probe, source);
}

static void detach_generated(struct lttng_source *source)
{
	const struct traced_event *traced = container_of(source, struct traced_event, source);

	lttng_tracepoint_detach(traced->real->tp, traced->generated_probe, source);
}

static const struct lttng_source_ops perf_ops = { attach, detach };
static const struct lttng_source_ops generated_ops = { attach_generated, detach_generated };

static unsigned int flags_of(const char *system, bool is_generated)
{
	static const char *const system_wide[] = { "sched", "irq", "irq_vectors", "ipi", "nmi" };
	unsigned int flags = LTTNG_SOURCE_TRACEPOINT;

	if (!is_generated)
		flags |= LTTNG_SOURCE_PINNED | LTTNG_SOURCE_TRACE_EVENT;
	else if (COMPAT_PROBES_PINNED)
		flags |= LTTNG_SOURCE_PINNED;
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

/* A twin is the second event of a tracepoint, by which the two ways can be compared. */
static int describe(struct traced_event *traced, const struct trace_event_call *call, bool is_twin)
{
	int ret = lttng_layout_create(&traced->layout, call);
	const char *name;

	if (ret)
		return ret;
	name = lttng_event_name(call->class->system, call->tp->name);
	traced->real = call;
	traced->desc = (struct lttng_event_desc){
		.name = name,
		.alias = call->tp->name,
		.fields = traced->layout.fields,
		.nr_fields = traced->layout.nr_fields,
	};
	if (name && is_twin) {
		traced->desc.name = kasprintf(GFP_KERNEL, "by_perf_%s", name);
		kfree(name);
	}
	traced->source.desc = &traced->desc;
	traced->source.ops = traced->generated_probe ? &generated_ops : &perf_ops;
	traced->source.flags = flags_of(call->class->system, traced->generated_probe);
	return traced->desc.name ? 0 : -ENOMEM;
}

static bool is_to_be_offered(const struct trace_event_call *call)
{
	lockdep_assert_held(&modules_lock);
	/* The kernel gives no type to the events of a module that it does not trust. */
	if (!call->event.type || test_bit(call->event.type, offered) || call->module == THIS_MODULE)
		return false;
	return call->flags & TRACE_EVENT_FL_TRACEPOINT && call->class->perf_probe &&
	       !lttng_typed_serves(call->tp);
}

static int add(struct trace_event_call *call, void *generated_probe, bool is_twin)
{
	struct traced_event *traced = kzalloc(sizeof(*traced), GFP_KERNEL);
	int index;

	if (!traced)
		return -ENOMEM;
	traced->generated_probe = generated_probe;
	index = describe(traced, call, is_twin) ?:
			ida_alloc_max(&indexes, MAX_TRACE_EVENTS - 1, GFP_KERNEL);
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

static bool __init are_alike(const struct trace_event_fields *a, const struct trace_event_fields *b)
{
	for (; a->type && b->type; a++, b++)
		if (strcmp(a->type, b->type) || strcmp(a->name, b->name) || a->size != b->size ||
		    a->align != b->align || a->is_signed != b->is_signed)
			return false;
	return !a->type && !b->type;
}

/*
 * A module may have been built from other headers than the kernel's, and then its event could take
 * other arguments than our probe does. So only the kernel's own events get generated probes.
 */
static void *__init find_generated(const struct trace_event_call *call)
{
	const struct lttng_generated_class *class;

	if (generated_probes == GENERATED_UNUSED || call->module || !call->class->fields_array)
		return NULL;
	class = lttng_generated_class_of(call->tp->name);
	return class && are_alike(class->fields, call->class->fields_array) ? class->probe : NULL;
}

static int __init add_at_load(struct trace_event_call *call)
{
	void *probe;
	int ret;

	if (!is_to_be_offered(call))
		return 0;
	probe = find_generated(call);
	ret = add(call, probe, false);
	return ret || !probe || generated_probes != GENERATED_COMPARED ? ret :
									 add(call, NULL, true);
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
		if (is_to_be_offered(module->trace_events[i]))
			add(module->trace_events[i], NULL, false);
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

	if (generated_probes > GENERATED_COMPARED)
		return lttng_refuse(-EINVAL, "generated_probes must be 0, 1 or 2");
	lttng_perf_tap_init();
	/* These fail only for a block that is registered already. */
	register_module_notifier(&before_going);
	register_module_notifier(&after_coming);
	mutex_lock(&modules_lock);
	ret = lttng_walk_events(false, add_at_load);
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
