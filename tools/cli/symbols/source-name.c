// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "symbols/demangle.h"
#include "symbols/source-name.h"

#define OPERATOR "operator"

static bool is_word(char c)
{
	return g_ascii_isalnum(c) || c == '_';
}

/* Returns where @suffix is in @symbol, as a whole part between dots; or NULL. */
static const char *find_suffix(const char *symbol, const char *suffix)
{
	for (const char *at = symbol; (at = strstr(at, suffix)); at++) {
		const char *after = at + strlen(suffix);

		/* Go's names have dots too, so the compiler's number must follow if it gives one. */
		if (g_str_has_suffix(suffix, ".") ? g_ascii_isdigit(*after) :
						    !*after || *after == '.')
			return at;
	}
	return NULL;
}

enum clone_kind clone_kind_of(const char *symbol)
{
	if (find_suffix(symbol, ".cold"))
		return CLONE_COLD;
	return find_suffix(symbol, ".part.") || find_suffix(symbol, ".abi0") ? CLONE_PART :
									       CLONE_WHOLE;
}

static char *without_suffixes(const char *symbol)
{
	static const char *const suffixes[] = { ".isra.",	 ".constprop.", ".part.",
						".lto_priv.",	 ".llvm.",	".__uniq.",
						".specialized.", ".cold",	".abi0",
						".localalias" };
	const char *end = strchr(symbol, '\0');

	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
		end = MIN(end, find_suffix(symbol, suffixes[i]) ?: end);
	return g_strndup(symbol, (size_t)(end - symbol));
}

char *source_name_of(const char *symbol, bool with_parameters)
{
	g_autofree char *bare = without_suffixes(symbol);

	return demangle(bare, with_parameters);
}

static char *make_key(const char *text)
{
	GString *key = g_string_new(text);
	const char *tag;

	g_string_replace(key, "(anonymous namespace)::", "", 0);
	g_string_replace(key, " ", "", 0);
	g_string_replace(key, "(void)", "()", 0);
	/* Rust writes f::<T> where C++ writes f<T>. */
	g_string_replace(key, "::<", "<", 0);
	while ((tag = strstr(key->str, "[abi:")) && strchr(tag, ']'))
		g_string_erase(key, tag - key->str, strchr(tag, ']') + 1 - tag);
	return g_string_free(key, false);
}

/* Drops the arguments of templates and generics: <...> after a name, or in Go [...]. */
static char *without_arguments(const char *key)
{
	GString *plain = g_string_new(NULL);
	int depth = 0;

	for (const char *at = key; *at; at++) {
		bool opens = *at == '<' || *at == '[';

		if (depth)
			depth += opens - (*at == '>' || *at == ']');
		else if (opens && at > key && is_word(at[-1]) &&
			 !g_str_has_suffix(plain->str, OPERATOR))
			depth = 1;
		else
			g_string_append_c(plain, *at);
	}
	return g_string_free(plain, false);
}

/* Mangling keeps a function's own name as it is, but for operators and for std's short forms. */
static char *last_word(const char *key)
{
	g_autofree char *plain = without_arguments(key);
	char *end = plain + strcspn(plain, "("), *start = end;

	while (start > plain && is_word(start[-1]))
		start--;
	if (strstr(plain, OPERATOR) || strstr(plain, "std::"))
		start = end;
	return g_strndup(start, (size_t)(end - start));
}

void source_name_init(struct source_name *name, const char *typed)
{
	name->typed = typed;
	name->key = make_key(typed + (g_str_has_prefix(typed, "::") ? 2 : 0));
	name->word = last_word(name->key);
}

void source_name_clear(struct source_name *name)
{
	free(name->word);
	free(name->key);
}

static enum name_match match_key(const char *typed, const char *key)
{
	size_t length = strlen(typed), whole = strlen(key);

	if (length > whole || strcmp(key + whole - length, typed) != 0)
		return MATCH_NONE;
	if (length == whole)
		return MATCH_WHOLE;
	return strchr(":./", key[whole - length - 1]) ? MATCH_TAIL : MATCH_NONE;
}

/* Rust writes a method as <Type as Trait>::f or <Type>::f, which a caller writes as Type::f. */
static enum name_match match_method(const char *typed, const char *source)
{
	const char *method = *source == '<' ? g_strrstr(source, ">::") : NULL, *trait;
	g_autofree char *path = NULL;
	g_autofree char *key = NULL;
	g_autofree char *plain = NULL;

	if (!method)
		return MATCH_NONE;
	trait = strstr(source, " as ") ?: method;
	path = g_strdup_printf("%.*s%s", (int)(MIN(trait, method) - source - 1), source + 1,
			       method + 1);
	key = make_key(path);
	plain = without_arguments(key);
	return match_key(typed, plain);
}

static enum name_match match_form(const char *typed, const char *symbol, bool with_parameters)
{
	g_autofree char *source = source_name_of(symbol, with_parameters);
	g_autofree char *key = make_key(source);
	g_autofree char *plain = NULL;

	/* "non-virtual thunk to f" and its like only lead to f, which would then count twice. */
	if (g_str_has_prefix(symbol, "_ZT"))
		return MATCH_NONE;
	if (with_parameters && g_str_has_suffix(key, ")const") &&
	    !g_str_has_suffix(typed, ")const"))
		key[strlen(key) - strlen("const")] = '\0';
	plain = without_arguments(key);
	return match_key(typed, key) ?: match_key(typed, plain) ?: match_method(typed, source);
}

enum name_match source_name_match(const struct source_name *name, const char *symbol)
{
	enum name_match match;

	if (!strcmp(symbol, name->typed))
		return MATCH_WHOLE;
	if (!strstr(symbol, name->word))
		return MATCH_NONE;
	match = match_form(name->key, symbol, false);
	return match || !strchr(name->key, '(') ? match : match_form(name->key, symbol, true);
}
