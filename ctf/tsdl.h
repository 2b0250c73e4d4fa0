/* SPDX-License-Identifier: GPL-2.0-only */
/* The blocks of a CTF 1.8 metadata text. */
#ifndef TALLYTRACE_CTF_TSDL_H
#define TALLYTRACE_CTF_TSDL_H

#include "ctf/packet.h"
#include "ctf/text.h"
#include "ctf/types.h"

/* An "env" entry: @string, or @number if that is NULL. */
struct ctf_env {
	const char *key;
	const char *string;
	int number;
};

struct ctf_trace {
	const u8 *uuid;
	const struct ctf_env *env;
	unsigned int nr_env;
	const char *clock_uuid; /* may be NULL */
	s64 clock_offset_ns; /* real time minus the trace clock */
};

struct ctf_stream {
	u32 id;
	enum ctf_header header;
	bool has_counters;
	const struct ctf_field *contexts;
	unsigned int nr_contexts;
};

void ctf_declare_trace(struct ctf_text *text, const struct ctf_trace *trace);
void ctf_declare_stream(struct ctf_text *text, const struct ctf_stream *stream);
void ctf_declare_event(struct ctf_text *text, const char *name, u32 id, u32 stream_id,
		       const struct ctf_field *fields, unsigned int nr_fields);

#endif
