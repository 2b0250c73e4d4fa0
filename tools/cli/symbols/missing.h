/* SPDX-License-Identifier: MIT */
/* Says why the code of a file has no names, and how to mend that. */
#ifndef TALLYTRACE_SYMBOLS_MISSING_H
#define TALLYTRACE_SYMBOLS_MISSING_H

#include "sidecar/reader.h"
#include "symbols/binary.h"

void note_missing_names(GPtrArray *notes, const struct side_files *side,
			const struct binary *binary);

#endif
