/* SPDX-License-Identifier: GPL-2.0-only */
/* An array of counts for each possible CPU. Maps and the notifiers' error counter are made of it. */
#ifndef TALLYTRACE_SINK_SLOTS_H
#define TALLYTRACE_SINK_SLOTS_H

#include <linux/atomic.h>
#include <linux/smp.h>

#define LTTNG_MAX_SLOTS (1 << 20)

struct lttng_slots_config {
	u64 size;
	bool narrow; /* each CPU's count reads as 32 bits */
};

struct lttng_slots {
	u32 size;
	bool narrow;
	atomic64_t *cpus[];
};

struct lttng_slot_value {
	s64 value;
	bool overflow; /* a narrow count has wrapped */
};

/* The memory is charged to the caller's cgroup, and is limited as that of buffers is. */
struct lttng_slots *lttng_slots_create(const struct lttng_slots_config *config);
void lttng_slots_free(struct lttng_slots *slots);

/* In any context. Only this CPU adds to the count, but any may clear it, so it is atomic. */
static inline void lttng_slots_add(const struct lttng_slots *slots, u32 index, long count)
{
	atomic64_add(count, &slots->cpus[raw_smp_processor_id()][index]);
}

struct lttng_slot_value lttng_slots_read(const struct lttng_slots *slots, u32 index,
					 unsigned int cpu);
struct lttng_slot_value lttng_slots_sum(const struct lttng_slots *slots, u32 index);
void lttng_slots_clear(const struct lttng_slots *slots, u32 index);

#endif
