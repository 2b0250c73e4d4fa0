// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decodes the sets of select, the array of poll, and the events of epoll. Their sizes come from
 * the caller, so each has a limit. Memory that cannot be read gives an empty list.
 */
/* checkpatch: ignore COMPLEX_MACRO: a list cannot be put in parentheses */
#include <linux/compat.h>
#include <linux/poll.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "ctf/put.h"
#include "probes/syscall/syscall.h"
#include "probes/syscall/waits.h"

#define NR_SETS	     3
#define MAX_SET_BITS 1024
/* LTTng lists as many as fit in a page. A larger page's worth would not fit in a payload. */
#define MAX_POLLED  (SZ_4K / sizeof(struct pollfd))
#define MAX_EPOLLED (SZ_4K / sizeof(struct epoll_event))
/* The size of an element in the payload. */
#define POLLED_SIZE  7
#define EPOLLED_SIZE 17
/* Elements are copied to the stack this many at a time. */
#define CHUNK 16

/* The other fields, and the bytes that lttng_put_low() spoils, take less than 256 bytes. */
static_assert(MAX_POLLED * POLLED_SIZE + 256 <= LTTNG_WAIT_PAYLOAD);
static_assert(MAX_EPOLLED * EPOLLED_SIZE + 256 <= LTTNG_WAIT_PAYLOAD);

#define BITS(n, width)                                        \
	{                                                     \
		.name = n, .kind = CTF_INTEGER, .bits = width \
	}
#define LIST(members, ...) CTF_GROUP(CTF_STRUCT_SEQUENCE, "fds", members, __VA_ARGS__)
#define LIST_WITH_OVERFLOW(members) \
	CTF_INT(u32, "fds_length"), CTF_INT(u8, "overflow"), LIST(members, .after_length = 1)

static const struct ctf_field sets_fields[] = {
	CTF_INT(u8, "overflow"),
	CTF_SEQ(u8, u8, "readfds", .base = 16),
	CTF_SEQ(u8, u8, "writefds", .base = 16),
	CTF_SEQ(u8, u8, "exceptfds", .base = 16),
};

/* These two name the bits of the lowest byte of "raw_events". */
static const struct ctf_field poll_bits[] = {
	BITS("POLLIN", 1),  BITS("POLLPRI", 1), BITS("POLLOUT", 1),
	BITS("POLLERR", 1), BITS("POLLHUP", 1), BITS("padding", 3),
};

static const struct ctf_field epoll_bits[] = {
	BITS("EPOLLIN", 1),  BITS("EPOLLPRI", 1), BITS("EPOLLOUT", 1),
	BITS("EPOLLERR", 1), BITS("padding", 4),
};

static const struct ctf_field polled[] = {
	CTF_INT(s32, "fd"),
	CTF_HEX(u16, "raw_events"),
	CTF_GROUP(CTF_STRUCT, "events", poll_bits),
};

static const struct ctf_field epoll_data[] = { CTF_HEX(u64, "u64"), CTF_INT(s32, "fd") };

static const struct ctf_field epolled[] = {
	CTF_GROUP(CTF_STRUCT, "data_union", epoll_data),
	CTF_HEX(u32, "raw_events"),
	CTF_GROUP(CTF_STRUCT, "events", epoll_bits),
};

static const struct ctf_field poll_fields[] = { LIST_WITH_OVERFLOW(polled) };
static const struct ctf_field poll_exit_fields[] = { CTF_INT(u32, "fds_length"), LIST(polled) };
static const struct ctf_field epoll_event_fields[] = { CTF_GROUP(CTF_STRUCT, "epoll_event",
								 epolled) };
static const struct ctf_field epoll_exit_fields[] = { LIST_WITH_OVERFLOW(epolled) };

#define FIELD_LIST(table) ((struct lttng_field_list){ table, ARRAY_SIZE(table) })

struct lttng_field_list lttng_wait_fields(u8 action)
{
	switch (action) {
	case LTTNG_ARG_SETS:
	case LTTNG_ARG_READY_SETS:
		return FIELD_LIST(sets_fields);
	case LTTNG_ARG_POLL:
	case LTTNG_ARG_READY_PPOLL:
		return FIELD_LIST(poll_fields);
	case LTTNG_ARG_READY_POLL:
		return FIELD_LIST(poll_exit_fields);
	case LTTNG_ARG_EPOLL_EVENT:
		return FIELD_LIST(epoll_event_fields);
	default:
		return FIELD_LIST(epoll_exit_fields);
	}
}

static u8 *put_empty_sets(u8 *out)
{
	memset(out, 0, NR_SETS);
	return out + NR_SETS;
}

