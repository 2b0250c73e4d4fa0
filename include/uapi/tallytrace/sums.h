/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * Sums: totals that the kernel adds up by thread, cgroup, system call and so on, with no trace.
 * docs/sums.md describes them. Arguments start with their size, as those of abi.h do.
 */
#ifndef _UAPI_TALLYTRACE_SUMS_H
#define _UAPI_TALLYTRACE_SUMS_H

#include <tallytrace/abi.h>

#define TALLYTRACE_ABI_SUMS_COUNTERS 16
#define TALLYTRACE_ABI_SUMS_CGROUPS  64
#define TALLYTRACE_ABI_SUMS_ROWS     65536 /* the most that @max_rows may be */

/* The parts of a row's key. Each CPU has a table of its own, so the CPU needs no bit. */
enum tallytrace_abi_sums_by {
	TALLYTRACE_ABI_BY_THREAD = 1,
	TALLYTRACE_ABI_BY_PROCESS = 2,
	TALLYTRACE_ABI_BY_CGROUP = 4,
	TALLYTRACE_ABI_BY_SYSCALL = 8,
	TALLYTRACE_ABI_BY_IRQ = 16,
	TALLYTRACE_ABI_BY_SPAN = 32,
};

enum tallytrace_abi_sums_flags {
	TALLYTRACE_ABI_SUMS_DELAY = 1, /* measure run-queue delay */
};

struct tallytrace_abi_sums {
	__u32 size;
	__u32 by; /* enum tallytrace_abi_sums_by */
	__u32 flags; /* enum tallytrace_abi_sums_flags */
	__u32 max_rows; /* keys that one CPU can hold in one interval */
	__u32 cpus_size; /* in bytes; 0 for all CPUs */
	__u32 reserved; /* 0 */
	__u64 cpus; /* points to a mask as for sched_setaffinity(2) */
};

struct tallytrace_abi_sums_counter {
	__u32 size;
	__u32 reserved; /* 0 */
	struct tallytrace_abi_counter counter;
	char name[LTTNG_NAME_LEN]; /* for messages */
};

enum tallytrace_abi_follow_flags {
	TALLYTRACE_ABI_FROM_EXEC = 1, /* only from the process's next exec on */
};

struct tallytrace_abi_sums_process {
	__u32 size;
	__u32 flags; /* enum tallytrace_abi_follow_flags */
	__s32 pid; /* as the caller sees it */
};

struct tallytrace_abi_sums_cgroup {
	__u32 size;
	__s32 fd; /* of a folder in the cgroup2 file system */
};

enum tallytrace_abi_row_kind {
	TALLYTRACE_ABI_ROW_TOTAL = 0, /* the CPU's own total, which the other rows add up to */
	TALLYTRACE_ABI_ROW_IDLE = 1,
	TALLYTRACE_ABI_ROW_OUTSIDE = 2, /* threads outside the scope */
	TALLYTRACE_ABI_ROW_OVERFLOW = 3, /* all keys beyond the limit */
	TALLYTRACE_ABI_ROW_TASK = 4,
	TALLYTRACE_ABI_ROW_IRQ = 5,
	TALLYTRACE_ABI_ROW_SOFTIRQ = 6,
};

/* Each table starts with one row of each of the first four kinds, which @max_rows leaves out. */
#define TALLYTRACE_ABI_FIXED_ROWS 4

enum tallytrace_abi_row_flags {
	TALLYTRACE_ABI_THREAD_ENDED = 1,
	TALLYTRACE_ABI_PROCESS_ENDED = 2,
};

/* The index of any call with this number or a higher one. Those of 32-bit calls follow it. */
#define TALLYTRACE_ABI_UNKNOWN_CALL 511
/* The writes behind spans, which are not among a program's calls. */
#define TALLYTRACE_ABI_TRACER_CALL 0xffff

/*
 * What one CPU counted for one key in one interval. Parts of the key that were not asked for are 0.
 * Its counters and its histograms follow it, where struct tallytrace_abi_interval says.
 */
struct tallytrace_abi_row {
	__u16 kind; /* enum tallytrace_abi_row_kind */
	__u16 flags; /* enum tallytrace_abi_row_flags */
	__u16 call; /* 1 more than its index in LTTNG_SYSCALL_LIST; 0 outside calls */
	__u16 span; /* stands for the thread's open spans; 0 if there are none */
	__u32 irq; /* the number of an IRQ, an x86 vector or a softirq */
	__u32 reserved;
	/* The low 22 bits are the id. The rest tell it from an earlier owner of that id. */
	__u64 thread;
	__u64 process;
	__u64 cgroup; /* its id, which is the inode number of its folder */
	__u64 named_at; /* of two rows of one thread, that with the later time has the later name */
	union {
		struct {
			char thread[16];
			char process[16];
		} task;
		char irq[64];
	} name;
	/* For each counter, a bit for each reason for which it had a gap, numbered as in traces. */
	__u8 gaps[TALLYTRACE_ABI_SUMS_COUNTERS];
	__u64 switches;
	__u64 calls; /* that have ended */
	__u64 errors; /* those of them that failed */
	__u64 instances; /* interrupts, or innermost spans, that have ended */
	__u64 time; /* nanoseconds on the CPU */
};

