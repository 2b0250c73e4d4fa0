/* SPDX-License-Identifier: MIT */
/* The sections of the HTML page that a script draws. Each has its data, as JSON. */
#ifndef TALLYTRACE_RENDER_HTML_VIEWS_H
#define TALLYTRACE_RENDER_HTML_VIEWS_H

#include <stdio.h>

#include <glib.h>

#include "table/timeline.h"

/* The Makefile makes these from the files in render/page. */
extern const char page_style_css[], page_timeline_html[], page_flames_html[];
extern const char page_common_js[], page_timeline_data_js[], page_timeline_paint_js[];
extern const char page_timeline_js[], page_flames_js[];

void write_timeline(FILE *out, const struct timeline *timeline);
/* @flames is of struct flame. */
void write_flames(FILE *out, const GPtrArray *flames);

#endif
