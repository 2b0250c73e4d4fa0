// SPDX-License-Identifier: GPL-2.0-only
/* Each CPU's stack of frames, and the recursion guard. */
#include <linux/cpuhotplug.h>
#include <linux/export.h>
#include <linux/printk.h>
#include <linux/topology.h>
#include <linux/vmalloc.h>

#include "base/frame.h"

/*
 * A CPU starts at the full depth until it has frames, so that the fast path need not test for
 * missing ones.
 */
DEFINE_PER_CPU(struct lttng_cpu, lttng_cpu) = { .state = LTTNG_MAX_FRAMES, .gap_epoch = 1 };
EXPORT_PER_CPU_SYMBOL_GPL(lttng_cpu);

static enum cpuhp_state hotplug_state;
static void (*count_dropped)(const struct lttng_source *source, long count) __read_mostly;

/* Is an event in @state caused by the tracer's own work in the frame in @outer? */
static bool is_recursion(u32 outer, u32 state)
{
	if (outer & LTTNG_STATE_SELF_EVENTS || (outer ^ state) & LTTNG_STATE_CONTEXT)
		return false;
	/*
	 * At its very start and end an interrupt has the preempt count of the
	 * code that it interrupted. It still differs in having interrupts off.
	 */
	return !(outer & LTTNG_STATE_IRQS_ON) || state & LTTNG_STATE_IRQS_ON;
}

/* Counts an occurrence that gets no frame, and turns preemption on again. */
void lttng_drop(const struct lttng_source *source)
{
	this_cpu_inc(lttng_cpu.recursions);
	count_dropped(source, 1);
	preempt_enable_notrace();
}

struct lttng_frame *lttng_take_nested_frame(const struct lttng_source *source, u32 state)
{
	struct lttng_cpu *cpu = raw_cpu_ptr(&lttng_cpu);
	u32 outer = READ_ONCE(cpu->state);
	unsigned int depth = outer & LTTNG_STATE_DEPTH;

	if (depth == LTTNG_MAX_FRAMES || is_recursion(outer, state)) {
		lttng_drop(source);
		return NULL;
	}
	WRITE_ONCE(cpu->state, state + depth + 1);
	/* The frame is ours before we write to it. */
	barrier();
	cpu->frames[depth].outer_state = outer;
	for (unsigned int i = 0; i < depth; i++)
		WRITE_ONCE(cpu->frames[i].stale, true);
	return lttng_frame_reset(&cpu->frames[depth], source);
}
EXPORT_SYMBOL_GPL(lttng_take_nested_frame);

/*
 * lttng_take_frame() for a breakpoint, which looks like an interrupt (on x86, like an
 * NMI) even when it is the tracer that ran into it.
 */
struct lttng_frame *lttng_take_trap_frame(const struct lttng_source *source, struct pt_regs *regs)
{
	u32 context = preempt_count() & LTTNG_STATE_CONTEXT;
	struct lttng_frame *frame;
	u32 outer;

	preempt_disable_notrace();
	outer = raw_cpu_read(lttng_cpu.state);
	if (outer && !(outer & LTTNG_STATE_SELF_EVENTS) &&
	    ((outer & LTTNG_STATE_CONTEXT) == context ||
	     (outer & LTTNG_STATE_CONTEXT) + NMI_OFFSET + HARDIRQ_OFFSET == context))
		return lttng_take_nested_frame(source, outer);
	frame = lttng_take_frame(source);
	preempt_enable_notrace();
	if (frame)
		frame->regs = regs;
	return frame;
}

static int prepare_cpu(unsigned int id)
{
	struct lttng_cpu *cpu = per_cpu_ptr(&lttng_cpu, id);

	if (cpu->frames)
		return 0;
	cpu->frames = vzalloc_node(LTTNG_MAX_FRAMES * sizeof(*cpu->frames), cpu_to_node(id));
	if (!cpu->frames) {
		/* Tracing never keeps a CPU from coming up. */
		if (cpu_online(id))
			return -ENOMEM;
		pr_warn("no memory to trace CPU %u: its events are counted as lost\n", id);
		return 0;
	}
	for (unsigned int i = 0; i < LTTNG_MAX_FRAMES; i++) {
		cpu->frames[i].cpu = cpu;
		cpu->frames[i].counting = cpu->counting;
	}
	cpu->state = 0;
	return 0;
}

static void free_frames(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		vfree(per_cpu(lttng_cpu.frames, id));
}

int __init lttng_frames_init(void (*count_lost)(const struct lttng_source *source, long count))
{
	int ret;

	count_dropped = count_lost;
	ret = cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "tallytrace/frames:prepare", prepare_cpu,
				NULL);
	if (ret < 0) {
		free_frames();
		return ret;
	}
	hotplug_state = ret;
	return 0;
}

void lttng_frames_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	free_frames();
}
