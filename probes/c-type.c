// SPDX-License-Identifier: GPL-2.0-only
/* checkpatch: ignore COMPLEX_MACRO: a list cannot be put in parentheses */
#include <linux/aio_abi.h>
#include <linux/fs.h>
#include <linux/key.h>
#include <linux/quota.h>
#include <linux/string.h>

#include "probes/c-type.h"

#define KNOWN(type)                            \
	{                                      \
		.name = #type, CTF_SHAPE(type) \
	}
#define SIZED(width)                                                            \
	KNOWN(u##width), KNOWN(s##width), KNOWN(__u##width), KNOWN(__s##width), \
		KNOWN(uint##width##_t), KNOWN(int##width##_t)

static const struct ctf_field known_types[] = {
	KNOWN(int),
	KNOWN(unsigned int),
	KNOWN(long),
	KNOWN(unsigned long),
	KNOWN(short),
	KNOWN(unsigned short),
	KNOWN(long long),
	KNOWN(unsigned long long),
	KNOWN(unsigned char),
	SIZED(8),
	SIZED(16),
	SIZED(32),
	SIZED(64),
	KNOWN(size_t),
	KNOWN(ssize_t),
	KNOWN(off_t),
	KNOWN(loff_t),
	KNOWN(umode_t),
	KNOWN(pid_t),
	KNOWN(uid_t),
	KNOWN(gid_t),
	KNOWN(qid_t),
	KNOWN(key_t),
	KNOWN(key_serial_t),
	KNOWN(clockid_t),
	KNOWN(timer_t),
	KNOWN(mqd_t),
	KNOWN(aio_context_t),
	{ .name = "unsigned", CTF_SHAPE(unsigned int) },
	{ .name = "rwf_t", CTF_SHAPE(int) },
	{ .name = "cpumask_t", CTF_SHAPE(unsigned long), .base = 16 },
	{ .name = "__be16", CTF_SHAPE(u16), .is_big_endian = true },
	{ .name = "__be32", CTF_SHAPE(u32), .is_big_endian = true },
	{ .name = "__be64", CTF_SHAPE(u64), .is_big_endian = true },
};

static const char *unqualified(const char *type)
{
	return type + str_has_prefix(type, "const ");
}

bool lttng_c_type_is(const char *type, const char *name)
{
	size_t length = strlen(name);

	type = unqualified(type);
	return !strncmp(type, name, length) && (!type[length] || type[length] == '[');
}

static const struct ctf_field *find(const char *type)
{
	static const struct ctf_field pointer = { CTF_SHAPE(unsigned long), .base = 16 };
	static const struct ctf_field enumeration = { CTF_SHAPE(int) };

	if (type[strcspn(type, "*[")] == '*')
		return &pointer;
	if (str_has_prefix(unqualified(type), "enum "))
		return &enumeration;
	for (size_t i = 0; i < ARRAY_SIZE(known_types); i++)
		if (lttng_c_type_is(type, known_types[i].name))
			return &known_types[i];
	return NULL;
}

bool lttng_c_type_shape(const char *type, struct ctf_field *field)
{
	const struct ctf_field *shape = find(type);

	if (!shape)
		return false;
	field->bits = shape->bits;
	field->base = shape->base;
	field->is_signed = shape->is_signed;
	field->is_big_endian = shape->is_big_endian;
	return true;
}
