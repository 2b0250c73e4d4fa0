// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine/settings.h"

#define LOCKDOWN "/sys/kernel/security/lockdown"

const char *read_setting(const char *path, char value[SETTING_SIZE])
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(value, SETTING_SIZE, file))
		value[0] = '\0';
	if (file)
		fclose(file);
	value[strcspn(value, "\n")] = '\0';
	return value;
}

const char *lockdown_mode(char value[SETTING_SIZE])
{
	char *chosen = strchr(read_setting(LOCKDOWN, value), '[');

	if (!chosen)
		return "";
	chosen[strcspn(chosen, "]")] = '\0';
	return chosen + 1;
}

uint64_t allowed_frequency(uint64_t wanted)
{
	char value[SETTING_SIZE];
	uint64_t limit = strtoull(read_setting(MAX_SAMPLE_RATE, value), NULL, 10);

	return limit && limit < wanted ? limit : wanted;
}
