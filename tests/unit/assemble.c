// SPDX-License-Identifier: GPL-2.0-only
/* Opcodes are plain numbers here, so that a wrong one in bytecode.h shows. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "assemble.h"

struct assembler {
	struct bytecode code;
	u8 table[FILTER_MAX_BYTES];
	u32 table_size;
	u32 jumps[FILTER_MAX_BYTES / 3]; /* where the open ones have their operands */
	unsigned int nr_jumps;
};

static const char *const operators[] = {
	[7] = ">>",  [8] = "<<",   [9] = "&",	   [10] = "|",	[11] = "^",  [12] = "==",
	[13] = "!=", [14] = ">",   [15] = "<",	   [16] = ">=", [17] = "<=", [49] = "neg",
	[50] = "!",  [67] = "int", [68] = "round", [98] = "~",
};

static void put(struct assembler *a, const void *bytes, size_t size)
{
	assert(a->code.size + size <= sizeof(a->code.data));
	memcpy(a->code.data + a->code.size, bytes, size);
	a->code.size += size;
}

static void put_insn(struct assembler *a, u8 opcode, u64 operand, size_t operand_size)
{
	put(a, &opcode, 1);
	put(a, &operand, operand_size);
}

/* Names the next instruction, and returns where the name is in the table. */
static u16 relocate(struct assembler *a, const char *name, size_t length)
{
	u16 offset = a->code.size;
	u32 at = a->table_size + sizeof(offset);

	assert(at + length < sizeof(a->table));
	memcpy(a->table + a->table_size, &offset, sizeof(offset));
	memcpy(a->table + at, name, length);
	a->table[at + length] = '\0';
	a->table_size = at + length + 1;
	return at;
}

static void put_path(struct assembler *a, const char *word, enum filter_purpose purpose)
{
	if (*word == '$') {
		put_insn(a, word[1] == 'c' ? 79 : 80, 0, 0);
		word += strlen("$ctx.");
	} else {
		put_insn(a, 81, 0, 0);
	}
	put_insn(a, 82, relocate(a, word, strcspn(word, "[")), 2);
	while ((word = strchr(word, '[')))
		put_insn(a, 85, strtoull(++word, NULL, 0), 8);
	if (purpose == FILTER_PREDICATE)
		put_insn(a, 86, 0, 0);
}

static void put_word(struct assembler *a, const char *word, enum filter_purpose purpose)
{
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (operators[i] && !strcmp(word, operators[i])) {
			put_insn(a, i, 0, 0);
			return;
		}
	}
	if (!strcmp(word, "&&") || !strcmp(word, "||")) {
		a->jumps[a->nr_jumps++] = a->code.size + 1;
		put_insn(a, *word == '&' ? 57 : 58, 0, 2);
	} else if (*word == ';') {
		assert(a->nr_jumps);
		memcpy(a->code.data + a->jumps[--a->nr_jumps], &a->code.size, 2);
	} else if (*word == '\'' || *word == '/') {
		put_insn(a, *word == '/' ? 76 : 64, 0, 0);
		put(a, word + 1, strlen(word) - 2);
		put(a, "", 1);
	} else if (isdigit(*word) || *word == '-') {
		put_insn(a, strchr(word, '.') ? 66 : 65, strtoull(word, NULL, 0), 8);
	} else if (*word == '@' || strchr(word, '[') || purpose == FILTER_CAPTURE) {
		put_path(a, word + (*word == '@'), purpose);
	} else {
		relocate(a, word, strlen(word));
		put_insn(a, *word == '$' ? 70 : 59, 0xffff, 2);
	}
}

struct bytecode *assemble(const char *text, enum filter_purpose purpose)
{
	static struct assembler a;
	char *copy = strdup(text), *rest;

	a.code.size = 0;
	a.table_size = 0;
	a.nr_jumps = 0;
	for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
		put_word(&a, word, purpose);
	free(copy);
	put_insn(&a, 1, 0, 0);
	a.code.relocations = a.code.size;
	put(&a, a.table, a.table_size);
	return &a.code;
}

struct filter_code *assemble_code(const char *text, enum filter_purpose purpose,
				  struct filter_reason *why)
{
	const struct bytecode *code = assemble(text, purpose);

	return filter_code_create(code->data, code->size, code->relocations, purpose, why);
}
