/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * LTTng's kernel interface, ABI 2.8, as lttng-tools drives it. These numbers
 * and layouts are fixed by that project.
 *
 * Open /proc/lttng (or lttng/control in debugfs) for the root descriptor. Every
 * other object is a descriptor that an ioctl returns; all are close-on-exec and
 * may be closed in any order. Commands that return no descriptor return 0.
 */
#ifndef _UAPI_TALLYTRACE_LTTNG_ABI_H
#define _UAPI_TALLYTRACE_LTTNG_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define LTTNG_IOC      0xF6
#define LTTNG_NAME_LEN 256
#define LTTNG_TIME_LEN 26

/* User space has no __packed. */
#pragma pack(push, 1)

struct lttng_abi_tracer_version {
	__u32 major;
	__u32 minor;
	__u32 patch;
};

struct lttng_abi_version {
	__u32 major;
	__u32 minor;
};

enum lttng_abi_output {
	LTTNG_OUTPUT_SPLICE = 0,
	LTTNG_OUTPUT_MMAP = 1,
};

enum lttng_abi_format {
	LTTNG_FORMAT_CTF_1_8 = 1,
	LTTNG_FORMAT_CTF_2 = 2,
};

struct lttng_abi_channel {
	__u64 subbuf_size; /* a power of two, at least one page */
	__u64 subbuf_count; /* a power of two; at least 2 with @overwrite */
	__u32 switch_timer_us; /* flush this often; 0 never */
	__u32 read_timer_us; /* wake readers this often; 0 at each packet */
	__u32 output; /* enum lttng_abi_output */
	__u32 overwrite;
	__u8 padding[288];
};

enum lttng_abi_instrumentation {
	LTTNG_TRACEPOINT = 0,
	LTTNG_KPROBE = 1,
	LTTNG_FUNCTION = 2,
	LTTNG_KRETPROBE = 3,
	LTTNG_SYSCALL = 5,
	LTTNG_UPROBE = 6,
};

enum lttng_abi_syscall_side {
	LTTNG_SYSCALL_BOTH = 0,
	LTTNG_SYSCALL_ENTRY = 1,
	LTTNG_SYSCALL_EXIT = 2,
};

enum lttng_abi_syscall_abi {
	LTTNG_SYSCALL_ALL = 0,
	LTTNG_SYSCALL_NATIVE = 1,
	LTTNG_SYSCALL_COMPAT = 2,
};

struct lttng_abi_event {
	char name[LTTNG_NAME_LEN]; /* a pattern for tracepoints and system calls */
	__u32 instrumentation; /* enum lttng_abi_instrumentation */
	__u64 token; /* notifiers only */
	__u8 padding[8];
	union {
		struct {
			__u64 address;
			__u64 offset;
			char symbol[LTTNG_NAME_LEN];
			__u8 side; /* kretprobes only; must be 0 */
		} kprobe;
		struct {
			char symbol[LTTNG_NAME_LEN]; /* a name or a glob */
		} function;
		struct {
			__s32 fd;
		} uprobe;
		struct {
			__u8 side; /* enum lttng_abi_syscall_side */
			__u8 abi; /* enum lttng_abi_syscall_abi */
			__u8 by_number; /* must be 0 */
			__u8 padding;
			__u32 number;
		} syscall;
		__u8 padding[288];
	} u;
};

