// SPDX-License-Identifier: MIT
#include <glib.h>

#include "analysis/pass.h"

struct subscriber {
	const struct pass *pass;
	void *state;
};

static const struct subscriber *subscriber_at(const struct analysis *analysis, size_t index)
{
	return &g_array_index(analysis->passes, struct subscriber, index);
}

void *analysis_add_pass(struct analysis *analysis, const struct pass *pass, void *state)
{
	struct subscriber subscriber = { pass, pass->create ? pass->create(analysis) : state };

	/* A pass that only has tables would lengthen the loops below at each event, for nothing. */
	if (subscriber.state || pass->on_event || pass->on_step || pass->on_instance ||
	    pass->on_state_change || pass->finish || pass->destroy)
		g_array_append_val(analysis->passes, subscriber);
	return subscriber.state;
}

void *analysis_pass_state(const struct analysis *analysis, const struct pass *pass)
{
	for (size_t i = 0; i < analysis->passes->len; i++) {
		if (subscriber_at(analysis, i)->pass == pass)
			return subscriber_at(analysis, i)->state;
	}
	return NULL;
}

void passes_on_event(const struct analysis *analysis, const struct event *event)
{
	for (size_t i = 0; i < analysis->passes->len; i++) {
		const struct subscriber *subscriber = subscriber_at(analysis, i);

		if (subscriber->pass->on_event)
			subscriber->pass->on_event(subscriber->state, event);
	}
}

void passes_on_step(const struct analysis *analysis, const struct step *step)
{
	for (size_t i = 0; i < analysis->passes->len; i++) {
		const struct subscriber *subscriber = subscriber_at(analysis, i);

		if (subscriber->pass->on_step)
			subscriber->pass->on_step(subscriber->state, step);
	}
}

void passes_on_instance(const struct analysis *analysis, const struct instance *instance)
{
	for (size_t i = 0; i < analysis->passes->len; i++) {
		const struct subscriber *subscriber = subscriber_at(analysis, i);

		if (subscriber->pass->on_instance)
			subscriber->pass->on_instance(subscriber->state, instance);
	}
}

void passes_on_state_change(const struct analysis *analysis, const struct state_change *change)
{
	for (size_t i = 0; i < analysis->passes->len; i++) {
		const struct subscriber *subscriber = subscriber_at(analysis, i);

		if (subscriber->pass->on_state_change)
			subscriber->pass->on_state_change(subscriber->state, change);
	}
}

void passes_finish(const struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->passes->len; i++) {
		const struct subscriber *subscriber = subscriber_at(analysis, i);

		if (subscriber->pass->finish)
			subscriber->pass->finish(subscriber->state);
	}
}

static void destroy_subscriber(void *item)
{
	const struct subscriber *subscriber = item;

	if (subscriber->pass->destroy)
		subscriber->pass->destroy(subscriber->state);
}

void passes_init(struct analysis *analysis)
{
	analysis->passes = g_array_new(false, false, sizeof(struct subscriber));
	g_array_set_clear_func(analysis->passes, destroy_subscriber);
}

void analysis_drop_passes(struct analysis *analysis)
{
	g_array_set_size(analysis->passes, 0);
}

void passes_clear(struct analysis *analysis)
{
	g_array_unref(analysis->passes);
}
