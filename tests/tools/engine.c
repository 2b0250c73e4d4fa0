// SPDX-License-Identifier: GPL-2.0-only
#include <linux/err.h>

#include "engine.h"
#include "sample.h"

static struct lttng_frame frame = { .tid = 42, .procname = "worker-7" };
static struct filter_reason why;

const char *engine_reason(void)
{
	return why.text;
}

enum verdict engine_filter(const uint8_t *data, uint32_t size, uint32_t relocations)
{
	struct filter_code *code = filter_code_create(data, size, relocations, FILTER_PREDICATE,
						      &why);
	struct filter_program *program;
	enum verdict verdict = UNBOUND;

	if (IS_ERR(code))
		return MALFORMED;
	program = filter_bind(code, &sample_symbols, &why);
	if (!IS_ERR(program)) {
		const u8 *payload = (const u8 *)&sample_event;

		verdict = REJECTED + filter_accepts(program, payload, sizeof(sample_event), &frame);
		filter_program_destroy(program);
	}
	filter_code_destroy(code);
	return verdict;
}

size_t engine_capture(const uint8_t *data, uint32_t size, uint32_t relocations, uint8_t *out,
		      size_t room)
{
	struct filter_code *code = filter_code_create(data, size, relocations, FILTER_CAPTURE,
						      &why);
	struct filter_program *programs[2];
	size_t length;

	if (IS_ERR(code))
		return 0;
	programs[0] = filter_bind(code, &sample_symbols, &why);
	programs[1] = programs[0] = IS_ERR(programs[0]) ? NULL : programs[0];
	length = filter_capture(programs, 2, (const u8 *)&sample_event, sizeof(sample_event),
				&frame, out, room);
	filter_program_destroy(programs[0]);
	filter_code_destroy(code);
	return length;
}
