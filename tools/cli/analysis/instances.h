/* SPDX-License-Identifier: MIT */
/*
 * An instance is one system call, interrupt, span or function, and its group is all those of the
 * same name. These functions open and close instances, and add them up by group.
 */
#ifndef TALLYTRACE_ANALYSIS_INSTANCES_H
#define TALLYTRACE_ANALYSIS_INSTANCES_H

#include <stdbool.h>
#include <stdint.h>

#include "analysis/analysis.h"

/* Finds the group with this kind, name and number, and makes it if there is none. */
struct group *group_of(struct analysis *analysis, enum group_kind kind, const char *name,
		       int64_t number);
/* Puts a new instance at *@innermost. @base is its thread's counts, or NULL for an interrupt. */
struct instance *open_instance(struct analysis *analysis, struct thread *thread,
			       struct instance **innermost, struct group *group,
			       const uint64_t *base);
/* Ends the instance at *@link, and frees it. It has @ended if both of its ends were seen. */
void close_instance(struct analysis *analysis, struct instance **link, bool ended);

/* Frees a thread's open instances, of which there are some only if the reading was given up. */
void instances_clear(struct thread *thread);
void groups_init(struct analysis *analysis);
void groups_clear(struct analysis *analysis);

#endif
