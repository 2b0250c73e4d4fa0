// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pmu.h"

#define LINE_SIZE 512

static bool read_line(const char *pmu, const char *folder, const char *name, char line[LINE_SIZE])
{
	char path[PATH_MAX];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), TT_PMU_FOLDER "/%s/%s/%s", pmu, folder, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, line, LINE_SIZE - 1);
	close(fd);
	if (length < 0)
		return false;
	line[length] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return true;
}

static bool read_type(const char *pmu, uint32_t *type)
{
	char line[LINE_SIZE];
	uint64_t value;

	if (!read_line(pmu, ".", "type", line) || !tt_parse_u64(line, 10, &value))
		return false;
	*type = value;
	return true;
}

/* A dot marks a file that describes another, such as energy-pkg.unit. */
static bool read_event(const char *pmu, const char *name, char terms[LINE_SIZE])
{
	return !strchr(name, '.') && read_line(pmu, "events", name, terms);
}

bool tt_pmu_has_term(const char *pmu, const char *term)
{
	char format[LINE_SIZE];

	return read_line(pmu, "format", term, format);
}

static uint64_t *config_word(const char *name, struct tt_spec *spec)
{
	static const char *const names[TT_CONFIG_WORDS] = { "config", "config1", "config2" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i]))
			return &spec->config[i];
	}
	return NULL;
}

/* @format is like "config:0-7,32-35": the value's bits go to those places, lowest first. */
static int place_bits(const char *term, char *format, uint64_t value, struct tt_spec *spec)
{
	uint64_t *word = config_word(strsep(&format, ":"), spec);
	unsigned int width = 0;

	if (!word || !format)
		return tt_fail(-EOPNOTSUPP, "the term '%s' lies beyond config2", term);
	while (format) {
		char *last = strsep(&format, ",");
		const char *first = strsep(&last, "-");
		uint64_t low, high;

		if (!tt_parse_u64(first, 10, &low) || !tt_parse_u64(last ?: first, 10, &high) ||
		    high > 63)
			return tt_fail(-EIO, "sysfs gives a strange format for '%s'", term);
		for (uint64_t bit = low; bit <= high; bit++, width++, value >>= 1)
			*word = (*word & ~(1ULL << bit)) | (value & 1) << bit;
	}
	if (value)
		return tt_fail(-ERANGE, "the value of '%s' does not fit its %u bits", term, width);
	return 0;
}

/* NAME=NUMBER, or NAME for NAME=1. */
static int apply_term(char *term, struct tt_spec *spec)
{
	const char *name = strsep(&term, "=");
	uint64_t *word = config_word(name, spec);
	char format[LINE_SIZE];
	uint64_t value = 1;

	if (term && !strcmp(name, "name"))
		return tt_copy_name(spec->label, sizeof(spec->label), term, "the name");
	if (!word && !read_line(spec->pmu, "format", name, format))
		return tt_fail(-ENOENT, "the PMU %s has no event or term '%s'", spec->pmu, name);
	if (term && !tt_parse_u64(term, 0, &value))
		return tt_fail(-EINVAL, "the term '%s' needs a number, not '%s'", name, term);
	if (!word)
		return place_bits(name, format, value, spec);
	*word = value;
	return 0;
}

static bool gives_value(const char *terms, const char *name, size_t length)
{
	for (const char *term = terms; term; term = strchr(term, ',')) {
		term += *term == ',';
		if (!strncmp(term, name, length) && term[length] == '=')
			return true;
	}
	return false;
}

/* An event's terms from sysfs. One whose value is "?" must be among the user's @later ones. */
static int apply_event(char *terms, const char *later, struct tt_spec *spec)
{
	int error = 0;

	while (terms && !error) {
		char *term = strsep(&terms, ",");
		const char *open = strstr(term, "=?");

		if (!open)
			error = apply_term(term, spec);
		else if (!gives_value(later, term, open - term))
			error = tt_fail(-EINVAL, "the event needs a value for '%.*s' after it",
					(int)(open - term), term);
	}
	return error;
}

