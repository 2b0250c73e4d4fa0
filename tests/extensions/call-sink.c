// SPDX-License-Identifier: GPL-2.0-only
/* The least that a sink can be: it counts returns from getppid, and needs no payload for that. */
#include <linux/moduleparam.h>

#include "base/part.h"
#include "event/enabler.h"

static atomic_t calls, payload_bytes;
module_param_named(sink_calls, calls.counter, int, 0400);
module_param_named(sink_payload_bytes, payload_bytes.counter, int, 0400);

static struct lttng_sink sink;
static struct lttng_enabler *enabler;

static void deliver(const struct lttng_event *event, struct lttng_frame *frame, size_t size)
{
	atomic_inc(&calls);
	atomic_add(size, &payload_bytes);
}

static void count_lost(const struct lttng_event *event, long count, bool here)
{
	atomic_add(count, &calls);
}

static const struct lttng_sink_ops ops = {
	.deliver = deliver,
	.count_lost = count_lost,
	.ignores_payload = true,
};

static void call_sink_exit(void)
{
	mutex_lock(&lttng_lock);
	lttng_enabler_remove(enabler);
	lttng_enablers_reap();
	mutex_unlock(&lttng_lock);
}

static int __init call_sink_init(void)
{
	const struct lttng_selector selector = { "getppid", LTTNG_SOURCE_NATIVE_EXIT };
	int ret;

	lttng_sink_init(&sink, &ops, NULL);
	enabler = lttng_enabler_create(&selector, &sink);
	if (IS_ERR(enabler))
		return PTR_ERR(enabler);
	ret = lttng_enabler_enable(enabler, true);
	if (ret)
		call_sink_exit();
	return ret;
}

LTTNG_PART(call_sink, call_sink_init, call_sink_exit);
