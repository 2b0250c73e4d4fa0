// SPDX-License-Identifier: MIT
#include <getopt.h>

#include "record/options.h"
#include "trace/locate.h"
#include "util/next-option.h"

const char record_usage[] =
	"Usage: tallytrace record [OPTION...] [[--] COMMAND [ARGUMENT...]]\n"
	"\n"
	"Traces COMMAND and its children, or a process, or else the whole system until Ctrl-C.\n"
	"By default: the scheduler, system calls, interrupts and marks, each with cycles,\n"
	"instructions and page faults.\n"
	"\n"
	"  -o, --output FOLDER    where the trace goes (" DEFAULT_TRACE ")\n"
	"  -f, --force            replace the trace that is there\n"
	"  -p, --pid PID,...      these processes; a COMMAND then only sets how long\n"
	"  -u, --uid USER         the same for the processes that USER has now\n"
	"  -a, --all-cpus         the whole system, even with a COMMAND\n"
	"  -C, --cpu LIST         only these CPUs, such as 0,4-7\n"
	"  -d, --duration TIME    stop after this long, such as 10, 200ms or 2m\n"
	"  -m, --buffer SIZE      of each CPU (8M)\n"
	"      --trace-format F   ctf-1.8 (the default) or ctf-2\n"
	"  -q, --quiet            tell only of errors and losses\n"
	"\n"
	"      --counter NAME,... in place of the default ones: cycles:u, r01c2, PMU/TERMS/\n"
	"      --at-switch        read hardware counters only at context switches\n"
	"  -e, --event NAME,...   more events, such as 'block_*'; or counters, which -F, -c and\n"
	"                         -g then sample\n"
	"      --syscall NAME,... only these system calls\n"
	"      --probe PLACE      [PATH:]FUNCTION[+OFFSET]; add %return for entries and exits\n"
	"      --filter EXPR      for the --event, --syscall or --probe before it\n"
	"      --no-defaults      none of the default events\n"
	"      --context NAME,... more fields in each event, such as procname\n"
	"      --call-graph HOW   samples, and stacks for them, for blocking switches and for the\n"
	"                         events named: fp, or dwarf[,SIZE] with no frame pointers (8K)\n"
	"      --stacks           call stacks in each event\n"
	"  -g                     the same, and samples where perf record would take them\n"
	"      --sample NAME,...  take samples by these counters (cycles, or else cpu-clock)\n"
	"  -F, --freq N           that many a second (1000), or max\n"
	"  -c, --count N          or one each time the counter grows by N\n"
	"\n"
	"      --flight SIZE      keep each CPU's last SIZE; save it at SIGUSR2 and at the end\n"
	"      --when EXPR        or when a call, a span or a probed function ends so, as in\n"
	"                         'call.elapsed > 45ms' or 'span.instructions > 1M'\n"
	"      --after TIME       and TIME has passed since (0)\n"
	"      --max N            stop after N snapshots (10); 0 for no limit\n"
	"\n"
	"perf record's other options and its event syntax are understood; see man tallytrace-record.\n";

static const struct option options[] = { { "output", required_argument, NULL, 'o' },
					 { "force", no_argument, NULL, 'f' },
					 { "pid", required_argument, NULL, 'p' },
					 { "all-cpus", no_argument, NULL, 'a' },
					 { "cpu", required_argument, NULL, 'C' },
					 { "duration", required_argument, NULL, 'd' },
					 { "buffer", required_argument, NULL, 'm' },
					 { "trace-format", required_argument, NULL, OPTION_FORMAT },
					 { "quiet", no_argument, NULL, 'q' },
					 { "counter", required_argument, NULL, OPTION_COUNTER },
					 { "at-switch", no_argument, NULL, OPTION_AT_SWITCH },
					 { "event", required_argument, NULL, 'e' },
					 { "syscall", required_argument, NULL, OPTION_SYSCALL },
					 { "probe", required_argument, NULL, OPTION_PROBE },
					 { "filter", required_argument, NULL, OPTION_FILTER },
					 { "no-defaults", no_argument, NULL, OPTION_NO_DEFAULTS },
					 { "context", required_argument, NULL, OPTION_CONTEXT },
					 { "stacks", no_argument, NULL, OPTION_STACKS },
					 { "sample", required_argument, NULL, OPTION_SAMPLE },
					 { "freq", required_argument, NULL, 'F' },
					 { "count", required_argument, NULL, 'c' },
					 { "flight", required_argument, NULL, OPTION_FLIGHT },
					 { "when", required_argument, NULL, OPTION_WHEN },
					 { "after", required_argument, NULL, OPTION_AFTER },
					 { "max", required_argument, NULL, OPTION_MAX },
					 { "help", no_argument, NULL, 'h' },
					 {} };

