// SPDX-License-Identifier: GPL-2.0-only
/* Works out a system call's fields from the kernel's metadata, and from what that leaves unsaid. */
/* checkpatch: ignore COMPLEX_MACRO: a list cannot be put in parentheses */
#include <linux/moduleparam.h>
#include <linux/poll.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <trace/syscall.h>
#include <asm/syscall.h>

#include "probes/c-type.h"
#include "probes/syscall/roles.h"
#include "probes/syscall/syscall.h"
#include "probes/syscall/waits.h"

/* The most that one side has: "ret", the arguments, and a socket's address or select's sets. */
#define MAX_FIELDS 16

static bool lttng_epoll_ctl;
module_param(lttng_epoll_ctl, bool, 0444);
MODULE_PARM_DESC(lttng_epoll_ctl, "1 makes epoll_ctl's \"event\" the structure, not its address");

struct builder {
	struct lttng_syscall_side *side;
	struct ctf_field fields[MAX_FIELDS];
	unsigned int nr_fields;
	unsigned int nr_steps;
	bool compat;
};

#define ADDRESS_FIELDS(port)                                               \
	CTF_INT(u16, "family"), CTF_INT(u16, port, .is_big_endian = true), \
		CTF_SEQ(u32, u8, "v4addr"), CTF_SEQ(u32, u16, "v6addr", .is_big_endian = true)

static const struct ctf_field connect_fields[] = { ADDRESS_FIELDS("dport") };
static const struct ctf_field accept_fields[] = { ADDRESS_FIELDS("sport") };

static void add_field(struct builder *builder, struct ctf_field field)
{
	builder->fields[builder->nr_fields++] = field;
}

static void add_step(struct builder *builder, u8 action, u8 index, u8 size)
{
	builder->side->steps[builder->nr_steps++] = (struct lttng_syscall_step){ action, index,
										 size };
}

static void add_pointed(struct builder *builder, u8 action, u8 index,
			const struct ctf_field *fields, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		add_field(builder, fields[i]);
	add_step(builder, action, index, builder->compat ? sizeof(u32) : sizeof(u64));
}

static u8 integer_action(const struct builder *builder, bool is_signed)
{
	if (!builder->compat)
		return LTTNG_ARG_INTEGER;
	return is_signed ? LTTNG_ARG_NARROW_SIGNED : LTTNG_ARG_NARROW;
}

static void add_integer(struct builder *builder, u8 index, const char *name, const char *type)
{
	struct ctf_field field = CTF_INT(u64, name);

	lttng_c_type_shape(type, &field);
	add_field(builder, field);
	add_step(builder, integer_action(builder, field.is_signed), index, field.bits / 8);
}

static void add_argument(struct builder *builder, const char *call,
			 const struct syscall_metadata *metadata, u8 index, bool exit)
{
	const char *name = metadata->args[index], *type = metadata->types[index];
	enum lttng_arg_role role = lttng_arg_role(call, index, name, type);

	if (role == LTTNG_ROLE_STRING && !exit)
		add_pointed(builder, LTTNG_ARG_STRING, index, &(struct ctf_field)CTF_STR(name), 1);
	else if (role == LTTNG_ROLE_BOTH || role == (exit ? LTTNG_ROLE_OUTPUT : LTTNG_ROLE_INPUT))
		add_integer(builder, index, name, type);
}

static void add_clone(struct builder *builder)
{
	/* The kernels that order the arguments backwards have the TLS before the child's id. */
	bool backwards = IS_ENABLED(CONFIG_CLONE_BACKWARDS) || builder->compat;

	add_integer(builder, 0, "clone_flags", "void *");
	add_integer(builder, 1, "newsp", "void *");
	add_integer(builder, 2, "parent_tid", "void *");
	add_integer(builder, backwards ? 4 : 3, "child_tid", "void *");
	/* Releases of lttng-modules differ in the first one's name. */
	add_integer(builder, 0, "flags", "void *");
}

