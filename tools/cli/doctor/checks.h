/* SPDX-License-Identifier: MIT */
/* Checks that this machine can trace and count, and prints a line for each check. */
#ifndef TALLYTRACE_DOCTOR_CHECKS_H
#define TALLYTRACE_DOCTOR_CHECKS_H

#include <stdbool.h>

#include <glib.h>

/* Returns the exit status. If @names is empty, the default counters are added to it and checked. */
int doctor_run(GPtrArray *names, bool verifying);

#endif
