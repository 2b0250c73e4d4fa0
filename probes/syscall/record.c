// SPDX-License-Identifier: GPL-2.0-only
/*
 * One probe for every system call's entry and one for every exit, which look the call up in a
 * table. They also run the system-call hooks. They may be preemptible until they take a frame.
 */
#include <asm/syscall.h>

#include "compat/syscall.h"
#include "counter/run-hooks.h"
#include "probes/syscall/record.h"
#include "sink/direct.h"

#define EXIT_FLAGS (LTTNG_SOURCE_NATIVE_EXIT | LTTNG_SOURCE_COMPAT_EXIT)

struct lttng_syscall *lttng_calls[LTTNG_NR_CALL_ABIS][LTTNG_UNKNOWN_CALL + 1] __read_mostly;

static __always_inline const struct lttng_syscall *find(enum lttng_call_abi abi, unsigned int id)
{
	unsigned long slot = min_t(unsigned int, id, LTTNG_UNKNOWN_CALL);

	/* The mask keeps speculation inside the table. */
	OPTIMIZER_HIDE_VAR(slot);
	return lttng_calls[abi][slot & LTTNG_UNKNOWN_CALL];
}

static __always_inline const struct lttng_syscall_side *side_of(const struct lttng_frame *frame)
{
	return container_of(frame->source, struct lttng_syscall_side, source);
}

/* @ret is 0 at an entry, here and below. */
static noinline void offer(struct lttng_frame *frame, struct pt_regs *regs, long ret)
{
	const struct lttng_syscall_side *side = side_of(frame);
	unsigned int flags = side->source.flags;
	u8 *out = frame->payload;

	if (lttng_direct_offer(frame)) {
		if (side->slot == LTTNG_UNKNOWN_CALL)
			out = lttng_put_u32(out, syscall_get_nr(current, regs));
		/* Widen a 32-bit result so that an error is negative, and a high address is not. */
		if (flags & LTTNG_SOURCE_COMPAT_EXIT)
			ret = IS_ERR_VALUE((long)(s32)ret) ? (long)(s32)ret : (long)(u32)ret;
		if (flags & EXIT_FLAGS)
			out = lttng_put_u64(out, ret);
		if (side->steps->action)
			out = lttng_syscall_put_args(out, side->steps, regs, ret);
		lttng_emit(frame, out - frame->payload);
	}
	if (flags & EXIT_FLAGS && READ_ONCE(lttng_call_hooks))
		lttng_run_call_exit_hooks();
}

/* The payload of a side that has a fixed size. */
static __always_inline void put_fixed(u8 *out, const struct lttng_syscall_side *side,
				      const struct pt_regs *regs, long ret, bool exit)
{
	if (exit)
		out = lttng_put_u64(out, ret);
	for (const struct lttng_syscall_step *step = side->steps; step->action; step++) {
		unsigned long value = ((const unsigned long *)regs)[step->word];

		out = step->size == sizeof(u64) ? lttng_put_u64(out, value) :
						  lttng_put_u32(out, value);
	}
}

static __always_inline void leave(struct lttng_frame *frame, bool may_have_hooks)
{
	unsigned long hooks = may_have_hooks ? READ_ONCE(lttng_call_hooks) : 0;

	if (likely(!hooks) || lttng_run_call_exit_hooks_quickly(frame, hooks))
		return lttng_direct_leave(frame);
	lttng_direct_leave(frame);
	lttng_run_call_exit_hooks();
}

/* Serves one event. */
static __always_inline enum lttng_direct_step record(struct lttng_frame *frame,
						     const struct lttng_syscall_side *side,
						     struct pt_regs *regs, long ret, bool exit,
						     unsigned int how)
{
	struct hlist_node *const *link = how ? &side->source.events.first : frame->link;
	enum lttng_direct_step step;
	struct lttng_direct direct;

	if (unlikely(side->fixed_size < 0))
		return LTTNG_DIRECT_OFFER;
	step = lttng_direct_begin(&direct, frame, link, side->fixed_size,
				  how | LTTNG_DIRECT_IN_CALL);
	if (step == LTTNG_DIRECT_WRITE) {
		put_fixed(direct.payload, side, regs, ret, exit);
		return lttng_direct_end(&direct, frame);
	}
	if (step != LTTNG_DIRECT_TEST)
		return step;
	put_fixed(frame->payload, side, regs, ret, exit);
	return lttng_direct_test(&direct, frame);
}

