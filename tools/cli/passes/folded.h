/* SPDX-License-Identifier: MIT */
/* Writes folded stacks, as flamegraph.pl and speedscope read them: "thread;main;parse;hash 42". */
#ifndef TALLYTRACE_PASSES_FOLDED_H
#define TALLYTRACE_PASSES_FOLDED_H

#include <stdio.h>

#include "passes/profile-values.h"

void folded_write(FILE *out, const struct profile_value *value);

#endif
