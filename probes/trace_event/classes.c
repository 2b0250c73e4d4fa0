// SPDX-License-Identifier: GPL-2.0-only
/*
 * Generates a probe for each event class in some of the kernel's trace headers. Like the kernel, it
 * reads them several times, with its stage macros giving their parts a new meaning each time. So a
 * probe runs the event's own TP_fast_assign(), and writes the record that perf would get.
 *
 * This is compiled only as a part of generated/trace-classes.c. compat/generate-probes finds out
 * which headers and classes fit the kernel, and defines LTTNG_OMIT_name as 1 for a class that does
 * not.
 */
/* checkpatch: ignore MACRO_ARG_UNUSED: the kernel's macros have these arguments */
/* checkpatch: ignore COMPLEX_MACRO: declarations cannot be put in parentheses */
/* checkpatch: ignore MACRO_WITH_FLOW_CONTROL: the last pass is the body of a function */
/* checkpatch: ignore MULTISTATEMENT_MACRO_USE_DO_WHILE: they are used at file scope */
/* checkpatch: ignore TRAILING_SEMICOLON: one macro makes several declarations */
/* checkpatch: ignore INIT_ATTRIBUTE: the macros have it where the kernel's do */
#include "probes/trace_event/generated.h"
#include "probes/trace_event/prologue.h"

/* The first reading declares what the headers need, under their include guards. */
#include "generated/trace-headers.h"

/* clang-format off */
#define TRACE_HEADER_MULTI_READ

#define UNLESS_OMITTED(class, ...) __PASTE(OMITTED_, __is_defined(LTTNG_OMIT_##class))(__VA_ARGS__)
#define OMITTED_0(...) __VA_ARGS__
#define OMITTED_1(...)

/* Every way to declare an event comes down to EACH_CLASS() and EACH_EVENT(), which each pass defines. */
#undef DECLARE_EVENT_CLASS
#define DECLARE_EVENT_CLASS(class, proto, args, members, assign, print) \
	UNLESS_OMITTED(class, EACH_CLASS(class, PARAMS(proto), PARAMS(args), PARAMS(members), PARAMS(assign)))
#undef DEFINE_EVENT
#define DEFINE_EVENT(class, name, ...) UNLESS_OMITTED(class, EACH_EVENT(class, name))
#undef TRACE_EVENT
#define TRACE_EVENT(name, proto, args, members, assign, ...) \
	DECLARE_EVENT_CLASS(name, PARAMS(proto), PARAMS(args), PARAMS(members), PARAMS(assign), unprinted) \
	DEFINE_EVENT(name, name)
#undef TRACE_EVENT_CONDITION
#define TRACE_EVENT_CONDITION(name, proto, args, condition, members, assign, ...) \
	TRACE_EVENT(name, PARAMS(proto), PARAMS(args), PARAMS(members), PARAMS(assign))
#undef TRACE_EVENT_FN
#define TRACE_EVENT_FN TRACE_EVENT
#undef TRACE_EVENT_FN_COND
#define TRACE_EVENT_FN_COND TRACE_EVENT_CONDITION
#undef DEFINE_EVENT_FN
#define DEFINE_EVENT_FN DEFINE_EVENT
#undef DEFINE_EVENT_PRINT
#define DEFINE_EVENT_PRINT DEFINE_EVENT
#undef DEFINE_EVENT_CONDITION
#define DEFINE_EVENT_CONDITION DEFINE_EVENT

/* These declare tracepoints that have no event. */
#undef DECLARE_TRACE
#define DECLARE_TRACE(...)
#undef DECLARE_TRACE_CONDITION
#define DECLARE_TRACE_CONDITION(...)
#undef TRACE_EVENT_NOP
#define TRACE_EVENT_NOP(...)
#undef DEFINE_EVENT_NOP
#define DEFINE_EVENT_NOP(...)

#define EACH_EVENT(class, name)

/* The raw record. */
#include <trace/stages/stage1_struct_define.h>
#define EACH_CLASS(class, proto, args, members, assign) \
	struct raw_##class { \
		struct trace_entry ent; \
		members \
		char __data[]; \
	};
#include "generated/trace-headers.h"

/* The places of its dynamic fields. */
#include <trace/stages/stage2_data_offsets.h>
#undef EACH_CLASS
#define EACH_CLASS(class, proto, args, members, assign) struct offsets_##class { members; };
#include "generated/trace-headers.h"

/* The description of its fields, to compare with the running kernel's. */
#include <trace/stages/stage4_event_fields.h>
#undef EACH_CLASS
#define EACH_CLASS(class, proto, args, members, assign) \
	static const struct trace_event_fields fields_##class[] __initconst = { members {} };
#include "generated/trace-headers.h"

/* A function that works out those places. The stage's macros use the names of its variables. */
#include <trace/stages/stage5_get_offsets.h>
#undef EACH_CLASS
#define EACH_CLASS(class, proto, args, members, assign) \
	static __always_inline unsigned int place_##class(struct offsets_##class *__data_offsets, \
							  proto) \
	{ \
		struct raw_##class *entry __maybe_unused; \
		int __item_length __maybe_unused; \
		int __data_size = 0; \
		\
		members; \
		return sizeof(*entry) + __data_size; \
	}
#include "generated/trace-headers.h"

/* The probe. Stage 3 is for printing, but has the macros that find a dynamic field. */
#include <trace/stages/stage3_trace_output.h>
#include <trace/stages/stage6_event_callback.h>
#undef EACH_CLASS
#define EACH_CLASS(class, proto, args, members, assign) \
	static void probe_##class(void *__source, proto) \
	{ \
		struct raw_##class *entry = lttng_generated_begin(__source); \
		struct offsets_##class __data_offsets __maybe_unused; \
		unsigned int __size; \
		\
		if (!entry) \
			return; \
		__size = place_##class(&__data_offsets, args); \
		if (__size <= LTTNG_GENERATED_MAX) { \
			members \
			{ assign; } \
		} \
		lttng_generated_end(entry, __size); \
	} \
	static const struct lttng_generated_class class_##class __initconst __maybe_unused = { \
		probe_##class, fields_##class \
	};
#include "generated/trace-headers.h"

/* A semicolon follows each event in the headers, so they can make statements, but no table. */
#undef EACH_CLASS
#define EACH_CLASS(class, proto, args, members, assign)
#undef EACH_EVENT
#define EACH_EVENT(class, name) ({ if (!strcmp(wanted, #name)) return &class_##class; })

#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"

const struct lttng_generated_class *__init lttng_generated_class_of(const char *wanted)
{
#include "generated/trace-headers.h"
	return NULL;
}
/* clang-format on */
