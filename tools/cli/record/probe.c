// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "record/probe-file.h"
#include "record/probe.h"
#include "symbols/demangle.h"
#include "symbols/kernel-sites.h"
#include "symbols/return-probe.h"
#include "util/message.h"

/* This leaves room, within an event's name, for a number and "_entry". */
#define EVENT_NAME_MAX 200

static struct probe_site *site_at(const struct probe *probe, size_t index)
{
	return &g_array_index(probe->found.sites, struct probe_site, index);
}

static bool has_return(enum tallytrace_source source)
{
	return source == TALLYTRACE_KRETPROBE || source == TALLYTRACE_URETPROBE;
}

static bool parse_number(const char *text, uint64_t *number)
{
	bool is_hex = !g_ascii_strncasecmp(text, "0x", 2);

	return g_ascii_string_to_unsigned(text + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, UINT64_MAX,
					  number, NULL);
}

/* Cuts "+OFFSET" from the end of @function. A C++ operator has a plus that is no such thing. */
static uint64_t take_offset(char *function)
{
	char *plus = strrchr(function, '+');
	uint64_t offset;

	if (!plus || !parse_number(plus + 1, &offset))
		return 0;
	*plus = '\0';
	return offset;
}

/* An offset is into one function, and means nothing in another of the same name. */
static bool add_offset(struct probe *probe, uint64_t offset)
{
	GString *list;

	if (!offset || !probe->found.sites->len)
		return true;
	if (probe->found.sites->len == 1) {
		site_at(probe, 0)->address += offset;
		return true;
	}
	list = g_string_new(NULL);
	for (size_t i = 0; i < probe->found.sites->len; i++)
		g_string_append_printf(list, "%s0x%" PRIx64 " (%s)", i ? ", " : "",
				       site_at(probe, i)->address, site_at(probe, i)->description);
	complain("%s is in several places, so add the offset to one of these, and give the sum: %s",
		 probe->found.function, list->str);
	g_string_free(list, true);
	return false;
}

static char *list_sites(const struct probe *probe)
{
	GString *list = g_string_new(NULL);

	for (size_t i = 0; i < probe->found.sites->len; i++)
		g_string_append_printf(list, "%s0x%" PRIx64, i ? "," : "",
				       site_at(probe, i)->address);
	return g_string_free(list, false);
}

/* Returns the library's form of @place, to be freed; or NULL after an error message. */
static char *resolve_in_kernel(struct probe *probe, const char *module, const char *place)
{
	g_autofree char *function = g_strdup(place);
	uint64_t offset = take_offset(function);

	if (g_ascii_isdigit(*place) || strchr(function, '+')) {
		probe->found.function = g_strdup(place);
		return g_strdup(place);
	}
	if (!kernel_sites_find(&probe->found, module, function) || !add_offset(probe, offset))
		return NULL;
	if (probe->found.sites->len > 1)
		add_note(probe->found.notes,
			 "the kernel has %u functions called %s; all are probed",
			 probe->found.sites->len, function);
	/* By its name, the kernel can check the place better, and its refusal says more. */
	if (!probe->found.sites->len ||
	    (probe->found.sites->len == 1 && !strcmp(site_at(probe, 0)->description, function)))
		return g_strconcat(module ?: "", module ? ":" : "", place, NULL);
	return list_sites(probe);
}

/* A user who gives an offset has been told of the risk of exceptions, and has taken it. */
static bool is_safe(struct probe *probe, const struct binary *binary, uint64_t address,
		    bool by_name)
{
	const char *harm = return_probe_harm(binary, address), *function = probe->found.function;
	const char *unwinder = harm || !by_name ? NULL : return_probe_unwinder(binary, address);
	uint64_t offset = 0;

	binary_offset_of(binary, address, &offset);
	if (harm)
		complain(
			"cannot probe the returns of %s: %s; leave out %%return to count its calls",
			function, harm);
	else if (unwinder)
		complain(
			"cannot probe the returns of %s: it can reach %s, and the program dies if an exception or a switch of stacks passes a return probe; if that never happens, probe %s:0x%" PRIx64
			"%%return",
			function, unwinder, probe->path, offset);
	else if (return_probe_may_meet_exceptions(binary, address))
		add_note(
			probe->found.notes,
			"an exception or a panic that passes through %s while its returns are probed will end the program",
			function);
	return !harm && !unwinder;
}

static bool take_file_offset(struct probe *probe, const struct binary *binary, const char *text)
{
	const struct symbol *symbol;
	uint64_t offset, address;

	if (!parse_number(text, &offset)) {
		complain("cannot probe %s: the offset \"%s\" is not a number", probe->path, text);
		return false;
	}
	symbol = binary_address_of(binary, offset, &address) ?
			 symbol_at_address(&binary->table, address) :
			 NULL;
	probe->found.function = symbol && symbol->start == address ?
					demangle(symbol->name, false) :
					g_strdup_printf("%s:%s", basename(probe->path), text);
	probe_sites_add(&probe->found, offset, g_strdup(probe->found.function));
	if (!has_return(probe->source))
		return true;
	if (binary_address_of(binary, offset, &address))
		return is_safe(probe, binary, address, false);
	complain("cannot probe the returns of %s: there is no code at that offset",
		 probe->found.function);
	return false;
}

