/* SPDX-License-Identifier: MIT */
/* The change between two sets of runs, and how much of it chance explains. */
#ifndef TALLYTRACE_DIFF_NOISE_H
#define TALLYTRACE_DIFF_NOISE_H

#include <stddef.h>

enum {
	BEFORE,
	AFTER,
	SIDES
};

/* The noise is exceeded this often in each direction, which makes a 95% confidence interval. */
#define NOISE_RISK 0.025
/* runs_to_tell() looks no further. */
#define RUNS_TO_TELL_MAX 100

/* A figure that is not known is NAN. */
struct change {
	size_t runs[SIDES]; /* those that have a figure */
	double mean[SIDES];
	double deviation[SIDES];
	double pooled; /* the standard deviation of one run, from both sides */
	double noise; /* what the means could differ by, at 95%, by chance */
};

/* Takes a value for each run, @step apart, those of BEFORE first. It skips those that are NAN. */
struct change measure_change(const double *values, size_t step, const size_t runs[SIDES]);
/*
 * Returns how far chance moves "the mean after, less @weight times the mean before" in one
 * direction, with a probability of @risk.
 */
double change_margin(const struct change *change, double weight, double risk);
/* Returns how many runs a side would bring that margin under @distance; or 0 if too many would. */
size_t runs_to_tell(const struct change *change, double weight, double risk, double distance);

static inline double change_growth(const struct change *change)
{
	return change->mean[AFTER] - change->mean[BEFORE];
}

#endif
