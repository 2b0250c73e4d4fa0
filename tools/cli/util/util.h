/* SPDX-License-Identifier: MIT */
/* Memory, messages and text, for the commands that read traces. */
#ifndef TALLYTRACE_UTIL_UTIL_H
#define TALLYTRACE_UTIL_UTIL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTS(string)	__attribute__((format(printf, string, (string) + 1)))

/* Any failure. 1 is for diff's verdict. */
#define STATUS_ERROR 2

/* These end the program when memory runs out: a report has nothing to save. */
void *must(void *allocated) __attribute__((returns_nonnull));
void *zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
char *copy_text(const char *text) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) PRINTS(1) __attribute__((returns_nonnull));
char *format_list(const char *format, va_list arguments) __attribute__((returns_nonnull));

/* A growing array of pointers; all zeros is an empty one. */
struct list {
	void **items;
	size_t count;
};

void list_add(struct list *list, void *item);
/* @compare gets pointers to two items, and @context. */
void list_sort(struct list *list, int (*compare)(const void *, const void *, void *),
	       const void *context);
/* Passes each item to @destroy unless that is NULL, and leaves the list empty. */
void list_clear(struct list *list, void (*destroy)(void *));
/* Frees a tsearch() tree whose items belong to something else. */
void index_clear(void *tree);

static inline int order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

bool is_file(const char *path);
bool has_text(const struct list *texts, const char *text);
/* The strings of a list, with @separator between them. */
char *join_texts(const struct list *texts, const char *separator);
/* "CPU 1" or "CPUs 1,4-7", for those of @count that are @chosen. */
char *cpus_text(const bool *chosen, size_t count);

/* Writes a line to stderr, escaped as by printable(). */
void complain(const char *format, ...) PRINTS(1);
/* Adds a sentence to a list of strings, unless it is there. */
void add_note(struct list *notes, const char *format, ...) PRINTS(2);

/*
 * A copy that is valid UTF-8 and harmless on a terminal. Backslashes are doubled, and the bytes of
 * control characters, of direction overrides and of invalid sequences become \xNN.
 */
char *printable(const char *text);
/* The terminal columns of a printable() text. */
size_t text_width(const char *text);

/* 'did you mean "X"?', or the list of @names if none is close to @word. */
char *suggestion(const char *word, const struct list *names);

#endif
