// SPDX-License-Identifier: GPL-2.0-only
/* Makes field names acceptable to CTF readers, and finds those that would clash. */
#include <linux/string.h>

#include "ctf/names.h"

static bool is_word_character(char c)
{
	/* The kernel's isalnum() takes in Latin-1 letters. */
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

void ctf_clean_name(char *name)
{
	/* With the underscore that every field gets, these would be keywords. */
	static const char *const reserved[] = { "Bool", "Complex", "Imaginary" };

	for (char *c = name; *c; c++)
		if (!is_word_character(*c))
			*c = '_';
	for (size_t i = 0; i < ARRAY_SIZE(reserved); i++)
		if (!strcmp(name, reserved[i]))
			name[0] += 'a' - 'A';
}

bool ctf_name_taken(const char *name, const struct ctf_field *fields, unsigned int count)
{
	/* babeltrace2 compares names before and after stripping an underscore. */
	name += strspn(name, "_");
	for (unsigned int i = 0; i < count; i++)
		if (!strcmp(name, fields[i].name + strspn(fields[i].name, "_")))
			return true;
	return false;
}
