// SPDX-License-Identifier: MIT
#include "render/output.h"
#include "render/render.h"

bool render_document(const char *path, struct document *document, enum format format)
{
	struct output output;

	if (!output_open(&output, path))
		return false;
	if (format == FORMAT_JSON)
		render_json(output.file, document);
	else if (format == FORMAT_CSV)
		render_csv(output.file, document);
	else if (format == FORMAT_HTML)
		render_html(output.file, document);
	else
		render_text(output.file, document);
	return output_close(&output);
}
