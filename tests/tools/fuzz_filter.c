// SPDX-License-Identifier: MIT
/* Any text gives an error, or else bytecode that the module takes as well-formed. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "captures.h"
#include "engine.h"
#include "filter.h"

static void check_filter(const char *text)
{
	const struct lttng_abi_bytecode *code;
	struct tallytrace_filter *filter;

	if (tallytrace_filter_create(text, &filter))
		return;
	code = filter->bytecode;
	/* The size of its stack is the module's own limit. */
	if (engine_filter(code->data, code->size, code->relocations) == MALFORMED &&
	    !strstr(engine_reason(), "values on the stack")) {
		warnx("%s", engine_reason());
		abort();
	}
	for (unsigned int i = 0; tallytrace_filter_context(filter, i); i++) {
		if (!*tallytrace_filter_context(filter, i))
			abort();
	}
	tallytrace_filter_destroy(filter);
}

static void check_capture(const char *text)
{
	struct lttng_abi_bytecode *code;
	uint8_t packed[256];

	if (tt_compile_capture(text, &code))
		return;
	if (!engine_capture(code->data, code->size, code->relocations, packed, sizeof(packed)))
		abort();
	free(code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size), field[TALLYTRACE_NAME_SIZE];
	int64_t values[TALLYTRACE_CAPTURES_MAX];

	check_filter(text);
	check_capture(text);
	/* The library's other two parsers get the same input. */
	tallytrace_counter_field(text, TALLYTRACE_VIEW_CPU, field, sizeof(field));
	tt_captures_decode(data, size, values, ARRAY_SIZE(values));
	for (unsigned int i = 0; i < ARRAY_SIZE(values); i++) {
		size_t length;
		const char *text = tt_captures_text(data, size, i, &length);

		if (text && text + length > (const char *)data + size)
			abort();
	}
	free(text);
	return 0;
}
