/* SPDX-License-Identifier: GPL-2.0-only */
/* A third party's trace events, with every kind of field. */
/* checkpatch: ignore TABSTOP: the statements are a macro's argument */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM plain

#if !defined(PLAIN_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define PLAIN_EVENTS_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(plain_kinds,
	    TP_PROTO(int number, const char *text),
	    TP_ARGS(number, text),
	    TP_STRUCT__entry(__field(u8, tiny)
			     __field(s64, negative)
			     __field(int, number)
			     __field(__be16, port)
			     __field(const char *, pointed)
			     __field_struct(struct timespec64, time)
			     __array(char, label, 12)
			     __array(char, mac, 6)
			     __array(u16, shorts, 3)
			     __dynamic_array(char, text, strlen(text) + 1)
			     __rel_dynamic_array(char, relative, strlen(text) + 1)
			     __dynamic_array(u32, squares, number % 4)
			     __field(int, _squares_length)
			     __field(bool, event)),
	    TP_fast_assign(__entry->tiny = 200;
			   __entry->negative = -5000000000LL;
			   __entry->number = number;
			   __entry->port = htons(8080);
			   __entry->pointed = "pointed";
			   __entry->time.tv_sec = 7;
			   __entry->time.tv_nsec = 9;
			   memcpy(__entry->label, "label\0stale", 12);
			   memcpy(__entry->mac, "\x02\0\xff\0\0\x01", 6);
			   for (int i = 0; i < 3; i++)
				__entry->shorts[i] = 1000 + i;
			   memcpy(__get_dynamic_array(text), text, strlen(text) + 1);
			   memcpy(__get_rel_dynamic_array(relative), text, strlen(text) + 1);
			   for (int i = 0; i < number % 4; i++)
				((u32 *)__get_dynamic_array(squares))[i] = i * i;
			   __entry->_squares_length = -1;
			   __entry->event = true;),
	    TP_printk("%s %s %pM %04d %s %s", __entry->pointed, __entry->label, __entry->mac,
		      __entry->number, __get_str(text), __get_rel_str(relative)));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH tests/module
#define TRACE_INCLUDE_FILE plain-events
/* clang-format on */
#include <trace/define_trace.h>
