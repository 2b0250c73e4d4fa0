// SPDX-License-Identifier: GPL-2.0-only
/* Makes the table of system calls, offers their events, and attaches the two probes for them. */
/* checkpatch: ignore INIT_ATTRIBUTE: an array of pointers to const is not const itself */
/* checkpatch: ignore COMPLEX_MACRO: a loop cannot be put in parentheses */
#include <linux/trace_events.h>
#include <trace/events/syscalls.h>
#include <trace/syscall.h>

#include "base/part.h"
#include "base/tracepoint.h"
#include "compat/sched.h"
#include "counter/hook.h"
#include "ctf/text.h"
#include "probes/probes.h"
#include "probes/syscall/record.h"
#include "probes/tracefs.h"

#define UNKNOWN LTTNG_UNKNOWN_CALL

static const char *const compat_names[UNKNOWN] = { COMPAT_SYSCALL_NAMES_32 };

/* Our probe on one of the two tracepoints, which is attached while any event on its side is. */
static struct attachment {
	struct lttng_source source;
	struct tracepoint *tracepoint;
	void *probe;
	u8 callers[UNKNOWN + 1]; /* the probe's data; it follows from the two below */
	/* For each call, how many hold it for all processes, and how many for followed ones. */
	u8 holds[2][UNKNOWN + 1];
} sys_enter_attachment __read_mostly, sys_exit_attachment __read_mostly;

static int attach_probe(struct lttng_source *source)
{
	struct attachment *attachment = container_of(source, struct attachment, source);

	return lttng_tracepoint_attach(attachment->tracepoint, attachment->probe,
				       attachment->callers);
}

static void detach_probe(struct lttng_source *source)
{
	struct attachment *attachment = container_of(source, struct attachment, source);

	lttng_tracepoint_detach(attachment->tracepoint, attachment->probe, attachment->callers);
}

/* An unknown call may have any number. */
static void change_holds(struct attachment *attachment, unsigned int slot, bool narrowed, int step)
{
	lockdep_assert_held(&lttng_lock);
	for (unsigned int i = slot == UNKNOWN ? 0 : slot; i <= slot; i++) {
		attachment->holds[narrowed][i] += step;
		WRITE_ONCE(attachment->callers[i],
			   (attachment->holds[false][i] ? LTTNG_ALL_CALLERS : 0) |
				   (attachment->holds[true][i] ? LTTNG_FOLLOWED_CALLERS : 0));
	}
}

static int hold(struct attachment *attachment, unsigned int slot)
{
	int ret = lttng_source_hold(&attachment->source);

	if (!ret)
		change_holds(attachment, slot, false, 1);
	return ret;
}

static void release(struct attachment *attachment, unsigned int slot, bool narrowed)
{
	change_holds(attachment, slot, narrowed, -1);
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
	struct lttng_syscall_side *side = container_of(source, struct lttng_syscall_side, source);

	release(attachment_of(source), side->slot, side->is_narrowed);
	side->is_narrowed = false;
}

/* The new hold comes first, so that the call is never left with none. */
static void narrow_side(struct lttng_source *source, bool followed_only)
{
	struct lttng_syscall_side *side = container_of(source, struct lttng_syscall_side, source);

	change_holds(attachment_of(source), side->slot, followed_only, 1);
	change_holds(attachment_of(source), side->slot, side->is_narrowed, -1);
	side->is_narrowed = followed_only;
}

/* The exit comes first, so that no call is begun and never ended. */
static int attach_both(struct lttng_source *source)
{
	int ret = hold(&sys_exit_attachment, UNKNOWN);

	if (ret)
		return ret;
	ret = hold(&sys_enter_attachment, UNKNOWN);
	if (ret)
		release(&sys_exit_attachment, UNKNOWN, false);
	return ret;
}

static void detach_both(struct lttng_source *source)
{
	release(&sys_enter_attachment, UNKNOWN, false);
	release(&sys_exit_attachment, UNKNOWN, false);
}

static const struct lttng_source_ops probe_ops = { attach_probe, detach_probe };
static const struct lttng_source_ops entry_ops = {
	.attach = attach_side,
	.detach = detach_side,
	.narrow = narrow_side,
};
static const struct lttng_source_ops exit_ops = {
	.attach = attach_side,
	.detach = detach_side,
	.narrow = narrow_side,
	.find_argument = lttng_syscall_find_argument,
};
static const struct lttng_source_ops both_ops = { attach_both, detach_both };
/* The system-call hooks hold this source, which makes both probes run for every call. */
static struct lttng_source every_call = { .ops = &both_ops };

/* Visits each call once. The unused slots share the call "unknown", so they are skipped. */
#define for_each_call(abi, id)                                                     \
	for (abi = 0; abi < LTTNG_NR_CALL_ABIS; abi++)                             \
		for (id = 0; id <= UNKNOWN; id++)                                  \
			if (!lttng_calls[abi][id] ||                               \
			    (id != UNKNOWN &&                                      \
			     lttng_calls[abi][id] == lttng_calls[abi][UNKNOWN])) { \
			} else

void lttng_syscalls_list(struct ctf_text *text)
{
	unsigned int abi, id;

	for_each_call(abi, id)
		if (id != UNKNOWN)
			ctf_printf(text, "syscall { index = %u; name = %s; bitness = %d; };\n",
				   abi * (UNKNOWN + 1) + id, lttng_calls[abi][id]->entry.desc.alias,
				   abi == LTTNG_COMPAT ? 32 : 64);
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

static int __init fill_slot(enum lttng_call_abi abi, unsigned int id)
{
	const struct syscall_metadata *metadata = NULL;
	const char *name = NULL;

	if (id == UNKNOWN) {
		name = "unknown";
	} else if (abi == LTTNG_COMPAT && compat_names[id]) {
		name = compat_names[id];
		metadata = metadata_named(name);
	} else if (abi == LTTNG_NATIVE && described[id]) {
		metadata = described[id];
		name = bare_name(metadata);
	}
	lttng_calls[abi][id] = name ? lttng_syscall_create(name, metadata, abi) :
				      lttng_calls[abi][UNKNOWN];
	return lttng_calls[abi][id] ? 0 : -ENOMEM;
}

static void free_calls(void)
{
	unsigned int abi, id;

	for_each_call(abi, id)
		lttng_syscall_free(lttng_calls[abi][id]);
}

static int __init fill_table(void)
{
	int ret = lttng_walk_events(true, note_metadata);

	/* With no metadata every native call is recorded as unknown. */
	if (ret != -ENOMEM)
		ret = 0;
	for (int id = UNKNOWN; id >= 0 && !ret; id--)
		ret = fill_slot(LTTNG_NATIVE, id) ?: fill_slot(LTTNG_COMPAT, id);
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
			    LTTNG_PROBE_IF_IT_FITS(sys_enter, lttng_on_call_entry)) ||
	    !set_attachment(&sys_exit_attachment, "sys_exit",
			    LTTNG_PROBE_IF_IT_FITS(sys_exit, lttng_on_call_exit)))
		return 0;
	ret = fill_table();
	if (ret)
		return ret;
	mutex_lock(&lttng_lock);
	for_each_call(abi, id) {
		offer(&lttng_calls[abi][id]->entry, id);
		offer(&lttng_calls[abi][id]->exit, id);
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
		lttng_source_remove(&lttng_calls[abi][id]->entry.source);
		lttng_source_remove(&lttng_calls[abi][id]->exit.source);
	}
	lttng_sources_sync();
	mutex_unlock(&lttng_lock);
	free_calls();
}

LTTNG_PART(syscalls, syscalls_init, syscalls_exit);
