/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The queue of sink/notifier.c, whose writers leave out most wake-ups. No notification may
 * be left behind while a reader sleeps. Memory is sequentially consistent. BUG is 0, or:
 */
#define ONLY_OLDEST	1	/* a writer whose record has been read wakes nobody */
#define EARLY_LOOK	2	/* a writer looks at the tail before it stamps */

#define WRITERS		3
#define SLOTS		2

byte head, tail, lost, taken;
byte stamp[SLOTS];
bool irq_work_queued, woken;

#define readable	(stamp[tail % SLOTS] == tail + 1)

active [WRITERS] proctype writer()
{
	byte number, seen;

	atomic {
		if
		:: head - tail >= SLOTS -> lost++; goto done
		:: else -> number = head; head++
		fi
	}
#if BUG == EARLY_LOOK
	seen = tail;
	stamp[number % SLOTS] = number + 1;
#else
	stamp[number % SLOTS] = number + 1;
	seen = tail;
#endif
	if
	:: number == seen || (number < seen && BUG != ONLY_OLDEST) -> irq_work_queued = true
	:: else
	fi;
done:
}

active proctype irq_work()
{
end:	do
	:: atomic { irq_work_queued -> irq_work_queued = false }; woken = true
	od
}

/* It joins the wait queue before it looks, as poll() does. */
active proctype sleeper()
{
	do
	:: woken = false;
	   if
	   :: atomic { readable -> tail++; taken++ }
	   :: else -> end: woken
	   fi
	od
}

/* A read with room for one record, which nothing prompted. */
active proctype passer_by()
{
	if
	:: atomic { readable -> tail++; taken++ }
	:: else
	fi
}

active proctype judge()
{
	timeout -> assert(taken + lost == WRITERS)
}
