// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>

#include <glib.h>

#include "sidecar/folder.h"
#include "sidecar/format.h"
#include "sidecar/kallsyms.h"
#include "sidecar/kernel-watch.h"
#include "util/clock.h"
#include "util/order.h"

struct kernel_watch {
	int folder;
	FILE *file; /* NULL until there is something to write */
	int error;
	GHashTable *modules; /* from each name, in brackets, to its address as text */
	uint64_t polled; /* the time of that list */
};

/* A symbol of any module, or of BPF. Only those of new modules' code have a @line. */
struct listed {
	uint64_t address;
	char *line;
};

/* A line of /proc/modules is "NAME SIZE USERS DEPENDENTS STATE ADDRESS", and perhaps taints. */
static GHashTable *read_modules(void)
{
	GHashTable *modules = g_hash_table_new_full(g_str_hash, g_str_equal, free, free);
	FILE *file = fopen("/proc/modules", "re");
	g_autofree char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0) {
		const char *address = strstr(line, " 0x");

		if (address)
			g_hash_table_insert(
				modules, g_strdup_printf("[%.*s]", (int)strcspn(line, " "), line),
				g_strndup(address, 1 + strcspn(address + 1, "\n ")));
	}
	if (file)
		fclose(file);
	return modules;
}

struct kernel_watch *kernel_watch_create(int folder)
{
	struct kernel_watch *watch = g_new0(struct kernel_watch, 1);

	watch->folder = folder;
	watch->polled = now_ns();
	watch->modules = read_modules();
	return watch;
}

int kernel_watch_destroy(struct kernel_watch *watch)
{
	int error = watch->file && fclose(watch->file) ? -errno : 0;

	error = watch->error ?: error;
	g_hash_table_unref(watch->modules);
	free(watch);
	return error;
}

static void write_symbol(struct kernel_watch *watch, uint64_t time, uint64_t length,
			 const char *line)
{
	if (!watch->file && !watch->error)
		watch->file = side_file_create_stream(watch->folder, SIDECAR_KERNEL_CHANGES);
	if (!watch->file)
		watch->error = watch->error ?: -errno;
	else if (ftello(watch->file) < KERNEL_CHANGES_MAX)
		fprintf(watch->file, "symbol %" PRIu64 " %" PRIx64 " %s", time, length, line);
}

void kernel_watch_add(struct kernel_watch *watch, uint64_t time, uint64_t address, uint32_t length,
		      const char *name, bool is_bpf)
{
	g_autofree char *line = g_strdup_printf("%" PRIx64 " t %s%s\n", address, name,
						is_bpf ? "\t[bpf]" : "");

	write_symbol(watch, time, length, line);
}

static int compare_listed(const void *a, const void *b)
{
	return order(((const struct listed *)a)->address, ((const struct listed *)b)->address);
}

static GArray *list_symbols(GHashTable *new_modules)
{
	GArray *symbols = g_array_new(false, false, sizeof(struct listed));
	FILE *file = fopen(KALLSYMS, "re");
	g_autofree char *text = NULL;
	size_t size = 0;

	while (file && getline(&text, &size, file) > 0) {
		struct kallsyms_line line;
		struct listed symbol;

		if (!strchr(text, '['))
			continue;
		symbol.line = g_strdup(text);
		if (!kallsyms_parse(text, &line) || !line.module || !line.address ||
		    !g_hash_table_contains(new_modules, line.module))
			g_clear_pointer(&symbol.line, free);
		symbol.address = line.address;
		/* Arm's $x marks a function's start, and so cannot be the end of the one before. */
		if (symbol.line || !strstr(text, " $"))
			g_array_append_val(symbols, symbol);
	}
	if (file)
		fclose(file);
	g_array_sort(symbols, compare_listed);
	return symbols;
}

/* A function ends at the next symbol of any module, so that it hides no neighbour's code. */
static void store_modules(struct kernel_watch *watch, GHashTable *new_modules)
{
	g_autoptr(GArray) symbols = list_symbols(new_modules);
	uint64_t next = UINT64_MAX;

	for (size_t i = symbols->len; i--;) {
		const struct listed *symbol = &g_array_index(symbols, struct listed, i);

		if (symbol->line)
			write_symbol(watch, watch->polled,
				     MIN(next - symbol->address, KERNEL_FUNCTION_MAX),
				     symbol->line);
		if (i && symbol[-1].address != symbol->address)
			next = symbol->address;
		free(symbol->line);
	}
}

/* A new module's symbols count from the last look that did not find it, so they cover its start. */
void kernel_watch_poll(struct kernel_watch *watch)
{
	g_autoptr(GHashTable) new_modules = g_hash_table_new(g_str_hash, g_str_equal);
	uint64_t now = now_ns();
	GHashTable *modules = read_modules();
	GHashTableIter each;
	void *name, *address;

	g_hash_table_iter_init(&each, modules);
	while (g_hash_table_iter_next(&each, &name, &address)) {
		if (g_strcmp0(address, g_hash_table_lookup(watch->modules, name)))
			g_hash_table_add(new_modules, name);
	}
	if (g_hash_table_size(new_modules))
		store_modules(watch, new_modules);
	g_hash_table_unref(watch->modules);
	watch->modules = modules;
	watch->polled = now;
	if (watch->file && fflush(watch->file))
		watch->error = watch->error ?: -errno;
}

void kernel_watch_forget(struct kernel_watch *watch, const char *module)
{
	g_autofree char *name = g_strdup_printf("[%s]", module);

	g_hash_table_remove(watch->modules, name);
}

void kernel_build_id(char id[BUILD_ID_TEXT_SIZE])
{
	g_autofree char *notes = NULL;
	size_t size = 0;

	build_id_format(NULL, 0, id);
	g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL);
	for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
		const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
		size_t value = at + sizeof(*note) + ((size_t)note->n_namesz + 3) / 4 * 4;

		at = value + ((size_t)note->n_descsz + 3) / 4 * 4;
		if (at <= size && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			build_id_format((const uint8_t *)notes + value, note->n_descsz, id);
	}
}