static bool take_function(struct probe *probe, struct binary *binary, const char *text)
{
	g_autofree char *function = g_strdup(text);
	uint64_t offset = take_offset(function);
	bool returns = has_return(probe->source);

	if (!binary->elf) {
		complain("cannot probe %s: it is missing, or is not an ELF file with code",
			 probe->path);
		return false;
	}
	if (!probe_sites_find(&probe->found, binary, function, returns))
		return false;
	for (size_t i = 0; i < probe->found.sites->len; i++) {
		uint64_t *address = &site_at(probe, i)->address;

		if (returns && !is_safe(probe, binary, *address + offset, true))
			return false;
		if (!binary_offset_of(binary, *address, address)) {
			complain("cannot probe %s: its code is not in %s", function, probe->path);
			return false;
		}
	}
	return add_offset(probe, offset);
}

static char *resolve_in_file(struct probe *probe, const char *place)
{
	static const struct search_path here = {};
	/* A debug file is beside the file itself, and not beside a link to it. */
	g_autofree char *real = realpath(probe->path, NULL);
	Elf *elf = elf_open(probe->path);
	struct binary *binary;
	g_autofree char *sites = NULL;
	char id[BUILD_ID_TEXT_SIZE];
	bool good;

	build_id_of(elf, id);
	elf_end(elf);
	/* The links in /proc lead into containers, and to deleted files, which have no real path. */
	binary = binary_open(
		&here, real && !g_str_has_prefix(probe->path, "/proc/") ? real : probe->path, id);
	good = g_ascii_isdigit(*place) ? take_file_offset(probe, binary, place) :
					 take_function(probe, binary, place);
	binary_close(binary);
	sites = list_sites(probe);
	return good ? g_strdup_printf("%s:%s", probe->path, sites) : NULL;
}

static char *make_event_name(const char *text)
{
	return g_strcanon(g_strndup(text, EVENT_NAME_MAX), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS,
			  '_');
}

bool probe_resolve(struct probe *probe, const char *place, bool returns)
{
	size_t length = strcspn(place, "=/:");
	g_autofree char *name = place[length] == '=' ? g_strndup(place, length) : NULL;
	g_autofree char *module = NULL;
	g_autofree char *places = NULL;
	const char *whole = name ? place + length + 1 : place, *function;

	*probe = (struct probe){};
	probe_sites_init(&probe->found);
	function = probe_file_split(whole, &probe->path, &module);
	if (!function)
		return false;
	if (probe->path) {
		probe->source = returns ? TALLYTRACE_URETPROBE : TALLYTRACE_UPROBE;
		places = resolve_in_file(probe, function);
	} else {
		probe->source = returns ? TALLYTRACE_KRETPROBE : TALLYTRACE_KPROBE;
		places = resolve_in_kernel(probe, module, function);
	}
	if (!places)
		return false;
	if (probe->path && g_ascii_isdigit(*function))
		function = basename(whole);
	probe->event = make_event_name(name ?: function);
	probe->what = g_strdup_printf("%s=%s", probe->event, places);
	return true;
}

void probe_clear(struct probe *probe)
{
	probe_sites_clear(&probe->found);
	free(probe->what);
	free(probe->path);
	free(probe->event);
}

/* Two files may each have a main(), and operator+ and operator- both make "operator_". */
static void make_unique(struct probe *probe, GHashTable *taken)
{
	g_autofree char *stem = g_strdup(probe->event);
	g_autofree char *old = probe->what;

	for (int number = 2; !g_hash_table_add(taken, g_strdup(probe->event)); number++) {
		free(probe->event);
		probe->event = g_strdup_printf("%s_%d", stem, number);
	}
	probe->what = g_strconcat(probe->event, strchr(old, '='), NULL);
}

static bool store(const struct probe *probe, struct sidecar *sidecar)
{
	const struct stored_probe stored = { probe->event, probe->found.function, probe->path,
					     MAX(probe->found.sites->len, 1),
					     has_return(probe->source) };
	int error = sidecar_add_probe(sidecar, &stored);

	if (error)
		complain("cannot write to the trace's folder " SIDECAR_FOLDER ": %s",
			 strerror(-error));
	return !error;
}

bool probes_prepare(struct plan *plan, struct sidecar *sidecar)
{
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
	bool good = true;

	for (size_t i = 0; good && i < plan->rules->len; i++) {
		struct rule *rule = plan->rules->pdata[i];
		struct probe probe;

		if (rule->source < TALLYTRACE_KPROBE)
			continue;
		good = probe_resolve(&probe, rule->what, has_return(rule->source));
		if (good) {
			make_unique(&probe, taken);
			good = store(&probe, sidecar);
			rule->source = probe.source;
			rule->function = g_strdup(probe.found.function);
			free(rule->what);
			rule->what = g_steal_pointer(&probe.what);
		}
		for (size_t j = 0; good && !plan->quiet && j < probe.found.notes->len; j++)
			complain("%s", (char *)probe.found.notes->pdata[j]);
		probe_clear(&probe);
	}
	return good;
}
