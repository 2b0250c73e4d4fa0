// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/message.h"
#include "util/text.h"

void complain(const char *format, ...)
{
	va_list arguments;
	char *text, *safe;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	safe = printable(text);
	fprintf(stderr, "tallytrace: %s\n", safe);
	free(safe);
	free(text);
}

void add_note(GPtrArray *notes, const char *format, ...)
{
	va_list arguments;
	char *note;

	va_start(arguments, format);
	note = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (has_text(notes, note))
		free(note);
	else
		g_ptr_array_add(notes, note);
}
