/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's filter engine on the event of tests/unit/sample.c, behind plain C types. */
#ifndef ENGINE_H
#define ENGINE_H

#include <stddef.h>
#include <stdint.h>

enum verdict {
	MALFORMED,
	UNBOUND,
	REJECTED,
	ACCEPTED,
};

/* Why the last verdict was MALFORMED or UNBOUND. */
const char *engine_reason(void);
enum verdict engine_filter(const uint8_t *data, uint32_t size, uint32_t relocations);
/* Writes an array that holds the capture twice, and returns its size, or 0. */
size_t engine_capture(const uint8_t *data, uint32_t size, uint32_t relocations, uint8_t *out,
		      size_t room);

#endif
