// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <string.h>

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "trace/facts.h"
#include "trace/field-text.h"
#include "trace/field-value.h"

#define ELEMENTS_MAX 32
#define ERRNO_MAX    4095
#define ERESTARTSYS  512

/* Returns NULL if @value is no error. x86-64 and arm64 number their errors alike. */
static const char *errno_name(int64_t value)
{
	/* Programs never see these, so the C library has no names for them, but a trace does. */
	static const char *const internal[] = { "ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND",
						"ENOIOCTLCMD", "ERESTART_RESTARTBLOCK" };

	if (value >= 0 || value < -ERRNO_MAX)
		return NULL;
	if (-value >= ERESTARTSYS && -value < ERESTARTSYS + (int64_t)G_N_ELEMENTS(internal))
		return internal[-value - ERESTARTSYS];
	return strerrorname_np((int)-value);
}

static const char *first_label(const struct bt_field *field)
{
	bt_field_class_enumeration_mapping_label_array labels = NULL;
	uint64_t count = 0;

	if (field_is(field, BT_FIELD_CLASS_TYPE_UNSIGNED_ENUMERATION))
		bt_field_enumeration_unsigned_get_mapping_labels(field, &labels, &count);
	else if (field_is(field, BT_FIELD_CLASS_TYPE_SIGNED_ENUMERATION))
		bt_field_enumeration_signed_get_mapping_labels(field, &labels, &count);
	return count ? labels[0] : NULL;
}

static void put_integer(GString *out, const struct bt_field *field, const char *name)
{
	static const char *const results[] = { "ret", "retval", "res", "result",
					       "err", "error",	NULL };
	const struct bt_field_class *class = bt_field_borrow_class_const(field);
	uint64_t value = field_integer(field);
	const char *meaning = first_label(field);
	const char *error = g_strv_contains(results, name) ? errno_name((int64_t)value) : NULL;

	if (!error && bt_field_class_integer_get_preferred_display_base(class) == 16)
		g_string_append_printf(out, "0x%" PRIx64, value);
	else if (error || field_is(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		g_string_append_printf(out, "%" PRId64, (int64_t)value);
	else
		g_string_append_printf(out, "%" PRIu64, value);
	if (meaning || error)
		g_string_append_printf(out, " (%s)", meaning ?: error);
}

/* NOLINTBEGIN(misc-no-recursion): fields nest only as deeply as the library has parsed them. */
static void put_value(GString *out, const struct bt_field *field, const char *name);

static void put_members(GString *out, const struct bt_field *structure)
{
	const struct bt_field_class *class = bt_field_borrow_class_const(structure);
	const char *separator = "";

	for (uint64_t i = 0; i < bt_field_class_structure_get_member_count(class); i++) {
		const char *name = bt_field_class_structure_member_get_name(
			bt_field_class_structure_borrow_member_by_index_const(class, i));

		/* LTTng stores the length of the sequence X in a field _X_length before it. */
		if ((name[0] == '_' && g_str_has_suffix(name, "_length")) ||
		    g_str_has_prefix(name, "callstack_"))
			continue;
		g_string_append_printf(out, "%s%s=", separator, name);
		put_value(out, bt_field_structure_borrow_member_field_by_index_const(structure, i),
			  name);
		separator = " ";
	}
}

static void put_elements(GString *out, const struct bt_field *array)
{
	uint64_t length = bt_field_array_get_length(array);

	for (uint64_t i = 0; i < MIN(length, ELEMENTS_MAX); i++) {
		g_string_append(out, i ? ", " : "");
		put_value(out, bt_field_array_borrow_element_field_by_index_const(array, i), "");
	}
	if (length > ELEMENTS_MAX)
		g_string_append_printf(out, ", and %" PRIu64 " more", length - ELEMENTS_MAX);
}

static void put_value(GString *out, const struct bt_field *field, const char *name)
{
	if (field_is(field, BT_FIELD_CLASS_TYPE_INTEGER)) {
		put_integer(out, field, name);
	} else if (field_is(field, BT_FIELD_CLASS_TYPE_STRING)) {
		g_string_append_printf(out, "\"%s\"", field_string(field));
	} else if (field_is(field, BT_FIELD_CLASS_TYPE_ARRAY)) {
		g_string_append_c(out, '[');
		put_elements(out, field);
		g_string_append_c(out, ']');
	} else if (field_is(field, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
		g_string_append_c(out, '{');
		put_members(out, field);
		g_string_append_c(out, '}');
	} else if (field_is(field, BT_FIELD_CLASS_TYPE_VARIANT)) {
		put_value(out, bt_field_variant_borrow_selected_option_field_const(field), name);
	} else {
		/* No kernel tracer writes the other types, such as floating-point numbers. */
		g_string_append(out, "...");
	}
}

/* NOLINTEND(misc-no-recursion) */

char *payload_text(const struct bt_field *payload)
{
	GString *out = g_string_new(NULL);

	if (payload)
		put_members(out, payload);
	return g_string_free(out, false);
}

char *task_state_text(int64_t state, unsigned int kernel_version)
{
	/* These are the letters of ps, by bit. Before Linux 4.14, only the first four were the same. */
	static const char *const names[] = { "S (sleeping)", "D (uninterruptible)",
					     "T (stopped)",  "t (traced)",
					     "X (dead)",     "Z (zombie)",
					     "P (parked)",   "I (idle)" };
	size_t known = kernel_version < LINUX_VERSION(4, 14) ? 4 : G_N_ELEMENTS(names);

	for (size_t bit = 0; bit < known; bit++) {
		if (state & (1 << bit))
			return g_strdup(names[bit]);
	}
	return g_strdup_printf("%" PRId64, state);
}
