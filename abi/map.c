// SPDX-License-Identifier: GPL-2.0-only
/* A map's descriptor, which adds rules and lists keys, and a rule's. Each keeps the map alive. */
#include "abi/abi.h"
#include "abi/slots.h"
#include "sink/map.h"

static int refuse_long_key(void)
{
	return lttng_refuse(-EINVAL, "a key can have %d bytes at most", LTTNG_KEY_LEN - 1);
}

static int append_text(struct lttng_key_format *format, const char __user *from, u32 size)
{
	size_t length = strlen(format->text);
	char *end = format->text + length;

	if (size > sizeof(format->text) - length)
		return refuse_long_key();
	if (copy_from_user(end, from, size))
		return -EFAULT;
	if (strnlen(end, size) + 1 != size)
		return lttng_refuse(-EINVAL, "a key's text must end with its only NUL");
	return 0;
}

/* Adds the token at @from to @format, and moves @from past it. */
static int read_token(struct lttng_key_format *format, const void __user **from)
{
	struct lttng_abi_key_token token;
	int ret = lttng_copy_sized(&token, sizeof(token), *from);

	if (ret)
		return ret;
	if (token.size < offsetofend(struct lttng_abi_key_token, type))
		return lttng_refuse(-EINVAL, "a key's token cannot have %u bytes", token.size);
	*from += token.size;
	switch (token.type) {
	case LTTNG_KEY_TEXT:
		ret = append_text(format, *from, token.text_size);
		*from += token.text_size;
		return ret;
	case LTTNG_KEY_EVENT_NAME:
		if (token.text_size)
			return lttng_refuse(-E2BIG, "the token for an event's name has no text");
		format->places[format->nr_places++] = strlen(format->text);
		return 0;
	case LTTNG_KEY_PROVIDER_NAME:
		return lttng_refuse(-EINVAL, "kernel events have no provider's name for a key");
	default:
		return lttng_refuse(-EINVAL, "a key's token of type %u is unknown", token.type);
	}
}

static int read_format(struct lttng_key_format *format, const void __user *from)
{
	struct lttng_abi_key_format header;
	int ret = lttng_copy_whole(&header, sizeof(header), from);

	if (ret)
		return ret;
	if (header.key_type != LTTNG_KEY_TOKENS || !header.nr_tokens ||
	    header.nr_tokens > LTTNG_MAX_KEY_TOKENS)
		return lttng_refuse(-EINVAL, "a key is made of 1 to %d tokens",
				    LTTNG_MAX_KEY_TOKENS);
	from += header.size;
	while (header.nr_tokens-- && !ret)
		ret = read_token(format, &from);
	return ret;
}

static struct lttng_map_rule *make_rule(struct lttng_map *map, const void __user *from)
{
	struct lttng_key_format format = {};
	struct lttng_abi_map_rule request;
	struct lttng_selector selector;
	int ret = lttng_copy_whole(&request, sizeof(request), from);

	if (!ret && (request.action || request.nr_dimensions != 1))
		ret = lttng_refuse(-EINVAL, "a map's rule adds one, and has one key");
	ret = ret ?: read_format(&format, from + request.size);
	ret = ret ?: lttng_make_selector(&selector, &request.event);
	if (ret)
		return ERR_PTR(ret);
	return lttng_map_rule_create(map, &selector, &format, request.event.token);
}

static long rule_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	const struct lttng_map_rule *rule = file->private_data;

	return lttng_enabler_ioctl(rule->enabler, command, (void __user *)arg);
}

static int rule_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		lttng_map_rule_destroy(file->private_data);
	return 0;
}

static const struct file_operations rule_fops = {
	LTTNG_IOCTL_FOPS(rule_ioctl),
	.release = rule_release,
};

static int tell_key(const struct lttng_map *map, struct lttng_abi_map_key __user *user)
{
	struct lttng_abi_map_key request;
	const struct lttng_key *key;
	int ret = lttng_copy_whole(&request, sizeof(request), user);
	size_t size;
	u64 slot;

	if (ret)
		return ret;
	key = lttng_map_key(map, request.number);
	if (!key)
		return -EOVERFLOW;
	size = strlen(key->text) + 1;
	slot = key->slot;
	if (request.text_size < size || !request.nr_indexes)
		ret = -ENOSPC;
	else if (copy_to_user(u64_to_user_ptr(request.text), key->text, size) ||
		 lttng_copy_out(u64_to_user_ptr(request.indexes), &slot))
		return -EFAULT;
	request.dimension = 0;
	request.token = key->token;
	request.text_size = size;
	request.nr_indexes = 1;
	return lttng_copy_out(user, &request) ?: ret;
}

static long map_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	struct lttng_map *map = file->private_data;
	void __user *arg = (void __user *)value;
	struct lttng_fd fd;
	u64 count;

	lttng_refusal_take(NULL);
	switch (command) {
	case LTTNG_ENABLE:
	case LTTNG_DISABLE:
		return lttng_map_enable(map, command == LTTNG_ENABLE);
	case LTTNG_MAP_RULE:
		return lttng_fd_begin(&fd, "[lttng-map-rule]", &rule_fops) ?:
			       lttng_fd_finish(&fd, make_rule(map, arg));
	case LTTNG_MAP_NR_KEYS:
		count = lttng_map_nr_keys(map);
		return lttng_copy_out(arg, &count);
	case LTTNG_MAP_KEY:
		return tell_key(map, arg);
	default:
		return lttng_slots_ioctl(map->slots, command, arg);
	}
}

static int map_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		lttng_map_put(file->private_data);
	return 0;
}

static const struct file_operations map_fops = {
	LTTNG_IOCTL_FOPS(map_ioctl),
	.release = map_release,
};

int lttng_map_fd(struct lttng_session *session, const void __user *from)
{
	struct lttng_map_request request;
	struct lttng_fd fd;
	int ret = lttng_read_map_request(&request, from);

	if (!ret && request.key_type != LTTNG_KEY_TOKENS)
		ret = lttng_refuse(-EINVAL, "a map's keys are made of tokens");
	ret = ret ?: lttng_fd_begin(&fd, "[lttng-map]", &map_fops);
	return ret   ?:
		       lttng_fd_finish(&fd,
				       lttng_map_create(session, &request.slots, request.coalesce));
}
