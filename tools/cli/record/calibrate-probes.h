/* SPDX-License-Identifier: MIT */
/* Measures what a return probe adds to a call, which is far more than an event's own cost. */
#ifndef TALLYTRACE_RECORD_CALIBRATE_PROBES_H
#define TALLYTRACE_RECORD_CALIBRATE_PROBES_H

#include "record/plan.h"
#include "sidecar/writer.h"

/* It does nothing unless the plan has such a probe. The caller must stay on its CPU. */
void calibrate_probes(const struct plan *plan, struct sidecar *sidecar);

#endif
