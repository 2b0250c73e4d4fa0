// SPDX-License-Identifier: GPL-2.0-only
/* Asking for slots, and reading and clearing them, by the commands of ABI 2.8 and by the older. */
#include <linux/nospec.h>

#include "abi/abi.h"
#include "abi/slots.h"

int lttng_copy_whole(void *to, size_t size, const void __user *from)
{
	const u32 *given = to;
	int ret = lttng_copy_sized(to, size, from);

	/* The copy's size is a second reading of the caller's, so both bounds are tested again. */
	if (!ret && (*given < size || *given > PAGE_SIZE))
		return lttng_refuse(-EINVAL, "an argument has %u bytes, where %zu are due", *given,
				    size);
	return ret;
}

int lttng_read_map_request(struct lttng_map_request *to, const void __user *from)
{
	struct lttng_abi_map_dimension dimension;
	struct lttng_abi_map request;
	int ret = lttng_copy_whole(&request, sizeof(request), from);

	if (ret)
		return ret;
	if (request.flags & ~LTTNG_MAP_COALESCE)
		return lttng_refuse(-EINVAL, "a map's flags %#x are unknown", request.flags);
	if (request.arithmetic || request.width > 1 || request.nr_dimensions != 1)
		return lttng_refuse(-EINVAL,
				    "a map is modular, of 32 or 64 bits, with one dimension");
	if (request.dimension_size < sizeof(dimension) || request.dimension_size > PAGE_SIZE)
		return lttng_refuse(-EINVAL, "a map's dimension cannot have %u bytes",
				    request.dimension_size);
	ret = copy_struct_from_user(&dimension, sizeof(dimension),
				    u64_to_user_ptr(request.dimensions), request.dimension_size);
	if (ret)
		return ret;
	if (dimension.key_type > LTTNG_KEY_INTEGER || dimension.flags)
		return lttng_refuse(-EINVAL, "a map's dimension has an unknown key type, or flags");
	*to = (struct lttng_map_request){
		.slots = { .size = dimension.nr_slots, .narrow = !request.width },
		.key_type = dimension.key_type,
		.coalesce = request.flags & LTTNG_MAP_COALESCE,
	};
	return 0;
}

/* Returns the index, or an error. */
static int check_index(const struct lttng_slots *slots, u32 nr_indexes, u64 index)
{
	if (nr_indexes != 1)
		return -EINVAL;
	return index < slots->size ? array_index_nospec(index, slots->size) : -EOVERFLOW;
}

/* Copies in an argument that starts with a struct lttng_abi_slot, and returns that slot's index. */
static int find_slot(const struct lttng_slots *slots, void *request, size_t size,
		     const void __user *from)
{
	const struct lttng_abi_slot *slot = request;
	int ret = lttng_copy_whole(request, size, from);
	u64 index = 0;

	if (!ret && slot->nr_indexes == 1)
		ret = lttng_copy_in(&index, u64_to_user_ptr(slot->indexes));
	return ret ?: check_index(slots, slot->nr_indexes, index);
}

static int put_value(struct lttng_slot_value from, struct lttng_abi_slot_value __user *to)
{
	const struct lttng_abi_slot_value value = { from.value,
						    from.overflow ? LTTNG_SLOT_OVERFLOW : 0 };

	return lttng_copy_out(to, &value);
}

static int read_slot(const struct lttng_slots *slots, struct lttng_abi_slot_read __user *user)
{
	struct lttng_abi_slot_read request;
	int index = find_slot(slots, &request, sizeof(request), user);
	unsigned int cpu;

	if (index < 0)
		return index;
	cpu = request.cpu;
	if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return -EINVAL;
	return put_value(lttng_slots_read(slots, index, array_index_nospec(cpu, nr_cpu_ids)),
			 &user->value);
}

static int sum_slot(const struct lttng_slots *slots, struct lttng_abi_slot_sum __user *user)
{
	struct lttng_abi_slot_sum request;
	int index = find_slot(slots, &request, sizeof(request), user);

	return index < 0 ? index : put_value(lttng_slots_sum(slots, index), &user->value);
}

static int clear_slot(const struct lttng_slots *slots, const void __user *from)
{
	struct lttng_abi_slot request;
	int index = find_slot(slots, &request, sizeof(request), from);

	if (index < 0)
		return index;
	lttng_slots_clear(slots, index);
	return 0;
}

/* To these commands, the whole count belongs to no CPU. */
static int old_ioctl(const struct lttng_slots *slots, unsigned int command, void __user *arg)
{
	struct lttng_abi_counter_aggregate __user *whole = arg;
	struct lttng_abi_counter_read __user *part = arg;
	struct lttng_abi_counter_value value = {};
	struct lttng_abi_counter_index request;
	struct lttng_slot_value sum;
	s32 cpu = -1;
	int index;

	index = lttng_copy_in(&request, arg) ?:
			check_index(slots, request.nr_dimensions, request.indexes[0]);
	if (index < 0)
		return index;
	if (command == LTTNG_COUNTER_CLEAR) {
		lttng_slots_clear(slots, index);
		return 0;
	}
	if (command == LTTNG_COUNTER_READ && lttng_copy_in(&cpu, &part->cpu))
		return -EFAULT;
	if (cpu == -1) {
		sum = lttng_slots_sum(slots, index);
		value.value = sum.value;
		value.overflow = sum.overflow;
	}
	return lttng_copy_out(command == LTTNG_COUNTER_READ ? &part->value : &whole->value, &value);
}

long lttng_slots_ioctl(const struct lttng_slots *slots, unsigned int command, void __user *arg)
{
	switch (command) {
	case LTTNG_SLOT_READ:
		return read_slot(slots, arg);
	case LTTNG_SLOT_SUM:
		return sum_slot(slots, arg);
	case LTTNG_SLOT_CLEAR:
		return clear_slot(slots, arg);
	case LTTNG_COUNTER_READ:
	case LTTNG_COUNTER_AGGREGATE:
	case LTTNG_COUNTER_CLEAR:
		return old_ioctl(slots, command, arg);
	default:
		return -ENOSYS;
	}
}