int tt_pmu_parse(const char *pmu, char *terms, struct tt_spec *spec)
{
	int error = tt_copy_name(spec->pmu, sizeof(spec->pmu), pmu, "the PMU's name");

	if (error)
		return error;
	if (!read_type(pmu, &spec->type))
		return tt_fail(-ENOENT, "no PMU is called '%s' in " TT_PMU_FOLDER, pmu);
	if (!*terms)
		return tt_fail(-EINVAL, "there is no event or term between the slashes");
	while (terms && !error) {
		char *term = strsep(&terms, ",");
		char event[LINE_SIZE];

		if (read_event(pmu, term, event))
			error = apply_event(event, terms, spec);
		else
			error = apply_term(term, spec);
	}
	return error;
}

/* Calls @visit with the PMU and the file's name, for each file that matches @pattern in one. */
static int each_file(const char *pattern, int (*visit)(const char *, const char *, void *),
		     void *data)
{
	char path[PATH_MAX];
	glob_t found;
	int result;

	snprintf(path, sizeof(path), TT_PMU_FOLDER "/*/%s", pattern);
	result = glob(path, 0, NULL, &found) == GLOB_NOSPACE ? tt_no_memory() : 0;
	for (size_t i = 0; !result && i < found.gl_pathc; i++) {
		char *pmu = found.gl_pathv[i] + sizeof(TT_PMU_FOLDER);
		const char *name = strrchr(pmu, '/') + 1;

		pmu[strcspn(pmu, "/")] = '\0';
		result = visit(pmu, name, data);
	}
	globfree(&found);
	return result;
}

struct search {
	const char *name;
	char pmu[TALLYTRACE_PMU_LEN];
};

static int note_owner(const char *pmu, const char *file __attribute__((unused)), void *data)
{
	struct search *search = data;
	char terms[LINE_SIZE];

	if (!read_event(pmu, search->name, terms))
		return 0;
	if (search->pmu[0])
		return tt_fail(-EINVAL,
			       "several PMUs have the counter '%s': write %s/%s/ or %s/%s/",
			       search->name, search->pmu, search->name, pmu, search->name);
	return tt_copy_name(search->pmu, sizeof(search->pmu), pmu, "the PMU's name");
}

int tt_pmu_find_event(const char *name, struct tt_spec *spec)
{
	struct search search = { .name = name };
	char term[TALLYTRACE_NAME_SIZE];
	int error = each_file("type", note_owner, &search);

	if (error)
		return error;
	if (!search.pmu[0])
		return tt_fail(-ENOENT, "no counter is called '%s'", name);
	*spec = (struct tt_spec){};
	snprintf(spec->label, sizeof(spec->label), "%s", name);
	snprintf(term, sizeof(term), "%s", name);
	return tt_pmu_parse(search.pmu, term, spec);
}

struct cores {
	uint32_t *types;
	unsigned int count, max;
};

static int note_core(const char *pmu, const char *file __attribute__((unused)), void *data)
{
	struct cores *cores = data;
	char cpus[LINE_SIZE];
	uint32_t type;

	if (!read_line(pmu, ".", "cpus", cpus) || !cpus[0] || !read_type(pmu, &type))
		return 0;
	if (cores->count < cores->max)
		cores->types[cores->count] = type;
	cores->count++;
	return 0;
}

/* Only the PMUs of cores have a file "cpus". The others call theirs "cpumask". */
unsigned int tt_pmu_core_types(uint32_t *types, unsigned int max)
{
	struct cores cores = { .types = types, .max = max };

	each_file("cpus", note_core, &cores);
	return cores.count;
}

struct listing {
	int (*visit)(const char *name, void *data);
	void *data;
};

static int list_event(const char *pmu, const char *event, void *data)
{
	const struct listing *listing = data;
	char name[2 * NAME_MAX + 3];

	if (strchr(event, '.'))
		return 0;
	snprintf(name, sizeof(name), "%s/%s/", pmu, event);
	return listing->visit(name, listing->data);
}

int tt_list_pmu_counters(int (*visit)(const char *name, void *data), void *data)
{
	struct listing listing = { visit, data };

	return each_file("events/*", list_event, &listing);
}
