/* SPDX-License-Identifier: MIT */
/* Writes a document in one of the output formats. A renderer knows nothing of traces. */
#ifndef TALLYTRACE_RENDER_RENDER_H
#define TALLYTRACE_RENDER_RENDER_H

#include <stdbool.h>
#include <stdio.h>

#include "table/table.h"

/* Raise this when a key is removed or changes its meaning, but not when one is added. */
#define JSON_FORMAT 1

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_HTML
};

/* Writes to the standard output if @path is NULL or "-". Returns false after an error message. */
bool render_document(const char *path, struct document *document, enum format format);

void render_text(FILE *out, const struct document *document);
void render_csv(FILE *out, const struct document *document);
void render_json(FILE *out, struct document *document);
void render_html(FILE *out, const struct document *document);

#endif
