/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ring of ring/ and sink/record.c, step by step. Names follow the C. Memory
 * is sequentially consistent, so barriers are not tested. The Makefile sets these:
 *
 *   OVERWRITE          0 or 1
 *   TASK, IRQ, NMI     how many records each context writes
 *   FLUSHES            how many flushes another CPU makes
 *   BUG                0, or one of the faults below
 */
#define EARLY_PUBLISH	1	/* an inner writer publishes */
#define PLAIN_RESERVE	2	/* the head is stored without comparing */
#define EARLY_CLOCK	3	/* the clock is read before the head */
#define NESTED_WINDOW	4	/* an inner writer moves the window */
#define LIMIT_FIRST	5	/* the limit moves before the window */
#define EARLY_FLAG	6	/* a leaving writer looks for closed packets too soon */
#define PLAIN_PUBLISH	7	/* the produced position is stored without comparing */
#define NO_TAIL		8	/* a packet opens whether or not there is room */
#define PLAIN_CLAIM	9	/* a slot is claimed without comparing */
#define KEPT_SPARE	10	/* the reader keeps a spare that the writer took */
#define BLIND_QUIET	11	/* a flush overlooks a writer that is under way */
#define IRQS_ON		12	/* the slow path lets a flush in */
#define UNCOUNTED	13	/* a record with no room is not counted */

/* A header takes one unit and a record one or three, so a packet holds one to three records. */
#define SIZE		5
#define COUNT		2
#define CAPACITY	(COUNT * SIZE)

#define start_of(position)	((position) / SIZE * SIZE)
#define slot_of(position)	slots[(position) / SIZE % COUNT]
#define tag_of(position)	(((position) / SIZE + 1) * 8)
#define BORROWED		4
#define index_of(slot)		((slot) % 4)

/* struct ring */
byte head, limit, nest, lost, produced, consumed, spare = COUNT;
short window;
bool unpublished;
byte slots[COUNT] = { 0, 1 };

/* Each unit holds its position plus one. A packet's size is kept as the position of its end. */
byte memory[CAPACITY + SIZE];
byte content_end[COUNT + 1];

/* The CPU. Contexts are processes, and the number of each is its level. */
#define IRQ_LEVEL	1
byte running;
bool irqs_off;
bool ipi_pending;
byte ipi_closed;

/* Time passes only where it makes a difference: at an interrupt, and at a flush. */
byte clock;

/* For the checks alone. */
#define NONE		255
byte held = NONE;
byte stream_time;	/* of the latest thing in the stream */
byte flush_time;	/* when the latest flush began */
byte promised_time;	/* when the latest finished flush began */
byte records_end;
byte due_end;		/* of the records from before flush_time */
byte units_reserved, units_read, accepted;
bool skipped;
byte finished;

inline store(address, position) {
	assert((address) / SIZE != held);
	assert(address == index_of(slot_of(position)) * SIZE + (position) % SIZE);
	memory[address] = position + 1
}

/* Sets "ok". The stream is in the order of these steps. */
inline move_head(to, is_record) {
	atomic {
		ok = head == at || BUG == PLAIN_RESERVE;
		if
		:: ok ->
			head = to;
			assert(now >= stream_time);
			stream_time = now;
			if
			:: is_record ->
				assert(now >= promised_time);
				records_end = head;
				due_end = (now < flush_time -> head : due_end);
				units_reserved = units_reserved + size;
				accepted++
			:: else
			fi
		:: else
		fi
	}
}

inline read_head_and_clock() {
#if BUG == EARLY_CLOCK
	now = clock;
	at = head
#else
	at = head;
	now = clock
#endif
}

inline ring_enter() {
	old = nest;
	d_step { nest = old + 1; old = 0 }
}

inline ring_publish() {
	unpublished = false;
	at = start_of(head);
	do
	:: old = produced;
		if
		:: old >= at -> break
		:: d_step { old < at && (produced == old || BUG == PLAIN_PUBLISH) -> produced = at };
			break
		:: else
		fi
	od
}

inline ring_leave() {
	d_step { old = nest - 1; at = 0; now = 0; address = 0; ok = false };
#if BUG == EARLY_FLAG
	ok = unpublished;
	nest = old;
#else
	nest = old;
	ok = unpublished;
#endif
	if
	:: ok && (old == 0 || BUG == EARLY_PUBLISH) -> ring_publish()
	:: else
	fi;
	atomic { old = 0; at = 0; ok = false }
}

inline claim_slot() {
	do
	:: old = slot_of(at);
		if
		:: old >= tag_of(at) -> break
		:: d_step {
			old < tag_of(at) && (slot_of(at) == old || BUG == PLAIN_CLAIM) ->
			slot_of(at) = tag_of(at) + index_of(old)
		   }; break
		:: else
		fi
	od
}

/* Sets "ok", or else "no_room" unless it lost a race. The slot cannot change until we leave. */
inline open_packet() {
	no_room = at >= (OVERWRITE -> produced : consumed) + CAPACITY && BUG != NO_TAIL;
	if
	:: no_room -> ok = false
	:: else ->
		claim_slot();
		move_head(at + 1, false);
		if
		:: d_step { ok -> store(index_of(slot_of(at)) * SIZE, at); at++; old = 0 }
		:: else
		fi
	fi
}

inline close_packet() {
	move_head(start_of(at) + SIZE, false);
	if
	:: d_step { ok -> content_end[index_of(slot_of(at))] = at; at = start_of(at) + SIZE };
		unpublished = true
	:: else
	fi
}

