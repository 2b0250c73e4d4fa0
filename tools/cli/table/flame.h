/* SPDX-License-Identifier: MIT */
/* The tree of call stacks behind one of the HTML page's flame graphs. */
#ifndef TALLYTRACE_TABLE_FLAME_H
#define TALLYTRACE_TABLE_FLAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#define FLAME_FRAMES_MAX 20000

/* One function, under one chain of callers. */
struct flame_frame {
	struct flame_frame *caller; /* NULL for the root */
	const char *name,
		*object; /* not yet printable(); the root and threads have the object "" */
	bool kernel;
	size_t place; /* the renderer's */
	double values[]; /* each includes what the function called */
};

/* One of the things that the frames' widths can stand for. */
struct flame_measure {
	char *name; /* printable() */
	unsigned int style;
};

/* In a graph of a difference, each measure has these values in a frame. */
enum {
	FLAME_BEFORE,
	FLAME_AFTER,
	FLAME_NOISE, /* NAN if it is not known */
	FLAME_DIFFERENCE_VALUES
};

struct flame {
	char *name; /* the profile's; not yet printable() */
	char *note; /* a sentence on what the figures are; or NULL */
	bool difference;
	GArray *measures; /* of struct flame_measure */
	size_t selected; /* the measure that the page opens with */
	size_t width; /* the number of values in a frame */
	GPtrArray *frames; /* the root first, and each after its caller */

	/* The rest is private to flame.c. */
	GHashTable *index;
	GStringChunk *names;
};

struct flame *flame_create(const char *name, size_t width);
void flame_destroy(void *flame);
void flame_add_measure(struct flame *flame, const char *name, unsigned int style);
/* Finds what @caller called, or adds it with zeros. */
struct flame_frame *flame_callee(struct flame *flame, struct flame_frame *caller, const char *name,
				 const char *object, bool kernel);
/*
 * Returns the least share of the whole that a frame must have, of any value but the noise, for no
 * more than FLAME_FRAMES_MAX to have it. That is 0 if all frames fit.
 */
double flame_least_share(const struct flame *flame);
double flame_share(const struct flame *flame, const struct flame_frame *frame);

static inline struct flame_frame *flame_root(const struct flame *flame)
{
	return flame->frames->pdata[0];
}

#endif
