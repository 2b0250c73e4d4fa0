/* SPDX-License-Identifier: GPL-2.0-only */
/* What a counter or a sampler counts, from an ioctl's description or from a name. */
#ifndef TALLYTRACE_COUNTER_SPEC_H
#define TALLYTRACE_COUNTER_SPEC_H

#include <linux/types.h>
#include <tallytrace/abi.h>

struct lttng_cpu_event;

/* It has no padding, so equal counters have equal bytes. */
struct lttng_spec {
	u32 type;
	u16 flags; /* enum tallytrace_abi_counter_flags */
	u16 named_pmu;
	u64 config[3];
};

/* Reads files: see base/file.h. */
int lttng_spec_from_abi(struct lttng_spec *spec, const struct tallytrace_abi_counter *counter);
/* A generic counter, in perf's spelling or LTTng's, with "_" for "-". */
bool lttng_spec_from_name(struct lttng_spec *spec, const char *name);
/* True if it counts context switches, which perf does only after their tracepoint. */
bool lttng_spec_lags(const struct lttng_spec *spec);
void lttng_spec_apply(const struct lttng_spec *spec, struct lttng_cpu_event *cpu_event);

#endif
