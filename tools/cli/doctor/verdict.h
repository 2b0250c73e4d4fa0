/* SPDX-License-Identifier: MIT */
/* The lines of tallytrace doctor: one for each check. */
#ifndef TALLYTRACE_DOCTOR_VERDICT_H
#define TALLYTRACE_DOCTOR_VERDICT_H

#include <stdbool.h>

#include <glib.h>

enum verdict {
	FINE,
	NOTE,
	PROBLEM,
};

G_GNUC_PRINTF(3, 4)
void print_check(enum verdict verdict, const char *subject, const char *format, ...);
/* Prints advice under the last line. */
void print_remedy(const char *text);
bool found_problem(void);

#endif
