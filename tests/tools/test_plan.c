// SPDX-License-Identifier: MIT
/* What perf's spellings ask tallytrace record to count, sample and trace. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/parse.h"
#include "record/stacks.h"
#include "test.h"
#include "util/status.h"

static void describe_samples(FILE *out, const struct plan *plan)
{
	if (plan->samples && !plan->samplers->len)
		fprintf(out, " sample(default%s)", plan->mode);
	for (size_t i = 0; i < plan->samplers->len; i++) {
		const struct counter *sampler = plan->samplers->pdata[i];
		bool has_own = sampler->period || sampler->frequency;
		uint64_t period = has_own ? sampler->period : plan->sample_period;

		fprintf(out, " sample(%s %s%" PRIu64 ")", sampler->spelling, period ? "c" : "F",
			period			   ?:
				sampler->frequency ?:
						     plan->sample_frequency);
	}
}

static char *describe(const struct plan *plan)
{
	static const char *const sources[] = { [TALLYTRACE_TRACEPOINT] = "event",
					       [TALLYTRACE_SYSCALL] = "call",
					       [TALLYTRACE_SYSCALL_ENTRY] = "entry",
					       [TALLYTRACE_SYSCALL_EXIT] = "exit" };
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (size_t i = 0; i < plan->counters->len; i++)
		fprintf(out, " %s", ((struct counter *)plan->counters->pdata[i])->spelling);
	describe_samples(out, plan);
	for (size_t i = 0; i < plan->rules->len; i++) {
		const struct rule *rule = plan->rules->pdata[i];

		fprintf(out, " %s(%s)", sources[rule->source], rule->what);
	}
	for (size_t i = 0; i < plan->contexts->len; i++)
		fprintf(out, " %s", (char *)plan->contexts->pdata[i] + strlen("callstack_"));
	if (stacks_are_chosen(plan))
		fprintf(out, " %sstacks(%u, %u)", plan->default_stacks ? "all-" : "",
			plan->stack_kinds, stacks_largest_copy(plan));
	for (size_t i = 0; i < plan->targets.count; i++)
		fprintf(out, " pid(%d)", plan->targets.pids[i]);
	if (plan->buffer_size)
		fprintf(out, " pages(%" PRIu64 ")", plan->buffer_size / getpagesize());
	fputs(plan->ctf_2 ? " ctf-2" : "", out);
	fputs(plan->notes->len ? " note" : "", out);
	fclose(out);
	return text;
}

/* Spaces part the arguments, so the white space within one is a tab. */
static const char *const examples[][2] = {
	{ "-e page-faults -c 1", "page-faults sample(page-faults c1)" },
	{ "-F 999 -e cycles:u", "cycles:u sample(cycles:u F999)" },
	{ "-e cycles -g", "cycles sample(cycles F1000) kernel user" },
	{ "-e cycles", "cycles note" },
	{ "-e cycles --stacks", "cycles kernel user note" },
	{ "-e faults --sample cycles -F 9", "faults sample(cycles F9)" },
	{ "--counter faults -F 9", "faults sample(default)" },
	{ "-ag", "sample(default) kernel user" },
	{ "--stacks", "kernel user" },
	{ "--user-callchains --call-graph=fp --all-user", "sample(defaultu) stacks(2, 0)" },
	{ "-g --call-graph dwarf", "sample(default) stacks(3, 8192)" },
	{ "--call-graph DWARF,\t16k --stacks", "sample(default) all-stacks(3, 16384)" },
	{ "--call-graph dwarf,1001 --syscall read", "call(read) stacks(3, 1008)" },
	{ "--call-graph dwarf --kernel-callchains", "sample(default) stacks(1, 0)" },
	{ "-e irq:*/call-graph=dwarf,stack-size=512/", "event(irq:*) stacks(3, 512)" },
	{ "--off-cpu", "sample(default) stacks(3, 0)" },
	{ "-g --syscall read", "call(read) kernel user" },
	{ "-e {cycles,\tfaults:k}:u", "cycles:u faults:uk note" },
	{ "-e cycles,\tfaults\r -c 5", "cycles faults sample(cycles c5) sample(faults c5)" },
	{ "-e g{cycles,faults}:S,branches",
	  "cycles faults branches sample(cycles F1000) sample(branches F1000)" },
	{ "-e cycles:upp", "cycles:u sample(cycles:u F1000) note" },
	{ "-e cycles:DW --counter faults:p", "cycles faults note" },
	{ "-e cycles/period=7/k,faults -F 9",
	  "cycles:k faults sample(cycles:k c7) sample(faults F9)" },
	{ "-e cycles/freq=7,call-graph=fp/ -c 9", "cycles sample(cycles F7) stacks(3, 0)" },
	{ "-e r11,cycles:k --all-user -c 2",
	  "r11:u cycles:k sample(r11:u c2) sample(cycles:k c2)" },
	{ "--counter perf:raw:r11:b,perf:raw:r12:u", "perf:raw:r11:b perf:raw:r12:u" },
	{ "-e sched:sched_switch:k -c 1", "event(sched:sched_switch)" },
	{ "-e sched:sched_switch -F 9", "sample(default) event(sched:sched_switch) note" },
	{ "-e irq:*/call-graph=fp/", "event(irq:*) stacks(3, 0)" },
	{ "-e syscalls:*,syscalls:sys_exit*,syscalls:sys_*_read", "call(*) exit(*) call(read)" },
	{ "--no-defaults --switch-events", "event(sched_switch)" },
	{ "-p 3,1\t2 -p 1", "pid(1) pid(2) pid(3)" },
	{ "--trace-format=ctf-2", "ctf-2" },
	{ "--trace-format CTF2\r", "ctf-2" },
	{ "--trace-format 2.0 --trace-format ctf-1.8 -p 1", "pid(1)" },
	{ "-m 300", "pages(512)" },
	{ "--mmap-pages 1024 --no-d --sa faults", "sample(faults F1000) pages(1024)" },
};

static void test_examples(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		char *line = strdup(examples[i][0]), *words[16] = { "record" }, *got;
		struct plan plan;
		int count = 1;

		for (char *rest = line; rest;)
			words[count++] = strsep(&rest, " ");
		if (plan_parse(&plan, count, words) != KEEP_GOING)
			fail_msg("%s is refused", examples[i][0]);
		got = describe(&plan);
		if (!*got || strcmp(got + 1, examples[i][1]) != 0)
			fail_msg("%s gives%s", examples[i][0], got);
		plan_clear(&plan);
		free(got);
		free(line);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_examples) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
