/* SPDX-License-Identifier: MIT */
/* What a file's call frame information says of an address: where the caller's registers are. */
/* checkpatch: ignore SPACING: it takes libdw's types for operands */
#ifndef TALLYTRACE_SYMBOLS_FRAME_RULES_H
#define TALLYTRACE_SYMBOLS_FRAME_RULES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <elfutils/libdw.h>

#include "symbols/resolver.h"

/* DWARF's numbers for the general registers of both architectures are below this. */
#define RULE_REGISTERS 32

struct expression {
	unsigned int reg; /* the one that it is for */
	size_t count;
	Dwarf_Op *ops;
};

struct frame_rule {
	/* The canonical frame address (CFA) is the stack pointer as it was before the call. */
	struct expression cfa;
	unsigned int return_reg;
	bool outermost, is_signal;
	size_t count;
	struct expression saved[]; /* the other registers still have the caller's values */
};

struct frame_rules;

struct frame_rules *frame_rules_create(struct resolver *resolver);
void frame_rules_destroy(struct frame_rules *rules);
/* Returns NULL if there is none for this address of a process. It lasts until the next call. */
const struct frame_rule *frame_rule_at(struct frame_rules *rules,
				       const struct code_mapping *mapping, uint64_t address);
/* Returns NULL if the function has not saved that register. */
const struct expression *frame_rule_saved(const struct frame_rule *rule, unsigned int reg);

#endif