static const char only_ip[] =
	"a sample has an address, counters and contexts, and no more; this needs perf record";
static const char use_flight[] =
	"use --flight SIZE, which keeps the last events and saves them at SIGUSR2";

static const struct perf_option perf_options[] = {
	{ 'g', .as = 'g' },
	{ 't', "tid", required_argument, .as = OPTION_TID },
	{ 'u', "uid", required_argument, .as = OPTION_UID },
	{ 'k', "clockid", required_argument, .as = OPTION_CLOCK },
	{ 0, "call-graph", required_argument, .as = OPTION_CALL_GRAPH },
	{ .name = "off-cpu", .as = OPTION_OFF_CPU },
	{ 0, "mmap-pages", required_argument, .as = OPTION_PAGES },
	{ .name = "user-callchains", .as = OPTION_USER_STACKS },
	{ .name = "kernel-callchains", .as = OPTION_KERNEL_STACKS },
	{ .name = "all-user", .as = OPTION_ALL_USER },
	{ .name = "all-kernel", .as = OPTION_ALL_KERNEL },
	{ .name = "switch-events", .as = OPTION_SWITCHES },
	{ 's', .name = "stat" },
	{ 'T', .name = "timestamp" },
	{ 'P', .name = "period" },
	{ 'R', .name = "raw-samples" },
	{ 'N', .name = "no-buildid-cache" },
	{ 'B', .name = "no-buildid" },
	{ 'v', .name = "verbose" },
	{ .name = "sample-cpu" },
	{ .name = "buildid-all" },
	{ .name = "buildid-mmap" },
	{ .name = "no-bpf-event" },
	{ .name = "group" },
	{ .name = "strict-freq" },
	{ 'b', "branch-any", .refusal = only_ip },
	{ 'j', "branch-filter", .refusal = only_ip },
	{ 'W', "weight", .refusal = only_ip },
	{ 'I', "intr-regs", .refusal = only_ip },
	{ .name = "user-regs", .refusal = only_ip },
	{ .name = "data", .refusal = only_ip },
	{ .name = "phys-data", .refusal = only_ip },
	{ 'S', "snapshot", .refusal = use_flight },
	{ .name = "overwrite", .refusal = use_flight },
	{ .name = "switch-output", .refusal = use_flight },
	{ .name = "max-size",
	  .refusal = "a recording is bounded by --duration or by --flight SIZE" },
	{ 'i', "no-inherit",
	  .refusal =
		  "children are always followed; tallytrace report -t processes tells them apart" },
	{ .name = "per-thread",
	  .refusal = "buffers are per CPU; leave it out, and see tallytrace report -t threads" },
	{ 'G', "cgroup",
	  .refusal =
		  "a recording follows processes; give -p the ids in the cgroup's cgroup.procs" },
	{ 'D', "delay",
	  .refusal =
		  "recording starts with the command; start that yourself, and later use -p PID" },
	{ 'r', "realtime",
	  .refusal =
		  "the recorder sets only its niceness; use chrt -f PRIORITY tallytrace record -p PID" },
	{ 'z', "compression-level",
	  .refusal = "CTF readers take no compressed trace; compress the folder afterwards" },
	{ 'n', "no-samples", .refusal = "leave out -F, -c and -g, and counters are only counted" },
	{ .name = "exclude-perf", .refusal = "use --filter '$ctx.procname != \"tallytrace\"'" },
	{ .name = "namespaces", .refusal = "use --context pid_ns,mnt_ns,net_ns" },
	{}
};

int record_next_option(int argc, char **argv)
{
	return next_option(argc, argv, '+', options, perf_options);
}
