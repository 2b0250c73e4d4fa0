/* SPDX-License-Identifier: MIT */
/*
 * A CTF folder that is being written. It stays readable whatever write fails: each file ends with
 * a whole packet, and the metadata with a whole declaration.
 */
#ifndef TALLYTRACE_LIB_FOLDER_H
#define TALLYTRACE_LIB_FOLDER_H

#include <sys/types.h>

#include "stream.h"

struct tt_file {
	int fd; /* -1 until there is something to write */
	off_t size; /* of its whole packets; a preview of the next one may follow */
	struct tallytrace_packet preview; /* that one's header; packet_bits is 0 without one */
	char name[TALLYTRACE_NAME_SIZE];
};

struct tt_folder {
	char *path;
	int parent, fd;
	bool is_new;
	uint64_t bytes;
	int metadata_channel;
	struct tt_stream metadata_stream;
	struct tt_file metadata;
};

/*
 * @path may exist, if it holds no trace. It is opened from the folder @parent, with @flags added.
 * @root and @session are descriptors.
 */
int tt_folder_create(int parent, const char *path, int flags, int root, int session,
		     struct tt_folder **folder);
/* Removes what it made, if it never wrote anything. Accepts NULL. */
void tt_folder_destroy(struct tt_folder *folder);

/* Writes the declarations that are new. Call it with a packet held, before writing that. */
int tt_folder_update_metadata(struct tt_folder *folder);
int tt_folder_append(struct tt_folder *folder, struct tt_file *file,
		     const struct tt_packet *packet);
/*
 * Writes the start of a @packet that is still being filled, under a @header that says how much.
 * The next append or preview replaces it, unless that fails.
 */
int tt_folder_preview(struct tt_folder *folder, struct tt_file *file,
		      const struct tallytrace_packet *header, const char *packet);
/* Creates the file, unless that has been done. */
int tt_folder_open_file(const struct tt_folder *folder, struct tt_file *file);
/* Fails if somebody has removed or shortened the file, since writes to it would still succeed. */
int tt_folder_check_file(const struct tt_folder *folder, const struct tt_file *file);
/* A network file system tells of a failed write only now. */
int tt_folder_sync_file(const struct tt_folder *folder, const struct tt_file *file);
/* Closes it, so that it can serve another folder. */
void tt_file_reset(struct tt_file *file);

#endif
