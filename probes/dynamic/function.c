// SPDX-License-Identifier: GPL-2.0-only
/* Entries of functions, by name or glob, through ftrace. */
#include <linux/ctype.h>
#include <linux/ftrace.h>
#include <linux/slab.h>

#include "probes/dynamic/dynamic.h"

#ifdef CONFIG_DYNAMIC_FTRACE
struct function_probe {
	struct lttng_dynamic_probe dynamic;
	struct ftrace_ops ops; /* ftrace takes its @private for one of its own instances */
};

static void on_function(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			struct ftrace_regs *regs)
{
	const struct function_probe *probe = container_of(ops, struct function_probe, ops);
	const struct lttng_source *source = probe->dynamic.probe.sources;
	struct lttng_frame *frame = lttng_enter(source);

	if (frame)
		lttng_emit_addresses(source, frame, ip, parent_ip, 0);
}

static struct ftrace_ops *ops_of(struct lttng_source *source)
{
	return &container_of(source, struct function_probe, dynamic.probe.sources[0])->ops;
}

static int attach(struct lttng_source *source)
{
	int ret = register_ftrace_function(ops_of(source));

	return ret ? lttng_refuse(ret, "ftrace refuses %s (error %d)", source->desc->name, ret) : 0;
}

static void detach(struct lttng_source *source)
{
	unregister_ftrace_function(ops_of(source));
}

static const struct lttng_source_ops function_ops = { attach, detach };

static void destroy(struct lttng_probe *base)
{
	struct function_probe *probe = container_of(base, struct function_probe, dynamic.probe);

	ftrace_free_filter(&probe->ops);
	kfree(probe);
}

/*
 * ftrace reports success even if it has no memory for a match. It then keeps only the matches
 * before that one, and an empty filter means every function. So a glob is given twice, and a filter
 * that stays empty is an error. Filters are opaque, but all empty ones have the same address.
 */
static int add_matches(struct ftrace_ops *ops, const char *name)
{
	int passes = strpbrk(name, "*?[") ? 2 : 1;
	int ret = ftrace_set_filter(ops, NULL, 0, true);
	const struct ftrace_hash *empty;

	if (ret)
		return ret;
	empty = rcu_access_pointer(ops->func_hash->filter_hash);
	while (!ret && passes--) {
		char glob[LTTNG_NAME_LEN];

		/* ftrace writes to it. */
		ret = ftrace_set_filter(ops, glob, strscpy(glob, name, sizeof(glob)), false);
	}
	return !ret && rcu_access_pointer(ops->func_hash->filter_hash) == empty ? -ENOMEM : ret;
}

static int set_filter(struct ftrace_ops *ops, const struct lttng_abi_event *request)
{
	const char *symbol = request->u.function.symbol;
	const char *glob = symbol[0] ? symbol : request->name;
	int ret;

	/*
	 * To ftrace, "!" empties the filter, which means every function. So can ":mod:" with
	 * a module that is not loaded. A number is an index.
	 */
	if (strnlen(glob, LTTNG_NAME_LEN) == LTTNG_NAME_LEN || glob[0] == '!' ||
	    strchr(glob, ':') || isdigit(glob[0]))
		return lttng_refuse(-EINVAL, "a function is given by a name or a glob");
	ret = add_matches(ops, glob);
	if (ret == -EINVAL)
		return lttng_refuse(-ENOENT, "no function that ftrace can trace matches %.100s",
				    glob);
	return ret;
}

struct lttng_probe *lttng_function_create(const struct lttng_abi_event *request)
{
	static const struct lttng_event_desc desc = { "", NULL, lttng_ip_fields, 2 };
	int ret = lttng_check_lockdown(LOCKDOWN_TRACEFS, "function tracing");
	struct function_probe *probe;

	if (ret)
		return ERR_PTR(ret);
	probe = kzalloc(sizeof(*probe), GFP_KERNEL);
	if (!probe)
		return ERR_PTR(-ENOMEM);
	lttng_dynamic_add_source(&probe->dynamic, request->name, &desc, &function_ops,
				 LTTNG_SOURCE_PINNED);
	probe->dynamic.probe.destroy = destroy;
	probe->ops.func = on_function;
	/* Some functions run where RCU is not watching, and a frame is an RCU read section. */
	probe->ops.flags = FTRACE_OPS_FL_RECURSION | FTRACE_OPS_FL_RCU;
	ret = set_filter(&probe->ops, request);
	if (!ret)
		return &probe->dynamic.probe;
	destroy(&probe->dynamic.probe);
	return ERR_PTR(ret);
}
#else
struct lttng_probe *lttng_function_create(const struct lttng_abi_event *request)
{
	return lttng_missing("dynamic ftrace");
}
#endif
