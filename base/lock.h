/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * lttng_lock guards the tracer's whole configuration: sessions, enablers, sources and counters.
 * Probes never take it. Nor do CPU hotplug callbacks, because its holders take the hotplug lock.
 */
#ifndef TALLYTRACE_BASE_LOCK_H
#define TALLYTRACE_BASE_LOCK_H

#include <linux/mutex.h>

extern struct mutex lttng_lock;

#endif
