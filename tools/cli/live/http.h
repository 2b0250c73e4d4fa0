/* SPDX-License-Identifier: MIT */
/* Serves one page, /metrics, from the caller's thread and in bounded memory. */
#ifndef TALLYTRACE_LIVE_HTTP_H
#define TALLYTRACE_LIVE_HTTP_H

#include <stdint.h>

#include <glib.h>

struct http;

/* Returns the page, which the server frees; or NULL if it cannot be made. */
typedef GString *page_maker(void *context);

/* Takes @listener. Returns NULL after an error message. */
struct http *http_start(int listener, page_maker *make, void *context);
/* http_run() is due when this is readable, or at http_deadline(), which is a time of now_ns(). */
int http_fd(const struct http *http);
uint64_t http_deadline(const struct http *http);
/* Does what can be done without waiting. */
void http_run(struct http *http);
/* Returns how many connections were closed to make room for others. */
uint64_t http_dropped(const struct http *http);
void http_stop(struct http *http);

#endif
