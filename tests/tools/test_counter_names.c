// SPDX-License-Identifier: MIT
/* Counters' names, with PMUs made up in a temporary folder. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pmu.h"
#include "test.h"

static char folder[32] = "/tmp/pmus-XXXXXX";

static const char *const files[][2] = {
	{ "big" },
	{ "big/type", "4" },
	{ "big/cpus", "0-3" },
	{ "big/format" },
	{ "big/format/event", "config:0-7,32-35" },
	{ "big/format/umask", "config:8-15" },
	{ "big/format/edge", "config:18" },
	{ "big/format/ldlat", "config1:0-15" },
	{ "big/format/mask", "config2:0-63" },
	{ "big/format/far", "config3:0-63" },
	{ "big/events" },
	{ "big/events/loads", "event=0xcd,umask=0x1,ldlat=3" },
	{ "big/events/loads.unit", "things" },
	{ "big/events/open", "event=0x1,umask=?" },
	{ "big/events/slots", "event=0x2" },
	{ "little" },
	{ "little/type", "10" },
	{ "little/cpus", "4-7" },
	{ "little/format" },
	{ "little/format/event", "config:0-7" },
	{ "little/events" },
	{ "little/events/slots", "config=0x5" },
	{ "uncore" },
	{ "uncore/type", "11" },
	{ "uncore/cpumask", "0" },
};

static int make_pmus(void **state)
{
	if (!mkdtemp(folder) || chdir(folder))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		FILE *file = files[i][1] ? fopen(files[i][0], "w") : NULL;

		if (file ? fprintf(file, "%s\n", files[i][1]) < 0 || fclose(file) :
			   mkdir(files[i][0], 0700))
			return -1;
	}
	return 0;
}

static int remove_pmus(void **state)
{
	for (size_t i = ARRAY_SIZE(files); i--;)
		remove(files[i][0]);
	return rmdir(folder);
}

static struct perf_event_attr is(const char *name, uint32_t type, uint64_t config,
				 const char *field)
{
	char found[TALLYTRACE_NAME_SIZE];
	struct perf_event_attr attr;

	if (tallytrace_counter_describe(name, &attr, sizeof(attr)) ||
	    tallytrace_counter_field(name, TALLYTRACE_VIEW_CPU, found, sizeof(found)))
		fail_msg("%s", tallytrace_error());
	assert_int_equal(attr.type, type);
	assert_int_equal(attr.config, config);
	assert_string_equal(found, field);
	return attr;
}

static void refused(const char *name, int error, const char *reason)
{
	struct perf_event_attr attr;

	assert_refusal(tallytrace_counter_describe(name, &attr, sizeof(attr)), error, reason);
}

static void test_both_spellings(void **state)
{
	is("cpu-cycles", 0, 0, "perf_cpu_cycles");
	is("perf:cpu:cycles", 0, 0, "perf_cpu_cycles");
	is("perf:thread:instructions", 0, 1, "perf_cpu_instructions");
	is("perf:page-fault", 1, 2, "perf_cpu_page_faults");
	is("page_faults", 1, 2, "perf_cpu_page_faults");
	is("cs", 1, 3, "perf_cpu_context_switches");
	is("L1-dcache-load-misses", 3, 0x10000, "perf_cpu_L1_dcache_load_misses");
	is("dTLB-prefetches", 3, 0x203, "perf_cpu_dTLB_prefetches");
	is("r01C2", 4, 0x1c2, "perf_cpu_r01C2");
	is("perf:cpu:raw:r01C2:my-x.y", 4, 0x1c2, "perf_cpu_my_x_y");
	is("perf:cpu:raw:r8:mine:u", 4, 8, "perf_cpu_mine_u");
}

static void test_modifiers(void **state)
{
	struct perf_event_attr user = is("cycles:u", 0, 0, "perf_cpu_cycles_u");
	struct perf_event_attr kernel = is("big/edge/k", 4, 1 << 18, "perf_cpu_big_edge_k");
	struct perf_event_attr both = is("cycles:ku", 0, 0, "perf_cpu_cycles");

	assert_true(user.exclude_kernel && !user.exclude_user);
	assert_true(kernel.exclude_user && !kernel.exclude_kernel);
	assert_true(!both.exclude_user && !both.exclude_kernel && !both.exclude_hv);
}

static void test_terms(void **state)
{
	is("big/event=0x1c0,umask=2,name=mine/", 4, 0x1000002c0, "perf_cpu_mine");
	assert_int_equal(is("loads", 4, 0x1cd, "perf_cpu_loads").config1, 3);
	assert_int_equal(is("big/loads,ldlat=4,name=x/", 4, 0x1cd, "perf_cpu_x").config1, 4);
	assert_int_equal(is("big/mask=0xffffffffffffffff,name=x/", 4, 0, "perf_cpu_x").config2,
			 UINT64_MAX);
	is("big/open,umask=2/", 4, 0x201, "perf_cpu_big_open_umask_2_");
	is("little/slots/", 10, 5, "perf_cpu_little_slots_");
}

static void test_guests_are_left_out_unless_asked_for(void **state)
{
	struct perf_event_attr plain = is("cycles", 0, 0, "perf_cpu_cycles");
	struct perf_event_attr guest = is("cycles:Gu", 0, 0, "perf_cpu_cycles_uG");
	struct perf_event_attr both = is("cycles:HG", 0, 0, "perf_cpu_cycles_GH");

	assert_true(plain.exclude_guest && !plain.exclude_host);
	assert_true(guest.exclude_host && !guest.exclude_guest && guest.exclude_kernel);
	assert_true(!both.exclude_guest && !both.exclude_host);
	assert_false(is("uncore/config=1,name=x/", 11, 1, "perf_cpu_x").exclude_guest);
	refused("faults:G", -EINVAL, "only hardware");
}

static void test_two_kinds_of_core(void **state)
{
	struct perf_event_attr attr;

	is("little/r0xc0,name=x/", 10, 0xc0, "perf_cpu_x");
	is("little/instructions,name=x/", 0, 10ULL << 32 | 1, "perf_cpu_x");
	is("big/L1-dcache-load-misses,name=x/", 3, 4ULL << 32 | 0x10000, "perf_cpu_x");
	is("cpu/event=0xc0,name=x/", PERF_TYPE_RAW, 0xc0, "perf_cpu_x");
	for (int cpu = 0; cpu < 8; cpu++) {
		assert_int_equal(tallytrace_counter_describe_on("r1", cpu, &attr, sizeof(attr)), 0);
		assert_int_equal(attr.type, cpu < 4 ? 4 : 10);
	}
}

static void test_mistakes(void **state)
{
	char name[241] = "";

	refused("", -EINVAL, "empty");
	refused("cycels", -ENOENT, "no counter is called 'cycels'");
	refused("cycles:p", -EINVAL, "the modifiers are");
	refused("cycles:", -EINVAL, "the modifiers are");
	refused("r10000000000000000", -ENOENT, "no counter");
	refused("perf:cpu:raw:r1", -EINVAL, "raw:rNNN:NAME");
	refused("slots", -EINVAL, "write big/slots/ or little/slots/");
	refused("big/event=1", -EINVAL, "last slash");
	refused("big//", -EINVAL, "no event or term");
	refused("huge/event=1/", -ENOENT, "no PMU is called 'huge'");
	refused("big/evnt=1/", -ENOENT, "no event or term 'evnt'");
	refused("big/loads.unit/", -ENOENT, "no event or term");
	refused("big/event=-1/", -EINVAL, "needs a number");
	refused("big/event=0x1000/", -ERANGE, "its 12 bits");
	refused("big/open/", -EINVAL, "a value for 'umask'");
	refused("big/far=1/", -EOPNOTSUPP, "beyond config2");
	refused(memset(name, 'x', sizeof(name) - 1), -ENAMETOOLONG, "239 bytes");
}

static int join(const char *name, void *text)
{
	strcat(strcat(text, name), " ");
	return 0;
}

static int parses(const char *name, void *count)
{
	struct tt_spec spec;

	++*(int *)count;
	return tt_spec_parse(name, &spec) || strcmp(spec.label, name);
}

static void test_lists(void **state)
{
	char text[100] = "";
	int count = 0;

	assert_int_equal(tallytrace_list(TALLYTRACE_LIST_PMU_COUNTERS, join, text), 0);
	assert_string_equal(text, "big/loads/ big/open/ big/slots/ little/slots/ ");
	assert_int_equal(tallytrace_list(TALLYTRACE_LIST_GENERIC_COUNTERS, parses, &count), 0);
	assert_int_equal(count, 10 + 9 + 7 * 3 * 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_both_spellings),
		cmocka_unit_test(test_modifiers),
		cmocka_unit_test(test_terms),
		cmocka_unit_test(test_mistakes),
		cmocka_unit_test(test_lists),
		cmocka_unit_test(test_guests_are_left_out_unless_asked_for),
		cmocka_unit_test(test_two_kinds_of_core),
	};

	return cmocka_run_group_tests(tests, make_pmus, remove_pmus);
}
