// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <glib.h>

#include "doctor/verdict.h"
#include "util/text.h"

static bool problem_printed;

void print_check(enum verdict verdict, const char *subject, const char *format, ...)
{
	static const char *const words[] = { "ok", "note", "PROBLEM" };
	char *text, *line, *safe;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	line = g_strdup_printf("%-8s %s: %s", words[verdict], subject, text);
	safe = printable(line);
	puts(safe);
	/*
	 * Flush now, so that the earlier lines are visible even if the next check hangs the
	 * machine.
	 */
	fflush(stdout);
	free(safe);
	free(line);
	free(text);
	problem_printed |= verdict == PROBLEM;
}

void print_remedy(const char *text)
{
	printf("%8s %s.\n", "", text);
}

bool found_problem(void)
{
	return problem_printed;
}
