// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "live/columns.h"
#include "live/printer.h"
#include "live/stat-result.h"
#include "live/stat.h"
#include "live/ticker.h"
#include "render/output.h"
#include "util/descriptors.h"
#include "util/message.h"
#include "util/poll-until.h"
#include "workload/child.h"
#include "workload/signals.h"

enum {
	POLL_SIGNALS,
	POLL_PROCESS,
	NR_POLLS
};

struct counting {
	struct stat_plan *plan;
	struct printer printer; /* with no file if the output is written at the end */
	struct pollfd polls[NR_POLLS];
	struct stat_result result;
	int signal; /* the last that asked us to end */

	/* The rest is of the present run. */
	struct child child;
	struct ticker ticker;
	uint64_t intervals, shown_ns; /* how many have been shown, and their length */
	bool has_ended; /* the command or the processes */
	bool is_cut; /* we end the command */
};

static bool succeeded(int result)
{
	if (result < 0)
		complain("%s", tallytrace_error());
	return result >= 0;
}

static bool open_output(struct counting *counting)
{
	const struct stat_plan *plan = counting->plan;
	struct printer *printer = &counting->printer;

	*printer = (struct printer){ .name = plan->output, .format = plan->format };
	if (!plan->output && plan->format == FORMAT_TEXT) {
		printer->name = "the standard error";
		printer->file = fdopen(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "w");
	} else if (!plan->output || !strcmp(plan->output, "-")) {
		printer->name = "the standard output";
		printer->file = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
		/* What the command prints would spoil JSON or CSV. */
		if (plan->format != FORMAT_TEXT)
			dup2(STDERR_FILENO, STDOUT_FILENO);
	} else if (plan->interval_ns || plan->append) {
		printer->file = fopen(plan->output, plan->append ? "ae" : "we");
	} else {
		return output_is_possible(plan->output);
	}
	if (!printer->file)
		complain("cannot write %s: %s", printer->name, strerror(errno));
	return printer->file;
}

static bool show(struct counting *counting, const struct stat_result *result, uint64_t instant)
{
	const struct stat_plan *plan = counting->plan;
	struct document document;
	bool good;

	document_init(&document);
	stat_result_show(result, instant, &document);
	good = counting->printer.file ? printer_print(&counting->printer, &document) :
					render_document(plan->output, &document, plan->format);
	document_clear(&document);
	return good;
}

static bool take_interval(struct counting *counting)
{
	const struct stat_plan *plan = counting->plan;
	const struct tallytrace_sums *sums = counting->ticker.sums;
	struct stat_result interval;
	bool good;

	stat_result_init(&interval, plan);
	good = stat_result_add(&interval, sums) &&
	       (!plan->summary || stat_result_add(&counting->result, sums));
	counting->shown_ns += interval.all->elapsed;
	good = good && show(counting, &interval, counting->shown_ns);
	stat_result_clear(&interval);
	counting->is_cut |= ++counting->intervals == plan->interval_count;
	return good;
}

static void take_signals(struct counting *counting)
{
	struct signalfd_siginfo info;

	while (read(counting->polls[POLL_SIGNALS].fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD) {
			counting->has_ended |= counting->child.pid &&
					       child_reap(&counting->child, false);
		} else {
			counting->signal = (int)info.ssi_signo;
			signals_pass_on(&counting->child, &info);
		}
	}
}

/* Returns false if the run is over before @deadline. */
static bool wait_for(struct counting *counting, uint64_t deadline)
{
	struct targets *targets = &counting->plan->request.targets;
	struct pollfd *process = &counting->polls[POLL_PROCESS];

	do {
		/* With a command, that alone sets how long. */
		process->fd = counting->plan->command ? -1 : targets_fd(targets);
		poll_until(counting->polls, NR_POLLS, deadline);
		take_signals(counting);
		if (process->revents)
			counting->has_ended |= !targets_drop_ended(targets);
	} while (!counting->has_ended && !counting->signal && now_ns() < deadline);
	return !counting->has_ended && !counting->signal;
}

/* The sums run from the start, so that they follow the children that are forked meanwhile. */
static bool skip_delay(struct counting *counting, struct tallytrace_sums *sums)
{
	if (!counting->plan->delay_ns)
		return true;
	if (wait_for(counting, now_ns() + counting->plan->delay_ns))
		return succeeded(tallytrace_sums_read(sums, 0));
	complain("nothing was counted: the run ended before --delay had passed");
	return false;
}

