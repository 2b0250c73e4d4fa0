// SPDX-License-Identifier: MIT
/*
 * The tree is a treap of the addresses at which the mapping changes. Processes share its nodes, and
 * a change copies the shared ones on its way down. GLib's trees cannot share nodes, so with them
 * each fork would copy all of its parent's mappings.
 *
 * The priorities are random, so the depth, and that of the recursion, is logarithmic whatever the
 * addresses are.
 */
#include <stdlib.h>

#include <glib.h>

#include "symbols/address-space.h"

#define LISTED_MAX 32

enum {
	BELOW,
	ABOVE
};

struct boundary {
	uint64_t address;
	const struct mapping *mapping; /* from here to the next boundary; or NULL */
	struct boundary *children[2];
	uint32_t priority, users;
};

static struct boundary *hold(struct boundary *node)
{
	if (node)
		node->users++;
	return node;
}

/* NOLINTNEXTLINE(misc-no-recursion): see the top of the file. */
static void release(struct boundary *node)
{
	if (!node || --node->users)
		return;
	release(node->children[BELOW]);
	release(node->children[ABOVE]);
	free(node);
}

/* Takes @node, and returns one like it that nobody else uses. */
static struct boundary *unshare_node(struct boundary *node)
{
	struct boundary *copy;

	if (node->users == 1)
		return node;
	copy = g_malloc0(sizeof(*copy));
	*copy = *node;
	copy->users = 1;
	hold(copy->children[BELOW]);
	hold(copy->children[ABOVE]);
	node->users--;
	return copy;
}

/* Takes @tree, and splits it at @address. A boundary exactly there goes to the half @tie. */
static void split(struct boundary *tree, uint64_t address, int tie, struct boundary *halves[2])
{
	struct boundary **ends[2] = { &halves[BELOW], &halves[ABOVE] };

	while (tree) {
		int half = tree->address == address ? tie : tree->address > address;

		tree = unshare_node(tree);
		*ends[half] = tree;
		ends[half] = &tree->children[!half];
		tree = tree->children[!half];
	}
	*ends[BELOW] = NULL;
	*ends[ABOVE] = NULL;
}

/* Takes both trees, and returns one with the boundaries of both. */
static struct boundary *join(struct boundary *below, struct boundary *above)
{
	struct boundary *halves[2] = { below, above }, *root, **end = &root;

	while (halves[BELOW] && halves[ABOVE]) {
		int half = halves[ABOVE]->priority > halves[BELOW]->priority;

		*end = unshare_node(halves[half]);
		end = &(*end)->children[!half];
		halves[half] = *end;
	}
	*end = halves[BELOW] ?: halves[ABOVE];
	return root;
}

static struct boundary *new_boundary(uint64_t address, const struct mapping *mapping)
{
	struct boundary *node = g_malloc0(sizeof(*node));

	*node = (struct boundary){ address, mapping, .priority = (uint32_t)random(), .users = 1 };
	return node;
}

static const struct mapping *find(const struct boundary *node, uint64_t address)
{
	const struct mapping *mapping = NULL;

	for (; node; node = node->children[node->address <= address]) {
		if (node->address <= address)
			mapping = node->mapping;
	}
	return mapping;
}

static struct boundary *insert(struct boundary *tree, const struct mapping *mapping)
{
	uint64_t end = mapping->start + mapping->length;
	struct boundary *last = new_boundary(end, find(tree, end));
	struct boundary *outer[2], *rest[2];

	split(tree, mapping->start, ABOVE, outer);
	split(outer[ABOVE], end, BELOW, rest);
	release(rest[BELOW]);
	return join(join(outer[BELOW], new_boundary(mapping->start, mapping)),
		    join(last, rest[ABOVE]));
}

void address_space_add(struct address_space *space, struct mapping *mapping)
{
	const struct mapping *listed[LISTED_MAX];

	/* No real mapping is empty or wraps around, so this one comes from a damaged file. */
	if (mapping->start + mapping->length <= mapping->start)
		return;
	mapping->older = space->newest;
	space->newest = mapping;
	if (++space->listed < LISTED_MAX)
		return;
	for (size_t i = LISTED_MAX; i-- > 0; space->newest = space->newest->older)
		listed[i] = space->newest;
	for (size_t i = 0; i < LISTED_MAX; i++)
		space->tree = insert(space->tree, listed[i]);
	space->listed = 0;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
	for (const struct mapping *mapping = space->newest; mapping; mapping = mapping->older) {
		if (address - mapping->start < mapping->length)
			return mapping;
	}
	return find(space->tree, address);
}

void address_space_inherit(struct address_space *space, const struct address_space *parent)
{
	struct boundary *old = space->tree;

	*space = *parent;
	hold(space->tree);
	release(old);
}

void address_space_clear(struct address_space *space)
{
	release(space->tree);
	*space = (struct address_space){};
}
