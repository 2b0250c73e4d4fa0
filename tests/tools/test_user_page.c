// SPDX-License-Identifier: MIT
/* The register path, against a page and a register that the test keeps as a kernel would. */
#include "test.h"
#include "user-page.h"

#define NUMBER 3

static struct perf_event_mmap_page page;
static uint64_t hardware, noise;
static unsigned int register_reads, interruptions;
static bool accessible;

/* The register starts @left short of its overflow, at a time when the event has counted @count. */
static void program(unsigned int width, uint64_t count, uint64_t left)
{
	page.lock += 2;
	page.cap_user_rdpmc = 1;
	page.index = NUMBER + 1;
	page.pmc_width = width;
	page.offset = (int64_t)(count + left);
	hardware = -left;
}

static bool read_register(uint32_t number, uint64_t *raw)
{
	uint64_t mask = UINT64_MAX >> (64 - page.pmc_width);

	assert_int_equal(number, NUMBER);
	register_reads++;
	*raw = (hardware & mask) | (noise & ~mask);
	if (interruptions) {
		/* The thread was switched out after this read, and back in with a new period. */
		interruptions--;
		program(page.pmc_width, page.offset + hardware + 5, 1000 + register_reads);
	}
	return accessible;
}

static int reset(void **state)
{
	page = (struct perf_event_mmap_page){};
	noise = register_reads = interruptions = 0;
	accessible = true;
	return 0;
}

static void reads(uint64_t last, uint64_t expected)
{
	uint64_t value = 0;

	assert_true(tt_page_read(&page, read_register, last, &value));
	assert_int_equal(value, expected);
}

static void falls_back(uint64_t last)
{
	uint64_t value = 123;

	assert_false(tt_page_read(&page, read_register, last, &value));
	assert_int_equal(value, 123);
}

static void test_every_width_across_the_overflow(void **state)
{
	static const unsigned int widths[] = { 32, 40, 48, 64 };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(widths); i++) {
		unsigned int width = widths[i / 2];
		uint64_t half = UINT64_MAX >> (64 - width) >> 1;

		/* On arm64 the upper bits of a narrow counter are unknown. */
		noise = i % 2 ? 0xa5a5a5a5a5a5a5a5 : 0;
		program(width, 7000, half);
		reads(7000, 7000);
		hardware += half - 1;
		reads(7000, 7000 + half - 1);
		hardware += 11;
		reads(7000 + half - 1, 7000 + half + 10);
	}
}

static void test_an_update_in_mid_read_is_retried(void **state)
{
	program(48, 7000, 1ULL << 40);
	interruptions = 2;
	reads(7000, 7010);
	assert_int_equal(register_reads, 3);
}

static void test_endless_updates_do_not_hang(void **state)
{
	program(48, 7000, 100);
	interruptions = 1000;
	falls_back(7000);
}

/* The instruction would fault. */
static void test_no_register_is_read_unless_offered(void **state)
{
	program(48, 7000, 100);
	page.index = 0;
	falls_back(0);
	program(48, 7000, 100);
	page.cap_user_rdpmc = 0;
	falls_back(0);
	program(0, 7000, 100);
	falls_back(0);
	program(65, 7000, 100);
	falls_back(0);
	assert_int_equal(register_reads, 0);
}

static void test_access_withdrawn_behind_the_page(void **state)
{
	program(32, 7000, 100);
	accessible = false;
	falls_back(0);
}

static void test_an_offset_that_is_out_by_the_width(void **state)
{
	program(48, 7000, 100);
	page.offset -= 1LL << 48;
	falls_back(6000);
	page.offset += 1LL << 49;
	falls_back(6000);
	program(48, 7000, 100);
	falls_back(7001);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(test_every_width_across_the_overflow, reset),
		cmocka_unit_test_setup(test_an_update_in_mid_read_is_retried, reset),
		cmocka_unit_test_setup(test_endless_updates_do_not_hang, reset),
		cmocka_unit_test_setup(test_no_register_is_read_unless_offered, reset),
		cmocka_unit_test_setup(test_access_withdrawn_behind_the_page, reset),
		cmocka_unit_test_setup(test_an_offset_that_is_out_by_the_width, reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
