/* SPDX-License-Identifier: MIT */
/* Follows one instance through a second reading of its trace, and shows what happened to it. */
#ifndef TALLYTRACE_PASSES_EXPLAIN_H
#define TALLYTRACE_PASSES_EXPLAIN_H

#include <stddef.h>

#include "analysis/analysis.h"
#include "table/table.h"

struct explanation;

/*
 * @first is the reading that found @instance. It has seen the whole trace, and so knows the threads
 * that the second meets before any event names them. Both must last until the document is written,
 * and so must the result.
 */
struct explanation *explain_instance(struct document *document, const struct analysis *first,
				     const struct instance *instance, size_t limit);
void explanation_destroy(struct explanation *explanation);

#endif
