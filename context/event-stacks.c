// SPDX-License-Identifier: GPL-2.0-only
/* Takes a chosen event's stacks, with a copy of the program's for unwinding later, in any context. */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <tallytrace/abi.h>

#include "base/source.h"
#include "compat/sched.h"
#include "compat/uaccess.h"
#include "context/event-stacks.h"

const struct ctf_field lttng_event_stack_fields[LTTNG_NR_EVENT_STACK_FIELDS] = {
	CTF_SEQ(u32, unsigned long, "callstack_kernel", .base = 16),
	CTF_SEQ(u32, unsigned long, "callstack_user", .base = 16),
	CTF_HEX(u64, "callstack_link"),
	CTF_SEQ(u32, u64, "callstack_regs", .base = 16),
	CTF_SEQ(u32, u64, "callstack_copy", .base = 16),
	CTF_HEX(u8, "callstack_cut"),
};

#ifdef CONFIG_X86_64
#define NR_REGS TALLYTRACE_X86_64_REGS

static bool is_64bit(struct pt_regs *regs)
{
	return user_64bit_mode(regs);
}

/*
 * An NMI can come while the kernel's entry code is still on the program's stack, or has pushed only
 * some of the program's registers. The saved ones are then partly those of an earlier entry.
 */
static bool is_half_saved(const struct pt_regs *saved, const struct lttng_frame *frame)
{
	unsigned long sp;

	if (!in_nmi() || !(frame->source->flags & LTTNG_SOURCE_REGS) || user_mode(frame->regs))
		return false;
	sp = frame->regs->sp;
	return (long)sp >= 0 || (sp > (unsigned long)saved && sp <= (unsigned long)(saved + 1));
}

static u64 read_link(const struct pt_regs *regs)
{
	u64 word;

	return compat_peek_user(&word, regs->sp, sizeof(word)) ? word : 0;
}

static u8 *put_regs(u8 *out, const struct pt_regs *regs)
{
	const u64 values[NR_REGS] = { regs->ax,	 regs->dx,  regs->cx,  regs->bx,  regs->si,
				      regs->di,	 regs->bp,  regs->sp,  regs->r8,  regs->r9,
				      regs->r10, regs->r11, regs->r12, regs->r13, regs->r14,
				      regs->r15, regs->ip };

	return lttng_put_bytes(out, values, sizeof(values));
}
#else
#define NR_REGS TALLYTRACE_ARM64_REGS

static bool is_64bit(struct pt_regs *regs)
{
	return !compat_user_mode(regs);
}

/* arm64 lets no interrupt in, not even a pseudo-NMI, before it has saved the registers. */
static bool is_half_saved(const struct pt_regs *saved, const struct lttng_frame *frame)
{
	return false;
}

static u64 read_link(const struct pt_regs *regs)
{
	return compat_strip_user_address(regs->regs[30]);
}

static u8 *put_regs(u8 *out, const struct pt_regs *regs)
{
	/* Bit 55 is clear in a program's addresses, and the code may be in any of those below. */
	const unsigned long ones = GENMASK(54, 0);

	out = lttng_put_bytes(out, regs->regs, sizeof(regs->regs));
	out = lttng_put_u64(lttng_put_u64(out, regs->sp), regs->pc);
	return lttng_put_u64(out, ~compat_strip_user_address(ones));
}
#endif

/*
 * Where a thread's stack ends is known only for a process's first thread, and we may not take the
 * lock that guards the mappings. So the copy ends with the last page within @limit that can be read.
 */
static void measure_copy(struct lttng_event_stacks *stacks, size_t limit)
{
	unsigned long sp = user_stack_pointer(stacks->regs);
	size_t size = min_t(size_t, READ_ONCE(current->mm->start_stack) - sp, limit);
	u8 byte;

	while (size && !compat_peek_user(&byte, sp + size - 1, 1))
		size -= min_t(size_t, size, offset_in_page(sp + size - 1) + 1);
	stacks->copy_size = round_down(size, sizeof(u64));
	if (size == limit)
		stacks->cut |= TALLYTRACE_ABI_CUT_USER;
}

static void walk(struct lttng_event_stacks *stacks, struct lttng_frame *frame,
		 enum lttng_stack_kind kind, u8 cut)
{
	lttng_stacks_capture(frame, BIT(kind));
	stacks->walked |= BIT(kind);
	if (frame->stacks[kind].depth == LTTNG_MAX_STACK_DEPTH)
		stacks->cut |= cut;
}

void lttng_event_stacks_take(struct lttng_event_stacks *stacks, struct lttng_frame *frame,
			     u32 flags, u32 copy_size)
{
	struct pt_regs *regs = lttng_user_regs();

	if (flags & TALLYTRACE_ABI_STACK_KERNEL)
		walk(stacks, frame, LTTNG_STACK_KERNEL, TALLYTRACE_ABI_CUT_KERNEL);
	if (!(flags & TALLYTRACE_ABI_STACK_USER) || !regs)
		return;
	if (is_half_saved(regs, frame)) {
		stacks->cut |= TALLYTRACE_ABI_CUT_UNREADABLE;
	} else if (copy_size && is_64bit(regs)) {
		stacks->regs = regs;
		measure_copy(stacks, copy_size);
	} else {
		walk(stacks, frame, LTTNG_STACK_USER, TALLYTRACE_ABI_CUT_USER);
		stacks->link = is_64bit(regs) ? read_link(regs) : 0;
	}
}

size_t lttng_event_stacks_size(const struct lttng_event_stacks *stacks,
			       const struct lttng_frame *frame)
{
	/* Each of the walked stacks, the registers and the copy begins with its length. */
	size_t size = (LTTNG_NR_STACKS + 2) * sizeof(u32) + sizeof(stacks->link) +
		      sizeof(stacks->cut);

	for (int kind = 0; kind < LTTNG_NR_STACKS; kind++)
		if (stacks->walked & BIT(kind))
			size += frame->stacks[kind].depth * sizeof(unsigned long);
	return stacks->regs ? size + NR_REGS * sizeof(u64) + stacks->copy_size : size;
}

/*
 * A page that is not in memory, such as one in a large array that was never touched, becomes zeros,
 * so that the frames beyond it are kept. Returns false if there was such a page.
 */
static bool copy_stack(u8 *out, unsigned long from, size_t size)
{
	bool whole = true;

	while (size) {
		size_t piece = min_t(size_t, size, PAGE_SIZE - offset_in_page(from));

		if (!compat_peek_user(out, from, piece)) {
			memset(out, 0, piece);
			whole = false;
		}
		out += piece;
		from += piece;
		size -= piece;
	}
	return whole;
}

void lttng_event_stacks_write(const struct lttng_event_stacks *stacks,
			      const struct lttng_frame *frame, u8 *out)
{
	u8 cut = stacks->cut;

	for (int kind = 0; kind < LTTNG_NR_STACKS; kind++)
		out = stacks->walked & BIT(kind) ? lttng_stack_write(&frame->stacks[kind], out) :
						   lttng_put_u32(out, 0);
	out = lttng_put_u64(out, stacks->link);
	out = stacks->regs ? put_regs(lttng_put_u32(out, NR_REGS), stacks->regs) :
			     lttng_put_u32(out, 0);
	out = lttng_put_u32(out, stacks->copy_size / sizeof(u64));
	if (stacks->regs && !copy_stack(out, user_stack_pointer(stacks->regs), stacks->copy_size))
		cut |= TALLYTRACE_ABI_CUT_UNREADABLE;
	out[stacks->copy_size] = cut;
}
