// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "live/printer.h"
#include "util/memory.h"
#include "util/message.h"

bool printer_print(struct printer *printer, struct document *document)
{
	char *text;
	size_t size;
	FILE *memory = must(open_memstream(&text, &size));
	bool skips_header = printer->has_printed && printer->format == FORMAT_CSV, good;

	if (printer->format == FORMAT_JSON) {
		render_json(memory, document);
	} else if (printer->format == FORMAT_CSV) {
		render_csv(memory, document);
	} else {
		fputs(printer->has_printed ? "\n" : "", memory);
		render_text(memory, document);
	}
	must(fclose(memory) ? NULL : text);
	good = fputs(skips_header ? strchr(text, '\n') + 1 : text, printer->file) != EOF &&
	       !fflush(printer->file);
	printer->is_unread = !good && errno == EPIPE;
	if (!good && !printer->is_unread)
		complain("cannot write %s: %s", printer->name, strerror(errno));
	printer->has_printed = true;
	free(text);
	return good;
}
