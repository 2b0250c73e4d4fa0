/* SPDX-License-Identifier: MIT */
/* The lines of /proc/kallsyms, which the side files of kernel symbols have too. */
#ifndef TALLYTRACE_SIDECAR_KALLSYMS_H
#define TALLYTRACE_SIDECAR_KALLSYMS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define KALLSYMS "/proc/kallsyms"
/*
 * The kernel does not give sizes, so a function ends where the next begins. This bounds the last
 * one of the kernel or of a module, after which comes code that has no symbol.
 */
#define KERNEL_FUNCTION_MAX 0x10000

struct kallsyms_line {
	uint64_t address; /* 0 if the kernel hides it */
	char type;
	const char *name;
	const char *module; /* in brackets; or NULL */
};

/* Cuts up @text, which @line then points into. Returns false unless it names a function. */
static inline bool kallsyms_parse(char *text, struct kallsyms_line *line)
{
	line->address = strtoull(text, &text, 16);
	if (text[0] != ' ' || !text[1] || !strchr("tTwW", text[1]) || text[2] != ' ')
		return false;
	line->type = text[1];
	text += 3;
	line->name = strsep(&text, "\t\n");
	line->module = text && *text == '[' ? strsep(&text, "\n") : NULL;
	/* arm64 marks the start of code with the symbol $x, which is no function. */
	return *line->name && *line->name != '$';
}

#endif