enum lttng_abi_context_type {
	LTTNG_CONTEXT_PID = 0,
	LTTNG_CONTEXT_PERF_COUNTER = 1,
	LTTNG_CONTEXT_PROCNAME = 2,
	LTTNG_CONTEXT_PRIO = 3,
	LTTNG_CONTEXT_NICE = 4,
	LTTNG_CONTEXT_VPID = 5,
	LTTNG_CONTEXT_TID = 6,
	LTTNG_CONTEXT_VTID = 7,
	LTTNG_CONTEXT_PPID = 8,
	LTTNG_CONTEXT_VPPID = 9,
	LTTNG_CONTEXT_HOSTNAME = 10,
	LTTNG_CONTEXT_CPU_ID = 11,
	LTTNG_CONTEXT_INTERRUPTIBLE = 12,
	LTTNG_CONTEXT_PREEMPTIBLE = 13,
	LTTNG_CONTEXT_NEED_RESCHEDULE = 14,
	LTTNG_CONTEXT_MIGRATABLE = 15,
	LTTNG_CONTEXT_CALLSTACK_KERNEL = 16,
	LTTNG_CONTEXT_CALLSTACK_USER = 17,
	LTTNG_CONTEXT_CGROUP_NS = 18,
	LTTNG_CONTEXT_IPC_NS = 19,
	LTTNG_CONTEXT_MNT_NS = 20,
	LTTNG_CONTEXT_NET_NS = 21,
	LTTNG_CONTEXT_PID_NS = 22,
	LTTNG_CONTEXT_USER_NS = 23,
	LTTNG_CONTEXT_UTS_NS = 24,
	LTTNG_CONTEXT_UID = 25,
	LTTNG_CONTEXT_EUID = 26,
	LTTNG_CONTEXT_SUID = 27,
	LTTNG_CONTEXT_GID = 28,
	LTTNG_CONTEXT_EGID = 29,
	LTTNG_CONTEXT_SGID = 30,
	LTTNG_CONTEXT_VUID = 31,
	LTTNG_CONTEXT_VEUID = 32,
	LTTNG_CONTEXT_VSUID = 33,
	LTTNG_CONTEXT_VGID = 34,
	LTTNG_CONTEXT_VEGID = 35,
	LTTNG_CONTEXT_VSGID = 36,
	LTTNG_CONTEXT_TIME_NS = 37,
};

struct lttng_abi_context {
	__u32 type; /* enum lttng_abi_context_type */
	__u8 padding[16];
	struct {
		__u32 type; /* as in struct perf_event_attr */
		__u64 config;
		char name[LTTNG_NAME_LEN];
	} perf;
	__u8 padding2[20];
};

enum lttng_abi_tracker_type {
	LTTNG_TRACKER_PID = 0,
	LTTNG_TRACKER_VPID = 1,
	LTTNG_TRACKER_UID = 2,
	LTTNG_TRACKER_VUID = 3,
	LTTNG_TRACKER_GID = 4,
	LTTNG_TRACKER_VGID = 5,
};

struct lttng_abi_tracker {
	__s32 type; /* enum lttng_abi_tracker_type */
	__s32 id; /* -1 stands for every id */
};

struct lttng_abi_bytecode {
	__u32 size; /* of @data */
	__u32 relocations; /* where in @data the code ends and their table begins */
	__u64 order;
	__u8 data[];
};

struct lttng_abi_notifier {
	struct lttng_abi_event event;
	__u64 error_index;
	__u8 padding[32];
};

/* What the notification descriptor yields, followed by MessagePack captures. */
struct lttng_abi_notification {
	__u64 token;
	__u16 capture_size;
	__u8 padding[32];
};

struct lttng_abi_counter {
	__u32 arithmetic; /* 0: modular */
	__u32 width; /* 0: 32 bits, 1: 64 bits */
	__u32 nr_dimensions;
	__s64 sum_step;
	struct {
		__u64 size;
		__u64 underflow_index;
		__u64 overflow_index;
		__u8 has_underflow;
		__u8 has_overflow;
	} dimensions[4];
	__u8 coalesce;
	__u8 padding[67];
};

struct lttng_abi_counter_index {
	__u32 nr_dimensions;
	__u64 indexes[4];
};

struct lttng_abi_counter_value {
	__s64 value;
	__u8 underflow;
	__u8 overflow;
};

struct lttng_abi_counter_read {
	struct lttng_abi_counter_index index;
	__s32 cpu; /* -1: the part that belongs to no CPU */
	struct lttng_abi_counter_value value;
	__u8 padding[32];
};

struct lttng_abi_counter_aggregate {
	struct lttng_abi_counter_index index;
	struct lttng_abi_counter_value value;
	__u8 padding[32];
};

struct lttng_abi_counter_clear {
	struct lttng_abi_counter_index index;
	__u8 padding[32];
};

