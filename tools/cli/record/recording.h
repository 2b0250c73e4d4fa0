/* SPDX-License-Identifier: MIT */
/* One recording: its session, its folder and its side files, from set-up to the summary. */
#ifndef TALLYTRACE_RECORD_RECORDING_H
#define TALLYTRACE_RECORD_RECORDING_H

#include "destination.h"
#include "report/sidecar.h"
#include "trigger.h"

struct recording {
	struct plan *plan;
	pid_t followed; /* 0 for the whole system */
	struct destination *destination;
	struct sidecar *sidecar;
	struct tallytrace_session *session;
	struct trigger *trigger; /* with --when */
	uint64_t began, ended; /* 0 until then */
	uint64_t snapshots;
};

/* These are false after a complaint. Set @plan and @followed first. */
bool recording_prepare(struct recording *recording);
bool recording_start(struct recording *recording);
bool recording_consume(struct recording *recording);
bool recording_snapshot(struct recording *recording, const char *reason);
/* Does nothing the second time. */
bool recording_stop(struct recording *recording);

uint64_t recording_stat(const struct recording *recording, enum tallytrace_stat stat);
/*
 * Frees all of it, however far it got. Unless it is @complete, the folder is put back as it was if
 * it had not @begun, or was a flight with no snapshot.
 */
void recording_finish(struct recording *recording, bool complete, bool begun);

#endif
