// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "live/columns.h"
#include "live/printer.h"
#include "live/screen.h"
#include "live/ticker.h"
#include "live/top.h"
#include "live/view.h"
#include "machine/cgroup-root.h"
#include "util/message.h"
#include "util/poll-until.h"
#include "util/text.h"
#include "workload/signals.h"

/* A screen does not stay empty for longer than this. */
#define FIRST_INTERVAL_NS UINT64_C(500000000)
#define FAR		  (LONG_MAX / 2)
#define KEYS		  "Cgroup Process Thread Syscall Irq cpU spaN  <> sort  Enter open  Esc back  Quit"

enum {
	POLL_SIGNALS,
	POLL_PROCESS,
	POLL_KEYS,
	NR_POLLS
};

struct top {
	struct top_plan *plan;
	struct pollfd polls[NR_POLLS];
	struct ticker ticker;
	unsigned int key; /* that the sums were made with */
	bool has_interval; /* they hold a whole one */
	bool has_cgroups, on_screen, done;
	bool has_ended; /* the processes have, so this interval is the last */
	struct view *view;
	struct printer printer;
	uint64_t shown;
	char *refusal; /* why the last key did nothing, or NULL */
	char *failure; /* what ended us, or NULL */
};

/*
 * Sums by thread serve every grouping of whole threads, so a key regroups them at once. Calls tax
 * every system call, and are added only while they are shown. But sums that follow processes have
 * everything from the start, because new ones would not know the children forked meanwhile.
 */
static unsigned int key_for(const struct top *top, const struct view *view)
{
	unsigned int key = view->by | view->within.by;
	bool follows = top->plan->request.targets.count;

	if (!top->on_screen || ((key & BY_INSTANCES) && !follows))
		return key;
	return key | TALLYTRACE_BY_THREAD | TALLYTRACE_BY_PROCESS | TALLYTRACE_BY_CPU |
	       (top->has_cgroups ? TALLYTRACE_BY_CGROUP : 0) | (follows ? BY_INSTANCES : 0);
}

/* Gives @view sums that can fill it. Returns false with the reason in tallytrace_error(). */
static bool supply(struct top *top, struct view *view)
{
	uint64_t interval = top->plan->interval_ns;
	unsigned int key = key_for(top, view);

	if (key != top->key) {
		struct tallytrace_sums *sums = request_start(&top->plan->request, key, 0);

		if (!sums)
			return false;
		tallytrace_sums_destroy(top->ticker.sums);
		ticker_start(&top->ticker, sums, interval,
			     top->on_screen ? MIN(interval, FIRST_INTERVAL_NS) : interval);
		top->key = key;
		top->has_interval = false;
	}
	return !top->has_interval || view_update(view, top->ticker.sums);
}

/* Destroys @view and those that it was opened from, up to @kept. */
static void close_views(struct view *view, const struct view *kept)
{
	while (view != kept) {
		struct view *parent = view->parent;

		view_destroy(view);
		view = parent;
	}
}

/* @view is new, or else the parent of the present one. */
static void change_view(struct top *top, struct view *view)
{
	bool is_new = view != top->view->parent;

	if (!view)
		return;
	if (supply(top, view)) {
		close_views(top->view, is_new ? view->parent : view);
		top->view = view;
		return;
	}
	top->refusal = printable(tallytrace_error());
	if (is_new)
		view_destroy(view);
}

static void take_letter(struct top *top, int key)
{
	top->done |= key == 'q';
	for (const struct grouping *grouping = groupings; grouping->by; grouping++) {
		if (grouping->key == key)
			change_view(top, view_regroup(top->view, grouping->by));
	}
}

static void take_key(struct top *top, int key)
{
	struct view *view = top->view;
	long page = (long)screen_rows();

	g_clear_pointer(&top->refusal, free);
	switch (key) {
	case PRESSED_UP:
	case PRESSED_DOWN:
		view_move_selection(view, key == PRESSED_UP ? -1 : 1);
		break;
	case PRESSED_PAGE_UP:
	case PRESSED_PAGE_DOWN:
		view_move_selection(view, key == PRESSED_PAGE_UP ? -page : page);
		break;
	case PRESSED_HOME:
	case PRESSED_END:
		view_move_selection(view, key == PRESSED_HOME ? -FAR : FAR);
		break;
	case PRESSED_LEFT:
	case '<':
		view_move_sort(view, -1);
		break;
	case PRESSED_RIGHT:
	case '>':
		view_move_sort(view, 1);
		break;
	case PRESSED_ENTER:
		change_view(top, view_open_selected(view));
		break;
	case PRESSED_BACK:
		change_view(top, view->parent);
		break;
	case PRESSED_OTHER:
		break;
	default:
		take_letter(top, g_ascii_tolower((char)key));
	}
}

