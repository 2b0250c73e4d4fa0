// SPDX-License-Identifier: GPL-2.0-only
/* An event descriptor stands for an enabler, which lives on in its channel when it is closed. */
#include <linux/slab.h>

#include "abi/abi.h"
#include "counter/hook.h"
#include "event/enabler-filter.h"
#include "probes/probes.h"
#include "sink/notifier.h"
#include "sink/stacks.h"

static int syscall_kinds(const struct lttng_abi_event *request)
{
	static const unsigned int sides[] = {
		[LTTNG_SYSCALL_BOTH] = ~0,
		[LTTNG_SYSCALL_ENTRY] = LTTNG_SOURCE_NATIVE_ENTRY | LTTNG_SOURCE_COMPAT_ENTRY,
		[LTTNG_SYSCALL_EXIT] = LTTNG_SOURCE_NATIVE_EXIT | LTTNG_SOURCE_COMPAT_EXIT,
	};
	unsigned int native = LTTNG_SOURCE_NATIVE_ENTRY | LTTNG_SOURCE_NATIVE_EXIT;
	unsigned int compat = LTTNG_SOURCE_COMPAT_ENTRY | LTTNG_SOURCE_COMPAT_EXIT;
	u8 side = request->u.syscall.side, abi = request->u.syscall.abi;

	if (side >= ARRAY_SIZE(sides) || abi > LTTNG_SYSCALL_COMPAT || request->u.syscall.by_number)
		return lttng_refuse(-EINVAL,
				    "a system call enabler has an unknown side, ABI or match");
	if (!lttng_call_source)
		return lttng_refuse(-ENOSYS, "this kernel does not let us trace system calls");
	return sides[side] & ((abi == LTTNG_SYSCALL_COMPAT ? 0 : native) |
			      (abi == LTTNG_SYSCALL_NATIVE ? 0 : compat));
}

static int set_name(struct lttng_selector *selector, const char *name)
{
	*selector = (struct lttng_selector){};
	if (strscpy(selector->name, name, sizeof(selector->name)) <= 0)
		return lttng_refuse(-EINVAL, "an event's name has from 1 to %d bytes",
				    LTTNG_NAME_LEN - 1);
	return 0;
}

int lttng_make_selector(struct lttng_selector *selector, const struct lttng_abi_event *request)
{
	int ret = set_name(selector, request->name);

	if (ret)
		return ret;
	switch (request->instrumentation) {
	case LTTNG_TRACEPOINT:
		selector->kinds = LTTNG_SOURCE_TRACEPOINT;
		return 0;
	case LTTNG_SYSCALL:
		ret = syscall_kinds(request);
		selector->kinds = ret;
		return min(ret, 0);
	case LTTNG_KPROBE:
	case LTTNG_KRETPROBE:
		selector->probe = lttng_kprobe_create(request);
		break;
	case LTTNG_FUNCTION:
		selector->probe = lttng_function_create(request);
		break;
	case LTTNG_UPROBE:
	case TALLYTRACE_ABI_URETPROBE:
		selector->probe = lttng_uprobe_create(request);
		break;
	default:
		return lttng_refuse(-EINVAL, "instrumentation type %u is unknown",
				    request->instrumentation);
	}
	return PTR_ERR_OR_ZERO(selector->probe);
}

static struct filter_code *read_code(const struct lttng_abi_bytecode __user *from,
				     enum filter_purpose purpose)
{
	struct lttng_abi_bytecode header;
	struct filter_reason why;
	struct filter_code *code;
	u8 *data;

	if (lttng_copy_in(&header, from))
		return ERR_PTR(-EFAULT);
	if (header.size > FILTER_MAX_BYTES)
		return ERR_PTR(lttng_refuse(-EINVAL, "bytecode can have %d bytes at most",
					    FILTER_MAX_BYTES));
	data = vmemdup_user(from->data, header.size);
	if (IS_ERR(data))
		return ERR_CAST(data);
	code = filter_code_create(data, header.size, header.relocations, purpose, &why);
	kvfree(data);
	if (code == ERR_PTR(-EINVAL))
		lttng_refuse(-EINVAL, "bytecode refused: %s", why.text);
	return code;
}

