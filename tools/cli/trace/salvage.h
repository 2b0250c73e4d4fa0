/* SPDX-License-Identifier: MIT */
/*
 * libbabeltrace2 refuses a whole trace if one file is cut short. This makes a repaired copy of such
 * a trace in $TMPDIR: links to its files, and for each that is cut, an index that lets it pass.
 */
#ifndef TALLYTRACE_TRACE_SALVAGE_H
#define TALLYTRACE_TRACE_SALVAGE_H

#include <stdbool.h>

#include <glib.h>

struct salvage {
	char *folder; /* NULL if there is no copy */
	const char *metadata; /* while it is being made */
	bool whole_packets; /* set by the caller, to leave out a packet that is cut */
	bool damaged, has_strays;
	bool lacks_stream; /* nothing is left of some stream */
	GPtrArray *files; /* the paths in it */
	GPtrArray *cut; /* the names of the streams that are cut */
};

/*
 * Makes the copy. @metadata, unless it is NULL, takes the place of the trace's own. Returns false
 * if nothing is amiss, or after an error message.
 */
bool salvage_make(struct salvage *salvage, const char *folder, const char *metadata,
		  GPtrArray *notes);
/* Removes the copy, so that another can be made. */
void salvage_undo(struct salvage *salvage);

void salvage_init(struct salvage *salvage);
void salvage_clear(struct salvage *salvage);

#endif