static void add_mmap(struct builder *builder)
{
	add_integer(builder, 0, "addr", "void *");
	add_integer(builder, 1, "len", "size_t");
	add_integer(builder, 2, "prot", "int");
	add_integer(builder, 3, "flags", "int");
	add_integer(builder, 4, "fd", "int");
	add_integer(builder, 5, "offset", "off_t");
}

static void add_peer_length(struct builder *builder)
{
	add_pointed(builder, LTTNG_ARG_NUMBER, 2, &(struct ctf_field)CTF_INT(int, "upeer_addrlen"),
		    1);
}

static void add_accept(struct builder *builder, bool has_flags)
{
	add_integer(builder, 0, "fd", "int");
	add_integer(builder, 1, "upeer_sockaddr", "void *");
	add_peer_length(builder);
	if (has_flags)
		add_integer(builder, 3, "flags", "int");
}

static void add_accepted(struct builder *builder)
{
	add_peer_length(builder);
	add_pointed(builder, LTTNG_ARG_PEER, 1, accept_fields, ARRAY_SIZE(accept_fields));
	/* lttng-modules does not decode the address there, and has this field. */
	if (IS_ENABLED(CONFIG_ARM64))
		add_integer(builder, 1, "upeer_sockaddr", "void *");
}

static void add_all_arguments(struct builder *builder)
{
	add_field(builder, (struct ctf_field)CTF_ARR(unsigned long, "args", LTTNG_SYSCALL_ARGS));
	for (u8 i = 0; i < LTTNG_SYSCALL_ARGS; i++)
		add_step(builder, integer_action(builder, false), i, sizeof(unsigned long));
}

static void add_entry(struct builder *builder, const char *call,
		      const struct syscall_metadata *metadata)
{
	if (!strcmp(call, "clone"))
		return add_clone(builder);
	if (!metadata)
		return add_all_arguments(builder);
	if (!strcmp(call, "mmap"))
		return add_mmap(builder);
	if (str_has_prefix(call, "accept"))
		return add_accept(builder, metadata->nb_args > 3);
	for (int i = 0; i < metadata->nb_args; i++)
		add_argument(builder, call, metadata, i, false);
	if (!strcmp(call, "connect"))
		add_pointed(builder, LTTNG_ARG_ADDRESS, 1, connect_fields,
			    ARRAY_SIZE(connect_fields));
}

static void add_exit(struct builder *builder, const char *call,
		     const struct syscall_metadata *metadata)
{
	static const struct ctf_field pipe_field = CTF_ARR(int, "fildes", 2);

	add_field(builder, str_has_prefix(call, "mmap") ? (struct ctf_field)CTF_HEX(u64, "ret") :
							  (struct ctf_field)CTF_INT(s64, "ret"));
	if (!strcmp(call, "unknown"))
		return add_all_arguments(builder);
	if (!metadata || !strcmp(call, "clone"))
		return;
	if (str_has_prefix(call, "accept"))
		return add_accepted(builder);
	if (str_has_prefix(call, "pipe"))
		return add_pointed(builder, LTTNG_ARG_PIPE, 0, &pipe_field, 1);
	for (int i = 0; i < metadata->nb_args; i++)
		add_argument(builder, call, metadata, i, true);
}

static struct ctf_field *find_field(struct builder *builder, const char *name)
{
	for (unsigned int i = 0; i < builder->nr_fields; i++)
		if (!strcmp(builder->fields[i].name, name))
			return &builder->fields[i];
	return NULL;
}

/*
 * Adds an argument that LTTng has beside a list. It is mostly there already, from the kernel's
 * metadata, but not for a 32-bit call that has no 64-bit one of its name.
 */
static void add_if_absent(struct builder *builder, u8 index, const char *name, const char *type)
{
	if (!find_field(builder, name))
		add_integer(builder, index, name, type);
}

/* Filters cannot reach past a structure, so this comes after all that they may want. */
static void add_waits(struct builder *builder, u8 action, u8 index)
{
	struct lttng_field_list list = lttng_wait_fields(action);

	add_pointed(builder, action, index, list.fields, list.count);
	builder->side->waits = true;
}

