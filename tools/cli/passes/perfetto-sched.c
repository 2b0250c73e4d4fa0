// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <glib.h>

#include "analysis/narrowing.h"
#include "analysis/pass.h"
#include "passes/perfetto-sched.h"
#include "passes/perfetto-tracks.h"
#include "util/memory.h"
#include "util/message.h"
#include "util/text.h"

/* An event has a priority less this, and ftrace has it whole. */
#define MAX_RT_PRIO 100
/* No task has this priority. It is given where no sched_switch tells the true one. */
#define UNKNOWN_PRIO 140
/* These are bits of prev_state. The last is since Linux 4.14. */
#define STATE_UNINTERRUPTIBLE 0x2
#define STATE_STOPPED	      0x4
#define STATE_IDLE	      0x80

/* A name must not look like a field or the head of a line to Perfetto's parser. */
#define SPECIAL_IN_FIELDS " ="
#define SPECIAL_IN_HEADS  "["

struct task {
	struct track track;
	const char *name;
};

struct cpu_text {
	bool started;
	struct task task; /* the one that Perfetto has on this CPU */
	int priority;
	int state; /* the one that @task has left the CPU in; or 0 while it runs */
	uint64_t left_at;
};

/* These follow what really runs on a CPU, of which a narrowing lets Perfetto see only a part. */
struct cpu_truth {
	bool shown;
	int priority;
	uint64_t step, time; /* of its last event */
};

struct sched_text {
	const struct analysis *first, *second;
	struct cpu_truth *truths;
	const int64_t *tids;
	uint64_t origin;
	FILE *spool; /* the text so far, escaped for JSON; the output is busy with other records */
	struct cpu_text cpus[];
};

static struct task stand_in(size_t cpu, enum cpu_track which)
{
	return (struct task){ cpu_track(cpu, which), cpu_track_names[which] };
}

/* @thread is of the second reading. */
static struct task task_of(const struct sched_text *text, const struct thread *thread, size_t cpu)
{
	thread = thread_in_first_reading(text->first, thread);
	if (!thread || thread->tid == NO_TID)
		return stand_in(cpu, TRACK_UNKNOWN);
	if (!thread->tid)
		return (struct task){ .name = "swapper" };
	return (struct task){ thread_track(text->tids, thread), thread->name };
}

static void put_name(FILE *out, const char *name, const char *special)
{
	char *safe = printable(name);

	for (const char *at = safe; *at; at++) {
		if (strchr(special, *at))
			fprintf(out, "\\\\x%02x", *at);
		else if (*at == '"' || *at == '\\')
			fprintf(out, "\\%c", *at);
		else
			fputc(*at, out);
	}
	/* A field must have a value. */
	if (!*safe)
		fputs("<...>", out);
	free(safe);
}

/* Perfetto cuts off what is below a nanosecond, so the last digit keeps it from losing a whole one. */
static void put_head(const struct sched_text *text, struct task task, size_t cpu, uint64_t time)
{
	time -= text->origin;
	put_name(text->spool, task.name, SPECIAL_IN_HEADS);
	fprintf(text->spool, "-%" PRId64 " (%" PRId64 ") [%03zu] .... %" PRIu64 ".%09" PRIu64 "5: ",
		task.track.tid, task.track.pid, cpu, time / 1000000000, time % 1000000000);
}

static void put_task(FILE *out, const char *prefix, struct task task)
{
	fprintf(out, "%scomm=", prefix);
	put_name(out, task.name, SPECIAL_IN_FIELDS);
	fprintf(out, " %spid=%" PRId64, prefix, task.track.tid);
}

static void put_switch(struct sched_text *text, size_t cpu, uint64_t time, struct task next,
		       int priority)
{
	struct cpu_text *state = &text->cpus[cpu];

	if (!state->started)
		*state = (struct cpu_text){ .task = stand_in(cpu, TRACK_UNKNOWN),
					    .priority = UNKNOWN_PRIO };
	put_head(text, state->task, cpu, time);
	fputs("sched_switch: ", text->spool);
	put_task(text->spool, "prev_", state->task);
	fprintf(text->spool, " prev_prio=%d prev_state=%c ==> ", state->priority,
		state->state ?: 'S');
	put_task(text->spool, "next_", next);
	fprintf(text->spool, " next_prio=%d\\n", priority);
	*state = (struct cpu_text){ .started = true, .task = next, .priority = priority };
}

