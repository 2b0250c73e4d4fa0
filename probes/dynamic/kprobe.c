// SPDX-License-Identifier: GPL-2.0-only
/* kprobes and kretprobes. They are registered at once, so that a bad place is refused at once. */
#include <linux/kprobes.h>
#include <linux/slab.h>

#include "sink/record.h"
#include "probes/dynamic/dynamic.h"
#include "ring/pages.h"

#if defined(CONFIG_KPROBES) && defined(CONFIG_KRETPROBES)
#include "compat/kprobes.h"

/* Calls of one function that may be under way at once. More are counted as lost. */
#define MAX_CALLS	  4096
#define MAX_RETURN_PROBES 1024

static atomic_t nr_return_probes;

struct kernel_probe {
	struct lttng_dynamic_probe dynamic;
	struct kretprobe returns; /* a kprobe uses only @returns.kp */
	atomic_long_t counted_misses;
	unsigned int attached; /* sources */
	char symbol[LTTNG_NAME_LEN];
};

static bool has_return(const struct kernel_probe *probe)
{
	return probe->dynamic.probe.nr_sources == 2;
}

/* The kernel counts the hits that it could not deliver, and tells nobody. */
static void count_misses(struct kernel_probe *probe)
{
	long misses = READ_ONCE(probe->returns.kp.nmissed) + (u32)READ_ONCE(probe->returns.nmissed);
	long counted = atomic_long_read(&probe->counted_misses);

	if (misses <= counted || !atomic_long_try_cmpxchg(&probe->counted_misses, &counted, misses))
		return;
	for (unsigned int i = 0; i < probe->dynamic.probe.nr_sources; i++)
		lttng_count_lost_somewhere(&probe->dynamic.probe.sources[i], misses - counted);
}

static void hit(struct kernel_probe *probe, unsigned int side, struct pt_regs *regs,
		unsigned long parent_ip)
{
	const struct lttng_source *source = &probe->dynamic.probe.sources[side];
	struct lttng_frame *frame = lttng_take_trap_frame(source, regs);

	if (!frame)
		return;
	count_misses(probe);
	if (lttng_offer(source, frame))
		lttng_emit_ips(source, frame, (unsigned long)probe->returns.kp.addr, parent_ip);
}

static int on_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	hit(container_of(kprobe, struct kernel_probe, returns.kp), 0, regs, 0);
	return 0;
}

static void hit_instance(struct kretprobe_instance *instance, unsigned int side,
			 struct pt_regs *regs, unsigned long parent_ip)
{
	struct kretprobe *returns = get_kretprobe(instance);

	/* NULL once it is being unregistered. */
	if (returns)
		hit(container_of(returns, struct kernel_probe, returns), side, regs, parent_ip);
}

static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	unsigned long parent_ip = compat_true_return_address(regs);

	*(unsigned long *)instance->data = parent_ip;
	hit_instance(instance, 0, regs, parent_ip);
	return 0;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	hit_instance(instance, 1, regs, *(unsigned long *)instance->data);
	return 0;
}

static struct kernel_probe *probe_of(const struct lttng_source *source, unsigned int side)
{
	return container_of(source - side, struct kernel_probe, dynamic.probe.sources[0]);
}

static int arm(struct kernel_probe *probe)
{
	int ret = probe->attached ? 0 : enable_kprobe(&probe->returns.kp);

	/* A probe in a module that has gone stays quiet, and lets its session start. */
	if (ret && !kprobe_gone(&probe->returns.kp))
		return lttng_refuse(ret, "cannot enable the probe %s (error %d)",
				    probe->dynamic.names[0], ret);
	probe->attached++;
	return 0;
}

static void disarm(struct kernel_probe *probe)
{
	if (!--probe->attached)
		disable_kprobe(&probe->returns.kp);
}

static int attach_entry(struct lttng_source *source)
{
	return arm(probe_of(source, 0));
}

static void detach_entry(struct lttng_source *source)
{
	disarm(probe_of(source, 0));
}

static int attach_return(struct lttng_source *source)
{
	return arm(probe_of(source, 1));
}

static void detach_return(struct lttng_source *source)
{
	disarm(probe_of(source, 1));
}

static void count_misses_now(struct kernel_probe *probe)
{
	preempt_disable();
	count_misses(probe);
	preempt_enable();
}

static void count_entry_misses(struct lttng_source *source)
{
	count_misses_now(probe_of(source, 0));
}

static void count_return_misses(struct lttng_source *source)
{
	count_misses_now(probe_of(source, 1));
}

static const struct lttng_source_ops entry_ops = { attach_entry, detach_entry, count_entry_misses };
static const struct lttng_source_ops return_ops = { attach_return, detach_return,
						    count_return_misses };

