// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "symbols/code.h"
#include "symbols/demangle.h"
#include "symbols/inlined.h"
#include "symbols/probe-sites.h"
#include "symbols/return-probe.h"
#include "util/message.h"
#include "util/suggest.h"
#include "util/text.h"

#define LISTED_MAX 10

/* Code whose name matches. */
struct candidate {
	const struct symbol *symbol; /* NULL for an inlined copy */
	uint64_t address;
	char *function;
	enum name_match match;
	bool is_part;
};

struct search {
	struct binary *binary;
	struct source_name name;
	const char *version; /* or NULL */
	bool returns;
	GArray *candidates;
	GPtrArray *versions; /* of the function, but for the one that was asked for */
	bool is_imported;
};

static void clear_site(void *site)
{
	free(((struct probe_site *)site)->description);
}

void probe_sites_init(struct probe_sites *found)
{
	*found =
		(struct probe_sites){ .sites = g_array_new(false, false, sizeof(struct probe_site)),
				      .notes = g_ptr_array_new_with_free_func(free) };
	g_array_set_clear_func(found->sites, clear_site);
}

void probe_sites_clear(struct probe_sites *found)
{
	g_ptr_array_unref(found->notes);
	g_array_unref(found->sites);
	free(found->function);
}

void probe_sites_add(struct probe_sites *found, uint64_t address, char *description)
{
	struct probe_site site = { address, description };

	for (size_t i = 0; i < found->sites->len; i++) {
		if (g_array_index(found->sites, struct probe_site, i).address == address) {
			free(description);
			return;
		}
	}
	g_array_append_val(found->sites, site);
}

static struct candidate *candidate_at(const struct search *search, size_t index)
{
	return &g_array_index(search->candidates, struct candidate, index);
}

static void clear_candidate(void *candidate)
{
	free(((struct candidate *)candidate)->function);
}

static void try_symbol(struct search *search, const struct symbol *symbol)
{
	struct candidate candidate = { symbol, symbol->start,
				       .match = source_name_match(&search->name, symbol->name) };
	/* A clone that is asked for by its own name is what the user wants. */
	enum clone_kind kind = strcmp(symbol->name, search->name.typed) != 0 ?
				       clone_kind_of(symbol->name) :
				       CLONE_WHOLE;

	if (!candidate.match || kind == CLONE_COLD)
		return;
	if (symbol->is_stub) {
		search->is_imported |= candidate.match == MATCH_WHOLE;
	} else if (search->version && g_strcmp0(search->version, symbol->version)) {
		if (symbol->version)
			add_note(search->versions, "%s", symbol->version);
	} else {
		candidate.function = source_name_of(symbol->name, false);
		candidate.is_part = kind == CLONE_PART;
		g_array_append_val(search->candidates, candidate);
	}
}

static void add_inlined(void *data, const char *function, enum name_match match, uint64_t address)
{
	struct candidate candidate = { NULL, address, source_name_of(function, false), match,
				       false };

	g_array_append_val(((struct search *)data)->candidates, candidate);
}

static bool is_whole_name(const struct candidate *candidate)
{
	return candidate->match == MATCH_WHOLE;
}

static bool is_current(const struct candidate *candidate)
{
	return !candidate->symbol || !candidate->symbol->is_old_version;
}

/* Every call of a part has been through the function's start, which is among the others. */
static bool is_start(const struct candidate *candidate)
{
	return !candidate->is_part;
}

static bool is_ifunc(const struct candidate *candidate)
{
	return candidate->symbol && candidate->symbol->is_ifunc;
}

static bool has_symbol(const struct candidate *candidate)
{
	return candidate->symbol;
}

static size_t count_if(const struct search *search, bool (*test)(const struct candidate *))
{
	size_t count = 0;

	for (size_t i = 0; i < search->candidates->len; i++)
		count += test(candidate_at(search, i));
	return count;
}

/* If any candidate passes @test, it drops those that do not. */
static void prefer(struct search *search, bool (*test)(const struct candidate *))
{
	for (size_t i = count_if(search, test) ? search->candidates->len : 0; i--;) {
		if (!test(candidate_at(search, i)))
			g_array_remove_index(search->candidates, i);
	}
}

static void note_old_versions(const struct search *search, struct probe_sites *found)
{
	for (size_t i = 0; i < search->candidates->len; i++) {
		const struct symbol *old = candidate_at(search, i)->symbol;
		bool is_other = !is_current(candidate_at(search, i)) && old->version &&
				count_if(search, is_current);

		for (size_t j = 0; is_other && j < search->candidates->len; j++)
			is_other = !is_current(candidate_at(search, j)) ||
				   candidate_at(search, j)->address != old->start;
		if (is_other)
			add_note(
				found->notes,
				"%s is probed in its default version; programs that were linked with an older library call %s@%s",
				old->name, old->name, old->version);
	}
}

