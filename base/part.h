/* SPDX-License-Identifier: GPL-2.0-only */
/* A part is a piece of the module that is set up at load and taken down at unload. */
/* checkpatch: ignore MULTISTATEMENT_MACRO_USE_DO_WHILE: it declares a variable, at file scope */
#ifndef TALLYTRACE_BASE_PART_H
#define TALLYTRACE_BASE_PART_H

#include <linux/init.h>

struct lttng_part {
	/* Either may be NULL. */
	int (*init)(void);
	void (*exit)(void);
};

/* Defines the part @name. It has no effect until module/main.c lists that name. */
#define LTTNG_PART(name, init, exit)                        \
	extern const struct lttng_part lttng_##name##_part; \
	const struct lttng_part lttng_##name##_part __refconst = { init, exit }

#endif