/* A flush that finds no packet open makes an empty one in @buffer, to end a snapshot with. */
struct lttng_abi_flush_or_populate {
	__u64 buffer; /* its address; it is as large as a sub-buffer */
	__u64 length; /* out: of that packet, or 0 */
	__u64 padded_length; /* out */
	__u8 flushed; /* out */
	__u8 populated; /* out */
};

#pragma pack(pop)

/* Root */
#define LTTNG_SESSION	      _IO(LTTNG_IOC, 0x45)
#define LTTNG_TRACER_VERSION  _IOR(LTTNG_IOC, 0x46, struct lttng_abi_tracer_version)
#define LTTNG_TRACEPOINT_LIST _IO(LTTNG_IOC, 0x47)
#define LTTNG_WAIT_QUIESCENT  _IO(LTTNG_IOC, 0x48)
#define LTTNG_SYSCALL_LIST    _IO(LTTNG_IOC, 0x4A)
#define LTTNG_ABI_VERSION     _IOR(LTTNG_IOC, 0x4B, struct lttng_abi_version)
#define LTTNG_NOTIFIER_GROUP  _IO(LTTNG_IOC, 0x4C)

/* Session. TRACK_PID, UNTRACK_PID and SET_OUTPUT_FORMAT take their argument by value. */
#define LTTNG_METADATA		_IOW(LTTNG_IOC, 0x54, struct lttng_abi_channel)
#define LTTNG_CHANNEL		_IOW(LTTNG_IOC, 0x55, struct lttng_abi_channel)
#define LTTNG_START		_IO(LTTNG_IOC, 0x56)
#define LTTNG_STOP		_IO(LTTNG_IOC, 0x57)
#define LTTNG_TRACK_PID		_IOW(LTTNG_IOC, 0x58, __s32)
#define LTTNG_UNTRACK_PID	_IOW(LTTNG_IOC, 0x59, __s32)
#define LTTNG_METADATA_REGEN	_IO(LTTNG_IOC, 0x59)
#define LTTNG_STATEDUMP		_IO(LTTNG_IOC, 0x5C)
#define LTTNG_SET_NAME		_IOW(LTTNG_IOC, 0x5D, char[LTTNG_NAME_LEN])
#define LTTNG_SET_CREATION_TIME _IOW(LTTNG_IOC, 0x5E, char[LTTNG_TIME_LEN])
#define LTTNG_SET_OUTPUT_FORMAT _IOW(LTTNG_IOC, 0x5F, __u32)
#define LTTNG_TRACK_ID		_IOW(LTTNG_IOC, 0xA1, struct lttng_abi_tracker)
#define LTTNG_UNTRACK_ID	_IOW(LTTNG_IOC, 0xA2, struct lttng_abi_tracker)

/* Channel. STREAM hands out one buffer a call, then fails with ENOENT. */
#define LTTNG_STREAM  _IO(LTTNG_IOC, 0x62)
#define LTTNG_EVENT   _IOW(LTTNG_IOC, 0x63, struct lttng_abi_event)
#define LTTNG_CONTEXT _IOW(LTTNG_IOC, 0x71, struct lttng_abi_context)

/* Session, channel, event and notifier. Events and notifiers start disabled. */
#define LTTNG_ENABLE  _IO(LTTNG_IOC, 0x82)
#define LTTNG_DISABLE _IO(LTTNG_IOC, 0x83)

/* Event and notifier. FILTER and CAPTURE point to bytecode, ADD_CALLSITE to a __u64 offset. */
#define LTTNG_FILTER	   _IO(LTTNG_IOC, 0x90)
#define LTTNG_ADD_CALLSITE _IO(LTTNG_IOC, 0x91)
#define LTTNG_CAPTURE	   _IO(LTTNG_IOC, 0xB8)