static bool count(struct counting *counting, struct tallytrace_sums *sums)
{
	const struct stat_plan *plan = counting->plan;
	struct ticker *ticker = &counting->ticker;
	uint64_t stop_at = plan->timeout_ns ? now_ns() + plan->timeout_ns : UINT64_MAX;

	ticker_start(ticker, sums, plan->interval_ns, plan->interval_ns);
	while (wait_for(counting, MIN(ticker->read_at, stop_at))) {
		int whole;

		counting->is_cut = now_ns() >= stop_at;
		if (counting->is_cut)
			break;
		whole = ticker_read(ticker);
		if (!succeeded(whole) || (whole && !take_interval(counting))) {
			counting->is_cut = true;
			return false;
		}
		if (counting->is_cut)
			return true;
	}
	if (!succeeded(tallytrace_sums_stop(sums)) || !succeeded(ticker_read(ticker)))
		return false;
	/* A run that a signal cut short would spoil the means of the whole ones. */
	if (counting->signal && plan->runs != 1 && counting->result.runs)
		return true;
	return plan->interval_ns ? take_interval(counting) :
				   stat_result_add(&counting->result, sums);
}

static bool run_once(struct counting *counting)
{
	const struct stat_plan *plan = counting->plan;
	struct child *child = &counting->child;
	struct tallytrace_sums *sums;
	bool good;

	counting->has_ended = counting->is_cut = false;
	if (plan->command && !child_fork(child, plan->command))
		return false;
	sums = request_start(&plan->request, plan->request.by,
			     plan->follows_command ? child->pid : 0);
	if (!sums)
		complain("%s", tallytrace_error());
	else if (!plan->command && !plan->interval_ns && !plan->timeout_ns && isatty(STDERR_FILENO))
		complain("counting; Ctrl-C stops it");
	good = sums && (!plan->command || child_release(child)) && skip_delay(counting, sums) &&
	       count(counting, sums);
	tallytrace_sums_destroy(sums);
	child_cancel(child);
	return good;
}

/* Returns the command's status. It has not failed if it was we who ended it. */
static int wait_for_child(struct counting *counting)
{
	struct child *child = &counting->child;

	if (counting->is_cut && child->pid)
		kill(child->pid, SIGTERM);
	while (!child_reap(child, false)) {
		poll(&counting->polls[POLL_SIGNALS], 1, -1);
		take_signals(counting);
	}
	return counting->is_cut && child->status == 128 + SIGTERM ? 0 : child->status;
}

static int run_all(struct counting *counting)
{
	const struct stat_plan *plan = counting->plan;
	struct stat_result *result = &counting->result;
	bool good = run_once(counting);
	int status = 0, last;

	while (good && plan->runs != 1 && result->runs != plan->runs && !counting->signal) {
		last = wait_for_child(counting);
		status = status ?: last;
		good = counting->signal || run_once(counting);
	}
	/* The runs that worked are shown even if a later one did not. */
	if (result->runs && (good || !plan->interval_ns))
		good = show(counting, result, 0) && good;
	last = wait_for_child(counting);
	return status ?: last ?: good || counting->printer.is_unread ? 0 : STATUS_STAT_FAILED;
}

int stat_run(struct stat_plan *plan)
{
	struct counting counting = { .plan = plan };
	struct request *request = &plan->request;
	int status = STATUS_STAT_FAILED;

	fill_standard_descriptors();
	if (!request_prepare(request) ||
	    (request->sort &&
	     !columns_require(&request->metrics, false, request->by, request->sort)) ||
	    !open_output(&counting))
		return status;
	counting.polls[POLL_SIGNALS] = (struct pollfd){ .fd = signals_open(), .events = POLLIN };
	counting.polls[POLL_PROCESS].events = POLLIN;
	stat_result_init(&counting.result, plan);
	if (counting.polls[POLL_SIGNALS].fd >= 0)
		status = run_all(&counting);
	stat_result_clear(&counting.result);
	if (counting.printer.file)
		fclose(counting.printer.file);
	return status;
}
