/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Field descriptions. One const array of struct ctf_field gives an event's
 * metadata and tells filters where its values lie.
 *
 * A payload is its fields in order, in host byte order unless a field says
 * otherwise, with no padding. Every top-level field fills whole bytes.
 */
/* checkpatch: ignore COMPLEX_MACRO: a list cannot be put in parentheses */
#ifndef TALLYTRACE_CTF_TYPES_H
#define TALLYTRACE_CTF_TYPES_H

#include <linux/kernel.h>
#include <linux/types.h>

enum ctf_kind {
	CTF_INTEGER,
	CTF_ENUM, /* an integer with labels */
	CTF_STRING, /* bytes and a NUL */
	CTF_ARRAY, /* @count integers */
	CTF_SEQUENCE, /* as many integers as ctf_length_field() says */
	CTF_STRUCT, /* @count members */
	CTF_VARIANT, /* the member that the enumeration before it names */
	CTF_STRUCT_SEQUENCE, /* as many structures of @count members as ctf_length_field() says */
};

struct ctf_label {
	const char *name;
	s64 first;
	s64 last;
};

#define CTF_LABEL(n, value)                              \
	{                                                \
		.name = n, .first = value, .last = value \
	}

/* For arrays and sequences of integers, @bits to @is_text describe one element. */
struct ctf_field {
	const char *name;
	enum ctf_kind kind;
	u8 bits;
	u8 base; /* 2, 8 or 16; 0 means 10 */
	bool is_signed;
	bool is_big_endian;
	bool is_text;
	u8 after_length; /* of a sequence: how many fields lie between its length and itself */
	u32 count;
	union {
		const struct ctf_label *labels; /* @count of them */
		const struct ctf_field *members;
	};
};

#define CTF_SHAPE(type) .bits = 8 * sizeof(type), .is_signed = (type)-1 < (type)1

/* Trailing arguments are further initializers, such as ".base = 16". */
#define CTF_INT(type, n, ...)                                                \
	{                                                                    \
		.name = n, .kind = CTF_INTEGER, CTF_SHAPE(type), __VA_ARGS__ \
	}
#define CTF_HEX(type, n) CTF_INT(type, n, .base = 16)
#define CTF_STR(n)                            \
	{                                     \
		.name = n, .kind = CTF_STRING \
	}
#define CTF_ARR(type, n, length, ...)                                                       \
	{                                                                                   \
		.name = n, .kind = CTF_ARRAY, CTF_SHAPE(type), .count = length, __VA_ARGS__ \
	}
#define CTF_TEXT(n, length) CTF_ARR(u8, n, length, .is_text = true)
#define CTF_LABELLED(type, n, table)                                                      \
	{                                                                                 \
		.name = n, .kind = CTF_ENUM, CTF_SHAPE(type), .count = ARRAY_SIZE(table), \
		.labels = table                                                           \
	}
#define CTF_GROUP(k, n, table, ...)                                                             \
	{                                                                                       \
		.name = n, .kind = k, .count = ARRAY_SIZE(table), .members = table, __VA_ARGS__ \
	}

/* Two fields: "_NAME_length", then the elements. */
#define CTF_SEQ(length_type, type, n, ...)                                    \
	CTF_INT(length_type, "_" n "_length"),                                \
	{                                                                     \
		.name = n, .kind = CTF_SEQUENCE, CTF_SHAPE(type), __VA_ARGS__ \
	}

/* The unsigned integer, earlier in the same structure, that counts the elements of @sequence. */
static inline const struct ctf_field *ctf_length_field(const struct ctf_field *sequence)
{
	return sequence - 1 - sequence->after_length;
}

/* The bytes that @field always takes, or 0 if that depends on its value. */
static inline size_t ctf_fixed_size(const struct ctf_field *field)
{
	switch (field->kind) {
	case CTF_INTEGER:
	case CTF_ENUM:
		return field->bits / 8;
	case CTF_ARRAY:
		return (size_t)field->count * field->bits / 8;
	default:
		return 0;
	}
}

#endif
