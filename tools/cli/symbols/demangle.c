// SPDX-License-Identifier: MIT
#include <string.h>

#include <glib.h>

/* Without this, libiberty declares a basename() of its own. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "symbols/demangle.h"

char *demangle(const char *name, bool with_parameters)
{
	int options = with_parameters ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : DMGL_NO_OPTS;
	g_autofree char *bare = NULL;
	char *text;

	if (!g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_R"))
		return g_strdup(name);
	/* LLVM adds this to a function that link-time optimisation has moved. */
	bare = g_strndup(name, (size_t)((strstr(name, ".llvm.") ?: strchr(name, '\0')) - name));
	/* Rust's older names are valid in C++ too, where they would keep their hash and escapes. */
	text = rust_demangle(bare, DMGL_NO_OPTS) ?: cplus_demangle_v3(bare, options);
	return text ?: g_strdup(name);
}
