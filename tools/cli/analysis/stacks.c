// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <tallytrace/abi.h>

#include "analysis/pass.h"
#include "analysis/stacks.h"
#include "symbols/unwind.h"
#include "trace/event-stacks.h"
#include "util/message.h"

#define MODE_KERNEL    0
#define SUMMARY_FRAMES 6

/* NOLINTNEXTLINE(misc-redundant-expression): the two are defined in different layers. */
_Static_assert(NO_TID == UNKNOWN_PID, "an event's pid is given to the resolver as it is");

enum cut {
	CUT_NONE,
	CUT_SIZE,
	CUT_ANY_SIZE,
	CUT_DEPTH,
	CUT_UNREADABLE,
	CUT_NO_INFORMATION,
	CUT_NO_POINTER,
	CUTS
};

struct stacks {
	const struct analysis *analysis;
	struct resolver *resolver;
	struct unwinder *unwinder;
	GHashTable *frames, *stacks; /* sets */
	GHashTable *nameless; /* from an address to the function that is called after it */
	GArray *addresses;
	struct call_stack *building;
	size_t room; /* for its frames */
	/* Several passes may ask about one event, so the answers are kept, with its id. */
	uint64_t location_id, stack_id;
	struct location location;
	const struct call_stack *stack;
	uint64_t count, cuts[CUTS];
	uint64_t needed; /* the least size of a copy that would take each cut stack further */
};

static const struct function truncated_function = { "[unknown]", "[truncated]", false };
static const struct stack_frame truncated = { .function = &truncated_function };

static guint hash_frame(const void *item)
{
	const struct stack_frame *frame = item;

	return g_direct_hash(frame->function) + frame->line;
}

/* The resolver has one copy of each file's name. */
static gboolean same_frame(const void *a, const void *b)
{
	const struct stack_frame *first = a, *second = b;

	return first->function == second->function && first->file == second->file &&
	       first->line == second->line && first->inlined == second->inlined;
}

static guint hash_stack(const void *item)
{
	const struct call_stack *stack = item;
	guint hash = 0;

	for (size_t i = 0; i < stack->depth; i++)
		hash = hash * 31 + g_direct_hash(stack->frames[i]);
	return hash;
}

static gboolean same_stack(const void *a, const void *b)
{
	const struct call_stack *first = a, *second = b;

	return first->depth == second->depth &&
	       !memcmp(first->frames, second->frames, first->depth * sizeof(void *));
}

/* Returns the member of @set that equals the @size bytes at @key, which are copied if it has none. */
static void *intern(GHashTable *set, const void *key, size_t size)
{
	void *member = g_hash_table_lookup(set, key);

	if (!member) {
		member = g_memdup2(key, size);
		g_hash_table_add(set, member);
	}
	return member;
}

/* A trace from lttng has no side files, and so no names. Its addresses still tell code apart. */
static const struct function *nameless(struct stacks *stacks, const struct function *unknown,
				       uint64_t address)
{
	struct function *function = g_hash_table_lookup(stacks->nameless,
							GSIZE_TO_POINTER(address));
	const size_t room = sizeof("0x0123456789abcdef");

	if (!function) {
		char *name;

		function = g_malloc(sizeof(*function) + room);
		name = (char *)(function + 1);
		g_snprintf(name, room, "0x%" PRIx64, address);
		*function = (struct function){ unknown->object, name, unknown->in_kernel };
		g_hash_table_insert(stacks->nameless, GSIZE_TO_POINTER(address), function);
	}
	return function;
}

static size_t stack_size(size_t depth)
{
	return sizeof(struct call_stack) + depth * sizeof(struct stack_frame *);
}

static void add_frame(struct stacks *stacks, const struct stack_frame *frame)
{
	if (stacks->building->depth == stacks->room) {
		stacks->room = 2 * stacks->room + 1;
		stacks->building = g_realloc(stacks->building, stack_size(stacks->room));
	}
	stacks->building->frames[stacks->building->depth++] = frame;
}

