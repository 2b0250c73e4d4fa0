// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <glib.h>
#include <libkmod.h>
#include <tallytrace.h>

#include "machine/installation.h"
#include "machine/module.h"
#include "machine/settings.h"
#include "util/memory.h"
#include "util/message.h"

#define MODULE	   "lttng-tracer"
#define SIGN_IT	   "sign it with a key that the firmware trusts: see SECURE BOOT in tallytrace(1)"
#define NEEDS_ROOT "tracing needs root; run this with sudo"
#define UNLOAD_IT                                                                                 \
	"lttng-modules is loaded, and Tallytrace cannot run beside it; stop lttng-sessiond, and " \
	"run: sudo rmmod $(grep -o '^lttng[^ ]*' /proc/modules)"

/* lttng-modules has a file of the same name. */
static bool is_ours(const struct kmod_module *module)
{
	struct kmod_list *info = NULL;
	bool ours = true;

	kmod_module_get_info(module, &info);
	for (struct kmod_list *item = info; item; item = kmod_list_next(info, item))
		if (!strcmp(kmod_module_info_get_key(item), "description"))
			ours = strstr(kmod_module_info_get_value(item), "Tallytrace");
	kmod_module_info_free_list(info);
	return ours;
}

/*
 * Loads the module as modprobe does. Returns -ENOPKG if it is not installed, since the kernel uses
 * ENOENT for a missing symbol.
 */
static int insert(void)
{
	struct kmod_ctx *context = must(kmod_new(NULL, NULL));
	struct kmod_module *module;
	int error;

	kmod_set_log_priority(context, 0);
	error = kmod_module_new_from_name(context, MODULE, &module);
	if (!error) {
		error = kmod_module_get_path(module) && is_ours(module) ?
				kmod_module_probe_insert_module(module, 0, NULL, NULL, NULL, NULL) :
				-ENOPKG;
		kmod_module_unref(module);
	}
	kmod_unref(context);
	return error;
}

static char *explain_refusal(int error)
{
	char value[SETTING_SIZE];
	struct utsname system;
	const char *mode;

	uname(&system);
	if (error == -ENOPKG)
		return installation_of_lttng_modules() ?: installation_why_missing();
	if (geteuid())
		return g_strdup(NEEDS_ROOT);
	if (error == -EBUSY)
		return g_strdup(UNLOAD_IT);
	if (error == -EKEYREJECTED || error == -ENOKEY)
		return g_strdup("the kernel loads only signed modules, and refuses " MODULE
				"; " SIGN_IT);
	if (error != -EPERM)
		return g_strdup_printf(
			"cannot load " MODULE
			": %s; dmesg has the reason, and it may need rebuilding for Linux %s",
			strerror(-error), system.release);
	if (!strcmp(read_setting("/proc/sys/kernel/modules_disabled", value), "1"))
		return g_strdup("kernel.modules_disabled is set until the next boot; load " MODULE
				" before that is done");
	mode = lockdown_mode(value);
	if (*mode && strcmp(mode, "none") != 0)
		return g_strdup_printf(
			"the kernel is locked down (%s), and refuses " MODULE "; " SIGN_IT, mode);
	return g_strdup("the kernel does not permit loading " MODULE
			"; in a container, load it on the host, and under lockdown, " SIGN_IT);
}

static int try_session(void)
{
	struct tallytrace_session *session = NULL;
	int error = tallytrace_session_create("tallytrace", 0, &session);

	tallytrace_session_destroy(session);
	return error;
}

char *module_problem(void)
{
	int error = try_session();

	if (error == -ENODEV) {
		error = insert();
		if (error)
			return explain_refusal(error);
		error = try_session();
	}
	if (error == -EPROTO)
		return g_strdup(UNLOAD_IT);
	if (error == -EACCES && geteuid())
		return g_strdup(NEEDS_ROOT);
	return error ? g_strdup(tallytrace_error()) : NULL;
}

bool module_require(void)
{
	char *problem = module_problem();
	bool good = !problem;

	if (problem)
		complain("%s", problem);
	free(problem);
	return good;
}
