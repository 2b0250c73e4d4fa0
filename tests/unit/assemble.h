/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes bytecode from postfix text, one word for each instruction:
 *
 *   12  -3  0xff  1.5        numbers
 *   'text'  /glob/           strings, with no spaces
 *   name  $ctx.name          references
 *   name[2]  @name           paths; "@" asks for one where there is no index
 *   == << & ! ~ neg int      operators; see assemble.c
 *   a && b ;                 a jump lands at its ";"
 */
#ifndef ASSEMBLE_H
#define ASSEMBLE_H

#include "filter/filter.h"

struct bytecode {
	u32 size;
	u32 relocations;
	u8 data[FILTER_MAX_BYTES + 1];
};

/* Adds the return. The result is good until the next call. */
struct bytecode *assemble(const char *text, enum filter_purpose purpose);
/* assemble(), then filter_code_create(). */
struct filter_code *assemble_code(const char *text, enum filter_purpose purpose,
				  struct filter_reason *why);

#endif
