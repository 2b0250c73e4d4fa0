/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The formats of a trace's metadata, CTF 1.8 and CTF 2. Both declare the same packets and records,
 * from the same descriptions.
 */
#ifndef TALLYTRACE_CTF_FORMAT_H
#define TALLYTRACE_CTF_FORMAT_H

#include "ctf/packet.h"
#include "ctf/text.h"
#include "ctf/types.h"

#define CTF_CLOCK_HZ 1000000000LL

/* An entry of the environment: @string, or @number if that is NULL. */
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

struct ctf_format {
	u8 major;
	u8 minor;
	const char *ending; /* ends each declaration, and stands nowhere else */
	void (*declare_trace)(struct ctf_text *text, const struct ctf_trace *trace);
	void (*declare_stream)(struct ctf_text *text, const struct ctf_stream *stream);
	void (*declare_event)(struct ctf_text *text, const char *name, u32 id, u32 stream_id,
			      const struct ctf_field *fields, unsigned int nr_fields);
};

extern const struct ctf_format ctf_1_8, ctf_2;

/* The rest is for the formats' writers. */

struct ctf_offset {
	long long seconds;
	long long cycles; /* from 0 to below CTF_CLOCK_HZ */
};

/* The short form of a record's header. */
struct ctf_header_layout {
	u8 id_bits;
	u8 time_bits;
	int escape; /* the id which says that the extended form follows */
};

struct ctf_offset ctf_clock_offset(const struct ctf_trace *trace);
struct ctf_header_layout ctf_header_layout(enum ctf_header form);
/* False if @label stands for its first value alone. */
bool ctf_is_range(const struct ctf_field *field, const struct ctf_label *label);
/* Appends one end of a label's range, with the sign that @field gives it. */
void ctf_put_bound(struct ctf_text *text, const struct ctf_field *field, s64 value);
void ctf_put_uuid(struct ctf_text *text, const u8 *uuid);
void ctf_put_env_value(struct ctf_text *text, const struct ctf_env *entry);

#endif
