/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A frame is the scratch space for one occurrence of an event, that is, one firing of it. Each CPU
 * has a small stack of frames, one for each context that can interrupt another. Every probe takes a
 * frame first, so this is also the one recursion guard, which stops the tracer from tracing itself.
 * Preemption is off inside a frame, which makes it an RCU read section.
 */
#ifndef TALLYTRACE_BASE_FRAME_H
#define TALLYTRACE_BASE_FRAME_H

#include <linux/bits.h>
#include <linux/irqflags.h>
#include <linux/percpu.h>
#include <linux/preempt.h>

/*
 * A frame has a value for each view of each counter (see counter/view.h), and a bit in a u64 for
 * each value. The CPU's totals come first, by the counter's slot. The thread's and then the call's
 * follow, by the view's index.
 */
#define LTTNG_MAX_COUNTERS	  48
#define LTTNG_MAX_THREAD_COUNTERS 8
#define LTTNG_THREAD_VALUES	  LTTNG_MAX_COUNTERS
#define LTTNG_CALL_VALUES	  (LTTNG_THREAD_VALUES + LTTNG_MAX_THREAD_COUNTERS)
#define LTTNG_CPU_VALUE_BITS	  GENMASK_ULL(LTTNG_MAX_COUNTERS - 1, 0)
#define LTTNG_NR_VALUES		  (LTTNG_CALL_VALUES + LTTNG_MAX_THREAD_COUNTERS)

#define LTTNG_MAX_STACK_DEPTH 128
/* The size of perf's largest record. */
#define LTTNG_MAX_RAW (8 * 1024)
/* Room for that, or for three paths. */
#define LTTNG_MAX_PAYLOAD (13 * 1024)
/* Task, softirq, IRQ and NMI, and one for the events that waking a reader causes. */
#define LTTNG_MAX_FRAMES 5

struct lttng_counter_cpu;
struct lttng_event;
struct lttng_scope;
struct lttng_source;
struct lttng_start;
struct lttng_thread_cpu;
struct lttng_thread_views;
struct pt_regs;
struct ring_stream;

enum lttng_stack_kind {
	LTTNG_STACK_KERNEL,
	LTTNG_STACK_USER,
	LTTNG_NR_STACKS,
};

/* A CPU's share of counter/, which fills this in. Each frame has a copy, to save probes a load. */
struct lttng_counting {
	struct lttng_counter_cpu *counters; /* by slot */
	struct lttng_thread_cpu *threads;
	struct lttng_thread_views *thread_views;
};

struct lttng_stack {
	u32 depth;
	/* With room for the frames of the tracer and of a trap, which are cut off. */
	unsigned long entries[LTTNG_MAX_STACK_DEPTH + 32];
};

/* The small members come first, where arm64 can reach two of them with one instruction. */
struct lttng_frame {
	u64 have_values; /* which of @values are read */
	u16 have_stacks;
	u16 have_time;
	u32 stale; /* something interrupted us since the counters or the time were read */
	const struct lttng_source *source;
	/* What sink/direct.h leaves undone: the events from this link on, and a finished packet. */
	struct hlist_node *const *link;
	struct ring_stream *unpublished;
	struct lttng_cpu *cpu;
	u32 outer_state;
	u64 time;
	struct lttng_counting counting;
	/* The first event that wants the payload, and its flags as they were then. */
	const struct lttng_event *event;
	unsigned long event_flags;
	/* Set by the probe, if its source has the flag that is named. */
	struct pt_regs *regs; /* LTTNG_SOURCE_REGS or LTTNG_SOURCE_TRACE_EVENT */
	const struct lttng_scope *target; /* LTTNG_SOURCE_TARGETED */
	const struct lttng_start *start; /* LTTNG_SOURCE_SPAN_END or LTTNG_SOURCE_RETURN */
	u8 payload[LTTNG_MAX_PAYLOAD] __aligned(8);
	u64 values[LTTNG_NR_VALUES];
	u8 raw[LTTNG_MAX_RAW] __aligned(8); /* a trace event, as the kernel lays it out */
	struct lttng_stack stacks[LTTNG_NR_STACKS];
};

/* The state of a CPU's innermost frame. It is one word, so that one store claims a frame. */
#define LTTNG_STATE_DEPTH	GENMASK(2, 0)
#define LTTNG_STATE_IRQS_ON	BIT(3)
#define LTTNG_STATE_SELF_EVENTS BIT(4) /* events that our own code fires are recorded */
#define LTTNG_STATE_IRQS_HELD	BIT(5) /* they were on at the event, but are off now */
#define LTTNG_STATE_CONTEXT	(SOFTIRQ_OFFSET | HARDIRQ_MASK | NMI_MASK)

struct lttng_cpu {
	u32 state;
	unsigned int gap_epoch; /* changes when a counter's gap opens or closes */
	struct lttng_frame *frames;
	/* See counter/hook.h. This is 0 while no hook of either kind is in use. */
	unsigned long switch_hooks;
	unsigned long recursions; /* occurrences that the guard dropped */
	struct lttng_counting counting;
};