static __always_inline void record_rest(struct lttng_frame *frame, struct pt_regs *regs, long ret,
					bool exit)
{
	enum lttng_direct_step step;

	do {
		step = record(frame, side_of(frame), regs, ret, exit, 0);
	} while (step == LTTNG_DIRECT_NEXT);
	if (step == LTTNG_DIRECT_DONE)
		leave(frame, exit);
	else
		offer(frame, regs, ret);
}

static noinline void record_next_entry(struct lttng_frame *frame, struct pt_regs *regs)
{
	record_rest(frame, regs, 0, false);
}

static noinline void record_next_exit(struct lttng_frame *frame, struct pt_regs *regs, long ret)
{
	record_rest(frame, regs, ret, true);
}

static __always_inline void record_first(struct lttng_frame *frame,
					 const struct lttng_syscall_side *side,
					 struct pt_regs *regs, long ret, bool exit,
					 unsigned int how)
{
	enum lttng_direct_step step = record(frame, side, regs, ret, exit, how);

	if (step == LTTNG_DIRECT_DONE)
		leave(frame, exit && !(how & LTTNG_DIRECT_FIRST));
	else if (step == LTTNG_DIRECT_OFFER)
		offer(frame, regs, ret);
	else if (exit)
		record_next_exit(frame, regs, ret);
	else
		record_next_entry(frame, regs);
}

static noinline void hook_entry_slowly(struct lttng_frame *frame, struct pt_regs *regs)
{
	lttng_run_call_entry_hooks(frame);
	record_next_entry(frame, regs);
}

static noinline void hook_entry(struct lttng_frame *frame, struct pt_regs *regs,
				unsigned long hooks)
{
	if (lttng_run_call_entry_hooks_quickly(frame, hooks))
		record_first(frame, side_of(frame), regs, 0, false, 0);
	else
		hook_entry_slowly(frame, regs);
}

static noinline void hook_exit(struct lttng_frame *frame, struct pt_regs *regs, long ret)
{
	record_first(frame, side_of(frame), regs, ret, true, 0);
}

static noinline void trace_entry(int id, struct pt_regs *regs)
{
	const struct lttng_syscall_side *side = &find(compat_in_32_bit_call(), id)->entry;
	struct lttng_frame *frame = lttng_direct_enter(&side->source, LTTNG_STATE_IRQS_ON);
	unsigned long hooks;

	if (!frame)
		return;
	hooks = READ_ONCE(lttng_call_hooks);
	if (unlikely(hooks))
		hook_entry(frame, regs, hooks);
	else
		record_first(frame, side, regs, 0, false, LTTNG_DIRECT_FIRST);
}

/*
 * On arm64 an exec that changes the ABI returns under the old ABI's number. It shows
 * in the cleared registers: no call with either number succeeds with those arguments.
 */
static __always_inline enum lttng_call_abi abi_at_exit(const struct pt_regs *regs, int id, long ret)
{
	bool compat = compat_in_32_bit_call();

#if defined(CONFIG_ARM64) && defined(CONFIG_COMPAT)
	if (unlikely(!ret && !regs->orig_x0) && !regs->regs[1])
		compat ^= compat ? id == __NR_execve || id == __NR_execveat : id == 11 || id == 387;
#endif
	return compat;
}

static noinline void trace_exit(int id, struct pt_regs *regs, long ret)
{
	const struct lttng_syscall_side *side = &find(abi_at_exit(regs, id, ret), id)->exit;
	struct lttng_frame *frame = lttng_direct_enter(&side->source, LTTNG_STATE_IRQS_ON);

	if (!frame)
		return;
	/* A hook that starts after this test has not seen the call's entry. */
	if (unlikely(READ_ONCE(lttng_call_hooks)))
		hook_exit(frame, regs, ret);
	else
		record_first(frame, side, regs, ret, true, LTTNG_DIRECT_FIRST);
}

/* This is all that a call which is not traced costs. */
static __always_inline bool is_wanted(const u8 *callers, int id)
{
	u8 wanted = READ_ONCE(callers[id & LTTNG_UNKNOWN_CALL]);

	return wanted && (wanted & LTTNG_ALL_CALLERS || lttng_may_follow_current());
}

void lttng_on_call_entry(void *callers, struct pt_regs *regs, long id)
{
	if (is_wanted(callers, id))
		trace_entry(id, regs);
}

void lttng_on_call_exit(void *callers, struct pt_regs *regs, long ret)
{
	int id = syscall_get_nr(current, regs);

	if (is_wanted(callers, id))
		trace_exit(id, regs, ret);
}