/* Where nothing is known to follow a thread on its CPU, a stand-in does. */
static void fill_hole(struct sched_text *text, size_t cpu, uint64_t until)
{
	const struct cpu_text *state = &text->cpus[cpu];

	if (state->state && state->left_at < until)
		put_switch(text, cpu, state->left_at, stand_in(cpu, TRACK_UNKNOWN), UNKNOWN_PRIO);
}

static int state_letter(const struct sched_text *text, const struct state_change *change)
{
	int64_t bits;

	if (change->to == THREAD_PREEMPTED || !change->thread->tid)
		return 'R';
	if (change->to != THREAD_BLOCKED)
		return change->to == THREAD_DEAD ? 'X' : 'S';
	bits = event_number(change->step->event, SWITCH_PREV_STATE);
	if (bits == STATE_IDLE && text->first->facts.kernel_version >= LINUX_VERSION(4, 14))
		return 'I';
	return bits & STATE_UNINTERRUPTIBLE ? 'D' : bits & STATE_STOPPED ? 'T' : 'S';
}

static bool is_chosen(const struct sched_text *text, const struct thread *thread,
		      const struct cpu *cpu, uint64_t time)
{
	return chosen_state_time(text->second, thread, cpu, time, time + 1);
}

static void hide(struct sched_text *text, size_t cpu, uint64_t time)
{
	if (text->truths[cpu].shown && !text->cpus[cpu].state)
		put_switch(text, cpu, time, stand_in(cpu, TRACK_UNKNOWN), UNKNOWN_PRIO);
	fill_hole(text, cpu, UINT64_MAX);
	text->truths[cpu].shown = false;
}

/* The edges of --time fall between events, so a thread that runs across one needs a switch there. */
static void cross_edges(struct sched_text *text, const struct step *step)
{
	size_t cpu = step->cpu->number;
	struct cpu_truth *truth = &text->truths[cpu];
	uint64_t since = truth->time ?: step->event->time, until = step->event->time;

	if (truth->step == step->id)
		return;
	truth->step = step->id;
	truth->time = until;
	if (!step->thread || step->missing == ALL_METRICS ||
	    !chosen_state_time(text->second, step->thread, step->cpu, since, until))
		return;
	cut_to_chosen_time(text->second, &since, &until);
	if (!truth->shown)
		put_switch(text, cpu, since, task_of(text, step->thread, cpu), truth->priority);
	truth->shown = true;
	if (!is_chosen(text, step->thread, step->cpu, step->event->time) &&
	    (until < step->event->time || step->event->kind != EVENT_SWITCH))
		hide(text, cpu, until);
}

static void leave(struct sched_text *text, size_t cpu, uint64_t time, int state)
{
	if (!text->truths[cpu].shown)
		return;
	text->cpus[cpu].state = state;
	text->cpus[cpu].left_at = time;
}

static void enter(struct sched_text *text, const struct state_change *change)
{
	size_t cpu = change->thread->cpu->number;
	struct task task = task_of(text, change->thread, cpu);
	const struct event *event = change->step->event;
	bool switched = event->kind == EVENT_SWITCH &&
			event_number(event, SWITCH_NEXT_TID) == change->thread->tid;
	struct cpu_truth *truth = &text->truths[cpu];
	struct cpu_text *state = &text->cpus[cpu];

	truth->priority = UNKNOWN_PRIO;
	if (switched && event->type->slots[SWITCH_NEXT_PRIO] >= 0)
		truth->priority = (int8_t)event_number(event, SWITCH_NEXT_PRIO) + MAX_RT_PRIO;
	if (!is_chosen(text, change->thread, change->thread->cpu, change->time)) {
		hide(text, cpu, change->time);
		return;
	}
	truth->shown = true;
	/* The first reading has already told who a placeholder is, so this is no switch. */
	if (!switched && state->started && state->task.track.tid == task.track.tid &&
	    state->left_at >= change->time) {
		state->state = 0;
		return;
	}
	fill_hole(text, cpu, change->time);
	put_switch(text, cpu, change->time, task, truth->priority);
}

