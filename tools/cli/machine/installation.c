// SPDX-License-Identifier: MIT
#include <string.h>
#include <sys/utsname.h>

#include <glib.h>
#include <libkmod.h>

#include "machine/installation.h"
#include "util/memory.h"

/* dkms.conf tells DKMS the same. */
#define OLDEST_LINUX "6.1"
#define DKMS_FOLDER  "/var/lib/dkms/tallytrace"
#define DKMS_LOG     DKMS_FOLDER "/" TALLYTRACE_VERSION "/build/make.log"

/* DKMS keeps the log there only after a failure, and names the kernel at its start. */
static gboolean dkms_failed_for(const char *release)
{
	g_autofree char *words = g_strdup_printf("for kernel %s ", release);
	g_autofree char *log = NULL;

	return g_file_get_contents(DKMS_LOG, &log, NULL, NULL) && strstr(log, words);
}

static char *cause(const char *release)
{
	g_autofree char *headers = g_strdup_printf("/lib/modules/%s/build/Makefile", release);

	if (strverscmp(release, OLDEST_LINUX) < 0)
		return g_strdup("it needs Linux " OLDEST_LINUX
				" or later, so DKMS leaves this kernel out; boot a newer one");
	if (!g_file_test(DKMS_FOLDER, G_FILE_TEST_EXISTS))
		return g_strdup_printf(
			"install tallytrace-dkms and linux-headers-%s, or run make modules_install",
			release);
	if (!g_file_test(headers, G_FILE_TEST_EXISTS))
		return g_strdup_printf(
			"DKMS leaves out a kernel that has no headers; install linux-headers-%s",
			release);
	if (dkms_failed_for(release))
		return g_strdup("DKMS failed to build it; see " DKMS_LOG);
	return g_strdup("DKMS has not built it for this kernel; run sudo dkms autoinstall");
}

char *installation_why_missing(void)
{
	g_autofree char *why = NULL;
	struct utsname system;

	uname(&system);
	why = cause(system.release);
	return g_strdup_printf("the module lttng-tracer is not installed for Linux %s; %s",
			       system.release, why);
}

static char *remedy(const char *path)
{
	struct utsname system;

	uname(&system);
	if (strstr(path, "/dkms/"))
		return g_strdup("sudo apt-get remove lttng-modules-dkms, or with dkms remove");
	return g_strdup_printf("sudo find /lib/modules/%s -name 'lttng-*.ko*' -delete; sudo depmod",
			       system.release);
}

char *installation_of_lttng_modules(void)
{
	struct kmod_ctx *context = must(kmod_new(NULL, NULL));
	struct kmod_module *module;
	char *text = NULL;

	kmod_set_log_priority(context, 0);
	/* Each release of lttng-modules has this module, and we do not. */
	if (!kmod_module_new_from_name(context, "lttng-wrapper", &module)) {
		const char *path = kmod_module_get_path(module);

		if (path && g_file_test(path, G_FILE_TEST_EXISTS)) {
			g_autofree char *how = remedy(path);

			text = g_strdup_printf(
				"lttng-modules is installed (%s); remove it with %s, and then install Tallytrace's module",
				path, how);
		}
		kmod_module_unref(module);
	}
	kmod_unref(context);
	return text;
}
