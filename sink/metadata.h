/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session's metadata text: a preamble (trace, env, clock) and a body that only
 * grows. Regenerating replaces the preamble alone, so the events of a module that
 * has gone stay declared. Readers hold references, and may outlive the session.
 */
#ifndef TALLYTRACE_SINK_METADATA_H
#define TALLYTRACE_SINK_METADATA_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/uuid.h>
#include <linux/wait.h>

#include "ctf/format.h"

struct lttng_metadata_reader;

struct lttng_metadata {
	struct kref kref;
	struct mutex lock; /* inside lttng_lock; guards all below, and the readers' state */
	wait_queue_head_t readers;
	struct lttng_metadata_reader *served; /* the one that a rotation waits for, or NULL */
	u8 uuid[TALLYTRACE_UUID_SIZE];
	char boot_id[UUID_STRING_LEN + 1]; /* empty if unknown */
	const struct ctf_format *format;
	struct ctf_text preamble;
	struct ctf_text body;
	u64 version;
	bool finalized;

	/* The update that is under way. */
	struct ctf_text new_preamble;
	size_t old_body_length;
};

struct lttng_metadata *lttng_metadata_create(void);
void lttng_metadata_finalize(struct lttng_metadata *metadata);
void lttng_metadata_put(struct lttng_metadata *metadata);
/* Fails if there is text in another format already. */
int lttng_metadata_set_format(struct lttng_metadata *metadata, const struct ctf_format *format);

/* Between these two, append to @body or describe the trace anew. It is all or nothing. */
void lttng_metadata_begin(struct lttng_metadata *metadata);
int lttng_metadata_end(struct lttng_metadata *metadata);
/* @at_switch names the counter fields that are read only at context switches. */
void lttng_metadata_describe_trace(struct lttng_metadata *metadata, const char *name,
				   const char *creation_time, const struct ctf_text *at_switch);

size_t lttng_metadata_length(const struct lttng_metadata *metadata);
size_t lttng_metadata_read(const struct lttng_metadata *metadata, size_t position, u8 *out,
			   size_t room);

#endif
