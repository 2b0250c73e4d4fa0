// SPDX-License-Identifier: MIT
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "trace/schema.h"
#include "util/message.h"

/*
 * The first rule that fits an event gives its kind, and what "*" matches is the subject. A field
 * is an integer, or text if "$" comes first. "#" asks for an integer's label, and "?" marks a field
 * that may be missing.
 */
static const struct rule {
	const char *pattern;
	enum event_kind kind;
	const char *fields[EVENT_SLOTS];
} rules[] = {
	{ "sched_switch",
	  EVENT_SWITCH,
	  { "$prev_comm", "prev_tid", "prev_state", "$next_comm", "next_tid", "?next_prio" } },
	{ "sched_waking", EVENT_WAKEUP, { "tid", "?target_cpu" } },
	{ "sched_wakeup", EVENT_WAKEUP, { "tid", "?target_cpu" } },
	{ "sched_migrate_task", EVENT_MIGRATE, { "tid", "orig_cpu", "dest_cpu" } },
	{ "timer_hrtimer_expire_entry", EVENT_TIMER_ENTRY, {} },
	{ "timer_hrtimer_expire_exit", EVENT_TIMER_EXIT, {} },
	{ "block_rq_complete", EVENT_DISK_DONE, {} },
	{ "sched_process_fork",
	  EVENT_FORK,
	  { "parent_tid", "?parent_pid", "$child_comm", "child_tid", "?child_pid" } },
	{ "sched_process_exec", EVENT_EXEC, { "tid", "old_tid", "$filename" } },
	{ "sched_process_exit", EVENT_EXIT, {} },
	{ "lttng_statedump_process_state", EVENT_STATE, { "tid", "pid", "$name", "type", "?cpu" } },
	{ "lttng_counter_gap", EVENT_GAP, { "$counter", "number", "#reason", "end" } },
	{ "*syscall_entry_unknown", EVENT_CALL_ENTRY, { NULL, "id" } },
	{ "*syscall_exit_unknown", EVENT_CALL_EXIT, { "ret", "id" } },
	{ "syscall_entry_*", EVENT_CALL_ENTRY, {} },
	{ "syscall_exit_*", EVENT_CALL_EXIT, { "?ret" } },
	{ "compat_syscall_entry_*", EVENT_CALL_ENTRY, {} },
	{ "compat_syscall_exit_*", EVENT_CALL_EXIT, { "?ret" } },
	{ "irq_handler_entry", EVENT_IRQ_ENTRY, { "irq", "$name" } },
	{ "irq_handler_exit", EVENT_IRQ_EXIT, { "irq" } },
	{ "x86_irq_vectors_*_entry", EVENT_IRQ_ENTRY, { "vector" } },
	{ "x86_irq_vectors_*_exit", EVENT_IRQ_EXIT, { "vector" } },
	{ "irq_softirq_entry", EVENT_SOFTIRQ_ENTRY, { "vec" } },
	{ "irq_softirq_exit", EVENT_SOFTIRQ_EXIT, { "vec" } },
	/* These are their names before LTTng 2.8. */
	{ "softirq_entry", EVENT_SOFTIRQ_ENTRY, { "vec" } },
	{ "softirq_exit", EVENT_SOFTIRQ_EXIT, { "vec" } },
	{ "hrtimer_expire_entry", EVENT_TIMER_ENTRY, {} },
	{ "hrtimer_expire_exit", EVENT_TIMER_EXIT, {} },
	{ "tallytrace_mark", EVENT_MARK, { "$name", "value" } },
	{ "tallytrace_span_begin", EVENT_SPAN_BEGIN, { "$name", "value" } },
	{ "tallytrace_span_end", EVENT_SPAN_END, { "$name", "value" } },
	{ "cgroup_mkdir", EVENT_CGROUP, { "root", "id", "$path" } },
	{ "cgroup_rmdir", EVENT_CGROUP, { "root", "id", "$path" } },
	{ "*_entry", EVENT_FUNCTION_ENTRY, { "ip", "?sp", "parent_ip" } },
	{ "*_exit", EVENT_FUNCTION_EXIT, { "ip", "?sp", "parent_ip" } },
	{ "*_return", EVENT_FUNCTION_EXIT, { "ip", "?sp", "parent_ip" } },
	{ "*_entry", EVENT_FUNCTION_ENTRY, { "ip", "sp", NULL, "?first" } },
	{ "*_exit", EVENT_FUNCTION_EXIT, { "ip", "sp" } },
	{ "*", EVENT_SAMPLE, { "ip", "mode", "period", "throttled" } },
};

/*
 * Before LTTng 2.6, one event ends every call. These rules serve only beside that event, since a
 * kprobe may have such a name too.
 */
#define ANY_CALL_EXIT "exit_syscall"

