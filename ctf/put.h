/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing values with no padding. Each function returns the place after its value. */
#ifndef TALLYTRACE_CTF_PUT_H
#define TALLYTRACE_CTF_PUT_H

#include <linux/sched.h>
#include <linux/string.h>
#include <linux/types.h>

/* The built-in makes a fixed size a few moves, where the kernel's memcpy() may be a call. */
#define LTTNG_PUT_FIXED(out, from, size) ((u8 *)__builtin_memcpy(out, from, size) + (size))

static __always_inline u8 *lttng_put_u32(void *out, u32 value)
{
	return LTTNG_PUT_FIXED(out, &value, sizeof(value));
}

static __always_inline u8 *lttng_put_u64(void *out, u64 value)
{
	return LTTNG_PUT_FIXED(out, &value, sizeof(value));
}

static __always_inline u8 *lttng_put_comm(void *out, const char *comm)
{
	return LTTNG_PUT_FIXED(out, comm, TASK_COMM_LEN);
}

/* The low @size bytes of @value. It spoils the bytes up to the eighth, which must have room. */
static __always_inline u8 *lttng_put_low(u8 *out, u64 value, size_t size)
{
	lttng_put_u64(out, value);
	return out + size;
}

static __always_inline u8 *lttng_put_bytes(u8 *out, const void *from, size_t size)
{
	unsafe_memcpy(out, from, size, "payloads and records are sized by their writers");
	return out + size;
}

/* Never more than @length characters, and always one NUL, even if @string is being changed. */
static inline u8 *lttng_put_string(u8 *out, const char *string, size_t length)
{
	for (char c; length && (c = READ_ONCE(*string)); length--, string++)
		*out++ = c;
	*out++ = '\0';
	return out;
}

#endif
