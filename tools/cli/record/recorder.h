/* SPDX-License-Identifier: MIT */
/* The recorder's main loop, which waits for buffers, signals, calls and deadlines. */
#ifndef TALLYTRACE_RECORD_RECORDER_H
#define TALLYTRACE_RECORD_RECORDER_H

#include "record/plan.h"

/* Records until something ends it, and returns the exit status. The manifest stores @arguments. */
int recorder_run(struct plan *plan, char *const *arguments);

#endif
