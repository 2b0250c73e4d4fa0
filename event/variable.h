/* SPDX-License-Identifier: GPL-2.0-only */
/* The contexts that filters and captures name with $ctx. */
#ifndef TALLYTRACE_EVENT_VARIABLE_H
#define TALLYTRACE_EVENT_VARIABLE_H

#include <linux/list.h>

#include "context/context.h"
#include "filter/filter.h"

/*
 * The views that an enabler's filter and captures name, in a list. A name is one
 * of the counter fields in @contexts, which may be NULL, or that of a generic counter.
 * Opening is all or nothing. Closing takes off those after @keep, which may be the head.
 */
int lttng_variables_open(struct list_head *variables, const struct filter_code *code,
			 const struct lttng_contexts *contexts);
void lttng_variables_close(struct list_head *variables, const struct list_head *keep);
/* For struct filter_symbols. @data is such a list. */
bool lttng_find_variable(const char *name, void *data, struct filter_variable *found);

#endif