static void decode_select(struct builder *builder, bool has_mask, bool exit)
{
	if (!exit)
		add_if_absent(builder, 0, "n", "int");
	add_if_absent(builder, 4, "tvp", "void *");
	if (!exit && has_mask)
		add_if_absent(builder, 5, "sig", "void *");
	add_waits(builder, exit ? LTTNG_ARG_READY_SETS : LTTNG_ARG_SETS, 0);
}

static void decode_poll(struct builder *builder, bool has_mask, bool exit)
{
	add_if_absent(builder, 1, "nfds", "unsigned int");
	if (exit)
		return add_waits(builder, has_mask ? LTTNG_ARG_READY_PPOLL : LTTNG_ARG_READY_POLL,
				 0);
	if (has_mask) {
		add_if_absent(builder, 2, "tsp", "void *");
		add_if_absent(builder, 3, "sigmask", "void *");
		add_if_absent(builder, 4, "sigsetsize", "size_t");
	} else {
		add_if_absent(builder, 2, "timeout_msecs", "int");
	}
	add_waits(builder, LTTNG_ARG_POLL, 0);
}

static void decode_epoll_wait(struct builder *builder, bool has_mask, bool exit)
{
	if (exit)
		return add_waits(builder, LTTNG_ARG_READY_EPOLL, 1);
	add_if_absent(builder, 0, "epfd", "int");
	add_if_absent(builder, 2, "maxevents", "int");
	add_if_absent(builder, 3, "timeout", "int");
	if (has_mask) {
		add_if_absent(builder, 4, "sigmask", "void *");
		add_if_absent(builder, 5, "sigsetsize", "size_t");
	}
}

static void decode_epoll_ctl(struct builder *builder, bool has_mask, bool exit)
{
	static const struct ctf_label operations[] = {
		CTF_LABEL("EPOLL_CTL_ADD", EPOLL_CTL_ADD),
		CTF_LABEL("EPOLL_CTL_DEL", EPOLL_CTL_DEL),
		CTF_LABEL("EPOLL_CTL_MOD", EPOLL_CTL_MOD),
	};

	if (exit)
		return;
	add_if_absent(builder, 0, "epfd", "int");
	add_if_absent(builder, 2, "fd", "int");
	add_if_absent(builder, 3, "event", "void *");
	add_field(builder, (struct ctf_field)CTF_LABELLED(s32, "op_enum", operations));
	add_step(builder, integer_action(builder, true), 1, sizeof(s32));
	add_waits(builder, LTTNG_ARG_EPOLL_EVENT, 3);
	/* "event" is the address in our first release, and the structure in LTTng. */
	if (lttng_epoll_ctl) {
		find_field(builder, "event")->name = "uevent";
		find_field(builder, "epoll_event")->name = "event";
	}
}

static void decode_socketpair(struct builder *builder, bool has_mask, bool exit)
{
	if (exit)
		add_pointed(builder, LTTNG_ARG_PIPE, 3,
			    &(struct ctf_field)CTF_ARR(int, "socket", 2), 1);
}

