// SPDX-License-Identifier: MIT
#include <glib.h>

#include "passes/perfetto-tracks.h"

/* These tracks need ids that no task has, and the kernel's ids end at 2^22. */
#define CPU_PID_BASE   (1 << 23)
#define UNKNOWN_BASE   (CPU_PID_BASE + 2 * CPUS_MAX)
#define SPARE_TID_BASE (1 << 24)

const char *const cpu_track_names[CPU_TRACKS] = { "threads", "interrupts", "unknown" };

int64_t *assign_tids(const struct analysis *analysis)
{
	int64_t *tids = g_new(int64_t, analysis->threads->len);
	GHashTable *taken = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < analysis->threads->len; i++) {
		const struct thread *thread = analysis->threads->pdata[i];
		bool own = thread->tid > 0 && g_hash_table_add(taken, GINT_TO_POINTER(thread->tid));

		tids[i] = own ? thread->tid : SPARE_TID_BASE + (int64_t)i;
	}
	g_hash_table_unref(taken);
	return tids;
}

struct track thread_track(const int64_t *tids, const struct thread *thread)
{
	const struct process *process = thread->process;
	int64_t tid = tids[thread->serial];

	if (!process || process->pid <= 0)
		return (struct track){ tid, tid };
	return (struct track){ process->main->tid == process->pid ? tids[process->main->serial] :
								    process->pid,
			       tid };
}

struct track cpu_track(size_t cpu, enum cpu_track which)
{
	int64_t pid = CPU_PID_BASE + 2 * (int64_t)cpu;

	return (struct track){ pid,
			       which == TRACK_UNKNOWN ? UNKNOWN_BASE + (int64_t)cpu : pid + which };
}
