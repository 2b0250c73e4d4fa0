// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <glib.h>

#include "doctor/platform.h"
#include "doctor/verdict.h"
#include "machine/settings.h"
#include "util/text.h"

/* Each distinct value is printed once, so that a machine with two kinds of core shows both. */
static void print_cpu(void)
{
	static const char *const keys[] = { "vendor_id", "cpu family",	    "model",   "model name",
					    "stepping",	 "CPU implementer", "CPU part" };
	FILE *file = fopen("/proc/cpuinfo", "re");
	char line[256], key[64], value[128], *all;
	GPtrArray *facts = g_ptr_array_new_with_free_func(free);

	while (file && fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%63[^\t:]%*[\t :]%127[^\n]", key, value) != 2)
			continue;
		snprintf(line, sizeof(line), "%s %s", key, value);
		for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
			if (!strcmp(key, keys[i]) && !has_text(facts, line))
				g_ptr_array_add(facts, g_strdup(line));
		}
	}
	if (file)
		fclose(file);
	g_ptr_array_add(facts, g_strdup_printf("%ld online", sysconf(_SC_NPROCESSORS_ONLN)));
	all = join_texts(facts, ", ");
	print_check(NOTE, "CPU", "%s", all);
	free(all);
	g_ptr_array_unref(facts);
}

#ifdef __x86_64__
#define CPUID_HYPERVISOR      (1U << 31)
#define CPUID_HYPERVISOR_NAME 0x40000000

static void print_hypervisor(void)
{
	unsigned int eax, ebx, ecx, edx, name[4] = {};

	__cpuid(1, eax, ebx, ecx, edx);
	if (ecx & CPUID_HYPERVISOR)
		__cpuid(CPUID_HYPERVISOR_NAME, eax, name[0], name[1], name[2]);
	print_check(NOTE, "hypervisor", "%s", ecx & CPUID_HYPERVISOR ? (const char *)name : "none");
}
#else
/* This CPU cannot tell if it is virtual, but the firmware's name for the machine usually does. */
static void print_hypervisor(void)
{
	char vendor[SETTING_SIZE], product[SETTING_SIZE];

	read_setting("/sys/class/dmi/id/sys_vendor", vendor);
	if (!*read_setting("/sys/class/dmi/id/product_name", product))
		read_setting("/sys/firmware/devicetree/base/compatible", product);
	print_check(NOTE, "hypervisor", "unknown; the machine is \"%s%s%s\"", vendor,
		    *vendor ? " " : "", product);
}
#endif

void platform_print(void)
{
	struct utsname kernel;

	uname(&kernel);
	print_check(NOTE, "tallytrace", "%s", TALLYTRACE_VERSION);
	print_cpu();
	print_check(NOTE, "kernel", "%s %s %s", kernel.release, kernel.version, kernel.machine);
	print_hypervisor();
}
