// SPDX-License-Identifier: MIT
/* Channels, and what they record. */
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "context.h"
#include "counter-name.h"
#include "enabler.h"
#include "session.h"

static bool is_power_of_two(size_t number)
{
	return number && !(number & (number - 1));
}

static int check_sizes(const struct tallytrace_channel *channel)
{
	if (!is_power_of_two(channel->packet_size) || channel->packet_size < (size_t)getpagesize())
		return tt_fail(-EINVAL, "a packet's size is a power of two, from %d",
			       getpagesize());
	if (!is_power_of_two(channel->nr_packets) || channel->nr_packets < 2)
		return tt_fail(-EINVAL, "the number of packets is a power of two, from 2");
	/* The interface cannot map more. */
	if (channel->packet_size > (1U << 30) / channel->nr_packets)
		return tt_fail(-EFBIG, "a CPU's buffer can have 1 GiB at most");
	return 0;
}

static int set_name(struct tallytrace_channel *channel, const char *name)
{
	int error = tt_copy_name(channel->name, sizeof(channel->name), name, "the channel's name");

	if (error)
		return error;
	tt_make_identifier(channel->name);
	if (strcmp(channel->name, name) != 0)
		return tt_fail(-EINVAL,
			       "a channel's name has letters, digits and underscores only");
	for (const struct tallytrace_channel *other = channel->next; other; other = other->next) {
		if (!strcmp(other->name, name))
			return tt_fail(-EEXIST, "the session already has a channel '%s'", name);
	}
	return 0;
}

static int open_channel(struct tallytrace_channel *channel, const void *cpus, size_t cpus_size)
{
	const struct tallytrace_session *session = channel->session;
	const struct tallytrace_abi_channel request = {
		.size = sizeof(request),
		.cpus_size = cpus_size,
		.cpus = (uintptr_t)cpus,
		.channel = {
			.subbuf_size = channel->packet_size,
			.subbuf_count = channel->nr_packets,
			.output = LTTNG_OUTPUT_MMAP,
			.overwrite = session->overwrite,
		},
	};
	struct epoll_event event = { .events = EPOLLIN };
	int error;

	channel->fd = tt_command(session->root, session->fd,
				 cpus ? TALLYTRACE_IOC_CHANNEL : LTTNG_CHANNEL,
				 cpus ? (const void *)&request : &request.channel,
				 "cannot create buffers of %zu KiB a CPU",
				 channel->packet_size * channel->nr_packets >> 10);
	if (channel->fd < 0)
		return channel->fd;
	if (!epoll_ctl(session->epoll, EPOLL_CTL_ADD, channel->fd, &event))
		return 0;
	error = tt_fail_errno("cannot watch a channel");
	close(channel->fd);
	return error;
}

static int check_not_started(const struct tallytrace_session *session)
{
	if (session->started)
		return tt_fail(-EBUSY, "channels and their fields are fixed at the first start");
	return 0;
}

int tallytrace_channel_create(struct tallytrace_session *session, const char *name,
			      size_t packet_size, unsigned int nr_packets, const void *cpus,
			      size_t cpus_size, struct tallytrace_channel **result)
{
	struct tallytrace_channel *channel = malloc(sizeof(*channel));
	int error;

	if (!channel)
		return tt_no_memory();
	*channel = (struct tallytrace_channel){
		.next = session->channels,
		.session = session,
		.packet_size = packet_size,
		.nr_packets = nr_packets,
	};
	error = check_not_started(session) ?: set_name(channel, name);
	error = error ?: check_sizes(channel);
	error = error ?: open_channel(channel, cpus, cpus_size);
	if (error)
		free(channel);
	else
		*result = session->channels = channel;
	return error;
}

int tallytrace_channel_add_context(struct tallytrace_channel *channel, const char *name)
{
	struct lttng_abi_context context = {};
	int type = check_not_started(channel->session) ?: tt_context_type(name);

	if (type < 0)
		return type;
	context.type = type;
	return tt_command(channel->session->root, channel->fd, LTTNG_CONTEXT, &context,
			  "cannot record the context '%s'", name);
}

static int add_counter(struct tallytrace_channel *channel, const char *counter,
		       enum tallytrace_view view, uint32_t flags)
{
	struct tallytrace_abi_context context = { .size = sizeof(context), .view = view };
	struct tt_spec spec;
	int error = check_not_started(channel->session) ?: tt_spec_parse(counter, &spec);

