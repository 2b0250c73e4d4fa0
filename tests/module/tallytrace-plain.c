// SPDX-License-Identifier: GPL-2.0-only
/* A module that knows nothing of the tracer. Writing N to its parameter "emit" fires N events. */
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include "tests/module/plain-events.h"

static int emit(const char *text, const struct kernel_param *unused)
{
	int count, ret = kstrtoint(text, 0, &count);

	for (int i = 0; !ret && i < count; i++) {
		trace_plain_kinds(i, "a \"text\"");
		cond_resched();
	}
	return ret;
}

static const struct kernel_param_ops emit_ops = { .set = emit };
module_param_cb(emit, &emit_ops, NULL, 0200);

static int __init plain_init(void)
{
	trace_plain_kinds(100, "loading");
	return 0;
}
module_init(plain_init);

static void __exit plain_exit(void)
{
	trace_plain_kinds(200, "unloading");
}
module_exit(plain_exit);

MODULE_DESCRIPTION("Tallytrace test: a third party's TRACE_EVENT");
MODULE_LICENSE("GPL");