static void add_location(struct stacks *stacks, struct location location)
{
	const struct source_frame *source;
	size_t count;

	if (!stacks->analysis->side.folder)
		location.function = nameless(stacks, location.function, location.address);
	count = resolve_source(stacks->resolver, &location, &source);
	for (size_t i = 0; i < count; i++) {
		const struct stack_frame key = { source[i].function, source[i].file, source[i].line,
						 i + 1 < count };

		add_frame(stacks, intern(stacks->frames, &key, sizeof(key)));
	}
}

const struct thread *thread_of_event(const struct analysis *analysis, const struct event *event)
{
	const struct cpu *cpu = analysis->cpus->pdata[event->cpu];
	int32_t tid = event->kind == EVENT_SWITCH ? (int32_t)event_number(event, SWITCH_PREV_TID) :
						    event_tid(event);

	if (tid == NO_TID || (cpu->current && cpu->current->tid == tid))
		return cpu->current;
	return tid ? g_hash_table_lookup(analysis->thread_index, GINT_TO_POINTER(tid)) : cpu->idle;
}

/* Returns the pid under which the side files list the mappings of the event's process. */
static int32_t mapped_pid(const struct analysis *analysis, const struct event *event)
{
	const struct thread *thread;

	if (side_files_in_namespace(&analysis->side))
		return event_pid_in(event, analysis->side.mappings_pid_ns);
	thread = event_pid(event) == NO_TID ? thread_of_event(analysis, event) : NULL;
	if (!thread)
		return event_pid(event);
	return thread->process ? thread->process->pid : thread->tid;
}

struct location location_of_sample(struct stacks *stacks, const struct event *event)
{
	uint64_t address = (uint64_t)event_number(event, SAMPLE_IP);

	if (stacks->location_id == stacks->analysis->events)
		return stacks->location;
	stacks->location_id = stacks->analysis->events;
	if (event_number(event, SAMPLE_MODE) == MODE_KERNEL)
		stacks->location = resolve_kernel(stacks->resolver, event->time, address);
	else
		stacks->location = resolve_user(stacks->resolver, event->time,
						mapped_pid(stacks->analysis, event), address);
	return stacks->location;
}

/* @first is 1 if the innermost frame has been added already. */
static void add_kernel(struct stacks *stacks, const struct event *event,
		       const struct event_stacks *recorded, size_t first)
{
	for (size_t i = first; i < recorded->lengths[STACK_KERNEL]; i++) {
		/* A return address may be in the next line, or even the next function. */
		struct location location = resolve_kernel(stacks->resolver, event->time,
							  recorded->arrays[STACK_KERNEL][i] - !!i);

		/* A tracepoint calls its probes through such a function if it has several. */
		if (i || !g_str_has_prefix(location.function->name, "__traceiter_"))
			add_location(stacks, location);
	}
}

static enum cut unwind_copy(struct stacks *stacks, uint64_t time, int32_t pid,
			    const struct event_stacks *recorded)
{
	static const enum cut cuts[] = { [UNWIND_WHOLE] = CUT_NONE,
					 [UNWIND_COPY_ENDS] = CUT_SIZE,
					 [UNWIND_UNREADABLE] = CUT_UNREADABLE,
					 [UNWIND_NO_INFORMATION] = CUT_NO_INFORMATION };
	const struct stack_copy copy = { .regs = recorded->arrays[STACK_REGS],
					 .nr_regs = recorded->lengths[STACK_REGS],
					 .words = recorded->arrays[STACK_COPY],
					 .nr_words = recorded->lengths[STACK_COPY],
					 .has_holes = recorded->cut &
						      TALLYTRACE_ABI_CUT_UNREADABLE };
	uint64_t needed;
	enum cut cut = cuts[unwind(stacks->unwinder, time, pid, &copy, stacks->addresses, &needed)];

	if (cut == CUT_SIZE && needed > TALLYTRACE_STACK_COPY_MAX)
		return CUT_ANY_SIZE;
	if (cut == CUT_SIZE)
		stacks->needed = MAX(stacks->needed, needed);
	return cut;
}

/* Returns false if a return address is in no code. */
static bool add_caller(struct stacks *stacks, uint64_t time, int32_t pid, uint64_t address)
{
	struct code_mapping mapping;

	address--;
	if (stacks->analysis->side.folder &&
	    !resolve_mapping(stacks->resolver, time, pid, address, &mapping))
		return false;
	g_array_append_val(stacks->addresses, address);
	return true;
}

