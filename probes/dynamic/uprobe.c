// SPDX-License-Identifier: GPL-2.0-only
/* uprobes and uretprobes: one event, or one pair of events, for any number of places in a file. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/slab.h>

#include "counter/start.h"
#include "probes/dynamic/dynamic.h"

#ifdef CONFIG_UPROBES
#include "compat/uprobes.h"

#define MAX_SITES 1024

struct user_probe {
	struct lttng_dynamic_probe dynamic;
	struct path path; /* keeps the inode and its file system */
	struct list_head sites;
	unsigned int nr_sites;
};

struct site {
	struct compat_uprobe uprobe;
	const struct lttng_source *sources;
	struct list_head node;
};

static const struct lttng_source *sources_of(const struct compat_uprobe *uprobe)
{
	return container_of(uprobe, struct site, uprobe)->sources;
}

/* A call is known by its site and its stack pointer, so one that longjmp() has left misleads none. */
static u64 key_of(const struct compat_uprobe *uprobe, unsigned long sp)
{
	return hash_ptr(uprobe, 32) ^ (u64)sp << 16;
}

/* After a process's first hit the kernel maps a page for uprobes, which then takes one fault. */
static bool is_first_hit(void)
{
	return !READ_ONCE(current->mm->uprobes_state.xol_area);
}

static void on_hit(struct compat_uprobe *uprobe, struct pt_regs *regs)
{
	const struct lttng_source *source = sources_of(uprobe);
	unsigned long sp = user_stack_pointer(regs);
	struct lttng_frame *frame;

	if (uprobe->returned)
		lttng_start_reserve();
	frame = lttng_take_frame(source);
	if (!frame)
		return;
	frame->regs = regs;
	if (uprobe->returned)
		lttng_start_push(frame, key_of(uprobe, sp));
	if (lttng_offer(source, frame))
		lttng_emit_addresses(source, frame, instruction_pointer(regs), sp, is_first_hit());
}

/* Gives the stack pointer of the entry. On x86, the return has since popped its address. */
static unsigned long sp_at_entry(struct pt_regs *regs)
{
#ifdef CONFIG_X86
	return user_stack_pointer(regs) - (user_64bit_mode(regs) ? sizeof(u64) : sizeof(u32));
#else
	return user_stack_pointer(regs);
#endif
}

static void on_return(struct compat_uprobe *uprobe, unsigned long function, struct pt_regs *regs)
{
	const struct lttng_source *source = sources_of(uprobe) + 1;
	struct lttng_frame *frame = lttng_take_frame(source);
	struct lttng_start start;

	if (!frame)
		return;
	lttng_start_pop(&start, key_of(uprobe, sp_at_entry(regs)));
	frame->start = &start;
	frame->regs = regs;
	if (lttng_offer(source, frame))
		lttng_emit_addresses(source, frame, function, sp_at_entry(regs), 0);
}

static int add_site(struct lttng_probe *base, u64 offset)
{
	struct user_probe *probe = container_of(base, struct user_probe, dynamic.probe);
	struct inode *inode = d_real_inode(probe->path.dentry);
	struct site *site;
	int ret;

	lockdep_assert_held(&lttng_lock);
	if (probe->nr_sites == MAX_SITES)
		return lttng_refuse(-ENOSPC, "a user-space probe can have %d sites at most",
				    MAX_SITES);
	if (offset >= i_size_read(inode))
		return lttng_refuse(-EINVAL, "offset %#llx is past the end of the probed file",
				    offset);
	list_for_each_entry(site, &probe->sites, node)
		if (site->uprobe.offset == offset)
			return -EEXIST;
	site = kzalloc(sizeof(*site), GFP_KERNEL);
	if (!site)
		return -ENOMEM;
	site->uprobe.inode = inode;
	site->uprobe.offset = offset;
	site->uprobe.hit = on_hit;
	site->uprobe.returned = base->nr_sources == 2 ? on_return : NULL;
	site->sources = base->sources;
	ret = compat_uprobe_register(&site->uprobe);
	if (ret) {
		kfree(site);
		/* ENOTSUPP, for an instruction that cannot be stepped, is unknown in user space. */
		return lttng_refuse(ret == -ENOTSUPP ? -EOPNOTSUPP : ret,
				    "cannot probe offset %#llx of the file (error %d)", offset,
				    ret);
	}
	list_add(&site->node, &probe->sites);
	probe->nr_sites++;
	return 0;
}

static void destroy(struct lttng_probe *base)
{
	struct user_probe *probe = container_of(base, struct user_probe, dynamic.probe);
	struct site *site, *next;

	list_for_each_entry(site, &probe->sites, node)
		compat_uprobe_unregister(&site->uprobe);
	if (probe->nr_sites)
		compat_uprobes_sync();
	list_for_each_entry_safe(site, next, &probe->sites, node)
		kfree(site);
	path_put(&probe->path);
	kfree(probe);
}

static struct lttng_probe *create(const struct lttng_abi_event *request, const struct file *file)
{
	static const struct ctf_field fields[] = { CTF_HEX(u64, "ip"), CTF_HEX(u64, "sp"),
						   CTF_INT(u64, "first") };
	static const struct lttng_event_desc plain = { "", NULL, fields, 1 };
	static const struct lttng_event_desc entry = { "_entry", NULL, fields, 3 };
	static const struct lttng_event_desc exit = { "_exit", NULL, fields, 2 };
	const bool returns = request->instrumentation == TALLYTRACE_ABI_URETPROBE;
	struct user_probe *probe;

	if (!S_ISREG(file_inode(file)->i_mode))
		return ERR_PTR(lttng_refuse(-EINVAL, "only a regular file can be probed"));
	probe = kzalloc(sizeof(*probe), GFP_KERNEL);
	if (!probe)
		return ERR_PTR(-ENOMEM);
	lttng_dynamic_add_source(&probe->dynamic, request->name, returns ? &entry : &plain, NULL,
				 LTTNG_SOURCE_REGS);
	if (returns)
		lttng_dynamic_add_source(&probe->dynamic, request->name, &exit, NULL,
					 LTTNG_SOURCE_REGS | LTTNG_SOURCE_RETURN);
	probe->dynamic.probe.add_site = add_site;
	probe->dynamic.probe.destroy = destroy;
	INIT_LIST_HEAD(&probe->sites);
	probe->path = file->f_path;
	path_get(&probe->path);
	return &probe->dynamic.probe;
}

struct lttng_probe *lttng_uprobe_create(const struct lttng_abi_event *request)
{
	struct file *file = fget(request->u.uprobe.fd);
	struct lttng_probe *probe;

	if (!file)
		return ERR_PTR(-EBADF);
	probe = create(request, file);
	fput(file);
	return probe;
}
#else
struct lttng_probe *lttng_uprobe_create(const struct lttng_abi_event *request)
{
	return lttng_missing("uprobes");
}
#endif