inline move_window() {
	if
	:: nest == 1 || BUG == NESTED_WINDOW ->
#if BUG == LIMIT_FIRST
		limit = start_of(at) + SIZE;
#endif
		window = index_of(slot_of(at)) * SIZE - start_of(at);
		limit = start_of(at) + SIZE
	:: else
	fi
}

inline fill() {
	d_step {
		do
		:: size > 0 -> size--; store(address + size, at + size)
		:: else -> break
		od;
		done = true
	}
}

inline write_quickly() {
	ring_enter();
	read_head_and_clock();
	if
	:: at + size < limit ->
		move_head(at + size, true);
		if
		:: ok -> address = window + at; fill()
		:: else
		fi
	:: else
	fi;
	ring_leave()
}

inline write_slowly() {
	ring_enter();
	d_step { were_off = irqs_off; irqs_off = irqs_off || BUG != IRQS_ON };
	do
	:: !ok && !no_room ->
		read_head_and_clock();
		if
		:: at % SIZE + size >= SIZE -> close_packet()
		:: else -> ok = true
		fi;
		if
		:: ok && at % SIZE == 0 -> open_packet()
		:: else
		fi;
		if
		:: ok -> move_head(at + size, true)
		:: else
		fi
	:: else -> break
	od;
	if
	:: ok ->
		move_window();
		d_step { address = index_of(slot_of(at)) * SIZE + at % SIZE; irqs_off = were_off };
		fill()
	:: else -> irqs_off = were_off
	fi;
	ring_leave()
}

inline record() {
	write_quickly();
	if
	:: !done -> write_slowly()
	:: else
	fi;
	d_step {
		lost = lost + (!done && BUG != UNCOUNTED);
		done = false; no_room = false; were_off = false; size = 0
	}
}

inline ring_flush() {
	ring_enter();
	do
	:: read_head_and_clock();
		if
		:: at % SIZE == 0 -> break
		:: else -> close_packet()
		fi;
		if
		:: ok -> break
		:: else
		fi
	od;
	ipi_closed = start_of(head);
	ring_leave()
}

inline interrupt() {
	outer = running;
	running = _pid;
	clock = clock + (_pid > 0)
}

#define RECORDS (_pid == 0 -> TASK : (_pid == IRQ_LEVEL -> IRQ : NMI))
#define unmasked (_pid != IRQ_LEVEL || !irqs_off)

/* A context stands still while a higher one runs. */
active [3] proctype context() provided (running <= _pid)
{
	byte written, outer, at, now, old, size, address;
	bool ok, done, no_room, were_off;

end:	do
	:: atomic {
		written < RECORDS && unmasked -> interrupt();
		if
		:: size = 1
		:: size = 3
		fi
	   };
		record();
		d_step { written++; finished++; running = outer; outer = 0 }
	:: d_step { _pid == IRQ_LEVEL && ipi_pending && unmasked -> interrupt() };
		ring_flush();
		d_step { ipi_pending = false; running = outer; outer = 0 }
	od
}

/* flush_locked(), on another CPU. If it waits for ever, spin reports an invalid end state. */
active proctype flusher()
{
	byte flushes, seen;

	do
	:: d_step { flushes < FLUSHES -> clock++; flush_time = clock; due_end = records_end };
		if
		:: nest == 0 || BUG == BLIND_QUIET -> seen = head
		:: else -> seen = NONE
		fi;
		if
		:: seen == produced
		:: d_step { seen != produced -> ipi_pending = true; seen = 0 };
			!ipi_pending;
			produced >= ipi_closed
		fi;
		d_step {
			assert(due_end <= produced);
			promised_time = flush_time;
			seen = 0; ipi_closed = 0; flushes++; finished++
		}
	:: flushes == FLUSHES -> break
	od
}

/* No writer may store to a held packet, so one look at it is enough. */
inline read_packet() {
	held = index_of(old);
	assert(start_of(content_end[held]) == position && content_end[held] > position);
	for (unit : 0 .. content_end[held] % SIZE - 1) {
		assert(memory[held * SIZE + unit] == position + unit + 1)
	}
	units_read = units_read + content_end[held] % SIZE - 1;
	unit = 0;
	old = 0
}

inline ring_release() {
	if
	:: OVERWRITE && slot_of(position) == tag_of(position) + BORROWED + spare ->
		slot_of(position) = tag_of(position) + held
	:: else -> spare = (OVERWRITE && BUG != KEPT_SPARE -> held : spare)
	fi;
	held = NONE
}

/* It tries every packet in turn, which covers any that ring_consumed() would pass over. */
active proctype reader()
{
	byte position, old, unit;

end:	do
	:: position < produced ->
		old = slot_of(position);
		if
		:: d_step {
			old - index_of(old) == tag_of(position) &&
			(!OVERWRITE || slot_of(position) == old) ->
			slot_of(position) = (OVERWRITE -> tag_of(position) + BORROWED + spare : old);
			read_packet()
		   };
			d_step { ring_release() }
		:: else -> d_step { assert(OVERWRITE); skipped = true; old = 0 }
		fi;
		d_step { position = position + SIZE; consumed = position }
	od
}

/* When nothing else can move. */
active proctype audit()
{
	atomic {
		timeout;
		assert(finished == TASK + IRQ + NMI + FLUSHES && nest == 0);
		assert(produced == start_of(head));
		assert(accepted + lost == TASK + IRQ + NMI);
		assert(skipped || units_read + (head % SIZE -> head % SIZE - 1 : 0) == units_reserved);
		assert((1 << index_of(slots[0]) | 1 << index_of(slots[1]) | 1 << spare) == 7)
	}
}
