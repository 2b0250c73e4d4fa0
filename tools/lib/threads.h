/* SPDX-License-Identifier: MIT */
/*
 * The perf events that threads have opened: a slot for each thread and open handle.
 *
 * A thread uses its own slots with no lock. They are filled and emptied under one lock, which is
 * held only with all signals blocked and never while waiting for another thread. So a signal
 * handler may take it, and it cannot be part of a cycle.
 */
#ifndef TALLYTRACE_LIB_THREADS_H
#define TALLYTRACE_LIB_THREADS_H

#include <pthread.h>
#include <signal.h>

#include "pmu.h"

#define TT_MAX_HANDLES 64

struct tt_slot {
	struct perf_event_mmap_page *page; /* NULL where only read(2) will do */
	uint64_t last; /* a value that it has given */
	unsigned int nr_events; /* 0 until the first read; then one for each kind of core */
	int fds[TT_MAX_CORE_KINDS];
};

struct tt_thread {
	unsigned long epoch;
	pid_t tid;
	struct tt_thread *next, **link;
	struct tt_slot slots[TT_MAX_HANDLES];
};

/* The kernel clears this in a child, so even a fork that runs no handlers starts afresh. */
struct tt_process {
	unsigned long epoch; /* differs from that of every ancestor */
	pthread_mutex_t lock;
	struct tt_thread *threads;
	struct tt_thread *_Atomic threads_at_rest; /* the same, but NULL while the lock is held */
	unsigned int nr_threads, sweep_at;
};

#define TT_INTERNAL __attribute__((visibility("hidden")))

extern TT_INTERNAL struct tt_process *tt_process;
/* Any other model may allocate at a thread's first access. */
extern TT_INTERNAL __thread struct tt_thread *tt_self __attribute__((tls_model("initial-exec")));

/* The calling thread's slot, or NULL before its first read in this process. */
static inline struct tt_slot *tt_own_slot(unsigned int index)
{
	struct tt_thread *self = tt_self;

	return self && self->epoch == tt_process->epoch ? &self->slots[index] : NULL;
}

/* Returns a free index. Call it before the rest. */
int tt_index_take(void);
/* Empties that slot of every thread, and frees the index. */
void tt_index_release(unsigned int index);

void tt_threads_lock(sigset_t *saved);
void tt_threads_unlock(const sigset_t *saved);
/* These need the lock. After the first has succeeded, tt_own_slot() does. */
int tt_thread_register(void);
void tt_slot_empty(struct tt_slot *slot);

#endif
