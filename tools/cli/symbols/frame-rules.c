// SPDX-License-Identifier: MIT
/* checkpatch: ignore SPACING: it takes libdw's types for operands */
#include <stdlib.h>

#include <glib.h>

#include "symbols/frame-rules.h"

/* Samples can hit any instruction of a large program, so the rules are dropped at this many. */
#define RULES_MAX 100000

struct file_rules {
	Dwarf_CFI *eh_frame; /* or NULL */
	GHashTable *by_address; /* to a struct frame_rule, or to NULL if there is none */
};

struct frame_rules {
	struct resolver *resolver;
	GHashTable *files; /* from a struct binary to its struct file_rules */
};

static void destroy_rule(void *item)
{
	struct frame_rule *rule = item;

	if (!rule)
		return;
	for (size_t i = 0; i < rule->count; i++)
		free(rule->saved[i].ops);
	free(rule->cfa.ops);
	free(rule);
}

static void destroy_file(void *item)
{
	struct file_rules *file = item;

	dwarf_cfi_end(file->eh_frame);
	g_hash_table_unref(file->by_address);
	free(file);
}

static struct expression keep(unsigned int reg, const Dwarf_Op *ops, size_t count)
{
	return (struct expression){ reg, count, g_memdup2(ops, count * sizeof(*ops)) };
}

/*
 * libdw calls a register undefined where the file says nothing of it, even one that calls preserve.
 * So only for the return address does that mean anything: there is no caller.
 */
static struct frame_rule *read_rule(Dwarf_Frame *frame)
{
	struct frame_rule *rule;
	Dwarf_Op room[3], *ops;
	size_t count;
	bool is_signal;
	int return_reg = dwarf_frame_info(frame, NULL, NULL, &is_signal);

	if (return_reg < 0 || return_reg >= RULE_REGISTERS || dwarf_frame_cfa(frame, &ops, &count))
		return NULL;
	rule = g_malloc(sizeof(*rule) + RULE_REGISTERS * sizeof(*rule->saved));
	*rule = (struct frame_rule){ .cfa = keep(0, ops, count),
				     .return_reg = (unsigned int)return_reg,
				     .is_signal = is_signal };
	for (int reg = 0; reg < RULE_REGISTERS; reg++) {
		if (dwarf_frame_register(frame, reg, room, &ops, &count))
			continue;
		if (count)
			rule->saved[rule->count++] = keep((unsigned int)reg, ops, count);
		else if (ops && reg == return_reg)
			rule->outermost = true;
	}
	return g_realloc(rule, sizeof(*rule) + rule->count * sizeof(*rule->saved));
}

static struct frame_rule *find_rule(Dwarf_CFI *table, uint64_t address)
{
	struct frame_rule *rule;
	Dwarf_Frame *frame;

	if (!table || dwarf_cfi_addrframe(table, address, &frame))
		return NULL;
	rule = read_rule(frame);
	free(frame);
	return rule;
}

const struct frame_rule *frame_rule_at(struct frame_rules *rules,
				       const struct code_mapping *mapping, uint64_t address)
{
	struct file_rules *file;
	void *rule;

	if (!mapping->binary)
		return NULL;
	file = g_hash_table_lookup(rules->files, mapping->binary);
	if (!file) {
		file = g_new(struct file_rules, 1);
		file->eh_frame = dwarf_getcfi_elf(mapping->elf);
		file->by_address = g_hash_table_new_full(NULL, NULL, NULL, destroy_rule);
		g_hash_table_insert(rules->files, mapping->binary, file);
	}
	address -= mapping->bias;
	if (g_hash_table_lookup_extended(file->by_address, GSIZE_TO_POINTER(address), NULL, &rule))
		return rule;
	if (g_hash_table_size(file->by_address) == RULES_MAX)
		g_hash_table_remove_all(file->by_address);
	/* Go, and C that is built without unwind tables, have only .debug_frame. */
	rule = find_rule(file->eh_frame, address) ?:
		       find_rule(dwarf_getcfi(resolve_dwarf(rules->resolver, mapping->binary)),
				 address);
	g_hash_table_insert(file->by_address, GSIZE_TO_POINTER(address), rule);
	return rule;
}

const struct expression *frame_rule_saved(const struct frame_rule *rule, unsigned int reg)
{
	for (size_t i = 0; i < rule->count; i++) {
		if (rule->saved[i].reg == reg)
			return &rule->saved[i];
	}
	return NULL;
}

struct frame_rules *frame_rules_create(struct resolver *resolver)
{
	struct frame_rules *rules = g_new(struct frame_rules, 1);

	rules->resolver = resolver;
	rules->files = g_hash_table_new_full(NULL, NULL, NULL, destroy_file);
	return rules;
}

void frame_rules_destroy(struct frame_rules *rules)
{
	g_hash_table_unref(rules->files);
	free(rules);
}
