// SPDX-License-Identifier: MIT
/*
 * As in a debug file, a section that is left out keeps its header, so that sections keep their
 * numbers and addresses. The program headers stay as they were, since they tell which address each
 * offset of a mapping has.
 */
#include <fnmatch.h>

#include <glib.h>

#include "sidecar/elf-copy.h"

/* Relocations are needed only to name stubs, and those of a large library's data take megabytes. */
#define RELOCATIONS_MAX ((uint64_t)1 << 20)
#define ALIGNMENT	8

static const char frames[] = ".@(eh_frame|eh_frame_hdr|?(z)debug_frame|ARM.exidx|ARM.extab)";
static const char names[] = ".@(gnu_debug*|plt|plt.*|iplt|got.plt|dynamic|*gopclntab)";
/* These give lines and inlined functions. The places of variables, and macros, are left out. */
static const char lines[] =
	".?(z)debug_@(info|abbrev|line|line_str|str|str_offsets|addr|ranges|rnglists)";

static bool is_kept(Elf *elf, const GElf_Shdr *header, bool with_dwarf)
{
	const char *name = elf_section_name(elf, header);

	switch (header->sh_type) {
	case SHT_NOBITS:
		return false;
	case SHT_SYMTAB:
	case SHT_DYNSYM:
	case SHT_STRTAB:
	case SHT_NOTE:
	case SHT_GNU_versym:
	case SHT_GNU_verdef:
		return true;
	case SHT_REL:
	case SHT_RELA:
		return (header->sh_flags & SHF_ALLOC) && header->sh_size <= RELOCATIONS_MAX;
	default:
		return !fnmatch(frames, name, FNM_EXTMATCH) ||
		       !fnmatch(names, name, FNM_EXTMATCH) ||
		       (with_dwarf && !fnmatch(lines, name, FNM_EXTMATCH));
	}
}

uint64_t elf_copy_size(Elf *elf, bool with_dwarf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	uint64_t size = 0;
	size_t segments = 0;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		size += sizeof(header);
		/* The bound keeps a damaged file's sizes from wrapping the sum. */
		if (is_kept(elf, &header, with_dwarf))
			size += MIN(header.sh_size, UINT32_MAX) + ALIGNMENT;
	}
	if (!size || elf_getphdrnum(elf, &segments))
		return 0;
	return size + sizeof(GElf_Ehdr) + segments * sizeof(GElf_Phdr) + sizeof(header) + ALIGNMENT;
}

static uint64_t aligned(uint64_t offset)
{
	return (offset + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static bool copy_section(Elf *elf, Elf_Scn *section, Elf *copy, bool with_dwarf, uint64_t *end)
{
	Elf_Scn *added = elf_newscn(copy);
	const Elf_Data *bytes;
	Elf_Data *data;
	GElf_Shdr header;

	if (!added || !gelf_getshdr(section, &header))
		return false;
	header.sh_offset = aligned(*end);
	header.sh_addralign = header.sh_addralign == 4 ? 4 : MIN(header.sh_addralign, ALIGNMENT);
	if (!is_kept(elf, &header, with_dwarf)) {
		header.sh_type = SHT_NOBITS;
		header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
		header.sh_entsize = 0;
		return gelf_update_shdr(added, &header);
	}
	bytes = elf_rawdata(section, NULL);
	data = bytes ? elf_newdata(added) : NULL;
	if (!data)
		return false;
	*data = (Elf_Data){ .d_buf = bytes->d_buf,
			    .d_type = ELF_T_BYTE,
			    .d_version = EV_CURRENT,
			    .d_size = bytes->d_size,
			    .d_align = 1 };
	*end = header.sh_offset + header.sh_size;
	return gelf_update_shdr(added, &header);
}

static bool copy_all(Elf *elf, Elf *copy, bool with_dwarf)
{
	Elf_Scn *section = NULL;
	GElf_Ehdr header;
	GElf_Phdr segment;
	uint64_t end;

	if (!gelf_getehdr(elf, &header) || !gelf_newehdr(copy, gelf_getclass(elf)) ||
	    (header.e_phnum && !gelf_newphdr(copy, header.e_phnum)))
		return false;
	for (int i = 0; i < header.e_phnum; i++) {
		if (!gelf_getphdr(elf, i, &segment) || !gelf_update_phdr(copy, i, &segment))
			return false;
	}
	header.e_phoff = header.e_ehsize;
	end = header.e_phoff + (uint64_t)header.e_phnum * header.e_phentsize;
	while ((section = elf_nextscn(elf, section))) {
		if (!copy_section(elf, section, copy, with_dwarf, &end))
			return false;
	}
	header.e_shoff = aligned(end);
	elf_flagelf(copy, ELF_C_SET, ELF_F_LAYOUT | ELF_F_PERMISSIVE);
	return gelf_update_ehdr(copy, &header) && elf_update(copy, ELF_C_WRITE) >= 0;
}

bool elf_copy(Elf *elf, bool with_dwarf, int fd)
{
	Elf *copy = elf_begin(fd, ELF_C_WRITE, NULL);
	bool good = copy && copy_all(elf, copy, with_dwarf);

	elf_end(copy);
	return good;
}