/* Notifier group, and its counter of dropped notifications */
#define LTTNG_COUNTER		_IOW(LTTNG_IOC, 0x84, struct lttng_abi_counter)
#define LTTNG_NOTIFIER_CREATE	_IOW(LTTNG_IOC, 0xB0, struct lttng_abi_notifier)
#define LTTNG_NOTIFICATION_FD	_IO(LTTNG_IOC, 0xB1)
#define LTTNG_COUNTER_READ	_IOWR(LTTNG_IOC, 0xC0, struct lttng_abi_counter_read)
#define LTTNG_COUNTER_AGGREGATE _IOWR(LTTNG_IOC, 0xC1, struct lttng_abi_counter_aggregate)
#define LTTNG_COUNTER_CLEAR	_IOW(LTTNG_IOC, 0xC2, struct lttng_abi_counter_clear)

/*
 * Stream. Packet k lies at position k times the sub-buffer size. GET_NEXT and
 * GET_SUBBUF hold a packet, which is then read by splice(2) or pread(2) from
 * offset 0, or through the mapping. PUT_NEXT consumes it; PUT_SUBBUF does not.
 */
#define LTTNG_SNAPSHOT		      _IO(LTTNG_IOC, 0x00)
#define LTTNG_GET_CONSUMED	      _IOR(LTTNG_IOC, 0x01, unsigned long)
#define LTTNG_GET_PRODUCED	      _IOR(LTTNG_IOC, 0x02, unsigned long)
#define LTTNG_GET_SUBBUF	      _IOW(LTTNG_IOC, 0x03, unsigned long)
#define LTTNG_PUT_SUBBUF	      _IO(LTTNG_IOC, 0x04)
#define LTTNG_GET_NEXT		      _IO(LTTNG_IOC, 0x05)
#define LTTNG_PUT_NEXT		      _IO(LTTNG_IOC, 0x06)
#define LTTNG_SUBBUF_SIZE	      _IOR(LTTNG_IOC, 0x07, unsigned long)
#define LTTNG_PADDED_SIZE	      _IOR(LTTNG_IOC, 0x08, unsigned long)
#define LTTNG_MAX_SUBBUF_SIZE	      _IOR(LTTNG_IOC, 0x09, unsigned long)
#define LTTNG_MMAP_LEN		      _IOR(LTTNG_IOC, 0x0A, unsigned long)
#define LTTNG_MMAP_READ_OFFSET	      _IOR(LTTNG_IOC, 0x0B, unsigned long)
#define LTTNG_FLUSH		      _IO(LTTNG_IOC, 0x0C)
#define LTTNG_METADATA_VERSION	      _IOR(LTTNG_IOC, 0x0D, __u64)
#define LTTNG_SAMPLE_POSITIONS	      _IO(LTTNG_IOC, 0x0E)
#define LTTNG_FLUSH_EMPTY	      _IO(LTTNG_IOC, 0x0F)
#define LTTNG_METADATA_CACHE_DUMP     _IO(LTTNG_IOC, 0x10)
#define LTTNG_CLEAR		      _IO(LTTNG_IOC, 0x11)
#define LTTNG_GET_NEXT_METADATA_CHECK _IOR(LTTNG_IOC, 0x12, __u32)
#define LTTNG_FLUSH_OR_POPULATE	      _IOWR(LTTNG_IOC, 0x13, struct lttng_abi_flush_or_populate)
#define LTTNG_TIMESTAMP_BEGIN	      _IOR(LTTNG_IOC, 0x20, __u64)
#define LTTNG_TIMESTAMP_END	      _IOR(LTTNG_IOC, 0x21, __u64)
#define LTTNG_EVENTS_DISCARDED	      _IOR(LTTNG_IOC, 0x22, __u64)
#define LTTNG_CONTENT_SIZE	      _IOR(LTTNG_IOC, 0x23, __u64)
#define LTTNG_PACKET_SIZE	      _IOR(LTTNG_IOC, 0x24, __u64)
#define LTTNG_STREAM_ID		      _IOR(LTTNG_IOC, 0x25, __u64)
#define LTTNG_CURRENT_TIMESTAMP	      _IOR(LTTNG_IOC, 0x26, __u64)
#define LTTNG_SEQ_NUM		      _IOR(LTTNG_IOC, 0x27, __u64)
#define LTTNG_INSTANCE_ID	      _IOR(LTTNG_IOC, 0x28, __u64)

#endif
