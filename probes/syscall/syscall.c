// SPDX-License-Identifier: GPL-2.0-only
/*
 * System calls: one probe for every entry and one for every exit, which look the call
 * up in a table. They also run the system-call hooks. They may be preemptible.
 */
/* checkpatch: ignore INIT_ATTRIBUTE: an array of pointers to const is not const itself */
/* checkpatch: ignore COMPLEX_MACRO: a loop cannot be put in parentheses */
#include <linux/trace_events.h>
#include <tallytrace/sums.h>
#include <trace/events/syscalls.h>
#include <trace/syscall.h>
#include <asm/syscall.h>

#include "base/part.h"
#include "base/tracepoint.h"
#include "compat/sched.h"
#include "compat/syscall.h"
#include "counter/run-hooks.h"
#include "ctf/text.h"
#include "probes/probes.h"
#include "probes/syscall/syscall.h"
#include "probes/tracefs.h"
#include "sink/record.h"

/*
 * This is above every call's number, and is all ones so that it can serve as a mask. Its slot has
 * the call "unknown", as do all the unused slots.
 */
#define UNKNOWN TALLYTRACE_ABI_UNKNOWN_CALL

enum abi {
	NATIVE,
	COMPAT,
	NR_ABIS
};

static const char *const compat_names[UNKNOWN] = { COMPAT_SYSCALL_NAMES_32 };
static struct lttng_syscall *calls[NR_ABIS][UNKNOWN + 1] __read_mostly;

/* Our probe on one of the two tracepoints, which is attached while any event on its side is. */
static struct attachment {
	struct lttng_source source;
	struct tracepoint *tracepoint;
	void *probe;
	/*
	 * How many want each call, whatever its ABI, by the low bits of its number.
	 * It is the probe's data, and all that a call which is not traced looks at.
	 */
	u8 interest[UNKNOWN + 1];
} sys_enter_attachment __read_mostly, sys_exit_attachment __read_mostly;

static __always_inline const struct lttng_syscall *find(enum abi abi, unsigned int id)
{
	unsigned long slot = min_t(unsigned int, id, UNKNOWN);

	/* The mask keeps speculation inside the table. */
	OPTIMIZER_HIDE_VAR(slot);
	return calls[abi][slot & UNKNOWN];
}

static __always_inline u8 *put_id(u8 *out, const struct lttng_syscall_side *side, int id)
{
	return unlikely(side->slot == UNKNOWN) ? lttng_put_u32(out, id) : out;
}

static noinline void trace_entry(struct pt_regs *regs, int id)
{
	enum abi abi = compat_in_32_bit_call();
	const struct lttng_syscall *call = find(abi, id);
	const struct lttng_syscall_side *side = &call->entry;
	struct lttng_frame *frame = lttng_take_frame_as(&side->source, LTTNG_STATE_IRQS_ON);
	struct lttng_taker taker;
	u8 *out;

	if (!frame)
		return;
	lttng_run_call_entry_hooks(frame);
	if (!lttng_offer_inline(&side->source, frame, &taker))
		return;
	out = put_id(frame->payload, side, id);
	if (side->steps->action)
		out = lttng_syscall_put_args(out, side->steps, regs, 0);
	lttng_emit_inline(taker, frame, out - frame->payload);
}

static void on_entry(void *interest, struct pt_regs *regs, long id)
{
	if (READ_ONCE(((const u8 *)interest)[id & UNKNOWN]))
		trace_entry(regs, id);
}

/*
 * On arm64 an exec that changes the ABI returns under the old ABI's number. It shows
 * in the cleared registers: no call with either number succeeds with those arguments.
 */
static __always_inline enum abi abi_at_exit(const struct pt_regs *regs, int id, long ret)
{
	bool compat = compat_in_32_bit_call();

#if defined(CONFIG_ARM64) && defined(CONFIG_COMPAT)
	if (unlikely(!ret && !regs->orig_x0) && !regs->regs[1])
		compat ^= compat ? id == __NR_execve || id == __NR_execveat : id == 11 || id == 387;
#endif
	return compat;
}