#define TALLYTRACE_ABI_ID_BITS 22

/* Bucket N counts times of at most 256 << N nanoseconds that fit no earlier one; the last, all. */
#define TALLYTRACE_ABI_BUCKETS	    28
#define TALLYTRACE_ABI_BUCKET_SHIFT 8

struct tallytrace_abi_histogram {
	__u64 sum; /* nanoseconds */
	__u64 buckets[TALLYTRACE_ABI_BUCKETS];
};

enum tallytrace_abi_histogram_kind {
	TALLYTRACE_ABI_CALL_ELAPSED = 0,
	TALLYTRACE_ABI_SPAN_ELAPSED = 1,
	TALLYTRACE_ABI_DELAY_OWN = 2,
	TALLYTRACE_ABI_DELAY_OTHER = 3,
	TALLYTRACE_ABI_DELAY_THROTTLED = 4,
};

#define TALLYTRACE_ABI_HISTOGRAMS 5

/* All but @size is out. The layout of rows is the same in every interval. */
struct tallytrace_abi_interval {
	__u32 size;
	__u32 nr_cpus; /* one more than the highest CPU */
	__u64 elapsed; /* nanoseconds since the last interval ended, or since the start */
	__u64 lost; /* spans, and slices of threads, that there was no room to keep track of */
	__u64 memory; /* bytes in the tables of all CPUs */
	__u32 row_size;
	__u32 counters_at; /* where in a row its counters are: a __u64 each, in the order added */
	__u32 histograms_at[TALLYTRACE_ABI_HISTOGRAMS]; /* 0 for one that rows lack */
	__u32 reserved;
};

struct tallytrace_abi_rows {
	__u32 size;
	__u32 cpu;
	__u32 first; /* the number of the first row to copy */
	__u32 count; /* how many rows @rows has room for */
	__u64 rows; /* points to them */
};

struct tallytrace_abi_row_path {
	__u32 size;
	__u32 cpu;
	__u32 row;
	__u32 path_size;
	__u64 path; /* points to room for the path and its NUL */
};

struct tallytrace_abi_span {
	__u32 size;
	__u16 span; /* as in a row */
	__u16 outer; /* out: what stands for the spans around the innermost; 0 if there are none */
	char name[TALLYTRACE_MARK_NAME_MAX + 1]; /* out: of the innermost */
};

/*
 * Root. Returns a sums descriptor. No command on that needs any privilege, and it also answers
 * TALLYTRACE_IOC_REFUSAL.
 */
#define TALLYTRACE_IOC_SUMS _IO(TALLYTRACE_IOC, 0x40)

/* Sums, before the start. Adds a counter to every row. */
#define TALLYTRACE_IOC_SUMS_COUNTER _IO(TALLYTRACE_IOC, 0x41)
/*
 * Sums. Narrows the scope to the processes that are followed, and those that they fork from now on.
 * The first must come before the start.
 */
#define TALLYTRACE_IOC_SUMS_FOLLOW _IO(TALLYTRACE_IOC, 0x42)
/* Sums, before the start. Narrows the scope to the cgroups that are added, and all below them. */
#define TALLYTRACE_IOC_SUMS_CGROUP _IO(TALLYTRACE_IOC, 0x43)
/* Sums; no argument. Each works once. What was counted up to the stop can still be read. */
#define TALLYTRACE_IOC_SUMS_START _IO(TALLYTRACE_IOC, 0x44)
#define TALLYTRACE_IOC_SUMS_STOP  _IO(TALLYTRACE_IOC, 0x45)

/* Sums. Ends an interval and begins the next. Its rows can be read until this is called again. */
#define TALLYTRACE_IOC_SUMS_INTERVAL _IO(TALLYTRACE_IOC, 0x46)
/* Sums. Copies rows of the ended interval, and returns how many; 0 if the CPU has no more. */
#define TALLYTRACE_IOC_SUMS_ROWS _IO(TALLYTRACE_IOC, 0x47)
/* Sums. The path of such a row's cgroup, even if that has been removed. A longer one is cut. */
#define TALLYTRACE_IOC_SUMS_PATH _IO(TALLYTRACE_IOC, 0x48)
/* Sums. The names behind a row's @span, which keeps its meaning while the descriptor is open. */
#define TALLYTRACE_IOC_SUMS_SPAN _IO(TALLYTRACE_IOC, 0x49)

#endif
