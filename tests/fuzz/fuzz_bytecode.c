// SPDX-License-Identifier: GPL-2.0-only
/* Validates any bytes as a filter or a capture, binds them to the sample event, and runs them. */
#include <linux/err.h>

#include "assemble.h"
#include "filter/program.h"
#include "fuzz.h"
#include "sample.h"

#define NR_CAPTURES 3
#define MAX_WORDS   40

struct input {
	u8 is_capture;
	u8 room;
	u8 payload_size;
	struct sample payload;
	u16 relocations;
	u8 bytecode[];
} __packed;

static struct lttng_frame frame = { .tid = 42, .procname = "sixteen-letters!" };

static void check_reason(const void *error, const struct filter_reason *why)
{
	assert(PTR_ERR(error) == -EINVAL);
	assert(why->text[0] && memchr(why->text, '\0', sizeof(why->text)));
	for (const char *c = why->text; *c; c++)
		assert(*c >= ' ' && *c <= '~');
}

/* The verdict must not depend on the shortcuts. */
static void run_filter(struct filter_program *program, unsigned int nr_tests, const u8 *payload,
		       size_t size)
{
	bool verdict = filter_accepts(program, payload, size, &frame);

	for (unsigned int i = 0; i < nr_tests; i++)
		program->tests[i].window.end = SIZE_MAX;
	assert(filter_accepts(program, payload, size, &frame) == verdict);
}

/* Returns the end of the MessagePack value at @at, which must be of a type that captures use. */
static const u8 *skip_value(const u8 *at)
{
	unsigned int tag = *at++, count = 0;

	switch (tag) {
	case 0x00 ... 0x7f:
	case 0xc0:
	case 0xe0 ... 0xff:
		return at;
	case 0xcc ... 0xd3:
		return at + (1 << tag % 4);
	case 0xa0 ... 0xbf:
		return at + tag % 32;
	case 0xd9:
		return at + 1 + *at;
	case 0x80 ... 0x9f:
		count = tag % 16 * (tag < 0x90 ? 2 : 1);
		break;
	default:
		assert(tag == 0xdc);
		count = at[0] << 8 | at[1];
		at += 2;
	}
	while (count--)
		at = skip_value(at);
	return at;
}

static void run_capture(struct filter_program *program, size_t room, const u8 *payload, size_t size)
{
	struct filter_program *programs[NR_CAPTURES] = { program, NULL, program };
	u8 *out = malloc(room);
	size_t used = filter_capture(programs, NR_CAPTURES, payload, size, &frame, out, room);

	assert(used <= room && out[0] == (0x90 | NR_CAPTURES));
	assert(skip_value(out) == out + used);
	free(out);
}

static void bind_and_run(const struct filter_code *code, const struct input *input)
{
	size_t size = min_t(size_t, input->payload_size, sizeof(input->payload));
	struct filter_reason why = {};
	struct filter_program *program = filter_bind(code, &sample_symbols, &why);
	u8 *payload;

	if (IS_ERR(program)) {
		check_reason(program, &why);
		return;
	}
	/* Of the exact size, so that the sanitizer sees any overrun. */
	payload = kmemdup(&input->payload, size, GFP_KERNEL);
	if (code->purpose == FILTER_CAPTURE)
		run_capture(program, NR_CAPTURES + 3 + input->room, payload, size);
	else
		run_filter(program, code->nr_jumps + 1, payload, size);
	kfree(payload);
	filter_program_destroy(program);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct input *input = (const struct input *)data;
	struct filter_reason why = {};
	struct filter_code *code;

	if (size < sizeof(*input))
		return 0;
	code = filter_code_create(input->bytecode, size - sizeof(*input), input->relocations,
				  input->is_capture ? FILTER_CAPTURE : FILTER_PREDICATE, &why);
	if (IS_ERR(code)) {
		check_reason(code, &why);
		return 0;
	}
	bind_and_run(code, input);
	filter_code_destroy(code);
	return 0;
}

#define pick(seed, words) ((words)[rand_r(seed) % ARRAY_SIZE(words)])

static const char *const integers[] = { "0",	 "-1",	 "63",	    "0x80",  "tiny",
					"byte",	 "half", "port",    "flags", "wide",
					"state", "v[2]", "list[1]", "last",  "$ctx.tid" };
static const char *const others[] = { "comm",	"s",	"note", "$ctx.procname", "'ba*'", "'a\\*b'",
				      "/*a*h/", "list", "v" };
static const char *const comparisons[] = { "==", "!=", "<", ">", "<=", ">=" };
static const char *const binary[] = { "&", "&", "|", "^", "<<", ">>" };
static const char *const unary[] = { "!", "~", "neg", "int" };

static char *say(char *out, const char *word)
{
	return stpcpy(stpcpy(out, word), " ");
}

/* Writes an expression of at most @words words, or 3 if that is more. */
static char *invent(char *out, unsigned int *seed, unsigned int words)
{
	unsigned int choice = rand_r(seed) % (words < 8 ? 2 : 6), half = words / 2 - 1;

	switch (choice) {
	case 0:
		return say(out, pick(seed, integers));
	case 1:
		out = say(out, pick(seed, others));
		out = say(out, pick(seed, others));
		return say(out, pick(seed, comparisons));
	case 2:
		out = invent(out, seed, words - 1);
		return say(out, pick(seed, unary));
	case 3:
		out = invent(out, seed, half);
		out = say(out, rand_r(seed) % 2 ? "&&" : "||");
		return say(invent(out, seed, half), ";");
	default:
		out = invent(invent(out, seed, half), seed, half);
		return say(out, choice == 4 ? pick(seed, binary) : pick(seed, comparisons));
	}
}

/* Changing bytes alone seldom keeps jumps and relocations in step, so some inputs start afresh. */
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t room, unsigned int seed)
{
	struct input *input = (struct input *)data;
	bool is_capture = rand_r(&seed) % 4 == 0;
	const struct bytecode *code;
	char text[MAX_WORDS * 16];

	if (rand_r(&seed) % 8)
		return LLVMFuzzerMutate(data, size, room);
	if (is_capture)
		say(text, rand_r(&seed) % 2 ? pick(&seed, integers) : pick(&seed, others));
	else
		invent(text, &seed, MAX_WORDS);
	code = assemble(text, is_capture ? FILTER_CAPTURE : FILTER_PREDICATE);
	if (sizeof(*input) + code->size > room)
		return LLVMFuzzerMutate(data, size, room);
	*input = (struct input){ is_capture, rand_r(&seed), U8_MAX, sample_event,
				 code->relocations };
	memcpy(input->bytecode, code->data, code->size);
	return sizeof(*input) + code->size;
}
