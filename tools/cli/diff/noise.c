// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdbool.h>

#include <glib.h>

#include "diff/noise.h"

/* Beyond this, Student's t is taken a little too high, which errs towards calling a change noise. */
#define FREEDOM_MAX 200
#define HALVINGS    60

/*
 * Returns the probability that |t| is below sqrt(@freedom) * tan(@angle). For whole degrees of
 * freedom that is a finite series in the cosine.
 */
static double student_within(double angle, size_t freedom)
{
	bool odd = freedom % 2;
	double term = odd ? cos(angle) : 1, sum = 0;

	for (size_t power = odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
	}
	return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

/* Returns the value that Student's t exceeds with a probability of @risk. */
static double student(size_t freedom, double risk)
{
	/* Every row asks for the same few values: with NOISE_RISK, and with one other risk. */
	static struct {
		double risk, t;
	} known[2][FREEDOM_MAX + 1], *answer;
	double low = 0, high = M_PI_2;

	freedom = MIN(freedom, FREEDOM_MAX);
	answer = &known[risk == NOISE_RISK][freedom];
	if (answer->risk == risk)
		return answer->t;
	for (int i = 0; i < HALVINGS; i++) {
		double middle = (low + high) / 2;

		if (student_within(middle, freedom) < 1 - 2 * risk)
			low = middle;
		else
			high = middle;
	}
	answer->risk = risk;
	answer->t = sqrt((double)freedom) * tan(high);
	return answer->t;
}

double change_margin(const struct change *change, double weight, double risk)
{
	const size_t *runs = change->runs;

	if (isnan(change->pooled))
		return NAN;
	return student(runs[BEFORE] + runs[AFTER] - 2, risk) * change->pooled *
	       sqrt(weight * weight / (double)runs[BEFORE] + 1 / (double)runs[AFTER]);
}

size_t runs_to_tell(const struct change *change, double weight, double risk, double distance)
{
	struct change more = *change;

	for (size_t runs = MIN(change->runs[BEFORE], change->runs[AFTER]) + 1;
	     runs <= RUNS_TO_TELL_MAX; runs++) {
		more.runs[BEFORE] = runs;
		more.runs[AFTER] = runs;
		if (change_margin(&more, weight, risk) < distance)
			return runs;
	}
	return 0;
}

/* Sets a side's figures, and returns the sum of its squared deviations. */
static double measure_side(struct change *change, size_t side, const double *values, size_t step,
			   size_t runs)
{
	double sum = 0, squares = 0;
	size_t known = 0;

	for (size_t i = 0; i < runs; i++) {
		known += !isnan(values[i * step]);
		sum += isnan(values[i * step]) ? 0 : values[i * step];
	}
	change->runs[side] = known;
	change->mean[side] = known ? sum / (double)known : NAN;
	for (size_t i = 0; i < runs; i++)
		squares += isnan(values[i * step]) ? 0 :
						     pow(values[i * step] - change->mean[side], 2);
	change->deviation[side] = known > 1 ? sqrt(squares / (double)(known - 1)) : NAN;
	return squares;
}

struct change measure_change(const double *values, size_t step, const size_t runs[SIDES])
{
	struct change change = { .pooled = NAN };
	double squares = measure_side(&change, BEFORE, values, step, runs[BEFORE]);
	size_t known;

	squares += measure_side(&change, AFTER, values + runs[BEFORE] * step, step, runs[AFTER]);
	known = change.runs[BEFORE] + change.runs[AFTER];
	if (change.runs[BEFORE] && change.runs[AFTER] && known > SIDES)
		change.pooled = sqrt(squares / (double)(known - SIDES));
	change.noise = change_margin(&change, 1, NOISE_RISK);
	return change;
}
