/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel describes fields and arguments by their types as the source spells them. */
#ifndef TALLYTRACE_PROBES_C_TYPE_H
#define TALLYTRACE_PROBES_C_TYPE_H

#include "ctf/types.h"

/* Sets the shape of @field for @type, which ends at a "[" if it has one. False if unknown. */
bool lttng_c_type_shape(const char *type, struct ctf_field *field);
/* Whether @type is @name, but for "const" and what follows a "[". */
bool lttng_c_type_is(const char *type, const char *name);

#endif
