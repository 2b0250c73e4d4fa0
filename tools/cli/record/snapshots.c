// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <glib.h>
#include <tallytrace.h>

#include "record/manifest.h"
#include "record/progress.h"
#include "record/snapshots.h"
#include "util/clock.h"
#include "util/message.h"

/*
 * After a failure, the pause before the next attempt doubles, so that a full disk is not written to
 * nonstop.
 */
#define PAUSE_MIN_NS UINT64_C(1000000000)
#define PAUSE_MAX_NS (64 * PAUSE_MIN_NS)

void snapshots_ask_for_call(struct snapshots *snapshots, struct firing *firing)
{
	if (snapshots->due != NEVER) {
		free(firing->description);
		return;
	}
	snapshots->firing = *firing;
	snapshots->due = MAX(now_ns() + snapshots->recording->plan->after_ns,
			     snapshots->paused_until);
}

void snapshots_ask(struct snapshots *snapshots, const char *occasion)
{
	uint64_t due = now_ns() + snapshots->recording->plan->after_ns;

	if (snapshots->due == NEVER)
		snapshots->occasion = occasion;
	snapshots->due = MIN(due, snapshots->due);
}

static void forget_request(struct snapshots *snapshots)
{
	free(snapshots->firing.description);
	snapshots->firing = (struct firing){};
	snapshots->due = NEVER;
}

static int note_events(const char *name, uint64_t size, void *data)
{
	(void)data;
	return size && strcmp(name, "metadata") != 0;
}

static char *side_file_problem(int error)
{
	return error ? g_strdup_printf("cannot write its manifest: %s", strerror(-error)) : NULL;
}

/* Returns NULL, or else what went wrong; to be freed. */
static char *write_snapshot(struct recording *recording, struct manifest *manifest)
{
	char *problem = side_file_problem(manifest_store(manifest, recording->sidecar));
	int error;

	if (problem)
		return problem;
	if (tallytrace_session_snapshot_at(
		    recording->session, destination_fd(recording->destination), manifest->snapshot))
		problem = g_strdup(tallytrace_error());
	manifest->session = recording->session;
	manifest->complete = !problem;
	recording->has_partial = tallytrace_session_files(recording->session, note_events, NULL);
	destination_hand_over(recording->destination, manifest->snapshot);
	error = recording->has_partial ? sidecar_save_mappings(recording->sidecar) : 0;
	if (error && !problem)
		complain("some addresses of programs will have no names: %s", strerror(-error));
	error = manifest_store(manifest, recording->sidecar);
	return problem ?: side_file_problem(error);
}

/*
 * What a failed attempt could write is kept until the next, which takes its name. A name that
 * somebody else has taken meanwhile is passed over.
 */
static char *choose_name(struct snapshots *snapshots)
{
	struct recording *recording = snapshots->recording;

	for (;; snapshots->names_taken++) {
		char *name = g_strdup_printf(SNAPSHOT_PREFIX "%" PRIu64,
					     snapshots->names_taken + 1);

		if (recording->has_partial)
			destination_remove(recording->destination, name);
		recording->has_partial = false;
		if (faccessat(destination_fd(recording->destination), name, F_OK,
			      AT_SYMLINK_NOFOLLOW))
			return name;
		free(name);
	}
}

static bool attempt(struct snapshots *snapshots, const char *outlook)
{
	struct recording *recording = snapshots->recording;
	const char *reason = snapshots->firing.description ?: snapshots->occasion, *path;
	char *name = choose_name(snapshots), *problem;
	struct manifest manifest = { .snapshot = name,
				     .options = recording->options,
				     .fired_by = snapshots->firing.description ?
							 &snapshots->firing :
							 NULL };

	progress_erase();
	problem = write_snapshot(recording, &manifest);
	path = destination_path(recording->destination);
	if (problem) {
		complain("%s/%s (%s) failed: %s%s", path, name, reason, problem, outlook);
		recording->failed_snapshots++;
		snapshots->pause_ns = MIN(2 * snapshots->pause_ns ?: PAUSE_MIN_NS, PAUSE_MAX_NS);
		snapshots->paused_until = now_ns() + snapshots->pause_ns;
	} else {
		if (!recording->plan->quiet)
			complain("%s/%s: %s", path, name, reason);
		recording->snapshots++;
		snapshots->names_taken++;
		recording->has_partial = false;
		snapshots->pause_ns = snapshots->paused_until = 0;
	}
	if (problem && !recording->has_partial) {
		destination_remove(recording->destination, name);
		sidecar_forget_snapshot(recording->sidecar, name);
	}
	free(problem);
	free(name);
	return !snapshots->pause_ns;
}

bool snapshots_save(struct snapshots *snapshots)
{
	struct recording *recording = snapshots->recording;

	if (recording->snapshots + 1 != recording->plan->max_snapshots) {
		attempt(snapshots, "; the buffer is kept, and recording goes on");
		forget_request(snapshots);
		return false;
	}
	/*
	 * Stop tracing first, so that the last snapshot loses nothing however often it must be
	 * retried.
	 */
	recording_stop(recording);
	if (!attempt(snapshots, "; the buffer is kept, and it will be tried again")) {
		snapshots->due = snapshots->paused_until;
		return false;
	}
	forget_request(snapshots);
	complain("stopped after %" PRIu64
		 " snapshot%s, the limit that --max sets; --max 0 has none",
		 recording->snapshots, recording->snapshots == 1 ? "" : "s");
	return true;
}

bool snapshots_finish(struct snapshots *snapshots)
{
	const struct recording *recording = snapshots->recording;
	bool at_limit = recording->snapshots &&
			recording->snapshots == recording->plan->max_snapshots;

	/*
	 * Save at the end if there is no --when, or if the last attempt failed and left nothing. A
	 * partial snapshot is kept instead, because it has the call that fired it, which the buffer
	 * may have lost since.
	 */
	if (!at_limit &&
	    (!recording->plan->when || (snapshots->pause_ns && !recording->has_partial)))
		snapshots_ask(snapshots, "at the end");
	if (snapshots->due != NEVER && !recording->is_removed)
		attempt(snapshots, "");
	forget_request(snapshots);
	return !snapshots->pause_ns;
}
