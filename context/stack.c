// SPDX-License-Identifier: GPL-2.0-only
/* Kernel and user call stacks, taken at most once per frame, in any context. */
#include <linux/compat.h>
#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>

#include "base/source.h"
#include "compat/sched.h"
#include "compat/uaccess.h"
#include "context/context.h"

static inline bool is_at(unsigned long entry, struct pt_regs *regs)
{
#if defined(CONFIG_X86_64) && defined(CONFIG_KPROBES_ON_FTRACE)
	/* Such a probe shows the address after a breakpoint, and the unwinder that after a call. */
	if (entry == instruction_pointer(regs) - 1 + MCOUNT_INSN_SIZE)
		return true;
#endif
	return entry == instruction_pointer(regs);
}

static void capture_kernel(struct lttng_stack *stack, const struct lttng_frame *frame)
{
#ifdef CONFIG_STACKTRACE
	unsigned int flags = frame->source->flags;
	struct pt_regs *regs = flags & (LTTNG_SOURCE_REGS | LTTNG_SOURCE_TRACE_EVENT) ?
				       frame->regs :
				       NULL;
	unsigned int depth, first = 0;

	if (flags & LTTNG_SOURCE_REGS && user_mode(regs))
		return;
	/* Unwinding from registers is not exported, so we cut off what lies above them. */
	depth = stack_trace_save(stack->entries, ARRAY_SIZE(stack->entries), 0);
	while (regs && first < depth && !is_at(stack->entries[first], regs))
		first++;
	if (!regs || first == depth) {
		for (first = 0;
		     first < depth && !within_module(stack->entries[first], THIS_MODULE);)
			first++;
		while (first < depth && within_module(stack->entries[first], THIS_MODULE))
			first++;
	}
	/* Some unwinders pass over the interrupted function itself. */
	if (flags & LTTNG_SOURCE_REGS && first &&
	    (first == depth || !is_at(stack->entries[first], regs)))
		stack->entries[--first] = instruction_pointer(regs);
	stack->depth = min(depth - first, LTTNG_MAX_STACK_DEPTH);
	memmove(stack->entries, stack->entries + first, stack->depth * sizeof(*stack->entries));
#endif
}

/* On both architectures a frame is the caller's frame pointer, then the return address. */
static bool read_user_frame(const struct pt_regs *regs, unsigned long *pointer,
			    unsigned long *address)
{
	unsigned long words[2];

#ifdef CONFIG_X86_64
	if (!user_64bit_mode((struct pt_regs *)regs)) {
		u32 narrow[2];

		if (!compat_peek_user(narrow, *pointer, sizeof(narrow)))
			return false;
		*pointer = narrow[0];
		*address = narrow[1];
		return true;
	}
#endif
	if (!compat_peek_user(words, *pointer, sizeof(words)))
		return false;
	*pointer = words[0];
	*address = compat_strip_user_address(words[1]);
	return true;
}

struct pt_regs *lttng_user_regs(void)
{
	struct pt_regs *regs = task_pt_regs(current);

	if (!current->mm || current->flags & (PF_KTHREAD | PF_IO_WORKER) || !user_mode(regs))
		return NULL;
	/* While exec builds the new address space, the registers are still the old program's. */
	return current->in_execve && !READ_ONCE(current->mm->start_code) ? NULL : regs;
}

static void capture_user(struct lttng_stack *stack)
{
	struct pt_regs *regs = lttng_user_regs();
	unsigned long pointer, address;

	if (!regs)
		return;
	stack->entries[stack->depth++] = instruction_pointer(regs);
#ifdef CONFIG_ARM64
	/* 32-bit ARM has no one layout of frames. */
	if (compat_user_mode(regs))
		return;
#endif
	pointer = frame_pointer(regs);
	while (stack->depth < LTTNG_MAX_STACK_DEPTH && pointer && IS_ALIGNED(pointer, 4)) {
		unsigned long inner = pointer;

		if (!read_user_frame(regs, &pointer, &address) || !address)
			break;
		stack->entries[stack->depth++] = address;
		/* The stack grows down, which also ends any loop. */
		if (pointer <= inner)
			break;
	}
}

size_t lttng_stacks_capture(struct lttng_frame *frame, unsigned int kinds)
{
	size_t size = 0;

	for (int kind = 0; kind < LTTNG_NR_STACKS; kind++) {
		struct lttng_stack *stack = &frame->stacks[kind];

		if (!(kinds & BIT(kind)))
			continue;
		if (!(frame->have_stacks & BIT(kind))) {
			frame->have_stacks |= BIT(kind);
			stack->depth = 0;
			if (kind == LTTNG_STACK_KERNEL)
				capture_kernel(stack, frame);
			else
				capture_user(stack);
		}
		size += stack->depth * sizeof(*stack->entries);
	}
	return size;
}

u8 *lttng_stack_write(const struct lttng_stack *stack, u8 *out)
{
	out = lttng_put_u32(out, stack->depth);
	return lttng_put_bytes(out, stack->entries, stack->depth * sizeof(*stack->entries));
}
