// SPDX-License-Identifier: MIT
#include <string.h>

#include "symbols/code.h"
#include "symbols/return-probe.h"
#include "symbols/source-name.h"

#define TWICE	"it returns twice, or on another stack, and the kernel would kill the program"
#define UNWINDS "it unwinds the stack, and would stop at the probe's return address"
#define CALLER	"it finds its caller by the return address, which the probe changes"

/* The names have no leading underscores. */
static const struct {
	const char *name, *harm;
} harmful[] = {
	{ "setjmp", TWICE },
	{ "sigsetjmp", TWICE },
	{ "getcontext", TWICE },
	{ "swapcontext", TWICE },
	{ "vfork", TWICE },
	{ "cxa_throw", UNWINDS },
	{ "cxa_rethrow", UNWINDS },
	{ "Unwind_RaiseException", UNWINDS },
	{ "Unwind_Resume", UNWINDS },
	{ "Unwind_Resume_or_Rethrow", UNWINDS },
	{ "Unwind_ForcedUnwind", UNWINDS },
	{ "Unwind_Backtrace", UNWINDS },
	{ "backtrace", UNWINDS },
	{ "dlopen", CALLER },
	{ "dlmopen", CALLER },
	{ "dlsym", CALLER },
	{ "dlvsym", CALLER },
	{ "restore_rt", "it is not called, so it has no return address" },
};

bool binary_is_go(const struct binary *binary)
{
	return elf_has_section(binary->elf, ".go.buildinfo") ||
	       elf_has_section(binary->elf, ".gopclntab") ||
	       elf_has_section(binary->elf, ".note.go.buildid");
}

static const char *harm_of(const char *name)
{
	name += strspn(name, "_");
	for (size_t i = 0; i < G_N_ELEMENTS(harmful); i++) {
		if (!strcmp(name, harmful[i].name))
			return harmful[i].harm;
	}
	return NULL;
}

const char *return_probe_harm(const struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = symbol_at_address(&binary->table, address);
	const char *harm = NULL;
	GElf_Ehdr header;

	if (binary_is_go(binary))
		return "Go moves its stacks, and crashes when it finds the probe's return address on one";
	if (gelf_getehdr(binary->elf, &header) && header.e_entry == address)
		return "the program starts there, so it has no return address";
	if (symbol && (symbol->start != address || clone_kind_of(symbol->name) == CLONE_COLD))
		return "that is not the start of a function, so the probe would overwrite something else than a return address";
	/* The function's other names are just before it in the table. */
	for (size_t i = symbol ? (size_t)(symbol - symbol_table_at(&binary->table, 0)) + 1 : 0;
	     !harm && i-- && symbol_table_at(&binary->table, i)->start == address;)
		harm = harm_of(symbol_table_at(&binary->table, i)->name);
	return harm;
}

/* Nearly all C++ can throw for lack of memory or a bad length, which a working program does not. */
static bool is_standard_library(const char *name)
{
	static const char *const prefixes[] = { "_ZSt", "_ZNSt", "_ZNKSt", "_ZN9__gnu_cxx",
						"_Znw", "_Zna",	 "__cxa_", "_Unwind_" };

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		if (g_str_has_prefix(name, prefixes[i]))
			return true;
	}
	return false;
}

static bool needs_its_callers(const char *name)
{
	return !strcmp(name, "__cxa_throw") || !strcmp(name, "__cxa_rethrow") ||
	       !strcmp(name, "swapcontext");
}

static void add_callees(const struct binary *binary, const struct symbol *caller, GQueue *queue,
			GHashTable *seen)
{
	g_autoptr(GArray) references = code_references(binary->elf, caller->start, caller->end);

	for (size_t i = 0; i < references->len; i++) {
		struct reference reference = g_array_index(references, struct reference, i);
		struct symbol *callee = reference.kind <= REFERENCE_JUMP ?
						symbol_at_address(&binary->table, reference.to) :
						NULL;

		if (callee &&
		    (callee->start == reference.to || clone_kind_of(callee->name) == CLONE_COLD) &&
		    g_hash_table_add(seen, callee))
			g_queue_push_tail(queue, callee);
	}
}

const char *return_probe_unwinder(const struct binary *binary, uint64_t address)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GQueue) queue = g_queue_new();
	const struct symbol *symbol = symbol_at_address(&binary->table, address);

	if (symbol)
		add_callees(binary, symbol, queue, seen);
	while ((symbol = g_queue_pop_head(queue))) {
		if (needs_its_callers(symbol->name))
			return symbol->name;
		if (!symbol->is_stub && !is_standard_library(symbol->name))
			add_callees(binary, symbol, queue, seen);
	}
	return NULL;
}

bool return_probe_may_meet_exceptions(const struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = symbol_at_address(&binary->table, address);

	if (symbol &&
	    (g_str_has_prefix(symbol->name, "_Z") || g_str_has_prefix(symbol->name, "_R")))
		return true;
	for (size_t i = 0; i < symbol_table_size(&binary->table); i++) {
		if (!strcmp(symbol_table_at(&binary->table, i)->name, "__cxa_begin_catch"))
			return true;
	}
	return false;
}