static const struct rule old_call_rules[] = {
	{ ANY_CALL_EXIT, EVENT_CALL_EXIT, { "ret" } },
	{ "*sys_unknown", EVENT_CALL_ENTRY, { NULL, "id" } },
	{ "sys_*", EVENT_CALL_ENTRY, {} },
	{ "compat_sys_*", EVENT_CALL_ENTRY, {} },
};

static uint64_t member_count(const struct bt_field_class *structure)
{
	return structure ? bt_field_class_structure_get_member_count(structure) : 0;
}

/* Returns NULL if the member is not of the wanted type. */
static const char *member_name(const struct bt_field_class *structure, uint64_t place, bool text)
{
	const struct bt_field_class_structure_member *member =
		bt_field_class_structure_borrow_member_by_index_const(structure, place);
	bt_field_class_type type = bt_field_class_get_type(
		bt_field_class_structure_member_borrow_field_class_const(member));

	if (!bt_field_class_type_is(type, text ? BT_FIELD_CLASS_TYPE_STRING :
						 BT_FIELD_CLASS_TYPE_INTEGER))
		return NULL;
	return bt_field_class_structure_member_get_name(member);
}

static int find_member(const struct bt_field_class *structure, const char *wanted)
{
	for (uint64_t place = 0; place < member_count(structure); place++) {
		const char *name = member_name(structure, place, *wanted == '$');

		if (name && !strcmp(name, wanted + strspn(wanted, "$#?")))
			return (int)place;
	}
	return -1;
}

static bool apply_rule(struct event_type *type, const struct rule *rule)
{
	const struct bt_field_class *payload =
		bt_event_class_borrow_payload_field_class_const(type->class);
	const char *star = strchr(rule->pattern, '*');

	if (fnmatch(rule->pattern, type->name, 0))
		return false;
	for (size_t slot = 0; slot < EVENT_SLOTS; slot++) {
		const char *field = rule->fields[slot];

		type->slots[slot] = field ? find_member(payload, field) : -1;
		type->forms[slot] = !field || !strchr("$#", *field) ? FORM_NUMBER :
				    *field == '$'		    ? FORM_TEXT :
								      FORM_LABEL;
		if (field && *field != '?' && type->slots[slot] < 0)
			return false;
	}
	type->kind = rule->kind;
	if (star && (star != rule->pattern || star[1] == '_'))
		type->subject = g_strdup_printf(
			"%s%.*s", g_str_has_prefix(rule->pattern, "compat_") ? "compat_" : "",
			(int)(strlen(type->name) - strlen(rule->pattern) + 1),
			type->name + (star - rule->pattern));
	return true;
}

static struct event_type *read_type(const struct channel *channel,
				    const struct bt_event_class *class, GPtrArray *notes)
{
	struct event_type *type = g_malloc0(sizeof(*type));

	type->class = class;
	type->channel = channel;
	type->name = bt_event_class_get_name(class) ?: "";
	stack_fields_find(&type->stack_fields, class);
	for (size_t i = 0; channel->old_calls && i < G_N_ELEMENTS(old_call_rules); i++) {
		if (apply_rule(type, &old_call_rules[i]))
			return type;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
		if (apply_rule(type, &rules[i]))
			return type;
		if (!strcmp(rules[i].pattern, type->name))
			add_note(notes, "The event %s lacks LTTng's fields, and was not used.",
				 type->name);
	}
	memset(type->slots, -1, sizeof(type->slots));
	return type;
}

/*
 * With only one end of an interrupt, all that follows its entry would be charged to it, so such an
 * event is ignored.
 */
static void require_partner(struct event_type *type, struct event_type *const *others, size_t count,
			    GPtrArray *notes)
{
	const char *end = strrchr(type->name, '_');
	char *partner = g_strdup_printf("%.*s%s", (int)(end - type->name), type->name,
					strcmp(end, "_entry") ? "_entry" : "_exit");
	bool found = false;

	for (size_t i = 0; !found && i < count; i++)
		found = !strcmp(others[i]->name, partner);
	if (!found) {
		add_note(
			notes,
			"The trace has %s but not %s, so those interrupts are charged to what they interrupted.",
			type->name, partner);
		type->kind = EVENT_OTHER;
	}
	free(partner);
}

/*
 * Returns the context's name if it is a counter. A counter can have any name, even that of another
 * context, but no other context is a 64-bit integer.
 */
static const char *counter_name(const struct bt_field_class *context, uint64_t place)
{
	const char *name = member_name(context, place, false);
	const struct bt_field_class *class =
		bt_field_class_structure_member_borrow_field_class_const(
			bt_field_class_structure_borrow_member_by_index_const(context, place));

	return name && bt_field_class_integer_get_field_value_range(class) == 64 ? name : NULL;
}

