// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "live/exposition.h"
#include "live/http.h"
#include "live/listen.h"
#include "live/privileges.h"
#include "live/serve.h"
#include "live/ticker.h"
#include "machine/cgroup-root.h"
#include "util/descriptors.h"
#include "util/message.h"
#include "util/poll-until.h"
#include "workload/signals.h"

/* Calls have sums of their own, or there would be a key for each call of each cgroup. */
static const unsigned int keys[] = { TALLYTRACE_BY_CGROUP | TALLYTRACE_BY_CPU,
				     TALLYTRACE_BY_SYSCALL };

struct server {
	const struct serve_plan *plan;
	struct tallytrace_sums *sums[G_N_ELEMENTS(keys)]; /* each may be NULL */
	struct exposition exposition;
	struct http *http;
	char *cgroup_root; /* or NULL */
	uint64_t read_at;
	bool has_failed;
};

static bool start_sums(struct server *server)
{
	const struct request *request = &server->plan->request;

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		if (!(request->by & keys[i]))
			continue;
		server->sums[i] = request_start(request, request->by & keys[i], 0);
		if (!server->sums[i]) {
			complain("%s", tallytrace_error());
			return false;
		}
	}
	for (const struct grouping *grouping = groupings; grouping->by; grouping++) {
		struct listing *listing;

		if (!(request->by & grouping->by))
			continue;
		listing = listing_create(grouping->by, request->metrics.count);
		listing->is_narrow = request_is_narrow(request);
		/* A cgroup that is made anew has the labels of the old one, and so continues its series. */
		listing->by_name = true;
		listing->max_rows = grouping->by == TALLYTRACE_BY_CGROUP ?
					    server->plan->max_cgroups :
					    0;
		g_ptr_array_add(server->exposition.listings, listing);
	}
	return true;
}

static bool cgroup_is_gone(const struct server *server, const char *path)
{
	char *folder = g_strconcat(server->cgroup_root ?: "", path, NULL);
	bool gone = !server->cgroup_root || (access(folder, F_OK) && errno != EACCES);

	free(folder);
	return gone;
}

/* A cgroup that is only idle keeps its series, or Prometheus would miss what it counts next. */
static void forget_removed(const struct server *server, struct listing *listing)
{
	for (size_t i = listing->rows->len; i--;) {
		struct listed *row = listing->rows->pdata[i];

		if (row->is_rest || listing->elapsed - row->seen_at < server->plan->keep_ns)
			continue;
		if (cgroup_is_gone(server, row->name))
			listing_remove(listing, i);
		else
			row->seen_at = listing->elapsed;
	}
}

/* Adds the interval that @sums hold, and the reasons for its gaps to @gaps. */
static bool add_interval(struct server *server, const struct tallytrace_sums *sums,
			 unsigned int key, uint8_t *gaps)
{
	struct exposition *exposition = &server->exposition;
	uint64_t lost = 0, memory = 0;

	for (size_t i = 0; i < exposition->listings->len; i++) {
		struct listing *listing = exposition->listings->pdata[i];

		if (!(listing->grouping->by & key))
			continue;
		memset(listing->total.gaps, 0, sizeof(listing->total.gaps));
		if (!listing_add(listing, sums))
			return false;
		for (size_t metric = 0; metric < FIGURE_METRICS; metric++)
			gaps[metric] |= listing->total.gaps[metric];
		if (listing->grouping->by == TALLYTRACE_BY_CGROUP)
			forget_removed(server, listing);
	}
	tallytrace_sums_stat(sums, TALLYTRACE_SUMS_LOST, &lost);
	tallytrace_sums_stat(sums, TALLYTRACE_SUMS_MEMORY, &memory);
	exposition->lost += lost;
	exposition->memory += memory;
	return true;
}

static bool read_sums(struct server *server)
{
	uint8_t gaps[FIGURE_METRICS] = {};

	server->exposition.memory = 0;
	for (size_t i = 0; !server->has_failed && i < G_N_ELEMENTS(keys); i++) {
		server->has_failed = server->sums[i] &&
				     (tallytrace_sums_read(server->sums[i], 0) ||
				      !add_interval(server, server->sums[i], keys[i], gaps));
		if (server->has_failed)
			complain("%s", tallytrace_error());
	}
	for (size_t metric = 0; metric < FIGURE_METRICS; metric++) {
		for (unsigned int reason = 0; reason < GAP_REASONS; reason++)
			server->exposition.gaps[metric][reason] += (gaps[metric] >> reason) & 1;
	}
	server->read_at = now_ns() + READ_INTERVAL_NS;
	return !server->has_failed;
}

static GString *make_page(void *context)
{
	struct server *server = context;

	server->exposition.dropped_clients = http_dropped(server->http);
	return read_sums(server) ? exposition_write(&server->exposition) : NULL;
}

static bool serve(struct server *server, int signals)
{
	struct pollfd polls[] = { { .fd = signals, .events = POLLIN },
				  { .fd = http_fd(server->http), .events = POLLIN } };

	while (!server->has_failed && !signals_ask_to_end(signals)) {
		http_run(server->http);
		if (now_ns() >= server->read_at)
			read_sums(server);
		poll_until(polls, G_N_ELEMENTS(polls),
			   MIN(server->read_at, http_deadline(server->http)));
	}
	return !server->has_failed;
}

static bool begin(struct server *server, struct request *request)
{
	const struct serve_plan *plan = server->plan;
	struct account account;
	char *address;
	int listener;

	if (!account_find(plan->user, &account))
		return false;
	listener = listen_on(plan->address);
	if (listener < 0)
		return false;
	server->cgroup_root = cgroup_root();
	/* No byte from a client is read until root has been given up. */
	if (request_prepare(request) && exposition_check_names(&request->metrics) &&
	    start_sums(server) && privileges_drop(&account))
		server->http = http_start(listener, make_page, server);
	if (!server->http) {
		close(listener);
		return false;
	}
	address = listen_address(listener);
	complain("serving http://%s/metrics", address);
	free(address);
	return true;
}

bool serve_run(struct serve_plan *plan)
{
	struct server server = { .plan = plan,
				 .exposition = { .metrics = &plan->request.metrics,
						 .listings = g_ptr_array_new() } };
	GPtrArray *listings = server.exposition.listings;
	int signals;
	bool good;

	fill_standard_descriptors();
	signals = signals_open();
	good = signals >= 0 && begin(&server, &plan->request) && serve(&server, signals);
	http_stop(server.http);
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		tallytrace_sums_destroy(server.sums[i]);
	for (size_t i = 0; i < listings->len; i++)
		listing_destroy(listings->pdata[i]);
	g_ptr_array_unref(listings);
	free(server.cgroup_root);
	return good;
}