/* A set is a bitmap of longs, whose bytes lie the same way for a 32-bit task. */
static u8 *put_sets(u8 *start, int bits)
{
	unsigned long args[LTTNG_SYSCALL_ARGS];
	u8 *out = start;

	if (bits < 1 || bits > MAX_SET_BITS)
		return put_empty_sets(start);
	syscall_get_arguments(current, task_pt_regs(current), args);
	for (unsigned int i = 1; i <= NR_SETS; i++) {
		unsigned long address = in_compat_syscall() ? (u32)args[i] : args[i];
		u8 size = address ? DIV_ROUND_UP(bits, BITS_PER_BYTE) : 0;

		*out++ = size;
		if (size && !lttng_read_user(out, address, size))
			return put_empty_sets(start);
		out += size;
	}
	return out;
}

static u8 *put_polled(u8 *out, int fd, u16 events)
{
	out = lttng_put_low(lttng_put_u32(out, fd), events, sizeof(events));
	*out = events;
	return out + 1;
}

/*
 * Writes @length elements, from an array of @nfds. With @results it takes only the descriptors that
 * have some, and fills up with zeroes. Returns NULL if the array cannot be read.
 */
static u8 *put_poll_list(u8 *out, unsigned long address, u32 nfds, u32 length, bool results)
{
	u8 *end = out + length * POLLED_SIZE;
	struct pollfd chunk[CHUNK];

	for (u32 done = 0; done < nfds && out < end; done += CHUNK) {
		u32 count = min_t(u32, nfds - done, CHUNK);

		if (!lttng_read_user(chunk, address + done * sizeof(*chunk),
				     count * sizeof(*chunk)))
			return NULL;
		for (u32 i = 0; i < count && out < end; i++)
			if (!results || chunk[i].revents)
				out = put_polled(out, chunk[i].fd,
						 results ? chunk[i].revents : chunk[i].events);
	}
	memset(out, 0, end - out);
	return end;
}

/* Writes what comes before a list. Its elements are at @end, or could not be read if that is NULL. */
static u8 *finish_list(u8 *out, u8 *list, u8 *end, u32 length, bool overflow)
{
	out = lttng_put_u32(out, end ? length : 0);
	if (out < list)
		*out = overflow;
	return end ?: list;
}

static u8 *put_poll(u8 *out, u8 action, unsigned long address, u32 nfds, long ret)
{
	u8 *list = out + sizeof(u32) + (action != LTTNG_ARG_READY_POLL);
	bool results = action != LTTNG_ARG_POLL;
	u32 seen, length;

	if (results && (ret < 1 || ret > nfds))
		nfds = 0;
	seen = min_t(u32, nfds, MAX_POLLED);
	length = results && nfds && nfds == seen ? ret : seen;
	return finish_list(out, list, put_poll_list(list, address, seen, length, results), length,
			   nfds > seen);
}

static u8 *put_epolled(u8 *out, const struct epoll_event *event)
{
	u32 events = (__force u32)event->events;

	out = lttng_put_u32(lttng_put_u64(out, event->data), event->data);
	out = lttng_put_u32(out, events);
	*out = events;
	return out + 1;
}

/* A 32-bit task's structure is the kernel's: packed on x86, and padded on ARM. */
static u8 *put_epoll_list(u8 *out, unsigned long address, u32 length)
{
	struct epoll_event chunk[CHUNK];

	for (u32 done = 0; done < length; done += CHUNK) {
		u32 count = min_t(u32, length - done, CHUNK);

		if (!lttng_read_user(chunk, address + done * sizeof(*chunk),
				     count * sizeof(*chunk)))
			return NULL;
		for (u32 i = 0; i < count; i++)
			out = put_epolled(out, &chunk[i]);
	}
	return out;
}

static u8 *put_ready_epoll(u8 *out, unsigned long address, int room, long ret)
{
	u32 ready = ret < 1 || ret > room ? 0 : ret;
	u32 length = min_t(u32, ready, MAX_EPOLLED);
	u8 *list = out + sizeof(u32) + sizeof(u8);

	return finish_list(out, list, put_epoll_list(list, address, length), length,
			   ready > length);
}

u8 *lttng_put_waits(u8 *out, u8 action, unsigned long address, unsigned long next, long ret)
{
	static const struct epoll_event unreadable;

	switch (action) {
	case LTTNG_ARG_SETS:
	case LTTNG_ARG_READY_SETS:
		/* LTTng's "overflow" is 0 even for a set that is too large. */
		*out = 0;
		return put_sets(out + 1, action == LTTNG_ARG_SETS || ret > 0 ? address : 0);
	case LTTNG_ARG_EPOLL_EVENT:
		return put_epoll_list(out, address, 1) ?: put_epolled(out, &unreadable);
	case LTTNG_ARG_READY_EPOLL:
		return put_ready_epoll(out, address, next, ret);
	default:
		return put_poll(out, action, address, next, ret);
	}
}
