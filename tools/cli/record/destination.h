/* SPDX-License-Identifier: MIT */
/* The folder that a recording goes to. A trace that was there stays until the new one is made. */
#ifndef TALLYTRACE_RECORD_DESTINATION_H
#define TALLYTRACE_RECORD_DESTINATION_H

#include <stdbool.h>

#define CHANNEL_NAME	"kernel"
#define SNAPSHOT_PREFIX "snapshot-"

struct destination;

/* Returns NULL after an error message. */
struct destination *destination_open(const char *path, bool replace);

/* The folder stays open, so it is followed wherever it is moved. */
int destination_fd(const struct destination *destination);
/* Returns the folder's present path, for messages. The text lasts until the next call. */
const char *destination_path(struct destination *destination);
bool destination_is_removed(const struct destination *destination);

/* Under sudo, gives a @snapshot, or with NULL the whole trace, to the user who ran sudo. */
void destination_hand_over(const struct destination *destination, const char *snapshot);
void destination_remove(const struct destination *destination, const char *snapshot);

enum outcome {
	OUTCOME_FAILED, /* all is put back as it was */
	OUTCOME_EMPTY, /* nothing was worth keeping */
	OUTCOME_RECORDED, /* under sudo, the files go to the user who ran that */
};

/* Accepts NULL. */
void destination_close(struct destination *destination, enum outcome outcome);

#endif
