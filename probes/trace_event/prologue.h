/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace header leaves it to the file that defines its events to declare the types that it uses. */
/* checkpatch: ignore SPACING: it takes the brackets of __has_include() for comparisons */
#ifndef TALLYTRACE_PROBES_TRACE_EVENT_PROLOGUE_H
#define TALLYTRACE_PROBES_TRACE_EVENT_PROLOGUE_H

/* sparse reads no trace header, and does not know __has_include(). */
#ifndef __CHECKER__
#include <linux/alarmtimer.h>
#include <linux/backing-dev.h>
#include <linux/binfmts.h>
#include <linux/cgroup.h>
#include <linux/compaction.h>
#include <linux/interrupt.h>
#include <linux/memcontrol.h>
#include <linux/migrate.h>
#include <linux/mm.h>
#include <linux/mm_inline.h>
#include <linux/module.h>
#include <linux/oom.h>
#include <linux/pagemap.h>
#include <linux/sched/signal.h>
#include <linux/swap.h>
#include <linux/workqueue.h>
#include <linux/writeback.h>
#if __has_include(<linux/filelock.h>)
#include <linux/filelock.h>
#endif
#ifdef CONFIG_NET
#include <linux/if_vlan.h>
#include <net/sch_generic.h>
#include <net/tcp.h>
#include <net/udp.h>
#endif
#endif

/* This is private to mm/. Without its name, the header's other classes would fail too. */
struct compact_control;

#endif
