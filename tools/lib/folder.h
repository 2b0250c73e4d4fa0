/* SPDX-License-Identifier: MIT */
/*
 * A CTF folder that is being written. It stays readable whatever write fails: each file ends with
 * a whole packet, and the metadata with a whole declaration.
 */
#ifndef TALLYTRACE_LIB_FOLDER_H
#define TALLYTRACE_LIB_FOLDER_H

#include "stream.h"

struct tt_file {
	int fd; /* -1 until there is something to write */
	off_t size;
	char name[TALLYTRACE_NAME_SIZE];
};

struct tt_folder {
	char *path;
	int fd;
	bool is_new;
	uint64_t bytes;
	int metadata_channel;
	struct tt_stream metadata_stream;
	struct tt_file metadata;
};

/* @path may exist, if it holds no trace. @root and @session are descriptors. */
int tt_folder_create(const char *path, int root, int session, struct tt_folder **folder);
/* Removes what it made, if it never wrote anything. Accepts NULL. */
void tt_folder_destroy(struct tt_folder *folder);

/* Writes the declarations that are new. Call it with a packet held, before writing that. */
int tt_folder_update_metadata(struct tt_folder *folder);
int tt_folder_append(struct tt_folder *folder, struct tt_file *file,
		     const struct tt_packet *packet);
/* A network file system tells of a failed write only now. */
int tt_folder_sync_file(const struct tt_folder *folder, const struct tt_file *file);
/* Closes it, so that it can serve another folder. */
void tt_file_reset(struct tt_file *file);

#endif
