/* SPDX-License-Identifier: MIT */
/* One recording: its session, its folder and its side files, from set-up to the summary. */
#ifndef TALLYTRACE_RECORD_RECORDING_H
#define TALLYTRACE_RECORD_RECORDING_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include <tallytrace.h>

#include "record/destination.h"
#include "record/plan.h"
#include "record/trigger.h"
#include "sidecar/writer.h"

/* A recorder that is killed loses the events of two such intervals at most. */
#define FLUSH_INTERVAL_NS 500000000

struct recording {
	struct plan *plan;
	char *const *options; /* the command line */
	pid_t followed; /* the command or the first of the plan's targets; 0 for the whole system */
	struct destination *destination;
	struct sidecar *sidecar;
	struct tallytrace_session *session;
	struct trigger *trigger; /* with --when */
	uint64_t began, ended; /* 0 until then */
	uint64_t snapshots, failed_snapshots;
	bool has_partial; /* the last snapshot failed, but some of its events were written */
	bool is_removed; /* its folder */
};

/* These return false after an error message. Set @plan, @options and @followed first. */
bool recording_prepare(struct recording *recording);
bool recording_start(struct recording *recording);
bool recording_consume(struct recording *recording);
/* Call it at each FLUSH_INTERVAL_NS. It also finds out if the folder has been removed. */
bool recording_flush(struct recording *recording);
/* Does nothing the second time. */
bool recording_stop(struct recording *recording);
/*
 * Stores the last manifest of a recording that has stopped. Returns whether the trace is complete.
 */
bool recording_conclude(struct recording *recording, bool complete);

uint64_t recording_stat(const struct recording *recording, enum tallytrace_stat stat);
/*
 * Frees the recording, however far it got. The folder is put back as it was if the recording is not
 * @complete and has nothing to keep: it had not @begun, or was a flight recording with no snapshot.
 */
void recording_finish(struct recording *recording, bool complete, bool begun);

#endif
