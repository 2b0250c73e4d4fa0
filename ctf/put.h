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

/*
 * lttng_put_bytes() with no call, for what is mostly short. Its moves may overlap one another,
 * but never pass the end: an inner writer's record may lie there.
 */
static __always_inline u8 *lttng_put_short(u8 *out, const u8 *from, size_t size)
{
	if (__builtin_constant_p(size)) {
		__builtin_memcpy(out, from, size);
	} else if (size > 16) {
		for (size_t done = 0; done < size - 16; done += 16)
			__builtin_memcpy(out + done, from + done, 16);
		__builtin_memcpy(out + size - 16, from + size - 16, 16);
	} else if (size >= 8) {
		__builtin_memcpy(out, from, 8);
		__builtin_memcpy(out + size - 8, from + size - 8, 8);
	} else if (size >= 4) {
		__builtin_memcpy(out, from, 4);
		__builtin_memcpy(out + size - 4, from + size - 4, 4);
	} else if (size) {
		out[0] = from[0];
		out[size / 2] = from[size / 2];
		out[size - 1] = from[size - 1];
	}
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
