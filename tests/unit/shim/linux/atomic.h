/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_LINUX_ATOMIC_H
#define SHIM_LINUX_ATOMIC_H

#include <linux/compiler.h>

#define cmpxchg(pointer, old, new) shim_access(__sync_val_compare_and_swap(pointer, old, new))
#define cmpxchg_local		   cmpxchg

#define smp_load_acquire(pointer)	  shim_access(__atomic_load_n(pointer, __ATOMIC_ACQUIRE))
#define smp_store_release(pointer, value) shim_store(pointer, value, __ATOMIC_RELEASE)

/* checkpatch: ignore MEMORY_BARRIER: these are definitions, not uses */
#define smp_mb()  __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define smp_rmb() __atomic_thread_fence(__ATOMIC_ACQUIRE)
#define smp_wmb() __atomic_thread_fence(__ATOMIC_RELEASE)

/* checkpatch: ignore NEW_TYPEDEFS: it stands in for the kernel's */
typedef struct {
	long counter;
} atomic_long_t;

static inline long atomic_long_read(const atomic_long_t *atomic)
{
	return READ_ONCE(atomic->counter);
}

static inline void atomic_long_add(long count, atomic_long_t *atomic)
{
	shim_access(__atomic_add_fetch(&atomic->counter, count, __ATOMIC_RELAXED));
}

#endif
