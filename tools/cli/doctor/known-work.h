/* SPDX-License-Identifier: MIT */
/* Pieces of work whose cost is known, by which a counter can be judged. */
#ifndef TALLYTRACE_DOCTOR_KNOWN_WORK_H
#define TALLYTRACE_DOCTOR_KNOWN_WORK_H

#include <stdint.h>

struct known_work {
	const char *field; /* of the counter that it is for; NULL for any other */
	void (*run)(void);
	const char *what;
	uint64_t least, most; /* what a counter that works may give */
};

/* Returns the work for a counter, which is in the library's spelling. */
const struct known_work *known_work_for(const char *counter);
void known_work_loop(unsigned long instructions);

#endif