/* These calls have LTTng's decoded fields after their own. @has_mask is that of signals. */
static void add_decoded(struct builder *builder, const char *call, bool exit)
{
	static const struct {
		const char *call;
		void (*decode)(struct builder *builder, bool has_mask, bool exit);
		bool has_mask;
	} decoders[] = {
		{ "select", decode_select },
		{ "_newselect", decode_select },
		{ "pselect6", decode_select, true },
		{ "pselect6_time64", decode_select, true },
		{ "poll", decode_poll },
		{ "ppoll", decode_poll, true },
		{ "ppoll_time64", decode_poll, true },
		{ "epoll_ctl", decode_epoll_ctl },
		{ "epoll_wait", decode_epoll_wait },
		{ "epoll_pwait", decode_epoll_wait, true },
		{ "socketpair", decode_socketpair },
	};

	/* On x86 this old call takes one pointer to all its arguments. */
	if (builder->compat && !strcmp(call, "select"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(decoders); i++)
		if (!strcmp(call, decoders[i].call))
			decoders[i].decode(builder, decoders[i].has_mask, exit);
}

/* Finds each argument's place by asking for the arguments of registers that hold their places. */
static void find_words(struct lttng_syscall_step *step)
{
	unsigned long words[LTTNG_SYSCALL_ARGS];
	struct pt_regs regs;

	for (size_t i = 0; i < sizeof(regs) / sizeof(long); i++)
		((unsigned long *)&regs)[i] = i;
	syscall_get_arguments(&init_task, &regs, words);
	for (; step->action; step++)
		step->word = words[step->index];
}

static int fixed_size_of(const struct lttng_syscall_step *step, bool exit)
{
	int size = exit ? sizeof(s64) : 0;

	for (; step->action; size += step++->size)
		if (step->action != LTTNG_ARG_INTEGER || step->size < sizeof(u32))
			return -1;
	return size;
}

static bool describe(struct lttng_syscall_side *side, const char *call,
		     const struct syscall_metadata *metadata, bool compat, bool exit)
{
	struct builder builder = { .side = side, .compat = compat };
	char *name = kasprintf(GFP_KERNEL, "%ssyscall_%s_%s", compat ? "compat_" : "",
			       exit ? "exit" : "entry", call);

	if (!strcmp(call, "unknown"))
		add_field(&builder, (struct ctf_field)CTF_INT(s32, "id"));
	if (exit)
		add_exit(&builder, call, metadata);
	else
		add_entry(&builder, call, metadata);
	add_decoded(&builder, call, exit);
	side->fixed_size = compat || !strcmp(call, "unknown") ? -1 :
								fixed_size_of(side->steps, exit);
	if (side->fixed_size >= 0)
		find_words(side->steps);
	side->desc = (struct lttng_event_desc){
		.name = name,
		.alias = call,
		.fields = kmemdup(builder.fields, builder.nr_fields * sizeof(*builder.fields),
				  GFP_KERNEL),
		.nr_fields = builder.nr_fields,
	};
	side->source.desc = &side->desc;
	if (compat)
		side->source.flags = exit ? LTTNG_SOURCE_COMPAT_EXIT : LTTNG_SOURCE_COMPAT_ENTRY;
	else
		side->source.flags = exit ? LTTNG_SOURCE_NATIVE_EXIT : LTTNG_SOURCE_NATIVE_ENTRY;
	return side->desc.name && side->desc.fields;
}

/* Does a 32-bit task pass the arguments of the 64-bit call with this name, one to a register? */
static bool fits_32_bits(const char *call, const struct syscall_metadata *metadata)
{
	static const char *const wide[] = { "loff_t", "u64", "__u64" };

	/* On x86 these two take one pointer to all their arguments. */
	if (!strcmp(call, "mmap") || !strcmp(call, "select"))
		return false;
	for (int i = 0; i < metadata->nb_args; i++)
		for (size_t j = 0; j < ARRAY_SIZE(wide); j++)
			if (lttng_c_type_is(metadata->types[i], wide[j]))
				return false;
	return true;
}

struct lttng_syscall *lttng_syscall_create(const char *name,
					   const struct syscall_metadata *metadata, bool compat)
{
	struct lttng_syscall *call = kzalloc(sizeof(*call), GFP_KERNEL);

	if (metadata && compat && !fits_32_bits(name, metadata))
		metadata = NULL;
	if (call && describe(&call->entry, name, metadata, compat, false) &&
	    describe(&call->exit, name, metadata, compat, true))
		return call;
	lttng_syscall_free(call);
	return NULL;
}

void lttng_syscall_free(struct lttng_syscall *call)
{
	if (!call)
		return;
	kfree(call->entry.desc.name);
	kfree(call->entry.desc.fields);
	kfree(call->exit.desc.name);
	kfree(call->exit.desc.fields);
	kfree(call);
}
