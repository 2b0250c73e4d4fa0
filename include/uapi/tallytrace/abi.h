/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * Tallytrace's own commands, which work on the descriptors of lttng-abi.h.
 *
 * Each argument starts with its size, so that it can grow: the module takes
 * missing fields as zero, and gives E2BIG for unknown ones that are not zero.
 * Unknown flags give EINVAL. Strings must end with a NUL.
 */
#ifndef _UAPI_TALLYTRACE_ABI_H
#define _UAPI_TALLYTRACE_ABI_H

#include <tallytrace/lttng-abi.h>

#define TALLYTRACE_IOC	       0xF7
#define TALLYTRACE_PMU_LEN     64
#define TALLYTRACE_REFUSAL_LEN 256

/*
 * An instrumentation for struct lttng_abi_event. It is LTTNG_UPROBE with the events NAME_entry and
 * NAME_exit. Each site must be the first instruction of a function.
 */
#define TALLYTRACE_ABI_URETPROBE 0xF700

enum tallytrace_abi_counter_flags {
	TALLYTRACE_ABI_USER_ONLY = 1,
	TALLYTRACE_ABI_KERNEL_ONLY = 2,
	/* perf's G and H. With neither, KVM's guests are left out if the PMU can do that. */
	TALLYTRACE_ABI_GUEST = 4,
	TALLYTRACE_ABI_HOST = 8,
	/* Read only in sched_switch. Other records repeat that value, and there is no call view. */
	TALLYTRACE_ABI_AT_SWITCH = 16,
};

/* What to count. @type and the config words are those of struct perf_event_attr. */
struct tallytrace_abi_counter {
	__u32 type;
	__u32 flags; /* enum tallytrace_abi_counter_flags */
	__u64 config;
	__u64 config1;
	__u64 config2;
	/* A name in /sys/bus/event_source/devices, which takes the place of @type; or empty. */
	char pmu[TALLYTRACE_PMU_LEN];
};

enum tallytrace_abi_view {
	TALLYTRACE_ABI_VIEW_CPU = 0, /* the running total of the CPU */
	TALLYTRACE_ABI_VIEW_THREAD = 1, /* that of the current thread */
	TALLYTRACE_ABI_VIEW_CALL = 2, /* its growth since the present system call began */
};

/*
 * A type for LTTNG_CONTEXT. The field cgroup_id has the low 32 bits of the id of the thread's
 * cgroup in cgroup v2, which no two cgroups have at one time.
 */
#define TALLYTRACE_CONTEXT_CGROUP_ID 0x1000

struct tallytrace_abi_context {
	__u32 size;
	__u32 view; /* enum tallytrace_abi_view */
	struct tallytrace_abi_counter counter;
	char name[LTTNG_NAME_LEN]; /* of the field */
};

struct tallytrace_abi_read_time {
	__u32 size;
	__u32 ns; /* out: one read of the counter, on the slowest CPU */
	char name[LTTNG_NAME_LEN]; /* of the field */
};

enum tallytrace_abi_sampler_flags {
	TALLYTRACE_ABI_FREQUENCY = 1, /* @period is in samples per second */
	TALLYTRACE_ABI_FOLLOWED_ONLY = 2, /* keep only the samples of followed processes */
};

/* Its event has the fields ip, mode (0 kernel, 1 user), period and throttled. */
struct tallytrace_abi_sampler {
	__u32 size;
	__u32 flags; /* enum tallytrace_abi_sampler_flags */
	__u64 period; /* counted on each CPU */
	struct tallytrace_abi_counter counter;
	char name[LTTNG_NAME_LEN]; /* of the event */
};

enum tallytrace_abi_stack_flags {
	TALLYTRACE_ABI_STACK_KERNEL = 1,
	TALLYTRACE_ABI_STACK_USER = 2,
	/* With these, the stacks are empty unless the thread is going to sleep, or is followed. */
	TALLYTRACE_ABI_STACK_IF_BLOCKING = 4,
	TALLYTRACE_ABI_STACK_IF_FOLLOWED = 8,
};

enum tallytrace_abi_cut_flags {
	TALLYTRACE_ABI_CUT_KERNEL = 1, /* it has reached the limit of 128 entries */
	TALLYTRACE_ABI_CUT_USER = 2, /* the same, or its copy has reached @copy_size */
	/* A page of the copy was not in memory, and is zeros; or the registers were not saved yet. */
	TALLYTRACE_ABI_CUT_UNREADABLE = 4,
};

#define TALLYTRACE_STACK_COPY_MAX 65536
/* Registers go by DWARF's numbers. On arm64, pc and the bits of pointer authentication follow sp. */
#define TALLYTRACE_X86_64_REGS 17
#define TALLYTRACE_ARM64_REGS  34

