// SPDX-License-Identifier: GPL-2.0-only
/* Reads a system call's arguments, and the user memory behind some, without faulting it in. */
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/sched/task_stack.h>
#include <linux/socket.h>
#include <asm/syscall.h>

#include "filter/filter.h"
#include "probes/syscall/syscall.h"
#include "probes/syscall/waits.h"

/* An aligned chunk never reaches into a page that the string does not. */
#define CHUNK	   64
#define UNREADABLE "(unreadable)"
/*
 * An exit's payload has no string, so it ends before this, unless it lists descriptors. An entry's
 * has three strings at most, or a list.
 */
#define EXIT_ROOM 512
static_assert(EXIT_ROOM + 3 * PATH_MAX + LTTNG_SYSCALL_ARGS * sizeof(u64) <= LTTNG_MAX_PAYLOAD);
static_assert(2 * LTTNG_WAIT_PAYLOAD <= LTTNG_MAX_PAYLOAD);

static u8 *put_user_string(u8 *out, unsigned long address)
{
	const u8 *limit = out + PATH_MAX - 1;
	char chunk[CHUNK];

	while (address && out < limit) {
		size_t size = min_t(size_t, CHUNK - address % CHUNK, limit - out);
		size_t length;

		if (!lttng_read_user(chunk, address, size))
			return LTTNG_PUT_FIXED(out, UNREADABLE, sizeof(UNREADABLE));
		length = strnlen(chunk, size);
		out = lttng_put_bytes(out, chunk, length);
		if (length < size)
			break;
		address += size;
	}
	*out++ = '\0';
	return out;
}

/* Leaves zeroes if the memory cannot be read. */
static void peek(void *to, unsigned long address, size_t size)
{
	if (!lttng_read_user(to, address, size))
		memset(to, 0, size);
}

static u8 *put_address(u8 *out, unsigned long address, int length)
{
	union {
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} socket = {};
	bool v4, v6;

	peek(&socket, address, clamp_t(int, length, 0, sizeof(socket)));
	v4 = socket.v4.sin_family == AF_INET && length >= (int)sizeof(socket.v4);
	v6 = socket.v4.sin_family == AF_INET6 &&
	     length >= (int)offsetofend(struct sockaddr_in6, sin6_addr);
	out = lttng_put_low(out, socket.v4.sin_family, sizeof(u16));
	out = lttng_put_low(out, v4 || v6 ? (__force u16)socket.v4.sin_port : 0, sizeof(u16));
	out = lttng_put_u32(out, v4 ? sizeof(socket.v4.sin_addr) : 0);
	if (v4)
		out = LTTNG_PUT_FIXED(out, &socket.v4.sin_addr, sizeof(socket.v4.sin_addr));
	out = lttng_put_u32(out, v6 ? ARRAY_SIZE(socket.v6.sin6_addr.s6_addr16) : 0);
	return v6 ? LTTNG_PUT_FIXED(out, &socket.v6.sin6_addr, sizeof(socket.v6.sin6_addr)) : out;
}

/* A call that failed has written no output. */
static noinline u8 *put_pointed(u8 *out, u8 action, unsigned long address, unsigned long next,
				long ret)
{
	int numbers[2] = {};

	switch (action) {
	case LTTNG_ARG_STRING:
		return put_user_string(out, address);
	case LTTNG_ARG_ADDRESS:
		return put_address(out, address, next);
	case LTTNG_ARG_PEER:
		if (ret >= 0)
			peek(numbers, next, sizeof(*numbers));
		return put_address(out, address, numbers[0]);
	case LTTNG_ARG_NUMBER:
		peek(numbers, address, sizeof(*numbers));
		return lttng_put_u32(out, numbers[0]);
	case LTTNG_ARG_PIPE:
		if (ret >= 0)
			peek(numbers, address, sizeof(numbers));
		return LTTNG_PUT_FIXED(out, numbers, sizeof(numbers));
	default:
		return lttng_put_waits(out, action, address, next, ret);
	}
}

u8 *lttng_syscall_put_args(u8 *out, const struct lttng_syscall_step *step, struct pt_regs *regs,
			   long ret)
{
	unsigned long args[LTTNG_SYSCALL_ARGS + 1] = {};

	syscall_get_arguments(current, regs, args);
	for (; step->action; step++) {
		unsigned long value = args[step->index];

		if (likely(step->action == LTTNG_ARG_INTEGER))
			out = lttng_put_low(out, value, step->size);
		else if (step->action == LTTNG_ARG_NARROW)
			out = lttng_put_low(out, (u32)value, step->size);
		else if (step->action == LTTNG_ARG_NARROW_SIGNED)
			out = lttng_put_low(out, (s32)value, step->size);
		else if (step->size == sizeof(u32))
			out = put_pointed(out, step->action, (u32)value, (u32)args[step->index + 1],
					  ret);
		else
			out = put_pointed(out, step->action, value, args[step->index + 1], ret);
	}
	return out;
}

static const struct lttng_syscall *call_of(const struct lttng_source *exit)
{
	return container_of(exit, struct lttng_syscall, exit.source);
}

/* The registers still hold the arguments, so the entry's payload is made again, after the exit's. */
static const u8 *locate_argument(struct lttng_frame *frame, unsigned long wanted, size_t *room)
{
	const struct lttng_syscall *call = call_of(frame->source);
	const struct lttng_syscall_side *entry = &call->entry;
	u8 *at = frame->payload + (call->exit.waits ? LTTNG_WAIT_PAYLOAD : EXIT_ROOM);
	const u8 *end = lttng_syscall_put_args(at, entry->steps, task_pt_regs(current), 0);

	for (const struct ctf_field *field = entry->desc.fields; wanted; wanted--, field++) {
		if (field->kind == CTF_STRING) {
			at += strlen((const char *)at) + 1;
		} else if (field->kind == CTF_SEQUENCE) {
			size_t size = ctf_fixed_size(ctf_length_field(field));
			u64 count = 0;

			memcpy(&count, at - size, min(size, sizeof(count)));
			at += count * field->bits / 8;
		} else {
			at += ctf_fixed_size(field);
		}
	}
	*room = end - at;
	return at;
}

/* The call "unknown" never gets here with a name that is found: its exit has every field. */
bool lttng_syscall_find_argument(const struct lttng_source *source, const char *name,
				 struct filter_variable *found)
{
	const struct lttng_event_desc *entry = &call_of(source)->entry.desc;

	for (unsigned int i = 0; i < entry->nr_fields; i++) {
		if (!strcmp(entry->fields[i].name, name)) {
			*found = (struct filter_variable){ .field = &entry->fields[i],
							   .arg = i,
							   .locate = locate_argument };
			return true;
		}
	}
	return false;
}