static enum cut follow_pointers(struct stacks *stacks, uint64_t time, int32_t pid,
				const struct event_stacks *recorded)
{
	const uint64_t *entries = recorded->arrays[STACK_USER];

	if (!recorded->lengths[STACK_USER])
		return recorded->cut & TALLYTRACE_ABI_CUT_UNREADABLE ? CUT_UNREADABLE : CUT_NONE;
	g_array_append_val(stacks->addresses, entries[0]);
	if (recorded->link && unwind_is_frameless(stacks->unwinder, time, pid, entries[0]))
		add_caller(stacks, time, pid, recorded->link);
	for (size_t i = 1; i < recorded->lengths[STACK_USER]; i++) {
		if (!add_caller(stacks, time, pid, entries[i]))
			return CUT_NO_POINTER;
	}
	return recorded->cut & TALLYTRACE_ABI_CUT_USER ? CUT_DEPTH : CUT_NONE;
}

static enum cut add_user(struct stacks *stacks, const struct event *event,
			 const struct event_stacks *recorded, size_t first)
{
	int32_t pid = mapped_pid(stacks->analysis, event);
	enum cut cut;

	g_array_set_size(stacks->addresses, 0);
	cut = (recorded->lengths[STACK_REGS] ? unwind_copy : follow_pointers)(stacks, event->time,
									      pid, recorded);
	for (size_t i = first; i < stacks->addresses->len; i++)
		add_location(stacks, resolve_user(stacks->resolver, event->time, pid,
						  g_array_index(stacks->addresses, uint64_t, i)));
	return cut;
}

static void add_recorded(struct stacks *stacks, const struct event *event,
			 const struct event_stacks *recorded)
{
	bool is_sample = event->kind == EVENT_SAMPLE;
	bool hit_user = is_sample && event_number(event, SAMPLE_MODE) != MODE_KERNEL;
	bool kernel_cut = !hit_user && recorded->cut & TALLYTRACE_ABI_CUT_KERNEL;
	enum cut cut;

	if (!hit_user)
		add_kernel(stacks, event, recorded, is_sample);
	if (kernel_cut)
		add_frame(stacks, &truncated);
	cut = add_user(stacks, event, recorded, hit_user);
	if (cut)
		add_frame(stacks, &truncated);
	stacks->count++;
	stacks->cuts[!cut && kernel_cut ? CUT_DEPTH : cut]++;
}

const struct call_stack *stack_of_event(struct stacks *stacks, const struct event *event)
{
	const struct event_stacks *recorded = event_stacks(event);
	size_t depth;

	if (stacks->stack_id == stacks->analysis->events)
		return stacks->stack;
	stacks->stack_id = stacks->analysis->events;
	stacks->building->depth = 0;
	if (event->kind == EVENT_SAMPLE)
		add_location(stacks, location_of_sample(stacks, event));
	if (recorded)
		add_recorded(stacks, event, recorded);
	depth = stacks->building->depth;
	stacks->stack = depth ? intern(stacks->stacks, stacks->building, stack_size(depth)) : NULL;
	return stacks->stack;
}

/* Every wait ends in these, so they say nothing of its cause. */
static bool is_scheduler(const struct function *function)
{
	return function->in_kernel && (g_str_has_prefix(function->name, "schedule") ||
				       g_str_has_prefix(function->name, "__schedule") ||
				       g_str_has_prefix(function->name, "io_schedule") ||
				       g_str_has_prefix(function->name, "trace_"));
}

/* As in perf's folded stacks, code that has no name goes by its file. */
static void append_name(GString *text, const struct function *function)
{
	if (strcmp(function->name, "[unknown]") != 0)
		g_string_append(text, function->name);
	else
		g_string_append_printf(text, *function->object == '[' ? "%s" : "[%s]",
				       function->object);
}

