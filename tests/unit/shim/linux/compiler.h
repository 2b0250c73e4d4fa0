/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_LINUX_COMPILER_H
#define SHIM_LINUX_COMPILER_H

/* For __always_inline. */
#include <sys/cdefs.h>

#define __aligned(bytes)	__attribute__((__aligned__(bytes)))
#define __cold			__attribute__((__cold__))
#define __maybe_unused		__attribute__((__unused__))
#define __must_check		__attribute__((__warn_unused_shim_result__))
#define __packed		__attribute__((__packed__))
#define __printf(string, first) __attribute__((__format__(printf, string, first)))
#define __weak			__attribute__((__weak__))
#define fallthrough		__attribute__((__fallthrough__))
#define noinline		__attribute__((__noinline__))

#define __force
#define __percpu
#define __rcu
#define __user

#define likely(condition)   __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* Called around each marked access and barrier, so that a test can interrupt its thread there. */
__thread void (*shim_interrupt)(void) __weak;

static inline void barrier(void)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (shim_interrupt)
		shim_interrupt();
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

#define shim_access(expression)                         \
	({                                              \
		barrier();                              \
		__auto_type shim_result = (expression); \
		barrier();                              \
		shim_result;                            \
	})

#define READ_ONCE(x) shim_access(__atomic_load_n(&(x), __ATOMIC_RELAXED))

#define shim_store(pointer, value, order)                 \
	({                                                \
		typeof(*(pointer)) stored = (value);      \
		barrier();                                \
		__atomic_store_n(pointer, stored, order); \
		barrier();                                \
	})

#define WRITE_ONCE(x, value) shim_store(&(x), value, __ATOMIC_RELAXED)

#endif
