/* SPDX-License-Identifier: MIT */
/* Which mapping holds each address of a process. A child shares what it was forked with. */
#ifndef TALLYTRACE_SYMBOLS_ADDRESS_SPACE_H
#define TALLYTRACE_SYMBOLS_ADDRESS_SPACE_H

#include <stdint.h>

struct mapping {
	uint64_t start, length;
	const struct mapping *older; /* set by address_space_add() */
};

/* A struct of zeros is an empty address space. */
struct address_space {
	/* The newest few are in a list, which is all that most processes need. */
	const struct mapping *newest;
	unsigned int listed;
	struct boundary *tree;
};

/* @mapping hides what it overlaps, and must outlive every space that comes to hold it. */
void address_space_add(struct address_space *space, struct mapping *mapping);
/* Returns NULL if nothing is mapped there. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);
/* Makes @space a copy of @parent, in constant time. */
void address_space_inherit(struct address_space *space, const struct address_space *parent);
void address_space_clear(struct address_space *space);

#endif
