// SPDX-License-Identifier: GPL-2.0-only
/* /proc/lttng-logger and /dev/lttng-logger, through which any user adds text to a trace. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>

#include "base/part.h"
#include "probes/probes.h"

#define MAX_MESSAGE 1024

static const struct ctf_field logger_fields[] = { CTF_SEQ(u64, u8, "msg", .is_text = true) };
static const struct lttng_event_desc logger_desc = LTTNG_DESC("lttng_logger", logger_fields);
static struct lttng_source logger = { .desc = &logger_desc, .flags = LTTNG_SOURCE_TRACEPOINT };
static struct proc_dir_entry *proc_entry;

static ssize_t logger_write(struct file *file, const char __user *from, size_t size,
			    loff_t *position)
{
	char *message;

	size = min_t(size_t, size, MAX_MESSAGE);
	if (!size || !lttng_source_wanted(&logger))
		return size;
	message = memdup_user(from, size);
	if (IS_ERR(message))
		return PTR_ERR(message);
	lttng_trace(&logger, size, LTTNG_POINTER(message));
	kfree(message);
	return size;
}

static const struct file_operations logger_fops = {
	.owner = THIS_MODULE,
	.write = logger_write,
};

static const struct proc_ops logger_proc_ops = { .proc_write = logger_write };

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "lttng-logger",
	.mode = 0666,
	.fops = &logger_fops,
};

static int __init logger_init(void)
{
	int ret;

	proc_entry = proc_create(device.name, device.mode, NULL, &logger_proc_ops);
	ret = proc_entry ? misc_register(&device) : -ENOMEM;
	if (ret)
		proc_remove(proc_entry);
	else
		lttng_sources_register(&logger, 1);
	return ret;
}

static void logger_exit(void)
{
	misc_deregister(&device);
	proc_remove(proc_entry);
	lttng_sources_unregister(&logger, 1);
}

LTTNG_PART(logger, logger_init, logger_exit);
