// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "sample.h"

const struct sample sample_event = {
	.tiny = -2,
	.byte = 200,
	.half = -300,
	.port = __builtin_bswap16(8080),
	.prev_tid = 1,
	.flags = 0x80000005,
	.wide = -5000000000,
	.address = 0xffff800000001000,
	.state = 1,
	.v = { 10, -20, 300 },
	.comm = { 'b', 'a', 's', 'h' },
	.s = "a*b\\x",
	.list_length = 2,
	.list = { 7, -70000 },
	.note_length = 3,
	.note = { 'h', 'i', '\0' },
	.last = 99,
};

static const struct ctf_label states[] = { { "idle", 0, 0 }, { "busy", 1, 1 } };

static const struct ctf_field fields[] = {
	CTF_INT(s8, "tiny"),
	CTF_INT(u8, "byte"),
	CTF_INT(s16, "half"),
	CTF_INT(u16, "port", .is_big_endian = true),
	CTF_INT(s32, "prev_tid"),
	CTF_HEX(u32, "flags"),
	CTF_INT(s64, "wide"),
	CTF_HEX(u64, "address"),
	CTF_LABELLED(s32, "state", states),
	CTF_ARR(s16, "v", 3),
	CTF_TEXT("comm", 4),
	CTF_STR("s"),
	CTF_SEQ(u8, s32, "list"),
	CTF_SEQ(u16, u8, "note", .is_text = true),
	CTF_INT(s32, "last"),
};

static const struct {
	struct ctf_field field;
	size_t offset;
} variables[] = {
	{ CTF_INT(s32, "tid"), offsetof(struct lttng_frame, tid) },
	{ CTF_TEXT("procname", 16), offsetof(struct lttng_frame, procname) },
	{ CTF_TEXT("oversized", FILTER_MAX_VARIABLE_BYTES + 1) },
};

static void read_variable(void *value, struct lttng_frame *frame, unsigned long i)
{
	memcpy(value, (u8 *)frame + variables[i].offset, ctf_fixed_size(&variables[i].field));
	frame->nr_reads++;
}

static bool find_variable(const char *name, void *data, struct filter_variable *found)
{
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		if (!strcmp(name, variables[i].field.name)) {
			*found = (struct filter_variable){ &variables[i].field, read_variable, i };
			return true;
		}
	}
	return false;
}

const struct filter_symbols sample_symbols = { fields, ARRAY_SIZE(fields), find_variable };
