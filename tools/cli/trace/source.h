/* SPDX-License-Identifier: MIT */
/*
 * The messages of all streams of a trace, in the order of time. It merges them itself, because
 * libbabeltrace2's muxer gives up on all streams at the first fault in one.
 */
#ifndef TALLYTRACE_TRACE_SOURCE_H
#define TALLYTRACE_TRACE_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <babeltrace2/babeltrace.h>
#include <glib.h>

struct source;

struct source_item {
	/*
	 * An event comes as its copy in @event, and anything else as @message. With neither, the
	 * rest of the stream is missing.
	 */
	const struct bt_message *message;
	void *event;
	uint64_t time; /* nanoseconds on the trace's clock, without its offset */
	uint64_t end; /* of a message about discarded events or packets */
	size_t stream; /* below source_streams() */
};

/*
 * Returns NULL after an error message. Damage that it gets round is added to @notes. @shortened
 * names the files that are known to have lost their ends, and must outlive the source.
 */
struct source *source_open(const char *folder, const GPtrArray *shortened, GPtrArray *notes);
void source_close(struct source *source);

size_t source_streams(const struct source *source);
const struct bt_trace *source_trace(const struct source *source);
/*
 * Some streams may have lost their first packets. Returns the time at which the last of them
 * begins, or 0.
 */
uint64_t source_late_start(const struct source *source);
/* Tells whether some file was found to be truncated or damaged before it was read. */
bool source_is_damaged(const struct source *source);
/* Tells whether that damage left nothing of some stream. */
bool source_lacks_stream(const struct source *source);

/* Returns memory from malloc(), which the source frees. */
typedef void *event_copier(void *context, const struct bt_event *event, uint64_t time);

/* Call it before source_next(). */
void source_set_copier(struct source *source, event_copier *copy, void *context);
/* The item stays valid until the next call. Returns false at the end. */
bool source_next(struct source *source, struct source_item *item);

#endif