DECLARE_PER_CPU(struct lttng_cpu, lttng_cpu);

struct lttng_frame *lttng_take_nested_frame(const struct lttng_source *source, u32 state);
void lttng_drop(const struct lttng_source *source);
struct lttng_frame *lttng_take_trap_frame(const struct lttng_source *source, struct pt_regs *regs);

static __always_inline struct lttng_frame *lttng_frame_reset(struct lttng_frame *frame,
							     const struct lttng_source *source)
{
	frame->have_values = 0;
	frame->have_stacks = 0;
	frame->have_time = false;
	frame->stale = false;
	frame->source = source;
	return frame;
}

static __always_inline u32 lttng_state_now(void)
{
	return (preempt_count() & LTTNG_STATE_CONTEXT) |
	       (raw_irqs_disabled() ? 0 : LTTNG_STATE_IRQS_ON);
}

/* With preemption off, on a CPU that is in no frame. */
static __always_inline struct lttng_frame *lttng_claim_frame(struct lttng_cpu *cpu,
							     const struct lttng_source *source,
							     u32 state)
{
	struct lttng_frame *frame;

	WRITE_ONCE(cpu->state, state + 1);
	/* The frame is ours before we write to it. */
	barrier();
	frame = cpu->frames;
	/* A CPU that has no frames never seems to be in none, so callers need not test. */
	if (!frame)
		__builtin_unreachable();
	return lttng_frame_reset(frame, source);
}

/* lttng_take_frame() for a probe that knows its state: 0 is a task with interrupts off. */
static __always_inline struct lttng_frame *lttng_take_frame_as(const struct lttng_source *source,
							       u32 state)
{
	struct lttng_cpu *cpu;

	preempt_disable_notrace();
	cpu = raw_cpu_ptr(&lttng_cpu);
	if (unlikely(READ_ONCE(cpu->state)))
		return lttng_take_nested_frame(source, state);
	return lttng_claim_frame(cpu, source, state);
}

/* Returns a frame, or NULL if the guard has dropped the occurrence and counted it as lost. */
static __always_inline struct lttng_frame *lttng_take_frame(const struct lttng_source *source)
{
	return lttng_take_frame_as(source, lttng_state_now());
}

/*
 * The same in a context switch or a system call, neither of which can happen inside a frame.
 * @state is LTTNG_STATE_IRQS_ON or 0.
 */
static __always_inline struct lttng_frame *lttng_take_first_frame(const struct lttng_source *source,
								  u32 state)
{
	struct lttng_cpu *cpu;

	preempt_disable_notrace();
	cpu = raw_cpu_ptr(&lttng_cpu);
	if (likely(!READ_ONCE(cpu->state)))
		return lttng_claim_frame(cpu, source, state);
	lttng_drop(source);
	return NULL;
}

static __always_inline void lttng_leave_to(struct lttng_frame *frame, u32 outer_state)
{
	/* We are done with the frame before an interrupt may take it. */
	barrier();
	WRITE_ONCE(frame->cpu->state, outer_state);
	preempt_enable_notrace();
}

static __always_inline void lttng_leave(struct lttng_frame *frame)
{
	lttng_leave_to(frame, frame->outer_state);
}

/*
 * Turns interrupts off inside a frame, and tells the guard, which would otherwise take an event
 * that we cause for an interrupt's. The raw calls are used because the others fire tracepoints.
 */
struct lttng_irq_state {
	unsigned long flags;
	u32 state;
};

static __always_inline struct lttng_irq_state lttng_irq_save(const struct lttng_frame *frame)
{
	struct lttng_irq_state saved = { .state = frame->cpu->state };

	raw_local_irq_save(saved.flags);
	if (saved.state & LTTNG_STATE_IRQS_ON)
		WRITE_ONCE(frame->cpu->state,
			   (saved.state & ~LTTNG_STATE_IRQS_ON) | LTTNG_STATE_IRQS_HELD);
	return saved;
}

static __always_inline void lttng_irq_restore(const struct lttng_frame *frame,
					      struct lttng_irq_state saved)
{
	WRITE_ONCE(frame->cpu->state, saved.state);
	raw_local_irq_restore(saved.flags);
}

/*
 * Goes around a wake-up that we make between two records. The IPI and irq_work events that it
 * fires really happen, so the guard lets them be recorded instead of dropping them.
 */
static inline void lttng_allow_self_events(const struct lttng_frame *frame, bool allow)
{
	u32 state = frame->cpu->state & ~LTTNG_STATE_SELF_EVENTS;

	barrier();
	WRITE_ONCE(frame->cpu->state, state | (allow ? LTTNG_STATE_SELF_EVENTS : 0));
	barrier();
}

/* @count_lost is called, in any context, for each occurrence that the guard drops. */
int lttng_frames_init(void (*count_lost)(const struct lttng_source *source, long count));
void lttng_frames_exit(void);

#endif
