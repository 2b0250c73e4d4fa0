// SPDX-License-Identifier: GPL-2.0-only
/*
 * kprobes and kretprobes. They are registered at once, so that a bad place is refused at once. One
 * probe can have several sites, since the kernel has many functions that share a name.
 */
#include <linux/kprobes.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "counter/start.h"
#include "sink/record.h"
#include "probes/dynamic/dynamic.h"
#include "ring/pages.h"

#if defined(CONFIG_KPROBES) && defined(CONFIG_KRETPROBES)
#include "compat/kprobes.h"

/* Calls of one function that may be under way at once. More are counted as lost. */
#define MAX_CALLS	  4096
#define MAX_RETURN_PROBES 1024
#define MAX_SITES	  1024

static atomic_t nr_return_probes;

struct kernel_probe {
	struct lttng_dynamic_probe dynamic;
	struct list_head sites; /* only grows, under lttng_lock */
	unsigned int nr_sites;
	unsigned int attached; /* sources */
	char symbol[LTTNG_NAME_LEN]; /* of the first site; or empty */
};

struct site {
	struct kretprobe returns; /* a kprobe uses only @returns.kp */
	struct kernel_probe *probe;
	atomic_long_t counted_misses;
	struct list_head node;
};

/* What a call's entry leaves for its exit. */
struct call {
	unsigned long parent_ip, sp;
	struct lttng_start start;
};

static bool has_return(const struct kernel_probe *probe)
{
	return probe->dynamic.probe.nr_sources == 2;
}

/* The kernel counts the hits that it could not deliver, and tells nobody. */
static void count_misses(struct site *site)
{
	struct lttng_probe *probe = &site->probe->dynamic.probe;
	long misses = READ_ONCE(site->returns.kp.nmissed) + (u32)READ_ONCE(site->returns.nmissed);
	long counted = atomic_long_read(&site->counted_misses);

	if (misses <= counted || !atomic_long_try_cmpxchg(&site->counted_misses, &counted, misses))
		return;
	for (unsigned int i = 0; i < probe->nr_sources; i++)
		lttng_count_lost_somewhere(&probe->sources[i], misses - counted);
}

/* @call is NULL for a probe with no return. */
static void hit(struct site *site, unsigned int side, struct pt_regs *regs, struct call *call)
{
	const struct lttng_source *source = &site->probe->dynamic.probe.sources[side];
	struct lttng_frame *frame = lttng_take_trap_frame(source, regs);

	if (!frame)
		return;
	count_misses(site);
	if (side)
		frame->start = &call->start;
	else if (call)
		lttng_start_take(&call->start, frame);
	if (lttng_offer(source, frame))
		lttng_emit_addresses(source, frame, (unsigned long)site->returns.kp.addr,
				     call ? call->parent_ip : 0, call ? call->sp : 0);
}

static int on_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	hit(container_of(kprobe, struct site, returns.kp), 0, regs, NULL);
	return 0;
}

static void hit_instance(struct kretprobe_instance *instance, unsigned int side,
			 struct pt_regs *regs)
{
	struct kretprobe *returns = get_kretprobe(instance);

	/* NULL once it is being unregistered. */
	if (returns)
		hit(container_of(returns, struct site, returns), side, regs,
		    (struct call *)instance->data);
}

static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct call *call = (struct call *)instance->data;

	call->parent_ip = compat_true_return_address(regs);
	call->sp = kernel_stack_pointer(regs);
	call->start.time = 0;
	hit_instance(instance, 0, regs);
	return 0;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	hit_instance(instance, 1, regs);
	return 0;
}

static struct kernel_probe *probe_of(const struct lttng_source *source, unsigned int side)
{
	return container_of(source - side, struct kernel_probe, dynamic.probe.sources[0]);
}

static void disable_sites(struct kernel_probe *probe)
{
	struct site *site;

	list_for_each_entry(site, &probe->sites, node)
		disable_kprobe(&site->returns.kp);
}

static int arm(struct kernel_probe *probe)
{
	struct site *site;

	lockdep_assert_held(&lttng_lock);
	list_for_each_entry(site, &probe->sites, node) {
		int ret = probe->attached ? 0 : enable_kprobe(&site->returns.kp);

		/* A probe in a module that has gone stays quiet, and lets its session start. */
		if (ret && !kprobe_gone(&site->returns.kp)) {
			disable_sites(probe);
			return lttng_refuse(ret, "cannot enable the probe %s (error %d)",
					    probe->dynamic.names[0], ret);
		}
	}
	probe->attached++;
	return 0;
}

static void disarm(struct kernel_probe *probe)
{
	lockdep_assert_held(&lttng_lock);
	if (!--probe->attached)
		disable_sites(probe);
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
	struct site *site;

	preempt_disable();
	list_for_each_entry_lockless(site, &probe->sites, node)
		count_misses(site);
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
	struct site *site, *next;

	list_for_each_entry_safe(site, next, &probe->sites, node) {
		if (has_return(probe)) {
			unregister_kretprobe(&site->returns);
			atomic_dec(&nr_return_probes);
		} else {
			unregister_kprobe(&site->returns.kp);
		}
		kfree(site);
	}
	kfree(probe);
}