static noinline void trace_exit(struct pt_regs *regs, int id, long ret)
{
	enum abi abi = abi_at_exit(regs, id, ret);
	const struct lttng_syscall_side *side = &find(abi, id)->exit;
	struct lttng_frame *frame = lttng_source_wanted(&side->source) ?
					    lttng_take_frame_as(&side->source,
								LTTNG_STATE_IRQS_ON) :
					    NULL;
	struct lttng_taker taker;
	u8 *out;

	if (frame && lttng_offer_inline(&side->source, frame, &taker)) {
		/* Widen a 32-bit result so that an error is negative, and a high address is not. */
		if (unlikely(abi == COMPAT))
			ret = IS_ERR_VALUE((long)(s32)ret) ? (long)(s32)ret : (long)(u32)ret;
		out = lttng_put_u64(put_id(frame->payload, side, id), ret);
		if (side->steps->action)
			out = lttng_syscall_put_args(out, side->steps, regs, ret);
		lttng_emit_inline(taker, frame, out - frame->payload);
	}
	lttng_run_call_exit_hooks();
}

static void on_exit(void *interest, struct pt_regs *regs, long ret)
{
	int id = syscall_get_nr(current, regs);

	if (READ_ONCE(((const u8 *)interest)[id & UNKNOWN]))
		trace_exit(regs, id, ret);
}

static int attach_probe(struct lttng_source *source)
{
	struct attachment *attachment = container_of(source, struct attachment, source);

	return lttng_tracepoint_attach(attachment->tracepoint, attachment->probe,
				       attachment->interest);
}

static void detach_probe(struct lttng_source *source)
{
	struct attachment *attachment = container_of(source, struct attachment, source);

	lttng_tracepoint_detach(attachment->tracepoint, attachment->probe, attachment->interest);
}

/* An unknown call may have any number. */
static void change_interest(struct attachment *attachment, unsigned int slot, int step)
{
	for (unsigned int i = slot == UNKNOWN ? 0 : slot; i <= slot; i++)
		WRITE_ONCE(attachment->interest[i], attachment->interest[i] + step);
}

static int hold(struct attachment *attachment, unsigned int slot)
{
	int ret = lttng_source_hold(&attachment->source);

	if (!ret)
		change_interest(attachment, slot, 1);
	return ret;
}

static void release(struct attachment *attachment, unsigned int slot)
{
	change_interest(attachment, slot, -1);
	lttng_source_release(&attachment->source);
}

static struct attachment *attachment_of(const struct lttng_source *source)
{
	bool entry = source->flags & (LTTNG_SOURCE_NATIVE_ENTRY | LTTNG_SOURCE_COMPAT_ENTRY);

	return entry ? &sys_enter_attachment : &sys_exit_attachment;
}

static int attach_side(struct lttng_source *source)
{
	return hold(attachment_of(source),
		    container_of(source, struct lttng_syscall_side, source)->slot);
}

static void detach_side(struct lttng_source *source)
{
	release(attachment_of(source),
		container_of(source, struct lttng_syscall_side, source)->slot);
}

/* The exit comes first, so that no call is begun and never ended. */
static int attach_both(struct lttng_source *source)
{
	int ret = hold(&sys_exit_attachment, UNKNOWN);

	if (ret)
		return ret;
	ret = hold(&sys_enter_attachment, UNKNOWN);
	if (ret)
		release(&sys_exit_attachment, UNKNOWN);
	return ret;
}

static void detach_both(struct lttng_source *source)
{
	release(&sys_enter_attachment, UNKNOWN);
	release(&sys_exit_attachment, UNKNOWN);
}

static const struct lttng_source_ops probe_ops = { attach_probe, detach_probe };
static const struct lttng_source_ops entry_ops = { attach_side, detach_side };
static const struct lttng_source_ops exit_ops = {
	.attach = attach_side,
	.detach = detach_side,
	.find_argument = lttng_syscall_find_argument,
};
static const struct lttng_source_ops both_ops = { attach_both, detach_both };
/* The system-call hooks hold this source, which makes both probes run for every call. */
static struct lttng_source every_call = { .ops = &both_ops };

/* Visits each call once. The unused slots share the call "unknown", so they are skipped. */
#define for_each_call(abi, id)                                                          \
	for (abi = 0; abi < NR_ABIS; abi++)                                             \
		for (id = 0; id <= UNKNOWN; id++)                                       \
			if (!calls[abi][id] ||                                          \
			    (id != UNKNOWN && calls[abi][id] == calls[abi][UNKNOWN])) { \
			} else

