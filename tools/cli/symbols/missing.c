// SPDX-License-Identifier: MIT
#include <string.h>

#include <json-c/json.h>

#include "sidecar/format.h"
#include "symbols/debuginfod.h"
#include "symbols/missing.h"
#include "util/message.h"

static const char *cause(const struct binary *binary)
{
	if (binary->elf)
		return binary->is_stripped ? "the file is stripped" :
					     "no symbol in the file covers that code";
	if (binary->files->len)
		return "only its debug file is here";
	if (!binary->saw_other_build)
		return "the file is not here";
	return is_build_id(binary->id) ? "the file here has another build id" :
					 "the file here is not the one that ran";
}

static void add_remedy(GString *text, const struct binary *binary)
{
	if (binary->elf && !binary->is_stripped) {
		g_string_append(text, " Build it without stripping its local symbols.");
		return;
	}
	g_string_append(
		text,
		binary->elf ?
			" Install its debug package, or put its debug file or an unstripped copy in a folder, and name that with --symfs" :
			" Put a copy in a folder, and name that with --symfs");
	if (is_build_id(binary->id) && !debuginfod_is_wanted())
		g_string_append(text, "; or set DEBUGINFOD_URLS");
	g_string_append_c(text, '.');
}

void note_missing_names(GPtrArray *notes, const struct side_files *side,
			const struct binary *binary)
{
	struct json_object *not_copied = json_object_object_get(side->info, SIDECAR_NOT_COPIED);
	const char *why = json_object_get_string(json_object_object_get(not_copied, binary->id));
	g_autoptr(GString) text = g_string_new(NULL);

	if (!strcmp(binary->path, "[vdso]")) {
		add_note(
			notes, "%s",
			binary->elf ?
				"Some code in [vdso] has no symbols: the kernel strips it. Install the kernel's debug package." :
				"No symbols for [vdso]: the trace has no copy of it. Record again with this release.");
		return;
	}
	g_string_printf(text, "No symbols for %s%s (%s%s): %s", binary->elf ? "some code in " : "",
			binary->path, is_build_id(binary->id) ? "build id " : "no build id",
			is_build_id(binary->id) ? binary->id : "", cause(binary));
	if (why && !binary->elf)
		g_string_append_printf(text, ", and the recorder made no copy (%s)", why);
	if (binary->download_problem)
		g_string_append_printf(text, "; debuginfod: %s", binary->download_problem);
	g_string_append_c(text, '.');
	add_remedy(text, binary);
	add_note(notes, "%s", text->str);
}