/* Returns the innermost frames on one line, without the scheduler's. */
static char *summarize(const struct call_stack *stack)
{
	GString *text = g_string_new(NULL);
	size_t at = 0, user = 0;

	while (at + 1 < stack->depth && is_scheduler(stack->frames[at]->function))
		at++;
	while (user < stack->depth && stack->frames[user]->function->in_kernel)
		user++;
	for (size_t shown = 0; at < stack->depth && shown < SUMMARY_FRAMES; shown++) {
		g_string_append(text, shown ? " < " : "");
		append_name(text, stack->frames[at++]->function);
		/* The way through the kernel says less than the program's own frames do. */
		if (at < user && user < stack->depth) {
			g_string_append(text, " < ...");
			at = user;
		}
	}
	return g_string_free(g_string_append(text, at < stack->depth ? " < ..." : ""), false);
}

char *stack_folded(const struct call_stack *stack)
{
	GString *text = g_string_new(NULL);

	for (size_t i = stack->depth; i-- > 0;) {
		size_t start = text->len;

		append_name(text, stack->frames[i]->function);
		g_strdelimit(text->str + start, ";", ':');
		g_string_append(text, i ? ";" : "");
	}
	return g_string_free(text, false);
}

void stack_put(struct table *table, const struct call_stack *stack)
{
	g_autofree char *summary = summarize(stack);
	g_autofree char *folded = stack_folded(stack);

	table_put(table, STYLE_TEXT, text_cell(summary), "where");
	table_put(table, STYLE_TEXT | DETAIL, text_cell(folded), "stack");
}

static void *create(struct analysis *analysis)
{
	struct stacks *stacks = g_new0(struct stacks, 1);

	stacks->analysis = analysis;
	stacks->resolver = resolver_create(&analysis->side, analysis->options.symfs,
					   analysis->notes);
	stacks->unwinder = unwinder_create(stacks->resolver);
	stacks->frames = g_hash_table_new_full(hash_frame, same_frame, free, NULL);
	stacks->stacks = g_hash_table_new_full(hash_stack, same_stack, free, NULL);
	stacks->nameless = g_hash_table_new_full(NULL, NULL, NULL, free);
	stacks->addresses = g_array_new(false, false, sizeof(uint64_t));
	stacks->building = g_malloc0(stack_size(0));
	return stacks;
}

static void finish(void *state)
{
	const struct stacks *stacks = state;
	g_autofree char *size = g_strdup_printf(
		"where the copy ends; raise its size, as with --call-graph dwarf,%d",
		TALLYTRACE_STACK_COPY_MAX /
			(stacks->needed > TALLYTRACE_STACK_COPY_MAX / 3 ? 1 : 2));
	const char *const reasons[CUTS] = {
		[CUT_SIZE] = size,
		[CUT_ANY_SIZE] = "where even the largest copy, of 65536 bytes, would end",
		[CUT_DEPTH] =
			"at the limit of 128 frames; --call-graph dwarf has none for a program's frames",
		[CUT_UNREADABLE] = "where the program's stack or its registers could not be read",
		[CUT_NO_INFORMATION] =
			"in code with no frame pointer, and whose file or call frame information was not found",
		[CUT_NO_POINTER] = "in code with no frame pointer; record with --call-graph dwarf",
	};

	resolver_finish(stacks->resolver);
	for (size_t cut = CUT_NONE + 1; cut < CUTS; cut++) {
		if (stacks->cuts[cut])
			add_note(stacks->analysis->notes,
				 "%" PRIu64 " of %" PRIu64
				 " stacks were cut short, and are marked [truncated], %s.",
				 stacks->cuts[cut], stacks->count, reasons[cut]);
	}
}

static void destroy(void *state)
{
	struct stacks *stacks = state;

	free(stacks->building);
	g_array_unref(stacks->addresses);
	g_hash_table_unref(stacks->nameless);
	g_hash_table_unref(stacks->stacks);
	g_hash_table_unref(stacks->frames);
	unwinder_destroy(stacks->unwinder);
	resolver_destroy(stacks->resolver);
	free(stacks);
}

struct stacks *stacks_of(struct analysis *analysis)
{
	static const struct pass pass = { .create = create, .finish = finish, .destroy = destroy };

	return analysis_pass_state(analysis, &pass) ?: analysis_add_pass(analysis, &pass, NULL);
}
