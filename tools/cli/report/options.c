// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "locate.h"
#include "options.h"

/* With a leading "-" in its letters, getopt() gives operands in their order, as this option. */
#define OPERAND 1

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

static void complain_of_word(const char *what, const char *word, struct list *names)
{
	char *hint = suggestion(word, names);

	complain("there is no %s \"%s\"; %s", what, word, hint);
	free(hint);
}

static bool take_tables(struct command_line *line, const char *argument)
{
	char *copy = copy_text(argument), *rest = copy;
	struct list names = {};
	const char *word;
	bool good = true;

	while (line->table_names[names.count])
		list_add(&names, (void *)line->table_names[names.count]);
	while (good && (word = strsep(&rest, ","))) {
		size_t i = 0;

		while (i < names.count && strcmp(names.items[i], word) != 0)
			i++;
		good = i < names.count;
		if (good)
			line->tables |= 1U << i;
		else
			complain_of_word("table", word, &names);
	}
	list_clear(&names, NULL);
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

static void complain_of_option(const struct command_line *line, const char *given)
{
	char *word = optopt && optopt < OPTION_JSON && strncmp(given, "--", 2) != 0 ?
			     format_text("-%c", optopt) :
			     copy_text(given);
	struct list names = {};

	for (const struct option *option = line->options; option->name; option++)
		list_add(&names, format_text("--%s", option->name));
	complain_of_word("option", word, &names);
	list_clear(&names, free);
	free(word);
}

static bool take_option(struct command_line *line, int option, const char *given)
{
	switch (option) {
	case OPERAND:
		list_add(&line->operands, optarg);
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
		line->sort = optarg;
		return true;
	case OPTION_TABLE:
		return take_tables(line, optarg);
	case OPTION_JSON:
		return take_format(line, FORMAT_JSON);
	case OPTION_CSV:
		return take_format(line, FORMAT_CSV);
	case OPTION_HTML:
		return take_format(line, FORMAT_HTML);
	case OPTION_SYMFS:
		return take_symfs(line, optarg);
	case ':':
		complain("%s needs a value", given);
		return false;
	case '?':
		complain_of_option(line, given);
		return false;
	default:
		return line->take(line->context, option, optarg);
	}
}

int parse_command_line(struct command_line *line, int argc, char **argv)
{
	char letters[32] = "-:";
	size_t length = 2;
	int option;

	for (const struct option *entry = line->options; entry->name; entry++) {
		if (entry->val >= OPTION_JSON)
			continue;
		letters[length++] = (char)entry->val;
		if (entry->has_arg)
			letters[length++] = ':';
	}
	optind = 0;
	while ((option = getopt_long(argc, argv, letters, line->options, NULL)) != -1) {
		if (option == OPTION_HELP) {
			fputs(line->usage, stdout);
			return 0;
		}
		if (!take_option(line, option, argv[optind - 1]))
			return STATUS_ERROR;
	}
	while (optind < argc)
		list_add(&line->operands, argv[optind++]);
	line->tables = line->tables ?: UINT32_MAX;
	return KEEP_GOING;
}

size_t row_limit(const struct command_line *line, size_t for_people)
{
	if (line->has_limit)
		return line->limit;
	return line->format == FORMAT_JSON || line->format == FORMAT_CSV ? 0 : for_people;
}

char *operand_trace(const struct command_line *line, const char *command)
{
	if (line->operands.count == 1)
		return locate_trace(line->operands.items[0]);
	complain("%s takes the folder of one trace%s; see tallytrace %s --help", command,
		 line->operands.count ? ", and -o names the file to write" : "", command);
	return NULL;
}

bool refuse_terminal(const struct command_line *line, const char *what)
{
	if (line->output || !isatty(STDOUT_FILENO))
		return false;
	complain("%s is not for a terminal; name a file with -o", what);
	return true;
}
