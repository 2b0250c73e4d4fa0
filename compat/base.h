/* SPDX-License-Identifier: GPL-2.0-only */
/* Kbuild puts this before every file. */
#define pr_fmt(format) "tallytrace: " format