/*
 * These fields follow the event's own:
 *
 *   callstack_kernel  addresses, the innermost first
 *   callstack_user    the same, by frame pointer; empty if there is a copy
 *   callstack_link    with that, the link register, or on x86-64 the word at the stack pointer:
 *                     where a function that has made no frame returns to
 *   callstack_regs    with a copy, the program's registers
 *   callstack_copy    64-bit words, from the stack pointer up
 *   callstack_cut     enum tallytrace_abi_cut_flags
 */
struct tallytrace_abi_stacks {
	__u32 size;
	__u32 flags; /* enum tallytrace_abi_stack_flags */
	__u32 copy_size; /* in bytes; with 0, and in 32-bit programs, frame pointers are followed */
};

struct tallytrace_abi_channel {
	__u32 size;
	__u32 cpus_size; /* in bytes */
	__u64 cpus; /* points to a mask as for sched_setaffinity(2); other CPUs get no stream */
	struct lttng_abi_channel channel;
};

struct tallytrace_abi_process {
	__u32 size;
	__s32 pid; /* as the caller sees it */
};

struct tallytrace_abi_refusal {
	__u32 size;
	__s32 error; /* out: the errno, or 0 if there is no text */
	char text[TALLYTRACE_REFUSAL_LEN]; /* out: printable ASCII */
};

/*
 * Root. Why the calling thread's last command, on any descriptor but a stream,
 * was refused. It covers the commands of lttng-abi.h too.
 */
#define TALLYTRACE_IOC_REFUSAL _IO(TALLYTRACE_IOC, 0x00)

/* Root; no argument. Returns a descriptor with a line "ID PATH" for each cgroup of cgroup v2. */
#define TALLYTRACE_IOC_CGROUP_LIST _IO(TALLYTRACE_IOC, 0x01)

/* Session. LTTNG_CHANNEL for some CPUs only. */
#define TALLYTRACE_IOC_CHANNEL _IO(TALLYTRACE_IOC, 0x10)
/*
 * Session. Follows a process, and those that it forks from now on. A session that
 * follows any records only those, but for scheduler and interrupt events, the
 * state dump, and samplers without TALLYTRACE_ABI_FOLLOWED_ONLY.
 */
#define TALLYTRACE_IOC_FOLLOW _IO(TALLYTRACE_IOC, 0x11)

/* Channel. Adds a counter field, as LTTNG_CONTEXT does. */
#define TALLYTRACE_IOC_CONTEXT _IO(TALLYTRACE_IOC, 0x20)
/* Channel. Returns an event descriptor, disabled at first. */
#define TALLYTRACE_IOC_SAMPLER _IO(TALLYTRACE_IOC, 0x21)
/* Channel. How long a counter field took to read when it was opened. */
#define TALLYTRACE_IOC_READ_TIME _IO(TALLYTRACE_IOC, 0x22)

/*
 * Event and notifier; no argument. Gives ENOENT if the enabler matches no event now, and EINVAL if
 * its filter fits none of those that it matches.
 */
#define TALLYTRACE_IOC_CHECK _IO(TALLYTRACE_IOC, 0x30)
/*
 * Event and notifier; no argument. Lets the filter and the captures that are added
 * afterwards name, at a system call's exit, the fields of its entry as well.
 */
#define TALLYTRACE_IOC_ARGUMENTS _IO(TALLYTRACE_IOC, 0x31)
/*
 * Event, before the session's first start. Adds stacks to the events that the enabler matches. An
 * event that several enablers match gets all that they ask for, in each of its records.
 */
#define TALLYTRACE_IOC_STACKS _IO(TALLYTRACE_IOC, 0x38)

/*
 * Marks. Any user may open TALLYTRACE_MARK_PATH. One write(2) is this header and
 * then a name, with no NUL, and makes one event with the fields name and value.
 * The first __u32 of the file's one page, mapped read-only and shared, is not zero
 * while anyone listens.
 */
#define TALLYTRACE_MARK_PATH	 "/dev/tallytrace-mark"
#define TALLYTRACE_MARK_NAME_MAX 255

enum tallytrace_abi_mark_kind {
	TALLYTRACE_ABI_MARK = 0, /* the event tallytrace_mark */
	TALLYTRACE_ABI_SPAN_BEGIN = 1, /* tallytrace_span_begin */
	TALLYTRACE_ABI_SPAN_END = 2, /* tallytrace_span_end */
};

struct tallytrace_abi_mark {
	__u32 kind; /* enum tallytrace_abi_mark_kind */
	__u32 reserved; /* 0 */
	__u64 value;
};

#endif
