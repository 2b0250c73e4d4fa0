// SPDX-License-Identifier: MIT
/* Ends an interval, and takes its rows and their names from the kernel. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "sums.h"
#include "tracer.h"

/* Rows that intervals can add up to. Further keys go to the row for those beyond the limit. */
#define MAX_HELD_ROWS (1U << 18)
#define ROWS_AT_ONCE  64

#define FNV_OFFSET 0xcbf29ce484222325ULL
#define FNV_PRIME  0x100000001b3ULL

struct tt_name *tt_name_find(const struct tallytrace_sums *sums, enum tt_name_kind kind,
			     uint64_t id)
{
	return tt_set_find(&sums->names, (const uint64_t[]){ kind, id });
}

/* The name gets room for @size bytes and a NUL, whatever the length of @text. */
static struct tt_name *add_name(struct tallytrace_sums *sums, enum tt_name_kind kind, uint64_t id,
				const char *text, size_t size)
{
	struct tt_name *name = tt_set_add(&sums->names, (const uint64_t[]){ kind, id },
					  sizeof(*name) + size + 1);

	if (name)
		memcpy(name->text, text, strnlen(text, size));
	return name;
}

/* Gives a text an id, which is the same on every CPU and in every interval. */
static int intern(struct tallytrace_sums *sums, enum tt_name_kind kind, const char *text,
		  size_t size, uint64_t *id)
{
	size_t length = strnlen(text, size);
	const struct tt_name *name;

	*id = FNV_OFFSET;
	for (size_t i = 0; i < length; i++)
		*id = (*id ^ (unsigned char)text[i]) * FNV_PRIME;
	for (*id |= 1; (name = tt_name_find(sums, kind, *id)); *id += 2) {
		if (strlen(name->text) == length && !memcmp(name->text, text, length))
			return 0;
	}
	return add_name(sums, kind, *id, text, length) ? 0 : tt_no_memory();
}

/* A thread may have had another name on each CPU, and the latest one counts. */
static int name_task(struct tallytrace_sums *sums, enum tt_name_kind kind, uint64_t id,
		     const struct tallytrace_abi_row *row)
{
	const size_t size = sizeof(row->name.task.thread);
	bool thread = kind == TT_THREAD_NAME;
	const char *text = thread ? row->name.task.thread : row->name.task.process;
	struct tt_name *name = tt_name_find(sums, kind, id) ?: add_name(sums, kind, id, text, size);

	if (!name)
		return tt_no_memory();
	/* A thread that has been reaped cannot tell the name of its process. */
	if (row->named_at >= name->named_at && (thread || text[0])) {
		memcpy(name->text, text, size);
		name->named_at = row->named_at;
	}
	if (row->flags & (thread ? TALLYTRACE_ABI_THREAD_ENDED : TALLYTRACE_ABI_PROCESS_ENDED))
		name->ended = true;
	return 0;
}

static int name_cgroup(struct tallytrace_sums *sums, uint64_t id)
{
	char path[PATH_MAX];
	const struct tallytrace_abi_row_path request = {
		.size = sizeof(request),
		.cpu = sums->next_cpu,
		.row = sums->next_row,
		.path_size = sizeof(path),
		.path = (uintptr_t)path,
	};
	int error;

	if (tt_name_find(sums, TT_CGROUP_NAME, id))
		return 0;
	path[0] = '\0';
	error = tt_command(sums->fd, sums->fd, TALLYTRACE_IOC_SUMS_PATH, &request,
			   "cannot get a cgroup's path");
	if (error)
		return error;
	return add_name(sums, TT_CGROUP_NAME, id, path, strlen(path)) ? 0 : tt_no_memory();
}

/* Names the list @number, or if a list around it has no name yet, the outermost such one. */
static int name_one_list(struct tallytrace_sums *sums, uint16_t number)
{
	struct tallytrace_abi_span span = { .size = sizeof(span), .outer = number };
	struct tt_name *list, *outer;
	uint64_t inner;
	int error;

	do {
		span.span = span.outer;
		error = tt_command(sums->fd, sums->fd, TALLYTRACE_IOC_SUMS_SPAN, &span,
				   "cannot get a span's name");
		outer = tt_name_find(sums, TT_SPAN_LIST, span.outer);
	} while (!error && span.outer && !outer);
	error = error ?: intern(sums, TT_SPAN_NAME, span.name, sizeof(span.name), &inner);
	if (error)
		return error;
	list = add_name(sums, TT_SPAN_LIST, span.span, "", 0);
	if (!list)
		return tt_no_memory();
	list->inner = inner;
	list->outer = outer;
	return 0;
}

