// SPDX-License-Identifier: MIT
/* The numbers in the options of tallytrace record, at and just past each limit. */
#include "syntax/values.h"
#include "test.h"

#define REFUSED UINT64_MAX

static uint64_t count(const char *text)
{
	uint64_t value;

	return parse_count("count", text, 1, 4000000000, &value) ? value : REFUSED;
}

static uint64_t size(const char *text)
{
	uint64_t value;

	return parse_buffer_size("size", text, &value) ? value : REFUSED;
}

static uint64_t duration(const char *text)
{
	uint64_t value;

	return parse_time("time", text, 1, &value) ? value : REFUSED;
}

/* The first 64 CPUs of the list. */
static uint64_t mask(const char *text)
{
	struct cpus cpus = {};
	uint64_t value = 0;

	if (!parse_cpus("cpus", text, &cpus))
		return REFUSED;
	for (unsigned int cpu = 0; cpu < 64; cpu++)
		value |= (uint64_t)cpus_have(&cpus, cpu) << cpu;
	return value;
}

static const struct example {
	uint64_t (*parse)(const char *text);
	const char *text;
	uint64_t value;
} examples[] = {
	{ count, "1", 1 },
	{ count, "010", 10 },
	{ count, "1.5k", 1500 },
	{ count, "4G", 4000000000 },
	{ count, "4000000001", REFUSED },
	{ count, "18446744073709551617", REFUSED },
	{ count, "0", REFUSED },
	{ count, "1.5", REFUSED },
	{ count, "-1", REFUSED },
	{ count, "", REFUSED },
	{ size, "64K", 65536 },
	{ size, "65535", REFUSED },
	{ size, "65537", 131072 },
	{ size, "1.5MiB", 2 << 20 },
	{ size, "1g", 1 << 30 },
	{ size, "1073741825", REFUSED },
	{ size, "M", REFUSED },
	{ duration, "2", 2000000000 },
	{ duration, ".25s", 250000000 },
	{ duration, "1.5ms", 1500000 },
	{ duration, "2m", 120000000000 },
	{ duration, "10000h", 36000000000000000 },
	{ duration, "10001h", REFUSED },
	{ duration, "0", REFUSED },
	{ duration, "1.2.3", REFUSED },
	{ duration, "1,5", REFUSED },
	{ duration, "1e3", REFUSED },
	{ mask, "0,4-7,5", 0xf1 },
	{ mask, "1,8191", 2 },
	{ mask, "8192", REFUSED },
	{ mask, "3-2", REFUSED },
	{ mask, "1-", REFUSED },
	{ mask, "1,", REFUSED },
	{ mask, "", REFUSED },
};

static void test_examples(void **state)
{
	for (const struct example *one = examples; one < examples + ARRAY_SIZE(examples); one++) {
		if (one->parse(one->text) != one->value)
			fail_msg("\"%s\" is misread", one->text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_examples) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
