/* SPDX-License-Identifier: MIT */
/* tallytrace doctor --verify */
#ifndef TALLYTRACE_DOCTOR_VERIFY_H
#define TALLYTRACE_DOCTOR_VERIFY_H

#include <stdbool.h>

/*
 * Compares the module's values of a generic counter with perf's, and prints a line for each check.
 * The check across an @overflow takes a second or so.
 */
void verify_counter(const char *counter, bool asked_for, bool overflow);

#endif
