/* SPDX-License-Identifier: MIT */
/* A session owns its channels, and the buffers that they have on each CPU. */
#ifndef TALLYTRACE_LIB_SESSION_H
#define TALLYTRACE_LIB_SESSION_H

#include "folder.h"

/* Leaves room in a file's name for the CPU's number. */
#define TT_CHANNEL_NAME_SIZE 128

struct tallytrace_channel {
	struct tallytrace_channel *next;
	struct tallytrace_session *session;
	int fd;
	char name[TT_CHANNEL_NAME_SIZE];
	size_t packet_size;
	unsigned int nr_packets;
	bool has_counters;
	uint32_t stack_flags, stack_size; /* for the enablers that are made next */
};

struct tt_buffer {
	struct tt_buffer *next;
	const struct tallytrace_channel *channel;
	struct tt_stream stream;
	struct tt_file file;
	uint64_t events_lost; /* the running total in the last packet that was read */
	unsigned long position, end; /* what the snapshot in progress has yet to copy */
	off_t snapshot_size; /* of its file in the last snapshot */
	/* The writers' position at the last flush, and the trace's clock just after that. */
	unsigned long head;
	uint64_t head_time;
	unsigned long previewed; /* the position up to which the file has the open packet */
};

struct tallytrace_session {
	int root, fd;
	int epoll; /* the channels, and without @overwrite their buffers */
	bool overwrite, started, running;
	struct tallytrace_channel *channels;
	struct tt_buffer *buffers;

	struct tt_folder *output;
	int output_error; /* a trace with a hole would mislead, so the first error is final */
	uint64_t snapshot_bytes, packets_lost, packets_with_gaps;
	off_t snapshot_metadata_size; /* in the last snapshot */
};

/* Takes the buffers that have no reader yet, such as those of a CPU that has come online. */
int tt_session_open_buffers(struct tallytrace_session *session);
/* Writes the packet that is held, and lets go of it with the command @put. */
int tt_buffer_copy_held(struct tt_buffer *buffer, struct tt_folder *folder, unsigned long put);
/* Writes the full packets, going round the buffer once at most. Returns their number. */
int tt_buffer_consume(struct tallytrace_session *session, struct tt_buffer *buffer);
/* The error that ended the output, with a text for it; or 0. */
int tt_session_output_error(const struct tallytrace_session *session);
/* Writes the metadata and creates the files. With @everything, it empties a stopped session. */
int tt_session_drain(struct tallytrace_session *session, bool everything);

#endif
