// SPDX-License-Identifier: GPL-2.0-only
/* /dev/tallytrace-mark, through which any program records marks and spans. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/siphash.h>
#include <linux/uaccess.h>

#include "base/part.h"
#include "compat/compiler.h"
#include "compat/mm.h"
#include "counter/start.h"
#include "probes/probes.h"

static const struct ctf_field mark_fields[] = { CTF_STR("name"), CTF_INT(u64, "value") };

static const struct lttng_event_desc descs[] = {
	[TALLYTRACE_ABI_MARK] = LTTNG_DESC("tallytrace_mark", mark_fields),
	[TALLYTRACE_ABI_SPAN_BEGIN] = LTTNG_DESC("tallytrace_span_begin", mark_fields),
	[TALLYTRACE_ABI_SPAN_END] = LTTNG_DESC("tallytrace_span_end", mark_fields),
};

static struct lttng_source sources[ARRAY_SIZE(descs)];
/* A page that programs map, so that they make no system call while nobody listens. */
static u32 *listeners;

static int attach(struct lttng_source *source)
{
	WRITE_ONCE(*listeners, *listeners + 1);
	return 0;
}

static void detach(struct lttng_source *source)
{
	WRITE_ONCE(*listeners, *listeners - 1);
}

static const struct lttng_source_ops mark_ops = { attach, detach };

/* An end belongs to the thread's latest open span of that name, as it does in reports. */
static void track_span(struct lttng_frame *frame, u32 kind, const char *name, size_t length,
		       struct lttng_start *start)
{
	/* A thread can confuse only its own spans, so the key need not be secret. */
	static const siphash_key_t key;

	start->time = 0;
	frame->start = start;
	if (!lttng_starts_are_wanted() || kind == TALLYTRACE_ABI_MARK)
		return;
	if (kind == TALLYTRACE_ABI_SPAN_BEGIN)
		lttng_start_push(frame, siphash(name, length, &key));
	else
		lttng_start_pop(start, siphash(name, length, &key));
}

static ssize_t mark_write(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	/* Zeroing these two would take as long as writing the record. Only what is set is read. */
	struct lttng_start start compat_uninitialized;
	struct {
		struct tallytrace_abi_mark header;
		char name[TALLYTRACE_MARK_NAME_MAX];
	} mark compat_uninitialized;
	size_t length = size - sizeof(mark.header);
	const struct lttng_source *source;
	struct lttng_frame *frame;
	u8 *out;

	if (size < sizeof(mark.header) || length > sizeof(mark.name))
		return -EINVAL;
	if (copy_from_user(&mark, from, size))
		return -EFAULT;
	if (mark.header.kind >= ARRAY_SIZE(sources) || mark.header.reserved ||
	    strnlen(mark.name, length) != length)
		return -EINVAL;
	source = &sources[array_index_nospec(mark.header.kind, ARRAY_SIZE(sources))];
	if (mark.header.kind == TALLYTRACE_ABI_SPAN_BEGIN)
		lttng_start_reserve();
	frame = lttng_take_first_frame(source, LTTNG_STATE_IRQS_ON);
	if (!frame)
		return size;
	track_span(frame, mark.header.kind, mark.name, length, &start);
	if (lttng_offer(source, frame)) {
		out = lttng_put_short(frame->payload, (const u8 *)mark.name, length);
		*out++ = '\0';
		lttng_emit(frame, lttng_put_u64(out, mark.header.value) - frame->payload);
	}
	return size;
}

static int mark_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma->vm_flags & VM_WRITE)
		return -EACCES;
	if (vma->vm_pgoff || vma_pages(vma) != 1)
		return -EINVAL;
	compat_vm_flags_mod(vma, VM_DONTEXPAND, VM_MAYWRITE);
	return vm_insert_page(vma, vma->vm_start, virt_to_page(listeners));
}

static const struct file_operations mark_fops = {
	.owner = THIS_MODULE,
	.write = mark_write,
	.mmap = mark_mmap,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "tallytrace-mark",
	.mode = 0666,
	.fops = &mark_fops,
};

static int __init marks_init(void)
{
	int ret;

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		sources[i] = (struct lttng_source){
			.desc = &descs[i],
			.ops = &mark_ops,
			.flags = LTTNG_SOURCE_TRACEPOINT,
		};
	sources[TALLYTRACE_ABI_SPAN_END].flags |= LTTNG_SOURCE_SPAN_END;
	listeners = (u32 *)get_zeroed_page(GFP_KERNEL);
	ret = listeners ? misc_register(&device) : -ENOMEM;
	if (ret)
		free_page((unsigned long)listeners);
	else
		lttng_sources_register(sources, ARRAY_SIZE(sources));
	return ret;
}

static void marks_exit(void)
{
	misc_deregister(&device);
	lttng_sources_unregister(sources, ARRAY_SIZE(sources));
	free_page((unsigned long)listeners);
}

LTTNG_PART(marks, marks_init, marks_exit);
