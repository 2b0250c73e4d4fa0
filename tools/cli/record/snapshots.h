/* SPDX-License-Identifier: MIT */
/* A flight recording's snapshots: when the next is due, and what is done if it fails. */
#ifndef TALLYTRACE_RECORD_SNAPSHOTS_H
#define TALLYTRACE_RECORD_SNAPSHOTS_H

#include <stdbool.h>
#include <stdint.h>

#include "record/recording.h"
#include "record/trigger.h"

#define NEVER UINT64_MAX

struct snapshots {
	struct recording *recording;
	uint64_t due; /* NEVER if none is asked for */
	const char *occasion; /* the reason for messages, unless @firing has one */
	struct firing firing;
	uint64_t names_taken;
	uint64_t pause_ns, paused_until; /* 0 unless the last attempt failed */
};

/*
 * All requests before a snapshot is due share it. The first function takes @firing's description.
 */
void snapshots_ask_for_call(struct snapshots *snapshots, struct firing *firing);
void snapshots_ask(struct snapshots *snapshots, const char *occasion);

/* Saves the one that is due. Returns true if that was the last that --max allows. */
bool snapshots_save(struct snapshots *snapshots);
/*
 * Saves what is still owed, once the recording has stopped. Returns false if the last attempt
 * failed.
 */
bool snapshots_finish(struct snapshots *snapshots);

#endif
