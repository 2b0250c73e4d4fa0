// SPDX-License-Identifier: GPL-2.0-only
/* lttng-sessiond loads several modules by name, and takes no alias. Each is this file. */
#include <linux/module.h>

#include "module/stub.h"

static const char *const tracer __used = lttng_tracer_version;

MODULE_DESCRIPTION("Loads Tallytrace for lttng-sessiond");
MODULE_LICENSE("GPL");
