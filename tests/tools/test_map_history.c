// SPDX-License-Identifier: MIT
/* A flight recording's mappings stay bounded, and the followed processes' outlast any flood. */
#include <stdlib.h>

#include <glib.h>

#include "sidecar/map-history.h"
#include "test.h"

#define ROOT 10

static struct map_history *history;
static char *printed;

static void map(uint64_t time, uint32_t pid, unsigned long page, const char *path)
{
	char *text = g_strdup_printf("%lx000 1000 0 - %s", page, path);

	map_history_map(history, &(struct map_change){ time, pid, page << 12, 1 << 12,
						       !strcmp(path, "//anon"), text });
	free(text);
}

static const char *print(void)
{
	size_t size;
	FILE *file;

	free(printed);
	file = open_memstream(&printed, &size);
	map_history_print(history, file);
	fclose(file);
	return printed;
}

static int clean_up(void **state)
{
	map_history_destroy(history);
	free(printed);
	printed = NULL;
	return 0;
}

/* Processes that nobody follows: half of them end, and all have long paths. */
static void flood(void)
{
	char path[1000];

	memset(path, 'x', sizeof(path) - 1);
	path[sizeof(path) - 1] = '\0';
	for (uint32_t pid = 1000; pid < 5000; pid++) {
		map_history_fork(history, pid, pid, 1);
		for (int page = 0; page < 10; page++)
			map(pid, pid, page, path);
		if (pid % 2)
			map_history_exit(history, pid);
	}
}

static void test_only_new_lines_of_followed_processes_are_printed(void **state)
{
	history = map_history_create(ROOT);
	map(0, ROOT, 1, "/sh");
	map_history_fork(history, 5, 11, ROOT);
	map_history_exec(history, 6, 11);
	map(7, 11, 2, "/ls");
	map_history_exit(history, 11);
	flood();
	assert_string_equal(print(), "exec 5 11\nmap 5 11 1000 1000 0 - /sh\n"
				     "exec 6 11\nmap 7 11 2000 1000 0 - /ls\n"
				     "map 0 10 1000 1000 0 - /sh\n");
	map_history_mark_saved(history);
	map(9000, ROOT, 1, "/sh");
	map(9001, ROOT, 1, "/other");
	map(9002, ROOT, 1, "/sh");
	assert_string_equal(print(), "map 9001 10 1000 1000 0 - /other\n"
				     "map 9002 10 1000 1000 0 - /sh\n");
}

static void test_the_whole_system_is_bounded(void **state)
{
	history = map_history_create(-1);
	flood();
	assert_in_range(strlen(print()), MAP_HISTORY_BYTES * 9 / 10, MAP_HISTORY_BYTES);
	assert_non_null(strstr(printed, "\nmap 4998 4998 9000 "));
	assert_non_null(strstr(printed, "\nlost "));
}

static void test_a_process_loses_its_anonymous_mappings_first(void **state)
{
	history = map_history_create(ROOT);
	map(0, ROOT, 0, "/jit");
	for (int page = 1; page < MAP_HISTORY_MAPPINGS + 3; page++)
		map(page, ROOT, page, "//anon");
	assert_non_null(strstr(print(), "- /jit\nmap 4 10 "));
	assert_non_null(strstr(printed, "\nlost 4098 3\n"));
}

static void test_after_a_loss_any_process_may_be_followed(void **state)
{
	history = map_history_create(ROOT);
	map_history_lose(history, 3, 2);
	map(4, 11, 1, "/ls");
	assert_string_equal(print(), "map 4 11 1000 1000 0 - /ls\nlost 3 2\n");
	flood();
	assert_in_range(strlen(print()), 1, MAP_HISTORY_OTHER_BYTES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(test_only_new_lines_of_followed_processes_are_printed,
					  clean_up),
		cmocka_unit_test_teardown(test_the_whole_system_is_bounded, clean_up),
		cmocka_unit_test_teardown(test_a_process_loses_its_anonymous_mappings_first,
					  clean_up),
		cmocka_unit_test_teardown(test_after_a_loss_any_process_may_be_followed, clean_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
