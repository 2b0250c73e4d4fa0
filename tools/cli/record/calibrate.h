/* SPDX-License-Identifier: MIT */
/* Measures what recording one event adds to the time and to each counter. */
#ifndef TALLYTRACE_RECORD_CALIBRATE_H
#define TALLYTRACE_RECORD_CALIBRATE_H

#include "record/plan.h"
#include "sidecar/writer.h"

/*
 * Call it before any system call is traced. A failure gives a warning and loses only the estimate.
 */
void calibrate(const struct plan *plan, struct sidecar *sidecar);

#endif
