// SPDX-License-Identifier: GPL-2.0-only
/* Reads a trace event's print format, to find the conversion that prints a field. */
#include <linux/ctype.h>
#include <linux/string.h>

#include "probes/trace_event/print-format.h"

/* The place of the comma that ends the argument at @text, or of the NUL. */
static const char *argument_end(const char *text)
{
	bool quoted = false;

	for (int depth = 0; *text && (quoted || depth || *text != ','); text++) {
		if (*text == '\\' && text[1])
			text++;
		else if (*text == '"')
			quoted = !quoted;
		else if (!quoted)
			depth += (*text == '(' || *text == '{') - (*text == ')' || *text == '}');
	}
	return text;
}

/* The conversion that takes the argument numbered @index: its letter, "*", or 0. */
static char conversion(const char *format, const char *end, unsigned int index)
{
	bool inside = false;

	for (; format < end; format++) {
		if (*format == '%') {
			inside = !inside;
		} else if (inside && !strchr("#-+ .0123456789hlLzt", *format)) {
			if (!index--)
				return *format;
			inside = *format == '*';
		}
	}
	return 0;
}

/* The place after @field, if the text up to @end names it after @prefix. */
static const char *mention(const char *text, const char *end, const char *prefix, const char *field)
{
	for (; text < end; text++) {
		const char *name = text + str_has_prefix(text, prefix);
		const char *after = name + (name == text ? 0 : str_has_prefix(name, field));

		if (after != name && !isalnum(*after) && *after != '_')
			return after;
	}
	return NULL;
}

enum lttng_printed lttng_how_printed(const char *format, const char *field)
{
	const char *format_end = argument_end(format);
	enum lttng_printed how = LTTNG_PRINTED_UNKNOWN;
	unsigned int index = 0;

	for (const char *end = format_end; *end; index++) {
		const char *argument = skip_spaces(end + 1);
		const char *after;

		end = argument_end(argument);
		after = mention(argument, end, "REC->", field)			 ?:
				mention(argument, end, "_dynamic_array(", field) ?:
				mention(argument, end, "_str(", field);
		if (!after)
			continue;
		if (conversion(format, format_end, index) == 's' && *after != '[' &&
		    !str_has_prefix(argument, "__print_"))
			return LTTNG_PRINTED_AS_TEXT;
		how = LTTNG_PRINTED_AS_DATA;
	}
	return how;
}
