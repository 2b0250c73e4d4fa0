/* SPDX-License-Identifier: MIT */
/* Compares what a user typed with the name of a function in C, C++, Rust or Go. */
#ifndef TALLYTRACE_SYMBOLS_SOURCE_NAME_H
#define TALLYTRACE_SYMBOLS_SOURCE_NAME_H

#include <stdbool.h>

struct source_name {
	const char *typed;
	char *key; /* with no spaces, and with nothing else that a programmer would leave out */
	char *word; /* every symbol that matches has this in it, even if it is mangled */
};

enum name_match {
	MATCH_NONE,
	MATCH_TAIL, /* the namespace, class or package was left out */
	MATCH_WHOLE,
};

/* What a compiler has made of a function, as the suffix of its symbol tells. */
enum clone_kind {
	CLONE_WHOLE, /* the function, or a copy of it for some arguments */
	CLONE_PART, /* the rest of it, after a start that is inlined; or Go's form for assembly */
	CLONE_COLD, /* its unlikely branches, which are jumped to and not called */
};

void source_name_init(struct source_name *name, const char *typed);
void source_name_clear(struct source_name *name);
/* Overloads, instances of a template and clones all match, unless the name tells them apart. */
enum name_match source_name_match(const struct source_name *name, const char *symbol);

enum clone_kind clone_kind_of(const char *symbol);
/* Returns the name of the function that @symbol is, or is a clone of; to be freed. */
char *source_name_of(const char *symbol, bool with_parameters);

#endif
