/* SPDX-License-Identifier: GPL-2.0-only */
/* A growing text. The first failure sticks, so a writer checks once, at the end. */
#ifndef TALLYTRACE_CTF_TEXT_H
#define TALLYTRACE_CTF_TEXT_H

#include <linux/compiler.h>
#include <linux/types.h>

#define CTF_TEXT_MAX_BYTES (64UL << 20)

/* All zeroes is an empty text. */
struct ctf_text {
	char *data;
	size_t length;
	size_t capacity;
	int error;
};

__printf(2, 3) void ctf_printf(struct ctf_text *text, const char *format, ...);
void ctf_append(struct ctf_text *text, const char *data, size_t length);
/* Appends @string as a string literal of both TSDL and JSON, whatever bytes it holds. */
void ctf_quote(struct ctf_text *text, const char *string);
/* Different strings can give one literal, since bytes that cannot be printed all become "?". */
bool ctf_quoted_alike(const char *one, const char *other);
/* Returns the pending error, after cutting the text back to @start if there is one. */
int ctf_text_commit(struct ctf_text *text, size_t start);
void ctf_text_free(struct ctf_text *text);

#endif
