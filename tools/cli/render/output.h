/* SPDX-License-Identifier: MIT */
/* The file that a command writes. It appears under its name only once it is complete. */
#ifndef TALLYTRACE_RENDER_OUTPUT_H
#define TALLYTRACE_RENDER_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

struct output {
	FILE *file;
	const char *path; /* NULL for the standard output */
	char *partial; /* what is written in its place, until that is whole */
};

/* Both print an error message if they fail. @path may be NULL or "-". */
bool output_open(struct output *output, const char *path);
bool output_close(struct output *output);
/* Tells whether output_open() will work, so that a bad path is refused before a long reading. */
bool output_is_possible(const char *path);
/* Gives up the output, and leaves the file that was there before. */
void output_discard(struct output *output);

#endif