static char *list_of(const GPtrArray *texts)
{
	GString *list = g_string_new(NULL);

	for (size_t i = 0; i < MIN(texts->len, LISTED_MAX); i++)
		g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)texts->pdata[i]);
	if (texts->len > LISTED_MAX)
		g_string_append_printf(list, " and %u more", texts->len - LISTED_MAX);
	return g_string_free(list, false);
}

static char *hint_for(const struct search *search)
{
	const struct symbol_table *table = &search->binary->table;
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(free);
	g_autofree char *versions = list_of(search->versions);
	char *hint;

	if (search->versions->len)
		return g_strdup_printf("its versions are %s", versions);
	if (search->is_imported)
		return g_strdup("it only calls it, so probe the library that has it");
	for (size_t i = 0; i < symbol_table_size(table); i++) {
		if (!symbol_table_at(table, i)->is_stub)
			g_ptr_array_add(names,
					source_name_of(symbol_table_at(table, i)->name, false));
	}
	hint = suggestion(search->name.typed, names);
	if (g_str_has_prefix(hint, "did you mean"))
		return hint;
	free(hint);
	if (search->binary->is_stripped)
		return g_strdup("it is stripped, so install its debug package, or give an offset");
	return g_strdup(
		binary_dwarf(search->binary) ?
			"nm -C lists its functions" :
			"if the function is inlined, build the file with -g; nm -C lists the others");
}

/* With its namespace left out, a name must still mean one function. */
static bool is_one_function(const struct search *search, struct probe_sites *found)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(free);
	g_autofree char *list = NULL;

	for (size_t i = 0; i < search->candidates->len; i++)
		add_note(names, "%s", candidate_at(search, i)->function);
	if (names->len == 1 || count_if(search, is_whole_name)) {
		bool is_plain = names->len == 1 && !strchr(search->name.typed, '(');

		found->function = g_strdup(is_plain ? names->pdata[0] : search->name.typed);
		return true;
	}
	list = list_of(names);
	complain("%s has several functions called %s; give one of %s", search->binary->path,
		 search->name.typed, list);
	return false;
}

static bool is_function_start(const struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = symbol_at_address(&binary->table, address);

	return symbol ? symbol->start == address && !symbol->is_stub && !symbol->is_ifunc :
			code_next_function(binary->elf, address) == address;
}

/* Our own libc tells which ifuncs choose the kernel's code, such as gettimeofday(). */
static bool leads_to_vdso(const char *name)
{
	void *function = dlsym(RTLD_DEFAULT, name);
	Dl_info place;

	return function && dladdr(function, &place) &&
	       (uintptr_t)place.dli_fbase == getauxval(AT_SYSINFO_EHDR);
}

/*
 * An ifunc's code runs once, to choose an implementation by the CPU and the environment. Running it
 * here could give another choice than the program gets, so all that it refers to are probed.
 */
static bool add_implementations(const struct binary *binary, const struct symbol *ifunc,
				struct probe_sites *found)
{
	g_autoptr(GArray) references = code_references(binary->elf, ifunc->start, ifunc->end);
	bool any = false;

	if (leads_to_vdso(ifunc->name)) {
		complain(
			"cannot probe %s: it is an ifunc that leads to the vDSO, where the kernel allows no probes",
			ifunc->name);
		return false;
	}
	for (size_t i = 0; i < references->len; i++) {
		struct reference reference = g_array_index(references, struct reference, i);
		const struct symbol *symbol = symbol_at_address(&binary->table, reference.to);

		if (reference.kind != REFERENCE_ADDRESS || !is_function_start(binary, reference.to))
			continue;
		any = true;
		probe_sites_add(found, reference.to,
				symbol ? demangle(symbol->name, true) :
					 g_strdup_printf("an implementation of %s", ifunc->name));
	}
	if (any)
		add_note(
			found->notes,
			"%s is an ifunc, so all its implementations are probed; a function that shares them is counted too",
			found->function);
	else
		complain(
			"cannot probe %s: it is an ifunc, which only chooses another function, and its code does not show which; probe that one by its name",
			ifunc->name);
	return any;
}

static bool add_candidate(const struct search *search, const struct candidate *candidate,
			  struct probe_sites *found)
{
	const struct binary *binary = search->binary;
	const struct symbol *symbol = candidate->symbol;
	uint64_t address = candidate->address;
	g_autofree char *name = NULL;

	if (is_ifunc(candidate))
		return add_implementations(binary, symbol, found);
	if (!symbol) {
		symbol = symbol_at_address(&binary->table, address);
		name = symbol ? demangle(symbol->name, false) : NULL;
		/* Debug information outlives the code that the linker drops. */
		if (symbol)
			probe_sites_add(found, address,
					g_strdup_printf("%s, inlined in %s", candidate->function,
							name));
		return true;
	}
	if (candidate->is_part && !binary_is_go(binary))
		add_note(
			found->notes,
			"the start of %s is inlined, so calls that end there are missed; with -g, a plain probe gets them",
			found->function);
	/* When Go has grown a stack, it runs the function's start again, which would count twice. */
	if (binary_is_go(binary))
		address = code_after_go_stack_check(binary->elf, address, symbol->end);
	name = demangle(symbol->name, true);
	probe_sites_add(found, address,
			g_strconcat(name, symbol->version ? "@" : NULL, symbol->version, NULL));
	return true;
}

