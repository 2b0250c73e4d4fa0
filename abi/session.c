// SPDX-License-Identifier: GPL-2.0-only
/* A session's descriptor, which adds channels, sets the scope, and starts and stops tracing. */
#include "abi/abi.h"
#include "abi/slots.h"
#include "probes/probes.h"
#include "sink/metadata.h"

static int set_text(char *field, size_t size, const char __user *from)
{
	char text[LTTNG_NAME_LEN];

	if (copy_from_user(text, from, size))
		return -EFAULT;
	if (!memchr(text, '\0', size))
		return lttng_refuse(-EINVAL, "a session's name or time has no end");
	mutex_lock(&lttng_lock);
	strscpy(field, text, size);
	mutex_unlock(&lttng_lock);
	return 0;
}

static int set_format(struct lttng_session *session, u32 format)
{
	if (format != LTTNG_FORMAT_CTF_1_8 && format != LTTNG_FORMAT_CTF_2)
		return lttng_refuse(-EINVAL, "the trace formats are 1 for CTF 1.8 and 2 for CTF 2");
	return lttng_metadata_set_format(session->metadata,
					 format == LTTNG_FORMAT_CTF_2 ? &ctf_2 : &ctf_1_8);
}

static int add_channel(struct lttng_session *session, unsigned int command, const void __user *from)
{
	struct lttng_abi_channel request;

	if (lttng_copy_in(&request, from))
		return -EFAULT;
	if (command == LTTNG_METADATA)
		return lttng_metadata_fd(session, &request);
	return lttng_channel_fd(session, &request, cpu_possible_mask);
}

static int add_masked_channel(struct lttng_session *session, const void __user *from)
{
	struct tallytrace_abi_channel request;
	cpumask_var_t cpus;
	int ret;

	ret = lttng_copy_sized(&request, sizeof(request), from);
	if (ret)
		return ret;
	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	if (copy_from_user(cpumask_bits(cpus), u64_to_user_ptr(request.cpus),
			   min_t(size_t, request.cpus_size, cpumask_size())))
		ret = -EFAULT;
	cpumask_and(cpus, cpus, cpu_possible_mask);
	ret = ret ?: lttng_channel_fd(session, &request.channel, cpus);
	free_cpumask_var(cpus);
	return ret;
}

static int track(struct lttng_session *session, const void __user *from, bool add)
{
	struct lttng_abi_tracker request;

	return lttng_copy_in(&request, from) ?:
		       lttng_session_track(session, request.type, request.id, add);
}

static int follow(struct lttng_session *session, const void __user *from)
{
	struct tallytrace_abi_process request;

	return lttng_copy_sized(&request, sizeof(request), from) ?:
		       lttng_session_follow(session, request.pid);
}

static int start(struct lttng_session *session)
{
	int ret = lttng_session_start(session);

	/* The session is running by now, so a dump that fails shows as one with no end. */
	if (!ret && lttng_statedump(session))
		pr_warn("no memory to finish the state dump\n");
	return ret;
}

static long session_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	struct lttng_session *session = file->private_data;
	void __user *arg = (void __user *)value;

	lttng_refusal_take(NULL);
	switch (command) {
	case LTTNG_CHANNEL:
	case LTTNG_METADATA:
		return add_channel(session, command, arg);
	case TALLYTRACE_IOC_CHANNEL:
		return add_masked_channel(session, arg);
	case LTTNG_MAP:
		return lttng_map_fd(session, arg);
	case LTTNG_START:
	case LTTNG_ENABLE:
		return start(session);
	case LTTNG_STOP:
	case LTTNG_DISABLE:
		return lttng_session_stop(session);
	case LTTNG_TRACK_PID:
	case LTTNG_UNTRACK_PID:
		return lttng_session_track(session, LTTNG_TRACKER_PID, (s32)value,
					   command == LTTNG_TRACK_PID);
	case LTTNG_TRACK_ID:
	case LTTNG_UNTRACK_ID:
		return track(session, arg, command == LTTNG_TRACK_ID);
	case TALLYTRACE_IOC_FOLLOW:
		return follow(session, arg);
	case LTTNG_METADATA_REGEN:
		return lttng_session_regenerate(session);
	case LTTNG_STATEDUMP:
		return lttng_statedump(session);
	case LTTNG_SET_NAME:
		return set_text(session->name, sizeof(session->name), arg);
	case LTTNG_SET_CREATION_TIME:
		return set_text(session->creation_time, sizeof(session->creation_time), arg);
	case LTTNG_SET_OUTPUT_FORMAT:
		return set_format(session, value);
	default:
		return -ENOTTY;
	}
}

static int session_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		lttng_session_put(file->private_data);
	return 0;
}

static const struct file_operations session_fops = {
	LTTNG_IOCTL_FOPS(session_ioctl),
	.release = session_release,
};

int lttng_session_fd(void)
{
	struct lttng_fd fd;

	return lttng_fd_begin(&fd, "[lttng-session]", &session_fops) ?:
		       lttng_fd_finish(&fd, lttng_session_create());
}