/* The waker is never the task that an interrupt happened to hit. */
static void wake(struct sched_text *text, const struct state_change *change)
{
	size_t cpu = change->step->cpu->number;
	struct task waker = change->waker ? task_of(text, change->waker, cpu) :
					    stand_in(cpu, change->cause == CAUSE_UNKNOWN ?
								  TRACK_UNKNOWN :
								  TRACK_INTERRUPTS);

	put_head(text, waker, cpu, change->time);
	fputs("sched_waking: ", text->spool);
	put_task(text->spool, "", task_of(text, change->thread, cpu));
	fputs("\\n", text->spool);
}

static bool is_known_cpu(const struct sched_text *text, const struct cpu *cpu)
{
	/* The trace may have grown between the two readings. */
	return cpu && cpu->number < text->first->cpus->len;
}

static void on_step(void *context, const struct step *step)
{
	struct sched_text *text = context;

	if (narrowing_text(text->second) && text->first->facts.has[EVENT_SWITCH] &&
	    is_known_cpu(text, step->cpu))
		cross_edges(text, step);
}

static void on_state_change(void *context, const struct state_change *change)
{
	struct sched_text *text = context;

	if (!text->first->facts.has[EVENT_SWITCH])
		return;
	/* Only a change to THREAD_UNKNOWN has no step. */
	if (!change->step) {
		if (change->from == THREAD_RUNNING && is_known_cpu(text, change->cpu))
			leave(text, change->cpu->number, change->time, 'S');
		return;
	}
	/* A step's changes come before the step itself does. */
	on_step(text, change->step);
	if (change->from == THREAD_RUNNING && is_known_cpu(text, change->cpu))
		leave(text, change->cpu->number, change->time, state_letter(text, change));
	if (change->to == THREAD_RUNNING && is_known_cpu(text, change->thread->cpu))
		enter(text, change);
	if (change->to == THREAD_WOKEN && change->from != THREAD_WOKEN &&
	    is_chosen(text, change->thread, NULL, change->time))
		wake(text, change);
}

static void destroy(void *context)
{
	struct sched_text *text = context;

	fclose(text->spool);
	free(text->truths);
	free(text);
}

static FILE *open_spool(void)
{
	GError *error = NULL;
	char *path;
	int descriptor = g_file_open_tmp("tallytrace-XXXXXX", &path, &error);

	if (descriptor < 0) {
		complain("%s; TMPDIR names another folder for temporary files", error->message);
		g_error_free(error);
		return NULL;
	}
	unlink(path);
	free(path);
	return must(fdopen(descriptor, "w+"));
}

struct sched_text *sched_text_subscribe(struct analysis *second, const struct analysis *first,
					const int64_t *tids, uint64_t origin)
{
	static const struct pass pass = { .on_step = on_step,
					  .on_state_change = on_state_change,
					  .destroy = destroy };
	FILE *spool = open_spool();
	struct sched_text *text;

	if (!spool)
		return NULL;
	text = g_malloc0(sizeof(*text) + first->cpus->len * sizeof(struct cpu_text));
	text->first = first;
	text->second = second;
	text->truths = g_new0(struct cpu_truth, first->cpus->len);
	text->tids = tids;
	text->origin = origin;
	text->spool = spool;
	return analysis_add_pass(second, &pass, text);
}

/* Perfetto keeps the last name that it sees, and only the head of a line can have a space in one. */
static void restore_names(const struct sched_text *text)
{
	uint64_t begin = text->first->begin, end = text->first->now;

	cut_to_chosen_time(text->first, &begin, &end);
	for (size_t i = 0; i < text->first->threads->len; i++) {
		const struct thread *thread = text->first->threads->pdata[i];

		if (!thread_is_listed(thread) || !strpbrk(thread->name, SPECIAL_IN_FIELDS))
			continue;
		put_head(text, task_of(text, thread, 0), 0, end);
		fputs("task_name: \\n", text->spool);
	}
}

bool sched_text_write(struct sched_text *text, FILE *out)
{
	char block[BUFSIZ];
	size_t size;

	for (size_t cpu = 0; cpu < text->first->cpus->len; cpu++)
		fill_hole(text, cpu, UINT64_MAX);
	restore_names(text);
	fputs("\"# tracer: nop\\n", out);
	if (!fseek(text->spool, 0, SEEK_SET)) {
		while ((size = fread(block, 1, sizeof(block), text->spool)))
			fwrite(block, 1, size, out);
	}
	fputc('"', out);
	if (!ferror(text->spool))
		return true;
	complain("cannot write a temporary file in %s: %s", g_get_tmp_dir(), strerror(errno));
	return false;
}