static int find_context(const struct bt_field_class *context, const char *wanted)
{
	int place = find_member(context, wanted);

	return place >= 0 && counter_name(context, (uint64_t)place) ? -1 : place;
}

static bool is_cpu_view(const char *field)
{
	return field && g_str_has_prefix(field, "perf_") &&
	       !g_str_has_prefix(field, "perf_thread_") && !g_str_has_prefix(field, "perf_call_");
}

static void read_channel(struct schema *schema, const struct bt_stream_class *class,
			 GPtrArray *notes)
{
	const struct bt_field_class *packet =
		bt_stream_class_borrow_packet_context_field_class_const(class);
	const struct bt_field_class *context =
		bt_stream_class_borrow_event_common_context_field_class_const(class);
	uint64_t count = bt_stream_class_get_event_class_count(class);
	struct channel *channel = g_malloc0(sizeof(*channel));
	size_t first = schema->types->len;

	g_ptr_array_add(schema->channels, channel);
	channel->class = class;
	channel->cpu_id = find_member(packet, "cpu_id");
	channel->counter_gaps = find_member(packet, "counter_gaps");
	channel->tid = find_context(context, "tid");
	channel->pid = find_context(context, "pid");
	channel->procname = find_member(context, "$procname");
	channel->vpid = find_member(context, "vpid");
	channel->pid_ns = find_member(context, "pid_ns");
	channel->cgroup = find_context(context, "cgroup_id");
	for (uint64_t place = 0; place < member_count(context); place++)
		channel->counters += is_cpu_view(counter_name(context, place));
	for (uint64_t i = 0; i < count; i++) {
		const char *name = bt_event_class_get_name(
			bt_stream_class_borrow_event_class_by_index_const(class, i));

		channel->old_calls |= name && !strcmp(name, ANY_CALL_EXIT);
	}
	for (uint64_t i = 0; i < count; i++)
		g_ptr_array_add(
			schema->types,
			read_type(channel,
				  bt_stream_class_borrow_event_class_by_index_const(class, i),
				  notes));
	for (size_t i = first; i < schema->types->len; i++) {
		struct event_type *type = schema->types->pdata[i];

		if (type->kind >= EVENT_IRQ_ENTRY && type->kind <= EVENT_SOFTIRQ_EXIT)
			require_partner(type, (struct event_type **)schema->types->pdata + first,
					count, notes);
		type->number = i;
		channel->has[type->kind] = true;
		g_hash_table_insert(schema->type_index, (void *)type->class, type);
	}
}

/*
 * Ranks the channels: context switches matter most, then counters, then system calls. Returns 0 for
 * one that cannot be charged.
 */
static size_t charge_priority(const struct channel *channel)
{
	if (channel->cpu_id < 0 ||
	    !bt_stream_class_borrow_default_clock_class_const(channel->class))
		return 0;
	return 1 + ((size_t)channel->has[EVENT_SWITCH] << 24) + (channel->counters << 1) +
	       channel->has[EVENT_CALL_ENTRY];
}

static void read_counters(struct channel *channel, struct metrics *metrics, GPtrArray *notes)
{
	const struct bt_field_class *context =
		bt_stream_class_borrow_event_common_context_field_class_const(channel->class);
	unsigned int bit = 0;

	memset(channel->call_views, -1, sizeof(channel->call_views));
	for (uint64_t place = 0; place < member_count(context); place++) {
		const char *field = counter_name(context, place);

		if (!field)
			continue;
		bit++;
		if (!is_cpu_view(field) || metric_find(metrics, field) >= 0)
			continue;
		if (metrics->count == METRICS_MAX) {
			add_note(notes, "%s was left out: a report holds %d counters.", field,
				 METRICS_MAX - METRIC_COUNTERS);
			continue;
		}
		channel->cpu_views[metrics->count] = (int)place;
		channel->fields[metrics->count] = field;
		channel->gap_bits[metrics->count] = bit - 1;
		metrics->names[metrics->count++] = metric_name(field);
	}
	for (uint64_t place = 0; place < member_count(context); place++) {
		const char *field = counter_name(context, place);
		int metric = field && g_str_has_prefix(field, "perf_") ?
				     metric_find(metrics, field) :
				     -1;

		if (field && metric < 0 && !is_cpu_view(field))
			add_note(notes,
				 "%s was left out: a report needs the counter's perf_cpu field.",
				 field);
		else if (metric >= 0 && g_str_has_prefix(field, "perf_call_"))
			channel->call_views[metric] = (int)place;
	}
}

static char *environment(const struct bt_trace *trace, const char *name)
{
	const struct bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace,
											     name);

	if (value && bt_value_is_signed_integer(value))
		return g_strdup_printf("%" PRId64, bt_value_integer_signed_get(value));
	return value && bt_value_is_string(value) ? g_strdup(bt_value_string_get(value)) : NULL;
}

