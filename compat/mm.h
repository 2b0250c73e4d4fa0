/* SPDX-License-Identifier: GPL-2.0-only */
/* Changing a mapping's flags, and splicing by copy. */
#ifndef TALLYTRACE_COMPAT_MM_H
#define TALLYTRACE_COMPAT_MM_H

#include <linux/fs.h>
#include <linux/mm.h>

#include "generated/features.h"

static inline void compat_vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
#ifdef COMPAT_VM_FLAGS_MOD
	vm_flags_mod(vma, set, clear);
#else
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
#endif
}

/* Fills fresh pipe pages through read_iter. */
#ifdef COMPAT_COPY_SPLICE_READ
#define compat_copy_splice_read copy_splice_read
#else
#define compat_copy_splice_read generic_file_splice_read
#endif

#endif
