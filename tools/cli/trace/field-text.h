/* SPDX-License-Identifier: MIT */
/* Writes the fields of any event as people read them. */
#ifndef TALLYTRACE_TRACE_FIELD_TEXT_H
#define TALLYTRACE_TRACE_FIELD_TEXT_H

#include <stdint.h>

#include <babeltrace2/babeltrace.h>

/* Returns "name=value ...", to be freed. @payload may be NULL. */
char *payload_text(const struct bt_field *payload);
/* Returns a prev_state that is not runnable as a text such as "S (sleeping)", to be freed. */
char *task_state_text(int64_t state, unsigned int kernel_version);

#endif