static unsigned int kernel_version(const char *release)
{
	char *rest;
	unsigned long major = strtoul(release, &rest, 10);

	return major && *rest == '.' ? LINUX_VERSION(major, strtoul(rest + 1, NULL, 10)) : UINT_MAX;
}

static bool read_environment(const struct bt_trace *trace, const char *folder,
			     struct trace_facts *facts)
{
	char *tracer = environment(trace, "tracer_name");
	char *major = environment(trace, "tracer_major");
	char *minor = environment(trace, "tracer_minor");
	bool known = tracer && !strcmp(tracer, "lttng-modules");

	facts->host = environment(trace, "hostname") ?: g_strdup("unknown");
	facts->kernel = environment(trace, "kernel_release") ?: g_strdup("unknown");
	facts->kernel_version = kernel_version(facts->kernel);
	facts->tracer = environment(trace, "tracer_implementation");
	if (!facts->tracer)
		facts->tracer = g_strdup_printf("lttng-modules %s.%s", major ?: "?", minor ?: "?");
	if (!known)
		complain(
			"%s was made by %s, not by Tallytrace or lttng-modules; babeltrace2 can print it",
			folder, tracer ?: "an unknown tracer");
	free(minor);
	free(major);
	free(tracer);
	return known;
}

int channel_metric(const struct channel *channel, const char *field)
{
	for (int i = METRIC_COUNTERS; i < METRICS_MAX && channel->fields[i]; i++) {
		if (!strcmp(channel->fields[i], field))
			return i;
	}
	return -1;
}

static uint64_t read_at_switch(const struct bt_trace *trace, const struct channel *channel)
{
	char *fields = environment(trace, "read_at_switch"), *rest = fields;
	uint64_t metrics = 0;

	while (rest) {
		int metric = channel_metric(channel, strsep(&rest, " "));

		metrics |= metric < 0 ? 0 : METRIC_BIT(metric);
	}
	free(fields);
	return metrics;
}

static uint64_t clock_offset(const struct channel *channel)
{
	int64_t offset;

	if (bt_clock_class_cycles_to_ns_from_origin(
		    bt_stream_class_borrow_default_clock_class_const(channel->class), 0, &offset))
		return 0;
	return (uint64_t)MAX(offset, 0);
}

static void destroy_type(void *type)
{
	free(((struct event_type *)type)->subject);
	free(type);
}

bool schema_read(struct schema *schema, const struct bt_trace *trace, const char *folder,
		 struct trace_facts *facts, GPtrArray *notes)
{
	const struct bt_trace_class *class = bt_trace_borrow_class_const(trace);
	size_t best = 0;

	schema->channels = g_ptr_array_new_with_free_func(free);
	schema->types = g_ptr_array_new_with_free_func(destroy_type);
	schema->type_index = g_hash_table_new(NULL, NULL);
	if (!read_environment(trace, folder, facts))
		return false;
	for (uint64_t i = 0; i < bt_trace_class_get_stream_class_count(class); i++)
		read_channel(schema, bt_trace_class_borrow_stream_class_by_index_const(class, i),
			     notes);
	for (size_t i = 0; i < schema->channels->len; i++) {
		if (charge_priority(schema->channels->pdata[i]) > best) {
			schema->charged = schema->channels->pdata[i];
			best = charge_priority(schema->charged);
		}
	}
	if (!schema->charged) {
		complain("%s is not a kernel trace: its packets have no cpu_id or no clock",
			 folder);
		return false;
	}
	memcpy(facts->has, schema->charged->has, sizeof(facts->has));
	facts->has_cgroups = schema->charged->cgroup >= 0;
	facts->clock_offset = clock_offset(schema->charged);
	for (size_t i = 0; i < schema->types->len; i++) {
		const struct event_type *type = schema->types->pdata[i];

		facts->has_switch_stacks |= type->kind == EVENT_SWITCH &&
					    type->stack_fields.present;
	}
	metrics_init(&facts->metrics);
	read_counters(schema->charged, &facts->metrics, notes);
	facts->at_switch = read_at_switch(trace, schema->charged);
	return true;
}

void schema_clear(struct schema *schema)
{
	g_clear_pointer(&schema->type_index, g_hash_table_unref);
	g_clear_pointer(&schema->types, g_ptr_array_unref);
	g_clear_pointer(&schema->channels, g_ptr_array_unref);
}

const struct channel *schema_channel(const struct schema *schema,
				     const struct bt_stream_class *class)
{
	for (size_t i = 0; i < schema->channels->len; i++) {
		const struct channel *channel = schema->channels->pdata[i];

		if (channel->class == class)
			return channel;
	}
	return NULL;
}

struct event_type *schema_type(const struct schema *schema, const struct bt_event_class *class)
{
	return g_hash_table_lookup(schema->type_index, class);
}