void lttng_syscalls_list(struct ctf_text *text)
{
	unsigned int abi, id;

	for_each_call(abi, id)
		if (id != UNKNOWN)
			ctf_printf(text, "syscall { index = %u; name = %s; bitness = %d; };\n",
				   abi * (UNKNOWN + 1) + id, calls[abi][id]->entry.desc.alias,
				   abi == COMPAT ? 32 : 64);
}

static const struct syscall_metadata *described[UNKNOWN] __initdata;

static int __init note_metadata(struct trace_event_call *call)
{
	const struct syscall_metadata *metadata = call->data;

	if (metadata->syscall_nr >= 0 && metadata->syscall_nr < UNKNOWN &&
	    metadata->nb_args <= LTTNG_SYSCALL_ARGS)
		described[metadata->syscall_nr] = metadata;
	return 0;
}

/* "sys_read" is read, and so would "sys_arm64_read" be. */
static const char *__init bare_name(const struct syscall_metadata *metadata)
{
	const char *name = metadata->name + str_has_prefix(metadata->name, "sys_");

	return name + str_has_prefix(name, "arm64_");
}

static const struct syscall_metadata *__init metadata_named(const char *name)
{
	for (size_t id = 0; id < UNKNOWN; id++)
		if (described[id] && !strcmp(bare_name(described[id]), name))
			return described[id];
	return NULL;
}

static int __init fill_slot(enum abi abi, unsigned int id)
{
	const struct syscall_metadata *metadata = NULL;
	const char *name = NULL;

	if (id == UNKNOWN) {
		name = "unknown";
	} else if (abi == COMPAT && compat_names[id]) {
		name = compat_names[id];
		metadata = metadata_named(name);
	} else if (abi == NATIVE && described[id]) {
		metadata = described[id];
		name = bare_name(metadata);
	}
	calls[abi][id] = name ? lttng_syscall_create(name, metadata, abi) : calls[abi][UNKNOWN];
	return calls[abi][id] ? 0 : -ENOMEM;
}

static void free_calls(void)
{
	unsigned int abi, id;

	for_each_call(abi, id)
		lttng_syscall_free(calls[abi][id]);
}

static int __init fill_table(void)
{
	int ret = lttng_walk_events(true, note_metadata);

	/* With no metadata every native call is recorded as unknown. */
	if (ret != -ENOMEM)
		ret = 0;
	for (int id = UNKNOWN; id >= 0 && !ret; id--)
		ret = fill_slot(NATIVE, id) ?: fill_slot(COMPAT, id);
	if (ret)
		free_calls();
	return ret;
}

static bool __init set_attachment(struct attachment *attachment, const char *name, void *probe)
{
	attachment->source.ops = &probe_ops;
	attachment->tracepoint = lttng_find_tracepoint(name);
	attachment->probe = probe;
	return attachment->tracepoint && probe;
}

static void __init offer(struct lttng_syscall_side *side, unsigned int slot)
{
	side->slot = slot;
	side->source.ops = attachment_of(&side->source) == &sys_enter_attachment ? &entry_ops :
										   &exit_ops;
	if (COMPAT_SYSCALL_PROBES_PINNED)
		side->source.flags |= LTTNG_SOURCE_PINNED;
	lttng_source_add(&side->source);
}

static int __init syscalls_init(void)
{
	unsigned int abi, id;
	int ret;

	if (!set_attachment(&sys_enter_attachment, "sys_enter",
			    LTTNG_PROBE_IF_IT_FITS(sys_enter, on_entry)) ||
	    !set_attachment(&sys_exit_attachment, "sys_exit",
			    LTTNG_PROBE_IF_IT_FITS(sys_exit, on_exit)))
		return 0;
	ret = fill_table();
	if (ret)
		return ret;
	mutex_lock(&lttng_lock);
	for_each_call(abi, id) {
		offer(&calls[abi][id]->entry, id);
		offer(&calls[abi][id]->exit, id);
	}
	lttng_call_source = &every_call;
	mutex_unlock(&lttng_lock);
	return 0;
}

static void syscalls_exit(void)
{
	unsigned int abi, id;

	mutex_lock(&lttng_lock);
	for_each_call(abi, id) {
		lttng_source_remove(&calls[abi][id]->entry.source);
		lttng_source_remove(&calls[abi][id]->exit.source);
	}
	lttng_sources_sync();
	mutex_unlock(&lttng_lock);
	free_calls();
}

LTTNG_PART(syscalls, syscalls_init, syscalls_exit);
