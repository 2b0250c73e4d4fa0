/* SPDX-License-Identifier: GPL-2.0-only */
/* libFuzzer's entry points, which it has no C header for. */
#ifndef FUZZ_H
#define FUZZ_H

#include <linux/kernel.h>
#include <linux/slab.h>

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t room, unsigned int seed);
size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t room);

#endif
