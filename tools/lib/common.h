/* SPDX-License-Identifier: MIT */
/* What all of the library's files use. Its internal names start with tt_. */
#ifndef TALLYTRACE_LIB_COMMON_H
#define TALLYTRACE_LIB_COMMON_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

#include <tallytrace.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Sets the text of tallytrace_error(), which may be among the arguments. Keeps errno. */
__attribute__((format(printf, 1, 2))) void tt_set_error(const char *format, ...);
/* The same, with the text of @error after a colon. */
__attribute__((format(printf, 2, 3))) void tt_set_error_cause(int error, const char *format, ...);

/* The error of the call that has just failed. It is never 0, and the compiler can see that. */
static inline int tt_errno(void)
{
	int error = -errno;

	return error < 0 ? error : -EIO;
}

/* These leave a text, and give the error to return. */
#define tt_fail(error, ...) (tt_set_error(__VA_ARGS__), (error))
#define tt_fail_errno(...)  (tt_set_error_cause(errno, __VA_ARGS__), tt_errno())
#define tt_no_memory()	    tt_fail(-ENOMEM, "out of memory")

/* Copies @text with its NUL, or fails and calls it @what. */
int tt_copy_name(char *to, size_t size, const char *text, const char *what);
/* Replaces whatever a field's or an event's name cannot hold by an underscore. */
void tt_make_identifier(char *text);
/* A whole string of digits. With @base 0 they are decimal, or hexadecimal after 0x. */
bool tt_parse_u64(const char *text, int base, uint64_t *value);

#endif
