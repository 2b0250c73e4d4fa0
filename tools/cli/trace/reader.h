/* SPDX-License-Identifier: MIT */
/* Turns a trace's messages into events of the kinds that the reports know. */
#ifndef TALLYTRACE_TRACE_READER_H
#define TALLYTRACE_TRACE_READER_H

#include <stdint.h>

#include <glib.h>

#include "trace/event.h"
#include "trace/facts.h"

struct reader;

/*
 * Returns NULL after an error message. It fills in @facts, which the caller clears in either case.
 */
struct reader *reader_open(const char *folder, struct trace_facts *facts, GPtrArray *notes);
void reader_close(struct reader *reader);
/* Returns each struct event_type that the metadata declares. They last until the reader closes. */
const GPtrArray *reader_types(const struct reader *reader);
/* Returns NULL at the end. The event is valid until the next call. */
const struct event *reader_next(struct reader *reader);

/*
 * event_call_value() and event_fields() are slow, so they work only for events between these times.
 * Call this before reading.
 */
void reader_keep_details(struct reader *reader, uint64_t from, uint64_t to);

#endif
