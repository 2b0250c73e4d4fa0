/* SPDX-License-Identifier: MIT */
/* Where a command's result goes, and the forms that it can take. */
#ifndef TALLYTRACE_RENDER_OUTPUT_H
#define TALLYTRACE_RENDER_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

#include "table/table.h"

/* Raised when a key is removed or changes its meaning, and not when one is added. */
#define JSON_FORMAT 1

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_HTML
};

struct output {
	FILE *file;
	const char *path; /* NULL for the standard output */
	char *partial; /* what is written in its place, until that is whole */
};

/* Both complain if they fail. @path may be NULL or "-". */
bool output_open(struct output *output, const char *path);
bool output_close(struct output *output);
/* Complains, before a long reading, if output_open() is bound to fail after it. */
bool output_is_possible(const char *path);
/* Leaves the file that was there before. */
void output_discard(struct output *output);

/* Any format but HTML. */
bool output_document(const char *path, struct document *document, enum format format);

struct json_object;

/* Takes @value, and ends the program if memory has run out. */
void json_put(struct json_object *object, const char *key, struct json_object *value);

#endif
