/* SPDX-License-Identifier: MIT */
/* Writes text into an HTML page so that it stays text. It must have been through printable(). */
#ifndef TALLYTRACE_RENDER_HTML_TEXT_H
#define TALLYTRACE_RENDER_HTML_TEXT_H

#include <stdio.h>

void put_html_text(FILE *out, const char *text);
/* @class may be NULL. */
void put_html_element(FILE *out, const char *tag, const char *class, const char *text);
/* Writes a JSON string that cannot end the element with the script's data that it is in. */
void put_script_string(FILE *out, const char *text);

#endif
