// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <glib.h>

#include "record/progress.h"
#include "syntax/values.h"
#include "util/clock.h"
#include "util/message.h"

#define DEFAULT_COLUMNS 80

static int shown; /* the width of the line */

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static double seconds(const struct recording *recording)
{
	return (double)((recording->ended ?: now_ns()) - recording->began) / 1e9;
}

bool progress_is_wanted(const struct plan *plan)
{
	return !plan->quiet && isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "", "dumb") != 0;
}

/* Draws at the right margin and puts the cursor back, since the command may be writing too. */
static void draw(const char *text)
{
	int length = (int)strlen(text), width = length > shown ? length : shown;
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	struct winsize window = {};
	int columns;

	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
	columns = window.ws_col ?: DEFAULT_COLUMNS;
	if (width >= columns || (foreground > 0 && foreground != getpgrp()))
		return;
	fprintf(stderr, "\0337\033[%dG%*s\0338", columns - width, width, text);
	shown = length;
}

void progress_show(const struct recording *recording)
{
	uint64_t bytes = recording_stat(recording, TALLYTRACE_STAT_BYTES_WRITTEN);
	char *size, *text;

	if (recording->plan->flight) {
		text = g_strdup_printf("[recording: %.1f s, %" PRIu64 " snapshot%s]",
				       seconds(recording), recording->snapshots,
				       plural(recording->snapshots));
	} else {
		size = size_text(bytes + recording_stat(recording, TALLYTRACE_STAT_BYTES_BUFFERED));
		text = g_strdup_printf("[recording: %.1f s, %s, %" PRIu64 " lost]",
				       seconds(recording), size,
				       recording_stat(recording, TALLYTRACE_STAT_EVENTS_LOST));
		free(size);
	}
	draw(text);
	free(text);
}

void progress_erase(void)
{
	if (shown)
		draw("");
}

static void warn_of_losses(const struct recording *recording, uint64_t lost, uint64_t gaps)
{
	uint64_t overwritten = recording_stat(recording, TALLYTRACE_STAT_PACKETS_LOST);

	if (lost)
		complain(
			"%" PRIu64
			" event%s lost; try fewer events, a faster disk, or a buffer of over %" PRIu64
			"K",
			lost, lost == 1 ? " was" : "s were", recording->plan->buffer_size >> 10);
	if (overwritten)
		complain("%" PRIu64
			 " packet%s overwritten while being saved; try a larger --flight",
			 overwritten, overwritten == 1 ? " was" : "s were");
	if (recording->failed_snapshots)
		complain("%" PRIu64 " attempt%s to save a snapshot failed",
			 recording->failed_snapshots, plural(recording->failed_snapshots));
	if (gaps)
		complain("counters have gaps in %" PRIu64
			 " packet%s, as when a CPU is offline; the report marks them",
			 gaps, plural(gaps));
}

void progress_summarize(const struct recording *recording, bool complete)
{
	uint64_t lost = recording_stat(recording, TALLYTRACE_STAT_EVENTS_LOST);
	uint64_t gaps = recording_stat(recording, TALLYTRACE_STAT_PACKETS_WITH_GAPS);
	char *size = size_text(recording_stat(recording, TALLYTRACE_STAT_BYTES_WRITTEN));
	const char *path = destination_path(recording->destination);
	const struct plan *plan = recording->plan;
	char *amount = plan->flight ?
			       g_strdup_printf("%" PRIu64 " snapshot%s, %s,", recording->snapshots,
					       plural(recording->snapshots), size) :
			       g_strdup(size);

	if (recording->is_removed) {
		complain("the recording has failed");
	} else if (plan->flight && !recording->snapshots && !recording->has_partial) {
		if (complete)
			complain("no call met the condition in %.2f s, so nothing was saved",
				 seconds(recording));
	} else if (!complete) {
		complain("the recording is cut short; what could be written is in %s", path);
	} else if (!plan->quiet) {
		complain("recorded %.2f s, %s in %s%s%s", seconds(recording), amount, path,
			 lost ? "" : "; no events lost", gaps ? "" : "; no counter gaps");
	}
	warn_of_losses(recording, lost, gaps);
	free(amount);
	free(size);
}
