/* SPDX-License-Identifier: MIT */
/*
 * libbabeltrace2 refuses a whole trace if one file is cut short. This makes a stand-in for
 * such a trace in $TMPDIR: links to the sound files, and copies of what is left of the others.
 */
#ifndef TALLYTRACE_REPORT_SALVAGE_H
#define TALLYTRACE_REPORT_SALVAGE_H

#include "base.h"

struct salvage {
	char *folder; /* NULL if there is no stand-in */
	const char *metadata; /* while it is being made */
	bool damaged, has_strays;
	struct list files; /* the paths in it */
	struct list cut; /* those of them that are copies */
};

/*
 * @metadata, unless it is NULL, takes the place of the trace's own. False if nothing is amiss, or
 * if the copy fails, of which it complains.
 */
bool salvage_make(struct salvage *salvage, const char *folder, const char *metadata,
		  struct list *notes);
bool salvage_is_cut(const struct salvage *salvage, const char *path);
void salvage_clear(struct salvage *salvage);

/* Whether the stream file's first packet is not the stream's first, as in a snapshot. */
bool stream_starts_late(const char *path);

#endif
