/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_LINUX_COMPILER_H
#define SHIM_LINUX_COMPILER_H

/* For __always_inline. */
#include <sys/cdefs.h>

#define __aligned(bytes)	__attribute__((__aligned__(bytes)))
#define __cold			__attribute__((__cold__))
#define __maybe_unused		__attribute__((__unused__))
#define __must_check		__attribute__((__warn_unused_result__))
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

#define barrier()	     __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define READ_ONCE(x)	     (*(const volatile typeof(x) *)&(x))
#define WRITE_ONCE(x, value) (*(volatile typeof(x) *)&(x) = (value))

#endif
