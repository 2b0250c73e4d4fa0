// SPDX-License-Identifier: MIT
/* Any arguments of tallytrace record, one a line, give a complaint or a plan within its limits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record/parse.h"
#include "syntax/values.h"
#include "util/status.h"

static void require(bool truth)
{
	if (!truth)
		abort();
}

static void check_plan(const struct plan *plan)
{
	uint64_t size = plan->buffer_size;

	require(!size || (size >= BUFFER_MIN && size <= BUFFER_MAX && !(size & (size - 1))));
	require((!plan->targets.count || plan->targets.pids[0] > 0) && *plan->output &&
		(!plan->flight || size));
	require(!plan->sample_period != !plan->sample_frequency);
	require(!plan->when == !plan->condition && (plan->flight || !plan->when));
	require(!plan->cpus || CPU_COUNT_S(sizeof(*plan->cpus), plan->cpus->sets));
}

/* Whatever it quotes, a complaint is one line with no control character. */
static void check_complaint(const char *text, size_t size)
{
	require(size && text[size - 1] == '\n');
	for (size_t i = 0; i + 1 < size; i++)
		require((unsigned char)text[i] >= ' ' && text[i] != 0x7f);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size), *said;
	FILE *out = stdout, *errors = stderr;
	GPtrArray *words = g_ptr_array_new();
	struct plan plan;
	int status;

	g_ptr_array_add(words, "record");
	for (char *rest = text; rest;)
		g_ptr_array_add(words, strsep(&rest, "\n"));
	g_ptr_array_add(words, NULL);
	stdout = stderr = open_memstream(&said, &size);
	status = plan_parse(&plan, (int)words->len - 1, (char **)words->pdata);
	fclose(stderr);
	stdout = out;
	stderr = errors;

	if (status == KEEP_GOING) {
		require(!size);
		check_plan(&plan);
	} else if (status) {
		check_complaint(said, size);
	}
	plan_clear(&plan);
	g_ptr_array_unref(words);
	free(said);
	free(text);
	return 0;
}