/* An exported function's address is in .dynsym, and one that is called by pointer in the data. */
static bool is_in_data(Elf *elf, uint64_t address)
{
	size_t size = gelf_getclass(elf) == ELFCLASS64 ? sizeof(uint64_t) : sizeof(uint32_t);
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Ehdr file;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		const uint8_t *bytes = header.sh_flags & SHF_ALLOC ?
					       code_at(elf, header.sh_addr, header.sh_size) :
					       NULL;

		if (bytes && memmem(bytes, header.sh_size, &address, size))
			return true;
	}
	return gelf_getehdr(elf, &file) && file.e_entry == address;
}

static bool is_used(const struct binary *binary, uint64_t address)
{
	bool found = is_in_data(binary->elf, address);

	for (size_t i = 0; !found && i < symbol_table_size(&binary->table); i++) {
		const struct symbol *caller = symbol_table_at(&binary->table, i);
		uint64_t start = caller->start, end = caller->end;
		g_autoptr(GArray) references = code_references(binary->elf, start, end);

		for (size_t j = 0; !found && j < references->len; j++)
			found = g_array_index(references, struct reference, j).to == address;
	}
	return found;
}

/* A compiler keeps a function that it has inlined everywhere, in case another file calls it. */
static void note_if_unused(const struct search *search, struct probe_sites *found)
{
	struct binary *binary = search->binary;
	const struct candidate *only = candidate_at(search, 0);

	if (search->candidates->len == 1 && only->symbol && !binary->is_stripped &&
	    !binary_is_go(binary) && elf_machine(binary->elf) != EM_ARM && !binary_dwarf(binary) &&
	    !is_used(binary, only->address))
		add_note(
			found->notes,
			"nothing in %s seems to call %s, so expect no hits; if it is inlined, build the file with -g",
			binary->path, found->function);
}

/* An inlined copy has no return to probe. */
static bool drop_inlined(struct search *search, struct probe_sites *found)
{
	size_t inlined = search->candidates->len - count_if(search, has_symbol);

	if (inlined == search->candidates->len) {
		complain(
			"cannot probe the returns of %s: it is inlined in all its callers; leave out %%return to count its calls, or build it with noinline",
			found->function);
		return false;
	}
	if (inlined)
		add_note(found->notes,
			 "%s is also inlined in %zu place%s, whose calls a return probe misses",
			 found->function, inlined, inlined == 1 ? "" : "s");
	prefer(search, has_symbol);
	return true;
}

static bool choose(struct search *search, struct probe_sites *found)
{
	const struct symbol_table *table = &search->binary->table;

	for (size_t i = 0; i < symbol_table_size(table); i++)
		try_symbol(search, symbol_table_at(table, i));
	if (!search->version && !count_if(search, is_ifunc))
		inlined_copies_find(binary_dwarf(search->binary), &search->name, add_inlined,
				    search);
	if (!search->candidates->len || (search->is_imported && !count_if(search, is_whole_name))) {
		g_autofree char *hint = hint_for(search);

		complain("%s has no function \"%s%s%s\"; %s", search->binary->path,
			 search->name.typed, search->version ? "@" : "", search->version ?: "",
			 hint);
		return false;
	}
	prefer(search, is_whole_name);
	note_old_versions(search, found);
	prefer(search, is_current);
	prefer(search, is_start);
	if (!is_one_function(search, found) || (search->returns && !drop_inlined(search, found)))
		return false;
	for (size_t i = 0; i < search->candidates->len && found->sites->len <= PROBE_SITES_MAX;
	     i++) {
		if (!add_candidate(search, candidate_at(search, i), found))
			return false;
	}
	note_if_unused(search, found);
	if (found->sites->len > PROBE_SITES_MAX)
		complain("%s is in over %d places, which is more than a probe can have",
			 found->function, PROBE_SITES_MAX);
	else if (!found->sites->len)
		complain("%s has no code for %s: the linker has dropped it", search->binary->path,
			 found->function);
	return found->sites->len && found->sites->len <= PROBE_SITES_MAX;
}

bool probe_sites_find(struct probe_sites *found, struct binary *binary, const char *name,
		      bool returns)
{
	g_autofree char *bare = g_strdup(name);
	char *at = binary_is_go(binary) ? NULL : strchr(bare, '@');
	struct search search = { .binary = binary,
				 .version = at ? at + strspn(at, "@") : NULL,
				 .returns = returns,
				 .candidates = g_array_new(false, false, sizeof(struct candidate)),
				 .versions = g_ptr_array_new_with_free_func(free) };
	bool good;

	if (at)
		*at = '\0';
	g_array_set_clear_func(search.candidates, clear_candidate);
	source_name_init(&search.name, bare);
	good = choose(&search, found);
	source_name_clear(&search.name);
	g_ptr_array_unref(search.versions);
	g_array_unref(search.candidates);
	return good;
}
