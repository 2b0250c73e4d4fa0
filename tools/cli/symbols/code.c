// SPDX-License-Identifier: MIT
#include <string.h>

#include <dwarf.h>

#include "symbols/code.h"

#define ARM64_REGISTERS	   32
#define GO_STACK_CHECK_MAX 48

struct scan {
	GArray *references;
	const uint8_t *bytes;
	uint64_t start, size;
};

static int32_t word_at(const uint8_t *bytes)
{
	int32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

static void add(const struct scan *scan, enum reference_kind kind, uint64_t at, uint64_t to)
{
	struct reference reference = { kind, scan->start + at, to };

	g_array_append_val(scan->references, reference);
}

const uint8_t *code_at(Elf *elf, uint64_t address, uint64_t size)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section))) {
		const Elf_Data *data;

		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
		    header.sh_type == SHT_NOBITS || address - header.sh_addr >= header.sh_size)
			continue;
		data = elf_rawdata(section, NULL);
		address -= header.sh_addr;
		return data && data->d_buf && size <= data->d_size - address ?
			       (const uint8_t *)data->d_buf + address :
			       NULL;
	}
	return NULL;
}

/* Each instruction that we look for ends with a 32-bit operand, so @at is that of the operand. */
static void scan_x86(const struct scan *scan, bool is_64, uint64_t got)
{
	for (uint64_t at = 1; at + 4 <= scan->size; at++) {
		uint8_t last = scan->bytes[at - 1], before = at > 1 ? scan->bytes[at - 2] : 0;
		int32_t operand = word_at(scan->bytes + at);
		uint64_t relative = scan->start + at + 4 + (uint64_t)operand;

		if (last == 0xe8) /* call */
			add(scan, REFERENCE_CALL, at - 1, relative);
		else if (last == 0xe9) /* jmp */
			add(scan, REFERENCE_JUMP, at - 1, relative);
		else if (before == 0x0f && (last & 0xf0) == 0x80) /* jcc */
			add(scan, REFERENCE_JUMP, at - 2, relative);
		else if (before == 0xff && (last == 0x25 || last == 0x15)) /* jmp or call *slot */
			add(scan, REFERENCE_SLOT, at - 2, is_64 ? relative : (uint32_t)operand);
		else if (before == 0xff && last == 0xa3 && !is_64) /* jmp *slot(%ebx) */
			add(scan, REFERENCE_SLOT, at - 2, got + (uint64_t)operand);
		else if (before == 0x8d && (last & 0xc7) == 0x05 && is_64) /* lea x(%rip) */
			add(scan, REFERENCE_ADDRESS, at - 2, relative);
		else if (before == 0x8d && (last & 0xc0) == 0x80 && !is_64) /* lea x@GOTOFF(%reg) */
			add(scan, REFERENCE_ADDRESS, at - 2, got + (uint64_t)operand);
		else if ((last & 0xf8) == 0xb8) /* mov $x, %reg */
			add(scan, REFERENCE_ADDRESS, at - 1, (uint32_t)operand);
	}
	/* A short jump can reach another function only from the end of this one. */
	if (scan->size >= 2 && scan->bytes[scan->size - 2] == 0xeb)
		add(scan, REFERENCE_JUMP, scan->size - 2,
		    scan->start + scan->size + (uint64_t)(int8_t)scan->bytes[scan->size - 1]);
}

static uint64_t signed_bits(uint32_t word, unsigned int first, unsigned int count)
{
	return (uint64_t)((int32_t)(word << (32 - first - count)) >> (32 - count));
}

static void scan_arm64(const struct scan *scan)
{
	/* An address takes two instructions: adrp gives its page, and add or ldr the rest. */
	uint64_t pages[ARM64_REGISTERS] = {};

	for (uint64_t at = 0; at + 4 <= scan->size; at += 4) {
		uint32_t word = (uint32_t)word_at(scan->bytes + at);
		uint64_t here = scan->start + at, page = pages[word >> 5 & 31];
		uint64_t low = word >> 10 & 0xfff;
		uint64_t distance = signed_bits(word, 5, 19) << 2 | (word >> 29 & 3);

		if ((word & 0x7c000000) == 0x14000000) /* b and bl */
			add(scan, word >> 31 ? REFERENCE_CALL : REFERENCE_JUMP, at,
			    here + (signed_bits(word, 0, 26) << 2));
		else if ((word & 0x9f000000) == 0x90000000) /* adrp */
			pages[word & 31] = (here & ~UINT64_C(0xfff)) + (distance << 12);
		else if ((word & 0x9f000000) == 0x10000000) /* adr */
			add(scan, REFERENCE_ADDRESS, at, here + distance);
		else if ((word & 0xffc00000) == 0x91000000) /* add */
			add(scan, REFERENCE_ADDRESS, at, page + low);
		else if ((word & 0xffc00000) == 0xf9400000 && at) /* ldr, after its adrp */
			add(scan, REFERENCE_SLOT, at - 4, page + 8 * low);
	}
}

GArray *code_references(Elf *elf, uint64_t start, uint64_t end)
{
	struct scan scan = { g_array_new(false, false, sizeof(struct reference)),
			     code_at(elf, start, end - start), start, end - start };
	int machine = scan.bytes ? elf_machine(elf) : EM_NONE;
	GElf_Shdr got = {};

	if (machine == EM_386 && !elf_find_section(elf, ".got.plt", &got))
		elf_find_section(elf, ".got", &got);
	if (machine == EM_X86_64 || machine == EM_386)
		scan_x86(&scan, machine == EM_X86_64, got.sh_addr);
	else if (machine == EM_AARCH64)
		scan_arm64(&scan);
	return scan.references;
}

/* The section has a header of 12 bytes, and then a sorted pair of offsets for each function. */
uint64_t code_next_function(Elf *elf, uint64_t address)
{
	GElf_Shdr header;
	const uint8_t *bytes = elf_find_section(elf, ".eh_frame_hdr", &header) ?
				       code_at(elf, header.sh_addr, header.sh_size) :
				       NULL;

	if (!bytes || header.sh_size < 12 || bytes[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return UINT64_MAX;
	for (uint64_t at = 12; at + 8 <= header.sh_size; at += 8) {
		uint64_t start = header.sh_addr + (uint64_t)word_at(bytes + at);

		if (start >= address)
			return start;
	}
	return UINT64_MAX;
}

uint64_t code_after_go_stack_check(Elf *elf, uint64_t start, uint64_t end)
{
	uint64_t size = MIN(end - start, GO_STACK_CHECK_MAX);
	const uint8_t *bytes = code_at(elf, start, size);
	int machine = bytes ? elf_machine(elf) : EM_NONE;

	/* On x86-64 it ends with a comparison with 16(%r14), and a short or a long jbe. */
	for (uint64_t at = 0; machine == EM_X86_64 && at + 5 <= size; at++) {
		if (!memcmp(bytes + at, "\x3b\x66\x10\x76", 4))
			return start + at + 5;
		if (!memcmp(bytes + at, "\x3b\x66\x10\x0f\x86", 5))
			return start + at + 9;
	}
	/* On arm64 it starts with ldr x16, [x28, #16], and ends with b.ls. */
	for (uint64_t at = 4; machine == EM_AARCH64 && at + 4 <= size; at += 4) {
		if ((uint32_t)word_at(bytes) == 0xf9400b90 &&
		    ((uint32_t)word_at(bytes + at) & 0xff00001f) == 0x54000009)
			return start + at + 4;
	}
	return start;
}
