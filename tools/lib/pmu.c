// SPDX-License-Identifier: MIT
/* Resolves PMU/TERMS/ and the names of PMU events through sysfs, and finds the kinds of core. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pmu.h"

static bool read_line(const char *pmu, const char *folder, const char *name,
		      char line[TT_LINE_SIZE])
{
	char path[PATH_MAX];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), TT_PMU_FOLDER "/%s/%s/%s", pmu, folder, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, line, TT_LINE_SIZE - 1);
	close(fd);
	if (length < 0)
		return false;
	line[length] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return true;
}

static bool read_type(const char *pmu, uint32_t *type)
{
	char line[TT_LINE_SIZE];
	uint64_t value;

	if (!read_line(pmu, ".", "type", line) || !tt_parse_u64(line, 10, &value))
		return false;
	*type = value;
	return true;
}

/* A dot marks a file that describes another, such as energy-pkg.unit. */
static bool read_event(const char *pmu, const char *name, char terms[TT_LINE_SIZE])
{
	return !strchr(name, '.') && read_line(pmu, "events", name, terms);
}

bool tt_pmu_has_term(const char *pmu, const char *term)
{
	char format[TT_LINE_SIZE];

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
	char format[TT_LINE_SIZE];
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

/* Only the PMUs of cores have a file "cpus". The others call theirs "cpumask". */
bool tt_pmu_is_core(const char *pmu)
{
	char cpus[TT_LINE_SIZE];

	return !strcmp(pmu, "cpu") || read_line(pmu, ".", "cpus", cpus);
}

/* A generic, cache or raw counter among the terms of a core's PMU, as in cpu_core/r00c0/. */
static bool apply_plain_name(const char *term, struct tt_spec *spec)
{
	struct tt_spec plain = {};

	if (!tt_pmu_is_core(spec->pmu) || tt_pmu_has_term(spec->pmu, term) ||
	    !tt_spec_from_plain_name(term, &plain) || plain.type == PERF_TYPE_SOFTWARE)
		return false;
	spec->config[0] = plain.config[0];
	if (plain.type != PERF_TYPE_RAW)
		spec->type = plain.type;
	return true;
}

static int parse_on(const char *pmu, const char *terms, struct tt_spec *spec)
{
	char copy[TALLYTRACE_NAME_SIZE], *rest = copy;
	int error = tt_copy_name(spec->pmu, sizeof(spec->pmu), pmu, "the PMU's name");
	struct tt_cores cores;
	uint32_t type;

	if (error)
		return error;
	if (!read_type(pmu, &type))
		return tt_fail(-ENOENT, "no PMU is called '%s' in " TT_PMU_FOLDER, pmu);
	if (!*terms)
		return tt_fail(-EINVAL, "there is no event or term between the slashes");
	spec->type = type;
	snprintf(copy, sizeof(copy), "%s", terms);
	while (rest && !error) {
		char *term = strsep(&rest, ",");
		char event[TT_LINE_SIZE];

		if (read_event(pmu, term, event))
			error = apply_event(event, rest, spec);
		else if (!apply_plain_name(term, spec))
			error = apply_term(term, spec);
	}
	if (error || spec->type == type)
		return error;
	/* A generic counter names its PMU in the upper half of its config, and only if it must. */
	spec->pmu[0] = '\0';
	tt_pmu_find_cores(&cores);
	if (cores.count > 1)
		spec->config[0] |= (uint64_t)type << PERF_PMU_TYPE_SHIFT;
	return 0;
}

/* From the counter of one kind of core, makes the one that each kind would take. */
static struct tt_spec for_any_core(struct tt_spec spec)
{
	if (spec.pmu[0])
		spec.type = PERF_TYPE_RAW;
	else
		spec.config[0] &= PERF_HW_EVENT_MASK;
	memset(spec.pmu, 0, sizeof(spec.pmu));
	return spec;
}

static bool counts_the_same(struct tt_spec one, struct tt_spec other)
{
	one = for_any_core(one);
	other = for_any_core(other);
	return one.type == other.type && !memcmp(one.config, other.config, sizeof(one.config));
}

/* The terms must suit one kind of core alone, or mean the same to all. */
static int parse_on_cores(const struct tt_cores *cores, const char *terms, struct tt_spec *spec)
{
	const struct tt_core *first = NULL, *second = NULL;
	unsigned int alike = 0;
	struct tt_spec found;
	int error = 0;

	for (const struct tt_core *core = cores->kinds; core < cores->kinds + cores->count;
	     core++) {
		struct tt_spec trial = *spec;

		error = parse_on(core->name, terms, &trial);
		if (error)
			continue;
		if (first) {
			second = core;
		} else {
			first = core;
			found = trial;
		}
		alike += counts_the_same(found, trial);
	}
	if (!first)
		return error;
	if (second && alike < cores->count)
		return tt_fail(-EINVAL, "the kinds of core differ in '%s': write %s/%s/ or %s/%s/",
			       terms, first->name, terms, second->name, terms);
	*spec = second ? for_any_core(found) : found;
	return 0;
}

int tt_pmu_parse(const char *pmu, const char *terms, struct tt_spec *spec)
{
	struct tt_cores cores;
	uint32_t type;

	if (strcmp(pmu, "cpu") != 0 || read_type(pmu, &type))
		return parse_on(pmu, terms, spec);
	tt_pmu_find_cores(&cores);
	return cores.count ? parse_on_cores(&cores, terms, spec) : parse_on(pmu, terms, spec);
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
	char terms[TT_LINE_SIZE];

	if (!read_event(pmu, search->name, terms))
		return 0;
	/* "cpu" stands for all kinds of core. */
	if (search->pmu[0] && tt_pmu_is_core(search->pmu) && tt_pmu_is_core(pmu))
		pmu = "cpu";
	else if (search->pmu[0])
		return tt_fail(-EINVAL,
			       "several PMUs have the counter '%s': write %s/%s/ or %s/%s/",
			       search->name, search->pmu, search->name, pmu, search->name);
	return tt_copy_name(search->pmu, sizeof(search->pmu), pmu, "the PMU's name");
}

int tt_pmu_find_event(const char *name, struct tt_spec *spec)
{
	struct search search = { .name = name };
	int error = each_file("type", note_owner, &search);

	if (error)
		return error;
	if (!search.pmu[0])
		return tt_fail(-ENOENT, "no counter is called '%s'", name);
	*spec = (struct tt_spec){};
	snprintf(spec->label, sizeof(spec->label), "%s", name);
	return tt_pmu_parse(search.pmu, name, spec);
}

static int note_core(const char *pmu, const char *file __attribute__((unused)), void *data)
{
	struct tt_cores *cores = data;
	struct tt_core core = {};

	if (!read_line(pmu, ".", "cpus", core.cpus) || !read_type(pmu, &core.type))
		return 0;
	snprintf(core.name, sizeof(core.name), "%s", pmu);
	if (cores->count < TT_MAX_CORE_KINDS)
		cores->kinds[cores->count++] = core;
	else
		cores->too_many = true;
	return 0;
}

void tt_pmu_find_cores(struct tt_cores *cores)
{
	*cores = (struct tt_cores){};
	each_file("cpus", note_core, cores);
}

bool tt_core_has_cpu(const struct tt_core *core, unsigned int cpu)
{
	for (const char *range = core->cpus; *range; range += strspn(range, ",")) {
		char *end;
		unsigned long first = strtoul(range, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		if (end == range)
			break;
		if (cpu >= first && cpu <= last)
			return true;
		range = end;
	}
	return false;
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
