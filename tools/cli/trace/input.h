/* SPDX-License-Identifier: MIT */
/* Opens a trace with libbabeltrace2's CTF component, and salvages it if that refuses it. */
#ifndef TALLYTRACE_TRACE_INPUT_H
#define TALLYTRACE_TRACE_INPUT_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "trace/salvage.h"

struct input {
	struct bt_graph *graph; /* made by input_open(), and released by the caller */
	struct salvage salvage;
	GPtrArray *notes; /* where damage is described */
};

/* Returns NULL if libbabeltrace2 has no plugin for CTF. */
const struct bt_component_class_source *input_find_class(void);
/* Asks the libbabeltrace2 that is loaded, which may be later than the one that we were built with. */
bool input_can_read_ctf_2(void);
/* Adds the trace, or else a repaired copy, to a new graph. Returns NULL after an error message. */
const struct bt_component_source *input_open(struct input *input, const char *folder,
					     const struct bt_component_class_source *class);
/* Takes @error, and gives its first cause without the addresses that follow its colon. */
char *input_error_text(const struct bt_error *error);

#endif
