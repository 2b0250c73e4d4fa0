/* SPDX-License-Identifier: MIT */
/* The report as one HTML page, which has no script and loads nothing. */
#ifndef TALLYTRACE_REPORT_PAGE_H
#define TALLYTRACE_REPORT_PAGE_H

#include <stdio.h>

#include "rates.h"
#include "table.h"

void write_page(FILE *out, const struct document *document, const struct rates *rates);

#endif
