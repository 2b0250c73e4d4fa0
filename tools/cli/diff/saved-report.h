/* SPDX-License-Identifier: MIT */
/* Reads the JSON of tallytrace report or tallytrace stat back into a document. */
#ifndef TALLYTRACE_DIFF_SAVED_REPORT_H
#define TALLYTRACE_DIFF_SAVED_REPORT_H

#include <stdbool.h>

#include "table/table.h"

/* Some editors begin a file with this byte order mark. */
#define UTF8_MARK "\xef\xbb\xbf"

/* Takes the facts, the notes and the tables that are sections. Returns false after an error message. */
bool read_saved_report(struct document *document, const char *path);

#endif
