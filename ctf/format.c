// SPDX-License-Identifier: GPL-2.0-only
/* The values that both formats of metadata write in the same way. */
#include "ctf/format.h"

void ctf_put_bound(struct ctf_text *text, const struct ctf_field *field, s64 value)
{
	if (field->is_signed)
		ctf_printf(text, "%lld", (long long)value);
	else
		ctf_printf(text, "%llu", (unsigned long long)value);
}

bool ctf_is_range(const struct ctf_field *field, const struct ctf_label *label)
{
	return field->is_signed ? label->last > label->first : (u64)label->last > (u64)label->first;
}

void ctf_put_uuid(struct ctf_text *text, const u8 *uuid)
{
	for (int i = 0; i < TALLYTRACE_UUID_SIZE; i++)
		ctf_printf(text, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", uuid[i]);
}

struct ctf_offset ctf_clock_offset(const struct ctf_trace *trace)
{
	/* The cycles are unsigned, and a machine with no RTC can be behind its own uptime. */
	long long seconds = trace->clock_offset_ns / CTF_CLOCK_HZ -
			    (trace->clock_offset_ns % CTF_CLOCK_HZ < 0);

	return (struct ctf_offset){ seconds, trace->clock_offset_ns - seconds * CTF_CLOCK_HZ };
}

struct ctf_header_layout ctf_header_layout(enum ctf_header form)
{
	if (form == CTF_HEADER_COMPACT)
		return (struct ctf_header_layout){ CTF_COMPACT_ID_BITS, 32 - CTF_COMPACT_ID_BITS,
						   CTF_COMPACT_ESCAPE };
	return (struct ctf_header_layout){ 16, 32, CTF_LARGE_ESCAPE };
}

void ctf_put_env_value(struct ctf_text *text, const struct ctf_env *entry)
{
	if (entry->string)
		ctf_quote(text, entry->string);
	else
		ctf_printf(text, "%d", entry->number);
}