	error = error ?: tt_spec_field(&spec, view, context.name, sizeof(context.name));
	if (error)
		return error;
	tt_spec_to_abi(&spec, &context.counter);
	context.counter.flags |= flags;
	error = tt_command(channel->session->root, channel->fd, TALLYTRACE_IOC_CONTEXT, &context,
			   "cannot count '%s'", counter);
	channel->has_counters |= !error;
	return tt_counter_error(error);
}

int tallytrace_channel_add_counter(struct tallytrace_channel *channel, const char *counter,
				   enum tallytrace_view view)
{
	return add_counter(channel, counter, view, 0);
}

int tallytrace_channel_add_counter_at_switch(struct tallytrace_channel *channel,
					     const char *counter, enum tallytrace_view view)
{
	return add_counter(channel, counter, view, TALLYTRACE_ABI_AT_SWITCH);
}

int tallytrace_channel_read_time(struct tallytrace_channel *channel, const char *counter,
				 enum tallytrace_view view, uint64_t *ns)
{
	struct tallytrace_abi_read_time request = { .size = sizeof(request) };
	int error = tallytrace_counter_field(counter, view, request.name, sizeof(request.name));

	error = error ?:
			tt_command(channel->session->root, channel->fd, TALLYTRACE_IOC_READ_TIME,
				   &request, "cannot tell how long '%s' takes to read", counter);
	if (!error)
		*ns = request.ns;
	return error;
}

/* The flags have the values of enum tallytrace_abi_stack_flags, and the module checks them. */
void tallytrace_channel_set_stacks(struct tallytrace_channel *channel, unsigned int flags,
				   uint32_t copy_size)
{
	channel->stack_flags = flags;
	channel->stack_size = copy_size;
}

/* An event lasts as long as its channel, so there is no need to keep its descriptor. */
static int enable_and_close(const struct tallytrace_channel *channel, int event, const char *name)
{
	const struct tallytrace_abi_stacks stacks = { sizeof(stacks), channel->stack_flags,
						      channel->stack_size };
	int root = channel->session->root, error = 0;

	if (stacks.flags)
		error = tt_command(root, event, TALLYTRACE_IOC_STACKS, &stacks,
				   "cannot record the stacks of '%s'", name);
	error = error ?: tt_command(root, event, LTTNG_ENABLE, NULL, "cannot enable '%s'", name);
	close(event);
	return error;
}

int tallytrace_channel_enable(struct tallytrace_channel *channel, enum tallytrace_source source,
			      const char *what, const struct tallytrace_filter *filter)
{
	int root = channel->session->root, event;
	struct tt_enabler enabler;
	int error = tt_enabler_init(&enabler, source, what);

	if (error)
		return error;
	event = tt_command(root, channel->fd, LTTNG_EVENT, &enabler.event, "cannot record '%s'",
			   what);
	error = event < 0 ? event : tt_enabler_complete(&enabler, root, event, filter);
	tt_enabler_deinit(&enabler);
	if (!error)
		return enable_and_close(channel, event, what);
	tt_close(event);
	return error;
}

int tallytrace_channel_sample(struct tallytrace_channel *channel, const char *event,
			      const char *counter, uint64_t period, unsigned int flags)
{
	struct tallytrace_abi_sampler sampler = { .size = sizeof(sampler), .period = period };
	int root = channel->session->root, fd;
	struct tt_spec spec;
	int error = tt_copy_name(sampler.name, sizeof(sampler.name), event, "the event's name");

	error = error ?: tt_spec_parse(counter, &spec);
	if (error)
		return error;
	if (flags & ~(TALLYTRACE_SAMPLE_FREQUENCY | TALLYTRACE_SAMPLE_FOLLOWED))
		return tt_fail(-EINVAL, "unknown flags %#x for a sampler", flags);
	if (flags & TALLYTRACE_SAMPLE_FREQUENCY)
		sampler.flags |= TALLYTRACE_ABI_FREQUENCY;
	if (flags & TALLYTRACE_SAMPLE_FOLLOWED)
		sampler.flags |= TALLYTRACE_ABI_FOLLOWED_ONLY;
	tt_spec_to_abi(&spec, &sampler.counter);
	fd = tt_command(root, channel->fd, TALLYTRACE_IOC_SAMPLER, &sampler, "cannot sample '%s'",
			counter);
	return tt_counter_error(fd < 0 ? fd : enable_and_close(channel, fd, event));
}
