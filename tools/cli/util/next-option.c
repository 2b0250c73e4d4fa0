// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "util/message.h"
#include "util/next-option.h"
#include "util/suggest.h"

#define LETTERS_SIZE (2 * UCHAR_MAX)

static void add_letter(char *letters, int letter, int has_arg)
{
	size_t length = strlen(letters);

	if (!letter || letter > UCHAR_MAX)
		return;
	letters[length] = (char)letter;
	if (has_arg)
		letters[length + 1] = ':';
}

static bool is_row(const struct perf_option *row)
{
	return row && (row->letter || row->name);
}

/*
 * Finds one of perf's options; @name is NULL for a short one. Their long names are not given to
 * getopt_long(), where they would make abbreviations of our own options ambiguous.
 */
static const struct perf_option *find(const struct perf_option *perf, int letter, const char *name)
{
	size_t length = name ? strcspn(name, "=") : 0;

	for (; is_row(perf); perf++) {
		if (name ? perf->name && !strncmp(perf->name, name, length) && !perf->name[length] :
			   perf->letter == letter)
			return perf;
	}
	return NULL;
}

/* The names are compared without their dashes, which would make any two short ones seem alike. */
static void complain_of_name(const struct option *own, const char *name)
{
	char *word = g_strndup(name, strcspn(name, "=")), *hint, *quote;
	GPtrArray *names = g_ptr_array_new();
	GPtrArray *begun = g_ptr_array_new();

	for (; own->name; own++) {
		g_ptr_array_add(names, (void *)own->name);
		if (g_str_has_prefix(own->name, word))
			g_ptr_array_add(begun, (void *)own->name);
	}
	hint = suggestion(word, names);
	quote = strchr(hint, '"');
	if (optopt)
		complain("--%s takes no value", word);
	else if (begun->len > 1)
		complain("--%s could be --%s or --%s", word, (char *)begun->pdata[0],
			 (char *)begun->pdata[1]);
	else if (quote)
		complain("there is no option \"--%s\"; did you mean \"--%s", word, quote + 1);
	else
		complain("there is no option \"--%s\"; --help lists them", word);
	g_ptr_array_unref(begun);
	g_ptr_array_unref(names);
	free(hint);
	free(word);
}

/* Does what getopt_long() would have done for the value of @given, which it does not know. */
static bool take_value(const struct perf_option *row, char *given, int argc, char **argv)
{
	char *equals = strchr(given, '=');

	if (equals && !row->has_arg) {
		complain("--%s takes no value", row->name);
		return false;
	}
	if (row->has_arg && !equals && optind == argc) {
		complain("%s needs a value", given);
		return false;
	}
	optarg = equals ? equals + 1 : row->has_arg ? argv[optind++] : NULL;
	return true;
}

/* Returns 0 for an option that changes nothing. */
static int read_option(int argc, char **argv, const char *letters, const struct option *own,
		       const struct perf_option *perf)
{
	char *given = argv[optind ?: 1];
	int option = getopt_long(argc, argv, letters, own, NULL);
	const struct perf_option *row;
	const char *name;

	if (option == -1)
		return option;
	if (option == ':') {
		complain("%s needs a value", given);
		return OPTION_REFUSED;
	}
	name = strncmp(given, "--", 2) ? NULL : given + 2;
	if (name && option != '?')
		return option;
	row = find(perf, option, name);
	if (!row && option != '?')
		return option;
	if (!row && name)
		complain_of_name(own, name);
	else if (!row)
		complain("there is no option \"-%c\"; --help lists them", optopt);
	else if (row->refusal && name)
		complain("--%s: %s", row->name, row->refusal);
	else if (row->refusal)
		complain("-%c: %s", row->letter, row->refusal);
	else if (!name || take_value(row, given, argc, argv))
		return row->as;
	return OPTION_REFUSED;
}

int next_option(int argc, char **argv, char order, const struct option *own,
		const struct perf_option *perf)
{
	char letters[LETTERS_SIZE] = { order, ':' };
	int option;

	for (const struct option *row = own; row->name; row++)
		add_letter(letters, row->val, row->has_arg);
	for (const struct perf_option *row = perf; is_row(row); row++)
		add_letter(letters, row->letter, row->has_arg);
	do {
		option = read_option(argc, argv, letters, own, perf);
	} while (!option);
	return option;
}
