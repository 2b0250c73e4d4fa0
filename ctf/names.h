/* SPDX-License-Identifier: GPL-2.0-only */
/* Field names that come from outside: from users, or from other people's trace events. */
#ifndef TALLYTRACE_CTF_NAMES_H
#define TALLYTRACE_CTF_NAMES_H

#include <linux/types.h>

#include "ctf/types.h"

/* Rewrites @name in place, at the same length, so that TSDL accepts it. */
void ctf_clean_name(char *name);
/* Whether a reader would take @name for one of @fields. */
bool ctf_name_taken(const char *name, const struct ctf_field *fields, unsigned int count);

#endif
