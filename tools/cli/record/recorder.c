// SPDX-License-Identifier: MIT
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <glib.h>
#include <tallytrace.h>

#include "record/progress.h"
#include "record/recorder.h"
#include "record/recording.h"
#include "record/snapshots.h"
#include "record/trigger.h"
#include "util/clock.h"
#include "util/descriptors.h"
#include "util/file-limit.h"
#include "util/message.h"
#include "util/poll-until.h"
#include "workload/child.h"
#include "workload/signals.h"

/*
 * The recorder gets a higher priority, so that a workload that keeps every CPU busy cannot starve
 * it.
 */
#define NICENESS (-10)

enum {
	POLL_SIGNALS,
	POLL_PROCESS,
	POLL_BUFFERS,
	POLL_TRIGGER,
	NR_POLLS = POLL_TRIGGER + TRIGGER_FDS
};

struct recorder {
	struct plan *plan;
	struct recording recording;
	struct child child;
	struct pollfd polls[NR_POLLS];
	struct snapshots snapshots;
	uint64_t stop_at, progress_at, flush_at;
	int signal; /* the last that asked us to end */
	bool done;
};

/* This runs after the fork, so that the command inherits none of these settings. */
static bool prepare_process(struct recorder *recorder)
{
	/* A trace shows what every process does, so only its owner may read it. */
	umask(077);
	if (getpriority(PRIO_PROCESS, 0) > NICENESS)
		setpriority(PRIO_PROCESS, 0, NICENESS);
	raise_file_limit();
	recorder->polls[POLL_SIGNALS].fd = signals_open();
	return recorder->polls[POLL_SIGNALS].fd >= 0;
}

static bool watch_processes(struct recorder *recorder)
{
	struct targets *targets = &recorder->plan->targets;

	if (!targets_watch(targets))
		return false;
	recorder->polls[POLL_PROCESS].fd = targets_fd(targets);
	return true;
}

static void take_signals(struct recorder *recorder)
{
	struct signalfd_siginfo info;

	while (read(recorder->polls[POLL_SIGNALS].fd, &info, sizeof(info)) == sizeof(info)) {
		int number = (int)info.ssi_signo;

		if (number == SIGCHLD) {
			recorder->done |= recorder->plan->command &&
					  child_reap(&recorder->child, false);
		} else if (number == SIGUSR2) {
			if (recorder->plan->flight)
				snapshots_ask(&recorder->snapshots, "at SIGUSR2");
		} else {
			if (!recorder->done && number != SIGINT && number != SIGTERM &&
			    !recorder->plan->quiet) {
				progress_erase();
				complain("stopped by signal %d (%s)", number, strsignal(number));
			}
			recorder->done = true;
			recorder->signal = number;
			signals_pass_on(&recorder->child, &info);
		}
	}
}

static bool take_calls(struct recorder *recorder)
{
	struct firing first = {};
	int count = recorder->recording.trigger ?
			    trigger_read(recorder->recording.trigger, &first) :
			    0;

	if (first.description)
		snapshots_ask_for_call(&recorder->snapshots, &first);
	return count >= 0;
}

static void wait_for_work(struct recorder *recorder)
{
	uint64_t next = MIN(MIN(recorder->stop_at, recorder->flush_at),
			    MIN(recorder->progress_at, recorder->snapshots.due));

	poll_until(recorder->polls, NR_POLLS, next);
}

static bool step(struct recorder *recorder)
{
	const struct pollfd *polls = recorder->polls;
	uint64_t now;

	wait_for_work(recorder);
	if (polls[POLL_SIGNALS].revents)
		take_signals(recorder);
	if (polls[POLL_BUFFERS].revents && !recording_consume(&recorder->recording))
		return false;
	if (!take_calls(recorder))
		return false;
	now = now_ns();
	if (polls[POLL_PROCESS].revents) {
		recorder->done |= !targets_drop_ended(&recorder->plan->targets);
		recorder->polls[POLL_PROCESS].fd = targets_fd(&recorder->plan->targets);
	}
	recorder->done |= now >= recorder->stop_at;
	if (now >= recorder->flush_at) {
		recorder->flush_at = now + FLUSH_INTERVAL_NS;
		if (!recording_flush(&recorder->recording))
			return false;
	}
	if (now >= recorder->snapshots.due && !recorder->done)
		recorder->done = snapshots_save(&recorder->snapshots);
	if (now >= recorder->progress_at) {
		progress_show(&recorder->recording);
		recorder->progress_at = now + PROGRESS_INTERVAL_NS;
	}
	return true;
}

/* Returns false if the recording is cut short. */
static bool run(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;
	const struct plan *plan = recorder->plan;
	int fds[TRIGGER_FDS];
	bool good = true;

	recorder->polls[POLL_BUFFERS].fd = tallytrace_session_fd(recording->session);
	trigger_fds(recording->trigger, fds);
	for (size_t i = 0; i < TRIGGER_FDS; i++)
		recorder->polls[POLL_TRIGGER + i].fd = fds[i];
	recorder->stop_at = plan->duration_ns ? recording->began + plan->duration_ns : NEVER;
	recorder->progress_at = progress_is_wanted(plan) ? now_ns() + PROGRESS_INTERVAL_NS : NEVER;
	if (!plan->command && !plan->duration_ns && !plan->quiet)
		complain("recording to %s; Ctrl-C stops it", plan->output);

	while (good && !recorder->done)
		good = step(recorder);
	progress_erase();
	good = recording_stop(recording) && good;
	good = (!plan->flight || snapshots_finish(&recorder->snapshots)) && good;
	return recording_conclude(recording, good);
}

/* The command is the user's, so the end of the recording does not end it. */
static void wait_for_child(struct recorder *recorder)
{
	if (!child_reap(&recorder->child, false) && !recorder->signal && !recorder->plan->quiet)
		complain("waiting for %s to end", recorder->child.name);
	while (!child_reap(&recorder->child, false)) {
		poll(&recorder->polls[POLL_SIGNALS], 1, -1);
		take_signals(recorder);
	}
}

static bool begin(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;
	struct plan *plan = recorder->plan;

	recording->plan = plan;
	fill_standard_descriptors();
	if ((plan->command && !child_fork(&recorder->child, plan->command)) ||
	    !prepare_process(recorder) || !watch_processes(recorder))
		return false;
	if (!plan->all_processes)
		recording->followed = plan->targets.count ? plan->targets.pids[0] :
							    recorder->child.pid;
	if (!recording_prepare(recording))
		return false;
	take_signals(recorder);
	return !recorder->done && recording_start(recording) &&
	       (!plan->command || child_release(&recorder->child));
}

static int record(struct recorder *recorder)
{
	bool begun = begin(recorder), complete = begun && run(recorder);

	if (begun)
		progress_summarize(&recorder->recording, complete);
	recording_finish(&recorder->recording, complete, begun);
	child_cancel(&recorder->child);
	wait_for_child(recorder);
	if (!begun && recorder->signal)
		return 128 + recorder->signal;
	return recorder->child.status ?: complete ? 0 : STATUS_RECORD_FAILED;
}

int recorder_run(struct plan *plan, char *const *arguments)
{
	struct recorder recorder = {
		.plan = plan,
		.recording.options = arguments,
		.snapshots = { .recording = &recorder.recording, .due = NEVER },
	};

	for (size_t i = 0; i < NR_POLLS; i++)
		recorder.polls[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	return record(&recorder);
}
