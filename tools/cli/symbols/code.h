/* SPDX-License-Identifier: MIT */
/*
 * Reads machine code of x86 and arm64, just enough to find the addresses that it refers to. It has
 * no disassembler: on x86 every byte is tried as the start of an instruction, so the caller must
 * check each result against something known, such as the start of a function.
 */
#ifndef TALLYTRACE_SYMBOLS_CODE_H
#define TALLYTRACE_SYMBOLS_CODE_H

#include <glib.h>

#include "util/elf-file.h"

enum reference_kind {
	REFERENCE_CALL,
	REFERENCE_JUMP, /* conditional or not */
	REFERENCE_ADDRESS, /* the address is put in a register */
	REFERENCE_SLOT, /* the code goes on to the address that is stored there */
};

struct reference {
	enum reference_kind kind;
	uint64_t from, to;
};

/* Returns the struct references of the code from @start to @end; none if the file lacks the code. */
GArray *code_references(Elf *elf, uint64_t start, uint64_t end);
/* Returns the file's @size bytes at @address, or NULL. */
const uint8_t *code_at(Elf *elf, uint64_t address, uint64_t size);
/*
 * Returns the first address from @address on where .eh_frame_hdr says that a function starts, or
 * UINT64_MAX. Even a stripped file has that section.
 */
uint64_t code_next_function(Elf *elf, uint64_t address);
/* Returns where a Go function's check of its stack ends; or @start, if it has none. */
uint64_t code_after_go_stack_check(Elf *elf, uint64_t start, uint64_t end);

#endif
