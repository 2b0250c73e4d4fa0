/* SPDX-License-Identifier: GPL-2.0-only */
/* How much memory buffers may take: a quarter of what is available is left to the real work. */
#ifndef TALLYTRACE_RING_BUDGET_H
#define TALLYTRACE_RING_BUDGET_H

struct mem_cgroup;

/* Refuses, with the reason, if the machine or @memcg cannot spare @bytes. */
int ring_budget_check(struct mem_cgroup *memcg, unsigned long bytes);
/* Once @bytes are charged to @memcg, the active cgroup: true if it still has its quarter free. */
bool ring_budget_kept(struct mem_cgroup *memcg, unsigned long bytes);
/* The refusal for buffers that passed the check, but could not be had. */
int ring_budget_refuse(struct mem_cgroup *memcg, unsigned long bytes);

#endif