/*
 * The kernel allocates the instances, and a list of them for each CPU, and may call the OOM killer
 * to do so. So we check first that the memory is there.
 */
static int reserve_return_probe(void)
{
	size_t each = sizeof(struct kretprobe_instance) + sizeof(struct call) +
		      num_possible_cpus() * sizeof(void *);

	if (!ring_pages_affordable(MAX_CALLS * each))
		return lttng_refuse(-ENOMEM, "there is too little memory for another return probe");
	if (!atomic_add_unless(&nr_return_probes, 1, MAX_RETURN_PROBES))
		return lttng_refuse(-ENOSPC, "there can be %d return probes at most",
				    MAX_RETURN_PROBES);
	return 0;
}

static int register_site(struct site *site)
{
	site->returns.kp.flags = site->probe->attached ? 0 : KPROBE_FLAG_DISABLED;
	if (!has_return(site->probe)) {
		site->returns.kp.pre_handler = on_hit;
		return register_kprobe(&site->returns.kp);
	}
	site->returns.entry_handler = on_entry;
	site->returns.handler = on_return;
	site->returns.data_size = sizeof(struct call);
	site->returns.maxactive = MAX_CALLS;
	return register_kretprobe(&site->returns);
}

static int refuse_site(int error, const char *symbol)
{
	const char *why = error == -ENOENT ? "there is no such symbol" :
					     "the kernel forbids that place";

	if (error == -ENOMEM)
		return error;
	return lttng_refuse(error, "cannot probe %.100s: %s (error %d)", symbol ?: "that address",
			    why, error);
}

/* @place is an offset from @symbol, or with no symbol an address. */
static int create_site(struct kernel_probe *probe, const char *symbol, u64 place)
{
	struct site *site = kzalloc(sizeof(*site), GFP_KERNEL);
	int ret;

	if (!site)
		return -ENOMEM;
	site->probe = probe;
	site->returns.kp.symbol_name = symbol;
	if (symbol)
		site->returns.kp.offset = place;
	else
		site->returns.kp.addr = (kprobe_opcode_t *)(unsigned long)place;
	ret = has_return(probe) ? reserve_return_probe() : 0;
	if (ret)
		goto free_site;
	ret = register_site(site);
	if (ret) {
		ret = refuse_site(ret, symbol);
		goto unreserve;
	}
	/* Partner: the walk in count_misses_now(), which must see a whole site. */
	list_add_rcu(&site->node, &probe->sites);
	probe->nr_sites++;
	return 0;

unreserve:
	if (has_return(probe))
		atomic_dec(&nr_return_probes);
free_site:
	kfree(site);
	return ret;
}

static int add_site(struct lttng_probe *base, u64 address)
{
	struct kernel_probe *probe = container_of(base, struct kernel_probe, dynamic.probe);
	const struct site *site;

	lockdep_assert_held(&lttng_lock);
	list_for_each_entry(site, &probe->sites, node)
		if ((unsigned long)site->returns.kp.addr == address)
			return -EEXIST;
	if (probe->nr_sites == MAX_SITES)
		return lttng_refuse(-ENOSPC, "a probe can have %d sites at most", MAX_SITES);
	return create_site(probe, NULL, address);
}

static int set_up(struct kernel_probe *probe, const struct lttng_abi_event *request)
{
	static const struct lttng_event_desc plain = { "", NULL, lttng_ip_fields, 1 };
	static const struct lttng_event_desc entry = { "_entry", NULL, lttng_ip_fields, 3 };
	static const struct lttng_event_desc exit = { "_exit", NULL, lttng_ip_fields, 3 };
	const unsigned int flags = LTTNG_SOURCE_PINNED | LTTNG_SOURCE_REGS;
	const bool returns = request->instrumentation == LTTNG_KRETPROBE;

	if (strscpy(probe->symbol, request->u.kprobe.symbol, sizeof(probe->symbol)) < 0 ||
	    (probe->symbol[0] && request->u.kprobe.offset > UINT_MAX) ||
	    (returns && request->u.kprobe.side))
		return lttng_refuse(-EINVAL, "a probe's symbol, offset or side is out of range");
	INIT_LIST_HEAD(&probe->sites);
	lttng_dynamic_add_source(&probe->dynamic, request->name, returns ? &entry : &plain,
				 &entry_ops, flags);
	if (returns)
		lttng_dynamic_add_source(&probe->dynamic, request->name, &exit, &return_ops,
					 flags | LTTNG_SOURCE_RETURN);
	/* An address takes no offset: lttng-tools 2.13.9 sends the address again in its place. */
	return probe->symbol[0] ? create_site(probe, probe->symbol, request->u.kprobe.offset) :
				  create_site(probe, NULL, request->u.kprobe.address);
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
	probe->dynamic.probe.add_site = add_site;
	probe->dynamic.probe.destroy = destroy;
	return &probe->dynamic.probe;
}
#else
struct lttng_probe *lttng_kprobe_create(const struct lttng_abi_event *request)
{
	return lttng_missing("kprobes");
}
#endif
