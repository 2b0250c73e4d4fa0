/* SPDX-License-Identifier: MIT */
/* Carries out the plan of tallytrace stat. */
#ifndef TALLYTRACE_LIVE_STAT_H
#define TALLYTRACE_LIVE_STAT_H

#include "live/stat-plan.h"

/* Returns the exit status: the command's, if that failed. */
int stat_run(struct stat_plan *plan);

#endif