static int add_code(struct lttng_enabler *enabler, const void __user *from,
		    enum filter_purpose purpose)
{
	struct filter_code *code = read_code(from, purpose);
	int ret;

	if (IS_ERR(code))
		return PTR_ERR(code);
	ret = purpose == FILTER_CAPTURE ?
		      lttng_notifier_add_capture(lttng_notifier_of(enabler->sink), code) :
		      lttng_enabler_set_filter(enabler, code);
	if (ret)
		filter_code_destroy(code);
	return ret;
}

long lttng_enabler_ioctl(struct lttng_enabler *enabler, unsigned int command, void __user *arg)
{
	u64 offset;

	lttng_refusal_take(NULL);
	switch (command) {
	case LTTNG_ENABLE:
	case LTTNG_DISABLE:
		return lttng_enabler_enable(enabler, command == LTTNG_ENABLE);
	case LTTNG_FILTER:
		return add_code(enabler, arg, FILTER_PREDICATE);
	case LTTNG_CAPTURE:
		return lttng_notifier_of(enabler->sink) ? add_code(enabler, arg, FILTER_CAPTURE) :
							  -ENOTTY;
	case LTTNG_ADD_CALLSITE:
		return lttng_copy_in(&offset, arg) ?: lttng_enabler_add_site(enabler, offset);
	case TALLYTRACE_IOC_CHECK:
		return lttng_enabler_check(enabler);
	case TALLYTRACE_IOC_ARGUMENTS:
		lttng_enabler_show_arguments(enabler);
		return 0;
	default:
		return -ENOTTY;
	}
}

static long event_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct tallytrace_abi_stacks stacks;

	if (command != TALLYTRACE_IOC_STACKS)
		return lttng_enabler_ioctl(file->private_data, command, (void __user *)arg);
	lttng_refusal_take(NULL);
	return lttng_copy_sized(&stacks, sizeof(stacks), (void __user *)arg) ?:
		       lttng_enabler_set_stacks(file->private_data, &stacks);
}

static int event_release(struct inode *inode, struct file *file)
{
	const struct lttng_enabler *enabler = file->private_data;

	if (enabler)
		lttng_session_put(lttng_channel_of(enabler->sink)->session);
	return 0;
}

static const struct file_operations event_fops = {
	LTTNG_IOCTL_FOPS(event_ioctl),
	.release = event_release,
};

/* @error is that of making @selector. */
static int finish(const struct lttng_fd *fd, struct lttng_channel *channel,
		  const struct lttng_selector *selector, int error)
{
	struct lttng_enabler *enabler;

	enabler = error ? ERR_PTR(error) : lttng_enabler_create(selector, &channel->sink);
	if (!IS_ERR(enabler))
		lttng_session_get(channel->session);
	return lttng_fd_finish(fd, enabler);
}

int lttng_event_fd(struct lttng_channel *channel, const struct lttng_abi_event __user *from)
{
	struct lttng_abi_event request;
	struct lttng_selector selector;
	struct lttng_fd fd;

	return lttng_copy_in(&request, from)				 ?:
		       lttng_fd_begin(&fd, "[lttng-event]", &event_fops) ?:
		       finish(&fd, channel, &selector, lttng_make_selector(&selector, &request));
}

static int make_sampler_selector(struct lttng_selector *selector,
				 const struct tallytrace_abi_sampler *request)
{
	int ret = set_name(selector, request->name);

	if (ret)
		return ret;
	selector->probe = lttng_sampler_create(request);
	return PTR_ERR_OR_ZERO(selector->probe);
}

int lttng_sampler_fd(struct lttng_channel *channel, const void __user *from)
{
	struct tallytrace_abi_sampler request;
	struct lttng_selector selector;
	struct lttng_fd fd;

	return lttng_copy_sized(&request, sizeof(request), from)	 ?:
		       lttng_fd_begin(&fd, "[lttng-event]", &event_fops) ?:
		       finish(&fd, channel, &selector, make_sampler_selector(&selector, &request));
}
