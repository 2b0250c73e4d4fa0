/* SPDX-License-Identifier: GPL-2.0-only */
/* Attributes that older kernels have no macro for. */
#ifndef TALLYTRACE_COMPAT_COMPILER_H
#define TALLYTRACE_COMPAT_COMPILER_H

#include <linux/compiler.h>

/* Spares a variable the zeroing of CONFIG_INIT_STACK_ALL_ZERO. */
#if __has_attribute(__uninitialized__)
#define compat_uninitialized __attribute__((__uninitialized__))
#else
#define compat_uninitialized
#endif

/* Keeps the compiler from calling one of the kernel's inline functions to save room. */
#define compat_flatten __attribute__((__flatten__))

#endif
