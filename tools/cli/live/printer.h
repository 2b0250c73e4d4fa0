/* SPDX-License-Identifier: MIT */
/* Writes one document after another to a stream, each whole and at once. */
#ifndef TALLYTRACE_LIVE_PRINTER_H
#define TALLYTRACE_LIVE_PRINTER_H

#include <stdbool.h>
#include <stdio.h>

#include "render/render.h"

struct printer {
	FILE *file;
	const char *name; /* for messages */
	enum format format;
	bool has_printed;
	bool is_unread; /* its reader has gone, as head(1) does, which is no error */
};

/* CSV gets its header only once. Returns false after an error message, or if it @is_unread. */
bool printer_print(struct printer *printer, struct document *document);

#endif
