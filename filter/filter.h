/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Filter and capture bytecode, in three steps. It is validated when it arrives
 * (struct filter_code), bound once to each event that it applies to (struct
 * filter_program), and run on that event's payload, in any context.
 */
#ifndef TALLYTRACE_FILTER_H
#define TALLYTRACE_FILTER_H

#include <linux/compiler.h>
#include <linux/types.h>

#include "ctf/types.h"

#define FILTER_MAX_BYTES 65536
/* Values that a filter may hold at once. */
#define FILTER_MAX_DEPTH 12
/* The largest context variable: "hostname". */
#define FILTER_MAX_VARIABLE_BYTES 65

struct lttng_frame;
struct lttng_source;
struct filter_code;
struct filter_program;

enum filter_purpose {
	FILTER_PREDICATE,
	FILTER_CAPTURE,
};

/* Why a step failed, in printable ASCII, for the kernel log and debugfs. */
struct filter_reason {
	char text[128];
};

/* "$ctx.NAME". @read stores the value as it would be recorded; @field has a fixed size. */
struct filter_variable {
	const struct ctf_field *field;
	void (*read)(void *value, struct lttng_frame *frame, unsigned long arg);
	unsigned long arg;
	/* An argument has this in place of @read. It gives the value, and the bytes from there on. */
	const u8 *(*locate)(struct lttng_frame *frame, unsigned long arg, size_t *room);
};

/* The names that a program may use. @find_variable gets NAME without "$ctx.". */
struct filter_symbols {
	const struct ctf_field *fields;
	unsigned int nr_fields;
	bool (*find_variable)(const char *name, void *data, struct filter_variable *found);
	void *data;
	/* If not NULL, it is asked for the names that @fields lacks. */
	bool (*find_argument)(const struct lttng_source *source, const char *name,
			      struct filter_variable *found);
	const struct lttng_source *source;
};

/* Copies what it needs of @data. Returns ERR_PTR(-EINVAL), with a reason, or -ENOMEM. */
struct filter_code *filter_code_create(const u8 *data, u32 size, u32 relocations,
				       enum filter_purpose purpose, struct filter_reason *why);
/* Like filter_program_destroy(), it accepts NULL. */
void filter_code_destroy(struct filter_code *code);

/* Calls @visit for each "$ctx.NAME" in @code, until it returns an error. */
int filter_code_each_variable(const struct filter_code *code,
			      int (*visit)(const char *name, void *data), void *data);

/*
 * Returns ERR_PTR(-EINVAL), with a reason, if @code does not fit @symbols, or
 * -ENOMEM. @code and the fields in @symbols must outlive the program.
 */
struct filter_program *filter_bind(const struct filter_code *code,
				   const struct filter_symbols *symbols, struct filter_reason *why);
void filter_program_destroy(struct filter_program *program);

/* The values whose @mask bits lie at most @span above @low, wrapping around. */
struct filter_range {
	u64 mask;
	u64 low;
	u64 span;
};

static __always_inline bool filter_range_holds(const struct filter_range *range, u64 value)
{
	return (value & range->mask) - range->low <= range->span;
}

/* A test of the 8 bytes of a payload before @end, with no regard to width or sign. */
struct filter_window {
	size_t end;
	struct filter_range range;
};

/* The payload has at least @window->end bytes. */
static __always_inline bool filter_window_holds(const struct filter_window *window,
						const u8 *payload)
{
	u64 bytes;

	__builtin_memcpy(&bytes, payload + window->end - sizeof(bytes), sizeof(bytes));
	return filter_range_holds(&window->range, bytes);
}

/* This holds for every payload. */
extern const struct filter_window filter_no_precondition;

/*
 * Returns a test that holds for every payload which the FILTER_PREDICATE @program accepts, so that
 * a probe can reject the others with no call. It lives as long as the program.
 */
const struct filter_window *filter_precondition(const struct filter_program *program);

/* @program is a FILTER_PREDICATE. An error, such as an index out of range, rejects. */
bool filter_accepts(const struct filter_program *program, const u8 *payload, size_t size,
		    struct lttng_frame *frame);

/*
 * Writes one MessagePack array with an element for each of @programs, and
 * returns its size. A NULL program, an error or a lack of room gives nil.
 * @count is at most 65535, and @room must be at least @count + 3.
 */
size_t filter_capture(struct filter_program *const *programs, unsigned int count, const u8 *payload,
		      size_t size, struct lttng_frame *frame, u8 *out, size_t room);

#endif