static void destroy(struct lttng_probe *base)
{
	struct kernel_probe *probe = container_of(base, struct kernel_probe, dynamic.probe);

	if (has_return(probe)) {
		unregister_kretprobe(&probe->returns);
		atomic_dec(&nr_return_probes);
	} else {
		unregister_kprobe(&probe->returns.kp);
	}
	kfree(probe);
}

/*
 * The kernel allocates the instances, and a list of them for each CPU, and may call the OOM killer
 * to do so. So we check first that the memory is there.
 */
static int reserve_return_probe(void)
{
	size_t each = sizeof(struct kretprobe_instance) + num_possible_cpus() * sizeof(void *);

	if (!ring_pages_affordable(MAX_CALLS * each))
		return lttng_refuse(-ENOMEM, "there is too little memory for another return probe");
	if (!atomic_add_unless(&nr_return_probes, 1, MAX_RETURN_PROBES))
		return lttng_refuse(-ENOSPC, "there can be %d return probes at most",
				    MAX_RETURN_PROBES);
	return 0;
}

static int register_probe(struct kernel_probe *probe, const struct lttng_abi_event *request)
{
	static const struct lttng_event_desc plain = { "", NULL, lttng_ip_fields, 1 };
	static const struct lttng_event_desc entry = { "_entry", NULL, lttng_ip_fields, 2 };
	static const struct lttng_event_desc exit = { "_exit", NULL, lttng_ip_fields, 2 };
	const unsigned int flags = LTTNG_SOURCE_PINNED | LTTNG_SOURCE_REGS;

	probe->returns.kp.flags = KPROBE_FLAG_DISABLED;
	if (request->instrumentation == LTTNG_KPROBE) {
		lttng_dynamic_add_source(&probe->dynamic, request->name, &plain, &entry_ops, flags);
		probe->returns.kp.pre_handler = on_hit;
		return register_kprobe(&probe->returns.kp);
	}
	lttng_dynamic_add_source(&probe->dynamic, request->name, &entry, &entry_ops, flags);
	lttng_dynamic_add_source(&probe->dynamic, request->name, &exit, &return_ops, flags);
	probe->returns.entry_handler = on_entry;
	probe->returns.handler = on_return;
	probe->returns.data_size = sizeof(unsigned long);
	probe->returns.maxactive = MAX_CALLS;
	return register_kretprobe(&probe->returns);
}

static int set_up(struct kernel_probe *probe, const struct lttng_abi_event *request)
{
	const bool returns = request->instrumentation == LTTNG_KRETPROBE;
	struct kprobe *kprobe = &probe->returns.kp;
	int ret;

	if (strscpy(probe->symbol, request->u.kprobe.symbol, sizeof(probe->symbol)) < 0 ||
	    (probe->symbol[0] && request->u.kprobe.offset > UINT_MAX) ||
	    (returns && request->u.kprobe.side))
		return lttng_refuse(-EINVAL, "a probe's symbol, offset or side is out of range");
	/* An address takes no offset: lttng-tools 2.13.9 sends the address again in its place. */
	if (probe->symbol[0]) {
		kprobe->symbol_name = probe->symbol;
		kprobe->offset = request->u.kprobe.offset;
	} else {
		kprobe->addr = (kprobe_opcode_t *)(unsigned long)request->u.kprobe.address;
	}
	ret = returns ? reserve_return_probe() : 0;
	if (ret)
		return ret;
	ret = register_probe(probe, request);
	if (ret && returns)
		atomic_dec(&nr_return_probes);
	if (!ret || ret == -ENOMEM)
		return ret;
	return lttng_refuse(
		ret, "cannot probe %.100s: %s (error %d)", kprobe->symbol_name ?: "that address",
		ret == -ENOENT ? "there is no such symbol" : "the kernel forbids that place", ret);
}

struct lttng_probe *lttng_kprobe_create(const struct lttng_abi_event *request)
{
	int ret = lttng_check_lockdown(LOCKDOWN_KPROBES, "kprobes");
	struct kernel_probe *probe;

	if (ret)
		return ERR_PTR(ret);
	probe = kzalloc(sizeof(*probe), GFP_KERNEL);
	ret = probe ? set_up(probe, request) : -ENOMEM;
	if (ret) {
		kfree(probe);
		return ERR_PTR(ret);
	}
	probe->dynamic.probe.destroy = destroy;
	return &probe->dynamic.probe;
}
#else
struct lttng_probe *lttng_kprobe_create(const struct lttng_abi_event *request)
{
	return lttng_missing("kprobes");
}
#endif
