// SPDX-License-Identifier: GPL-2.0-only
/* A channel's descriptor, which adds contexts and enablers, and hands out the streams. */
#include "abi/abi.h"
#include "context/counters.h"
#include "ring/set.h"

static int add_context(struct lttng_channel *channel, const void __user *from)
{
	struct tallytrace_abi_context counter = {};
	struct lttng_abi_context request;

	if (lttng_copy_in(&request, from))
		return -EFAULT;
	counter.counter.type = request.perf.type;
	counter.counter.config = request.perf.config;
	memcpy(counter.name, request.perf.name, sizeof(counter.name));
	return lttng_channel_add_context(channel, request.type, &counter);
}

static int add_counter(struct lttng_channel *channel, const void __user *from)
{
	struct tallytrace_abi_context request;

	return lttng_copy_sized(&request, sizeof(request), from) ?:
		       lttng_channel_add_context(channel, LTTNG_CONTEXT_PERF_COUNTER, &request);
}

static int tell_read_time(const struct lttng_channel *channel,
			  struct tallytrace_abi_read_time __user *user)
{
	const struct lttng_counter_field *field;
	struct tallytrace_abi_read_time request;
	int ret = lttng_copy_sized(&request, sizeof(request), user);

	if (ret)
		return ret;
	if (strnlen(request.name, sizeof(request.name)) == sizeof(request.name))
		return lttng_refuse(-EINVAL, "a field's name must end with a NUL");
	mutex_lock(&lttng_lock);
	field = lttng_contexts_find_counter(&channel->contexts, request.name);
	if (field)
		request.ns = lttng_counter_read_ns(field->view.slot);
	mutex_unlock(&lttng_lock);
	if (!field)
		return lttng_refuse(-ENOENT, "the channel has no counter field %.64s",
				    request.name);
	return put_user(request.ns, &user->ns);
}

static long channel_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	struct lttng_channel *channel = file->private_data;
	void __user *arg = (void __user *)value;

	lttng_refusal_take(NULL);
	switch (command) {
	case LTTNG_STREAM:
		return lttng_stream_fd(channel);
	case LTTNG_EVENT:
		return lttng_event_fd(channel, arg);
	case TALLYTRACE_IOC_SAMPLER:
		return lttng_sampler_fd(channel, arg);
	case LTTNG_CONTEXT:
		return add_context(channel, arg);
	case TALLYTRACE_IOC_CONTEXT:
		return add_counter(channel, arg);
	case TALLYTRACE_IOC_READ_TIME:
		return tell_read_time(channel, arg);
	case LTTNG_ENABLE:
	case LTTNG_DISABLE:
		return lttng_channel_enable(channel, command == LTTNG_ENABLE);
	default:
		return -ENOTTY;
	}
}

/* The descriptor keeps the session alive, so it never hangs up. */
static __poll_t channel_poll(struct file *file, poll_table *table)
{
	const struct lttng_channel *channel = file->private_data;

	poll_wait(file, &channel->rings->claimers, table);
	return ring_set_has_unclaimed(channel->rings) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int channel_release(struct inode *inode, struct file *file)
{
	const struct lttng_channel *channel = file->private_data;

	if (channel)
		lttng_session_put(channel->session);
	return 0;
}

static const struct file_operations channel_fops = {
	LTTNG_IOCTL_FOPS(channel_ioctl),
	.poll = channel_poll,
	.release = channel_release,
};

int lttng_channel_fd(struct lttng_session *session, const struct lttng_abi_channel *request,
		     const struct cpumask *cpus)
{
	struct ring_config config = {
		.packet_size = request->subbuf_size,
		.count = request->subbuf_count,
		.switch_timer_us = request->switch_timer_us,
		.read_timer_us = request->read_timer_us,
		.overwrite = request->overwrite,
		.mappable = request->output == LTTNG_OUTPUT_MMAP,
		.cpus = cpus,
	};
	struct lttng_channel *channel;
	struct lttng_fd fd;
	int ret;

	if (request->output > LTTNG_OUTPUT_MMAP)
		return lttng_refuse(-EINVAL, "channel refused: the output is splice or mmap");
	ret = lttng_fd_begin(&fd, "[lttng-channel]", &channel_fops);
	if (ret)
		return ret;
	channel = lttng_channel_create(session, &config);
	if (!IS_ERR(channel))
		lttng_session_get(session);
	return lttng_fd_finish(&fd, channel);
}
