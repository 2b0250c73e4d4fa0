// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps lttng-modules and Tallytrace from being loaded together. lttng-sessiond loads modules by
 * name, so files that are left of the one could otherwise give a mixture with the other.
 */
#include <linux/err.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/notifier.h>

#include "base/file.h"
#include "base/part.h"

/* Its modules that load without its lttng-tracer. The kernel itself refuses the rest. */
static const char *const names[] = {
	"lttng_clock",		 "lttng_counter",   "lttng_kprobes", "lttng_kretprobes",
	"lttng_lib_ring_buffer", "lttng_statedump", "lttng_uprobes", "lttng_wrapper",
};

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;

	if (state != MODULE_STATE_COMING ||
	    match_string(names, ARRAY_SIZE(names), module->name) < 0)
		return NOTIFY_DONE;
	/* We have one of this name too, but ours has no version. */
	if (!strcmp(module->name, "lttng_lib_ring_buffer") && !module->version)
		return NOTIFY_DONE;
	pr_err_ratelimited(
		"%s is part of lttng-modules, which cannot be loaded beside us: remove one of the two, as tallytrace doctor says\n",
		module->name);
	return notifier_from_errno(-EBUSY);
}

static struct notifier_block notifier = { .notifier_call = on_module };

/* find_module() is not exported. */
static bool __init is_loaded(const char *name)
{
	char path[64];
	struct file *file;

	snprintf(path, sizeof(path), "/sys/module/%s/initstate", name);
	file = lttng_open_file(path);
	if (IS_ERR(file))
		return false;
	filp_close(file, NULL);
	return true;
}

static void refuse_lttng_modules_exit(void)
{
	unregister_module_notifier(&notifier);
}

static int __init refuse_lttng_modules_init(void)
{
	int ret = register_module_notifier(&notifier);

	for (size_t i = 0; i < ARRAY_SIZE(names) && !ret; i++) {
		if (!is_loaded(names[i]))
			continue;
		pr_err("%s of lttng-modules is loaded: stop lttng-sessiond, and unload every lttng module first\n",
		       names[i]);
		refuse_lttng_modules_exit();
		/* modprobe would take EEXIST for success. */
		ret = -EBUSY;
	}
	return ret;
}

LTTNG_PART(refuse_lttng_modules, refuse_lttng_modules_init, refuse_lttng_modules_exit);
