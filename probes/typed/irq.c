// SPDX-License-Identifier: GPL-2.0-only
/* Interrupt handlers and softirqs. */
#include <linux/interrupt.h>
#include <trace/events/irq.h>

#include "probes/typed/typed.h"

static const struct ctf_field entry_fields[] = { CTF_INT(s32, "irq"), CTF_STR("name") };

static void on_handler_entry(void *source, int irq, struct irqaction *action)
{
	struct lttng_frame *frame = lttng_enter(source);
	u8 *out;

	if (!frame)
		return;
	out = lttng_put_u32(frame->payload, irq);
	out = lttng_put_string(out, action->name ?: "(null)", PATH_MAX);
	lttng_emit(frame, out - frame->payload);
}

static const struct ctf_field exit_fields[] = { CTF_INT(s32, "irq"), CTF_INT(s32, "ret") };

static void on_handler_exit(void *source, int irq, struct irqaction *action, int ret)
{
	struct lttng_frame *frame = lttng_enter(source);

	if (frame)
		lttng_emit(frame,
			   lttng_put_u32(lttng_put_u32(frame->payload, irq), ret) - frame->payload);
}

static const struct ctf_field softirq_fields[] = { CTF_INT(u32, "vec") };

static void on_softirq(void *source, unsigned int vector)
{
	struct lttng_frame *frame = lttng_enter(source);

	if (frame)
		lttng_emit(frame, lttng_put_u32(frame->payload, vector) - frame->payload);
}

static struct lttng_typed events[] = {
	LTTNG_TYPED(irq_handler_entry, "irq_handler_entry", entry_fields, on_handler_entry),
	LTTNG_TYPED(irq_handler_exit, "irq_handler_exit", exit_fields, on_handler_exit),
	LTTNG_TYPED(softirq_entry, "irq_softirq_entry", softirq_fields, on_softirq),
	LTTNG_TYPED(softirq_exit, "irq_softirq_exit", softirq_fields, on_softirq),
	LTTNG_TYPED(softirq_raise, "irq_softirq_raise", softirq_fields, on_softirq),
};

const struct lttng_typed_group lttng_irq_probes = { events, ARRAY_SIZE(events),
						    LTTNG_SOURCE_SYSTEM_WIDE };