static int take_names(struct tallytrace_sums *sums, const struct tallytrace_abi_row *row)
{
	int error = row->thread ? name_task(sums, TT_THREAD_NAME, row->thread, row) : 0;

	if (!error && row->process)
		error = name_task(sums, TT_PROCESS_NAME, row->process, row);
	if (!error && row->cgroup)
		error = name_cgroup(sums, row->cgroup);
	while (!error && row->span && !tt_name_find(sums, TT_SPAN_LIST, row->span))
		error = name_one_list(sums, row->span);
	return error;
}

static bool is_empty(const struct tallytrace_sums *sums, const uint64_t *figures)
{
	for (size_t i = 0; i < tt_figure(sums->interval.row_size); i++) {
		if (figures[i])
			return false;
	}
	return true;
}

static int take_row(struct tallytrace_sums *sums, const struct tallytrace_abi_row *row)
{
	const uint64_t *figures = (const uint64_t *)((const char *)row + TT_FIGURES_AT);
	bool is_irq = row->kind == TALLYTRACE_ABI_ROW_IRQ ||
		      row->kind == TALLYTRACE_ABI_ROW_SOFTIRQ;
	struct tt_key key = {
		.thread = row->thread,
		.process = row->process,
		.cgroup = row->cgroup,
		.span = row->span,
		.irq = row->irq,
		.cpu = sums->by & TALLYTRACE_BY_CPU ? sums->next_cpu : 0,
		.call = row->call,
		.kind = row->kind,
	};
	struct tallytrace_row *held;
	int error = 0;

	if (is_empty(sums, figures))
		return 0;
	if (is_irq && sums->by & TALLYTRACE_BY_IRQ)
		error = intern(sums, TT_IRQ_NAME, row->name.irq, sizeof(row->name.irq),
			       &key.irq_name);
	if (row->kind >= TALLYTRACE_ABI_FIXED_ROWS && sums->rows.count >= MAX_HELD_ROWS &&
	    !tt_set_find(&sums->rows, &key))
		key = (struct tt_key){ .cpu = key.cpu, .kind = TALLYTRACE_ABI_ROW_OVERFLOW };
	else
		error = error ?: take_names(sums, row);
	if (error)
		return error;
	held = tt_row_get(sums, &sums->rows, &key);
	if (!held)
		return tt_no_memory();
	tt_row_add(held, figures, row->gaps);
	return 0;
}

/* Returns how many rows it has taken from the next CPU. */
static int take_some_rows(struct tallytrace_sums *sums, const char *buffer)
{
	const struct tallytrace_abi_rows request = {
		.size = sizeof(request),
		.cpu = sums->next_cpu,
		.first = sums->next_row,
		.count = ROWS_AT_ONCE,
		.rows = (uintptr_t)buffer,
	};
	int count = tt_command(sums->fd, sums->fd, TALLYTRACE_IOC_SUMS_ROWS, &request,
			       "cannot read the sums");

	for (int i = 0; i < count; i++, sums->next_row++) {
		int error = take_row(sums,
				     (const void *)(buffer + (size_t)i * sums->interval.row_size));

		if (error)
			return error;
	}
	return count;
}

static int finish_interval(struct tallytrace_sums *sums)
{
	char *buffer = calloc(ROWS_AT_ONCE, sums->interval.row_size);
	int count = buffer ? 0 : tt_no_memory();

	while (count >= 0 && sums->next_cpu < sums->interval.nr_cpus) {
		count = take_some_rows(sums, buffer);
		if (count >= 0 && count < ROWS_AT_ONCE) {
			sums->next_cpu++;
			sums->next_row = 0;
		}
	}
	free(buffer);
	sums->unfinished = count < 0;
	return count < 0 ? count : 0;
}

int tallytrace_sums_read(struct tallytrace_sums *sums, unsigned int flags)
{
	struct tallytrace_abi_interval interval = { .size = sizeof(interval) };
	/* What a read that failed has taken was never shown, so it is kept. */
	bool add = flags & TALLYTRACE_READ_ADD || sums->unfinished;
	int error;

	if (flags & ~TALLYTRACE_READ_ADD)
		return tt_fail(-EINVAL, "unknown flags %#x for reading sums", flags);
	error = sums->unfinished ? finish_interval(sums) : 0;
	if (error)
		return error;
	error = tt_command(sums->fd, sums->fd, TALLYTRACE_IOC_SUMS_INTERVAL, &interval,
			   "cannot read the sums");
	if (error)
		return error;
	if (interval.row_size < sizeof(struct tallytrace_abi_row))
		return tt_fail(-EPROTO, "the module's rows are smaller than any that it has had");
	if (!add) {
		tt_set_clear(&sums->rows);
		tt_set_clear(&sums->names);
		sums->elapsed = 0;
		sums->lost = 0;
	}
	sums->interval = interval;
	sums->elapsed += interval.elapsed;
	sums->lost += interval.lost;
	sums->next_cpu = 0;
	return finish_interval(sums);
}