static const char *legend(const struct view *view)
{
	if (view->by == TALLYTRACE_BY_IRQ)
		return "100% is one CPU";
	return view->by & BY_INSTANCES ? "100% is one CPU; " ELAPSED_LEGEND : DELAY_LEGEND;
}

static void draw(const struct top *top)
{
	const struct view *view = top->view;
	struct picture picture = { .keys = KEYS, .selected = view->selected, .sort = view->sort };
	struct document document;
	char *notes;

	document_init(&document);
	picture.table = view_show(view, &document, 0);
	notes = join_texts(document.notes, " ");
	picture.note = top->refusal ?: *notes ? notes : legend(view);
	screen_draw(&picture);
	free(notes);
	document_clear(&document);
}

static bool print(struct top *top)
{
	struct document document;
	time_t now = time(NULL);
	char clock[16];
	bool good;

	document_init(&document);
	strftime(clock, sizeof(clock), "%T", localtime(&now));
	document.title = g_strdup_printf("%s (%s)", clock, legend(top->view));
	view_show(top->view, &document, top->plan->request.limit);
	good = printer_print(&top->printer, &document);
	document_clear(&document);
	return good;
}

static bool fail(struct top *top)
{
	top->failure = g_strdup(tallytrace_error());
	return false;
}

static bool tick(struct top *top)
{
	int whole = ticker_read(&top->ticker);

	top->has_interval = whole > 0;
	if (whole < 0 || (whole && !view_update(top->view, top->ticker.sums)))
		return fail(top);
	if (!whole)
		return true;
	top->done |= ++top->shown == top->plan->iterations || top->has_ended;
	return top->on_screen || print(top);
}

static bool step(struct top *top)
{
	struct targets *targets = &top->plan->request.targets;
	int key;

	if (top->on_screen)
		draw(top);
	top->polls[POLL_PROCESS].fd = targets_fd(targets);
	poll_until(top->polls, NR_POLLS, top->ticker.read_at);
	top->done |= signals_ask_to_end(top->polls[POLL_SIGNALS].fd);
	/* Under nohup, only this tells that the terminal has gone. */
	top->done |= !!(top->polls[POLL_KEYS].revents & ~POLLIN);
	if (top->polls[POLL_PROCESS].revents)
		top->has_ended = !targets_drop_ended(targets);
	while (top->on_screen && !top->done && (key = screen_key()) != PRESSED_NOTHING)
		take_key(top, key);
	return top->done || now_ns() < top->ticker.read_at || tick(top);
}

static bool run(struct top *top)
{
	bool good;

	top->on_screen = !top->plan->plain && screen_open();
	top->polls[POLL_KEYS].fd = top->on_screen ? STDIN_FILENO : -1;
	good = supply(top, top->view) || fail(top);
	while (good && !top->done)
		good = step(top);
	if (top->on_screen)
		screen_close();
	/* On the screen, this would have been wiped out. */
	if (top->failure)
		complain("%s", top->failure);
	return good || top->printer.is_unread;
}

bool top_run(struct top_plan *plan)
{
	struct request *request = &plan->request;
	struct top top = { .plan = plan,
			   .printer = { stdout, "the standard output", FORMAT_TEXT } };
	char *cgroups = cgroup_root();
	bool good;

	top.has_cgroups = cgroups;
	free(cgroups);
	if (!request->by)
		request->by = request->targets.count ? TALLYTRACE_BY_THREAD :
			      top.has_cgroups	     ? TALLYTRACE_BY_CGROUP :
						       TALLYTRACE_BY_PROCESS;
	if (!request_prepare(request) ||
	    (request->sort &&
	     !columns_require(&request->metrics, true, request->by, request->sort)))
		return false;
	for (size_t i = 0; i < NR_POLLS; i++)
		top.polls[i].events = POLLIN;
	top.polls[POLL_SIGNALS].fd = signals_open();
	top.view = view_create(request, request->by, request->sort);
	good = top.polls[POLL_SIGNALS].fd >= 0 && run(&top);
	close_views(top.view, NULL);
	tallytrace_sums_destroy(top.ticker.sums);
	free(top.refusal);
	free(top.failure);
	return good;
}
