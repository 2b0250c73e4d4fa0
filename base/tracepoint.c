// SPDX-License-Identifier: GPL-2.0-only
/* Finds the kernel's tracepoints by name, and attaches probes to them. */
#include <linux/string.h>

#include "base/refusal.h"
#include "base/tracepoint.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

struct tracepoint *lttng_find_tracepoint(const char *name)
{
	struct search search = { name };

	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		for_each_kernel_tracepoint(compare, &search);
	return search.found;
}

int lttng_tracepoint_attach(struct tracepoint *tracepoint, void *probe, void *data)
{
	int ret = IS_ENABLED(CONFIG_TRACEPOINTS) ?
			  tracepoint_probe_register(tracepoint, probe, data) :
			  -ENOSYS;

	return ret ? lttng_refuse(ret, "cannot attach to %s (error %d)", tracepoint->name, ret) : 0;
}

void lttng_tracepoint_detach(struct tracepoint *tracepoint, void *probe, void *data)
{
	/* It fails only for a probe that is not attached. */
	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		WARN_ON_ONCE(tracepoint_probe_unregister(tracepoint, probe, data));
}
