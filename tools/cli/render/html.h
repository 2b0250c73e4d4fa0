/* SPDX-License-Identifier: MIT */
/* The report as one HTML page, which has no script and loads nothing. */
#ifndef TALLYTRACE_RENDER_HTML_H
#define TALLYTRACE_RENDER_HTML_H

#include <stdio.h>

#include "passes/charts.h"
#include "table/table.h"

void write_page(FILE *out, const struct document *document, const struct rates *rates);

#endif
