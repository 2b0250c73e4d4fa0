/* SPDX-License-Identifier: MIT */
/* Building JSON objects with json-c. */
#ifndef TALLYTRACE_UTIL_JSON_PUT_H
#define TALLYTRACE_UTIL_JSON_PUT_H

#include <json-c/json.h>

#include "util/memory.h"

/* Takes @value, and ends the program if memory has run out. */
static inline void json_put(struct json_object *object, const char *key, struct json_object *value)
{
	must(json_object_object_add(object, key, must(value)) ? NULL : object);
}

#endif
