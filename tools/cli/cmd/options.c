// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <glib.h>

#include "cmd/options.h"
#include "cmd/perf-report.h"
#include "render/output.h"
#include "trace/locate.h"
#include "util/message.h"
#include "util/next-option.h"
#include "util/status.h"
#include "util/suggest.h"

bool parse_number(const char *option, const char *text, size_t max, size_t *number)
{
	char *end;

	errno = 0;
	*number = strtoul(text, &end, 10);
	if (isdigit((uint8_t)*text) && !*end && !errno && *number <= max)
		return true;
	complain("%s takes a number from 0 to %zu, not \"%s\"", option, max, text);
	return false;
}

static void complain_of_word(const char *what, const char *word, GPtrArray *names)
{
	char *hint = suggestion(word, names);

	complain("there is no %s \"%s\"; %s", what, word, hint);
	free(hint);
}

static bool take_tables(struct command_line *line, const char *argument)
{
	char *copy = g_strdup(argument), *rest = copy;
	GPtrArray *names = g_ptr_array_new();
	const char *word;
	bool good = true;

	while (line->table_names[names->len])
		g_ptr_array_add(names, (void *)line->table_names[names->len]);
	while (good && (word = strsep(&rest, ","))) {
		size_t i = 0;

		word += strspn(word, " ");
		while (i < names->len && strcmp(names->pdata[i], word) != 0)
			i++;
		good = i < names->len;
		if (good)
			line->tables |= 1U << i;
		else
			complain_of_word("table", word, names);
	}
	g_ptr_array_unref(names);
	free(copy);
	return good;
}

static bool take_format(struct command_line *line, enum format format)
{
	if (line->format != FORMAT_TEXT && line->format != format) {
		complain("give only one format");
		return false;
	}
	line->format = format;
	return true;
}

static bool take_symfs(struct command_line *line, const char *folder)
{
	struct stat status;

	line->symfs = folder;
	if (!stat(folder, &status) && S_ISDIR(status.st_mode))
		return true;
	complain("--symfs takes a folder, and %s is none", folder);
	return false;
}

/*
 * perf report takes -n with no value, to add the numbers of samples, which we always show. Replace
 * that by its long name, or getopt() would take the next option for the value of our -n.
 */
static void spell_out_bare_limit(int argc, char **argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
		const char *next = i + 1 < argc ? argv[i + 1] : "-";

		if (!strcmp(argv[i], "-n") && next[0] == '-' && !isdigit((uint8_t)next[1]))
			argv[i] = "--show-nr-samples";
	}
}

static bool take_sort(struct command_line *line, const char *argument)
{
	char *tables = line->like_perf_report ? perf_sort_tables(argument) : NULL;
	bool good = !tables || (*tables && take_tables(line, tables));

	if (!tables)
		line->sort = argument;
	free(tables);
	return good;
}

static bool take_option(struct command_line *line, int option)
{
	switch (option) {
	case OPTION_OPERAND:
		g_ptr_array_add(line->operands, optarg);
		return true;
	case OPTION_LIMIT:
		line->has_limit = true;
		return parse_number("--limit", optarg, UINT32_MAX, &line->limit);
	case OPTION_OUTPUT:
		line->output = optarg;
		if (*optarg)
			return output_is_possible(optarg);
		complain("--output needs a value");
		return false;
	case OPTION_SORT:
		return take_sort(line, optarg);
	case OPTION_THREADS:
		return take_tables(line, "threads");
	case OPTION_TABLE:
		if (strlen(optarg) == 1 && !isalpha((uint8_t)*optarg)) {
			complain("-t names tables; for fields with a separator, use --csv");
			return false;
		}
		return take_tables(line, optarg);
	case OPTION_JSON:
		return take_format(line, FORMAT_JSON);
	case OPTION_CSV:
		return take_format(line, FORMAT_CSV);
	case OPTION_HTML:
		return take_format(line, FORMAT_HTML);
	case OPTION_SYMFS:
		return take_symfs(line, optarg);
	case OPTION_REFUSED:
		return false;
	default:
		if (is_narrow_option(option))
			return take_narrow_option(&line->narrowing, option, optarg);
		return line->take(line->context, option, optarg);
	}
}

int parse_command_line(struct command_line *line, int argc, char **argv)
{
	const struct perf_option *perf = line->like_perf_report ? perf_report_options : NULL;
	int option;

	line->operands = g_ptr_array_new();
	if (perf)
		spell_out_bare_limit(argc, argv);
	optind = 0;
	while ((option = next_option(argc, argv, '-', line->options, perf)) != -1) {
		if (option == OPTION_HELP) {
			fputs(line->usage, stdout);
			return 0;
		}
		if (!take_option(line, option))
			return STATUS_ERROR;
	}
	while (optind < argc)
		g_ptr_array_add(line->operands, argv[optind++]);
	line->tables = line->tables ?: UINT32_MAX;
	return KEEP_GOING;
}

void command_line_clear(struct command_line *line)
{
	narrowing_destroy(line->narrowing);
	g_ptr_array_unref(line->operands);
}

size_t row_limit(const struct command_line *line, size_t for_people)
{
	if (line->has_limit)
		return line->limit;
	return line->format == FORMAT_JSON || line->format == FORMAT_CSV ? 0 : for_people;
}

char *operand_trace(const struct command_line *line, const char *command)
{
	if (line->operands->len == 1)
		return locate_trace(line->operands->pdata[0]);
	if (!line->operands->len && !access(DEFAULT_TRACE, F_OK))
		return locate_trace(DEFAULT_TRACE);
	complain("%s takes the folder of one trace%s; see tallytrace %s --help", command,
		 line->operands->len ? ", and -o names the file to write" :
				       ", and there is no ./" DEFAULT_TRACE,
		 command);
	return NULL;
}

bool refuse_terminal(const struct command_line *line, const char *what)
{
	if (line->output || !isatty(STDOUT_FILENO))
		return false;
	complain("%s is not for a terminal; name a file with -o", what);
	return true;
}
